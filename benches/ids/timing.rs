//! How takes are timed.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;

/// The measuring loops. Each contender gets its own copy, with its `take` inlined.
pub trait Running {
    fn take(&mut self) -> u64;

    /// How often a take found a buffer empty, where that is known.
    fn empty_waits(&self) -> Option<u64> {
        None
    }

    /// Takes IDs one by one, and checks them once the clock has stopped.
    #[inline(never)]
    fn burst(&mut self, ids: &mut [u64]) -> Duration {
        let began = Instant::now();
        for id in ids.iter_mut() {
            *id = black_box(self.take());
        }
        let took = began.elapsed();
        assert!(ids.is_sorted_by(|a, b| a < b), "IDs must increase");
        took
    }

    /// Takes one ID every `period`. Each is timed from when it was due, so a stall counts against
    /// every take that it delays.
    fn paced(&mut self, period: Duration, takes: u32, nanos: &mut Histogram<u64>) {
        let (mut due, mut last) = (Instant::now(), self.take());
        for _ in 0..takes {
            due += period;
            while Instant::now() < due {}
            let id = black_box(self.take());
            nanos.saturating_record(due.elapsed().as_nanos() as u64);
            assert!(std::mem::replace(&mut last, id) < id, "IDs must increase");
        }
    }
}

/// Runs `body` on a thread that is pinned to the last of two cores.
pub fn pinned<R: Send>(body: impl FnOnce() -> R + Send) -> R {
    let on_its_core = || {
        crate::support::machine::pin(1, 2);
        body()
    };
    thread::scope(|scope| scope.spawn(on_its_core).join().unwrap())
}

/// Keeps the core awake, as a hot thread would.
pub fn spin_for(duration: Duration) {
    let began = Instant::now();
    while began.elapsed() < duration {}
}

pub const BURST: usize = 2048;

/// One burst, after long enough for every generator to be in a new tick, so none is timed waiting.
pub fn spaced_burst(running: &mut dyn Running, ids: &mut [u64; BURST]) -> Duration {
    spin_for(Duration::from_micros(1100));
    running.burst(ids)
}
