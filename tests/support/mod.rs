//! What the test binaries share.

use std::panic::resume_unwind;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

/// Runs `body` on a thread of its own and fails the test if it has not returned in a minute, so
/// that a lost wake-up is a failure and not a hang.
#[track_caller]
pub fn within_a_minute<R: Send + 'static>(body: impl FnOnce() -> R + Send + 'static) -> R {
    let (running, finished) = channel::<()>();
    let name = thread::current().name().unwrap_or("test").to_owned();
    let runner = thread::Builder::new()
        .name(name)
        .spawn(move || {
            let _dropped_on_return_or_panic = running;
            body()
        })
        .expect("the test's thread starts");

    if finished.recv_timeout(Duration::from_secs(60)) == Err(RecvTimeoutError::Timeout) {
        panic!("the test is still running after a minute");
    }
    runner.join().unwrap_or_else(|panic| resume_unwind(panic))
}
