use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::ring::wait::Yielding;
use crate::ring::{Multi, Producer, ProducerMode, Reader, Ring, Stage, Worker};
pub use crate::ring_ends::{Consumer, publish_all};

/// Runs `model` in every schedule that has at most this many preemptions.
///
/// Loom's other limits are lifted, whatever the environment says, since reaching one is a pass.
pub fn explore(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut loom = loom::model::Builder::new();
    loom.preemption_bound = Some(preemptions);
    loom.max_duration = None;
    loom.max_permutations = None;
    loom.check(model);
}

// These rings never block. A blocking ring has a fence after every step, which would hide a weak
// ordering. The default strategy is replaced because it reads the clock.

pub fn single(capacity: usize) -> (Ring<u64>, Producer<u64>) {
    let (ring, mut producer) = Ring::builder(capacity).single_producer(|| 0).unwrap();
    producer.set_wait_strategy(Yielding).unwrap();
    (ring, producer)
}

pub fn multi(capacity: usize) -> (Ring<u64>, Producer<u64, Multi>) {
    let (ring, mut producer) = Ring::builder(capacity).multi_producer(|| 0).unwrap();
    producer.set_wait_strategy(Yielding).unwrap();
    (ring, producer)
}

pub fn reader_after(ring: &Ring<u64>, upstream: &[Stage]) -> Reader<u64> {
    let mut reader = ring.reader_after(upstream).unwrap();
    reader.set_wait_strategy(Yielding).unwrap();
    reader
}

pub fn reader(ring: &Ring<u64>) -> Reader<u64> {
    reader_after(ring, &[])
}

pub fn workers<const N: usize>(ring: &Ring<u64>) -> [Worker<u64>; N] {
    let group = ring.work_group();
    [(); N].map(|()| {
        let mut worker = group.worker();
        worker.set_wait_strategy(Yielding).unwrap();
        worker
    })
}

/// Publishes until the ring is full, and returns what went in.
pub fn offer(
    producer: &mut Producer<u64, impl ProducerMode>,
    events: impl IntoIterator<Item = u64>,
) -> Vec<u64> {
    let fits = |&event: &u64| producer.try_publish(|slot| *slot = event).is_ok();
    events.into_iter().take_while(fits).collect()
}

pub fn sorted(events: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let mut events = Vec::from_iter(events);
    events.sort_unstable();
    events
}

struct OnPurpose;

/// Panics without printing, since a model runs thousands of times.
pub fn unwind() {
    resume_unwind(Box::new(OnPurpose))
}

pub fn assert_unwinds<R>(body: impl FnOnce() -> R) {
    let payload = catch_unwind(AssertUnwindSafe(body)).err();
    assert!(payload.is_some_and(|payload| payload.is::<OnPurpose>()));
}
