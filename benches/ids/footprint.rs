//! What a pipeline costs while no one takes from it, at the default size and at 16 times that.

use std::thread::sleep;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use ringflake::Pipeline;

use crate::contenders::{Piped, snowflake};
use crate::support::page::{Table, figure};
use crate::support::rounds::Quartiles;
use crate::timing::pinned;
use crate::{heap, takes};

/// Must run before any peer has started a thread of its own.
pub fn table() -> Table {
    let mut table = Table::new([
        "`max_age`",
        "capacity",
        "ms to fill",
        "idle, % of a core",
        "heap KiB",
        "bytes more after a million consumers",
        "ns an ID in bursts",
    ]);
    for max_age in [100, 1600].map(Duration::from_millis) {
        let builder = || Pipeline::builder(snowflake()).max_age(max_age);
        let (before, began) = (heap::live_bytes(), Instant::now());
        let pipeline = builder().start().unwrap();
        pipeline.wait_until_full(Duration::MAX).unwrap();
        let to_fill = began.elapsed();

        // From here on it is replacing stale runs.
        sleep(max_age);
        let (cpu, began) = (ProcessTime::now(), Instant::now());
        sleep(Duration::from_secs(4));
        let idle = cpu.elapsed().div_duration_f64(began.elapsed());

        let running = heap::live_bytes();
        (0..1_000_000).for_each(|_| _ = pipeline.consumer().try_next_id());
        sleep(max_age / 2);
        let (growth, capacity) = (
            heap::live_bytes() as i64 - running as i64,
            pipeline.stats().capacity,
        );
        drop(pipeline);

        let samples = pinned(|| takes::burst_samples(&mut Piped::start(builder())));
        table.push([
            format!("{max_age:?}"),
            capacity.to_string(),
            figure(to_fill.as_secs_f64() * 1e3),
            figure(idle * 100.0),
            ((running - before) / 1024).to_string(),
            growth.to_string(),
            figure(Quartiles::of(samples).median),
        ]);
    }
    table
}
