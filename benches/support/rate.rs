//! The rate that one thread sustains.

use std::time::{Duration, Instant};

/// Long enough to use up what the ring had stored, which would flatter the rate.
pub const WARM_UP: Duration = Duration::from_millis(300);
pub const SPAN: Duration = Duration::from_secs(1);

/// IDs a second from one call of `take` after another.
#[inline(never)]
pub fn rate_of(mut take: impl FnMut() -> u64) -> f64 {
    let mut last = take();
    let mut run_for = |span| {
        let (began, mut taken) = (Instant::now(), 0);
        while began.elapsed() < span {
            for _ in 0..4096 {
                let id = std::hint::black_box(take());
                assert!(std::mem::replace(&mut last, id) < id, "IDs must increase");
            }
            taken += 4096;
        }
        taken as f64 / began.elapsed().as_secs_f64()
    };
    run_for(WARM_UP);
    run_for(SPAN)
}
