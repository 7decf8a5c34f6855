//! The pipeline's memory. It is the only test here, since it counts the whole process's heap.

#[path = "support/heap.rs"]
mod heap;
mod support;

use ringflake::{Layout, Pipeline, Snowflake};

#[test]
fn the_heap_is_small_and_does_not_grow_with_consumers() {
    support::within_a_minute(|| {
        let before = heap::live_bytes();
        let source = Snowflake::builder(Layout::TWITTER).node(1).build().unwrap();
        let pipeline = Pipeline::builder(source).start().unwrap();
        pipeline.wait_until_full(std::time::Duration::MAX).unwrap();
        let running = heap::live_bytes();
        assert!(running - before < 1 << 20);

        for _ in 0..100_000 {
            _ = pipeline.consumer().try_next_id();
        }
        assert!(heap::live_bytes() < running + 4096);
    });
}
