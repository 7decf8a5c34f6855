//! Watches over a run. The writing has a thread of its own, so that signals and progress are
//! attended to even while a full pipe blocks it.

use std::ffi::c_int;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::supply::Supply;
use super::writer::Writer;
use crate::failure::Failure;

const POLL_PERIOD: Duration = Duration::from_millis(50);
/// How long a stopped writer gets to finish its write. A file, unlike a pipe, could take half of it.
const LAST_WRITE: Duration = Duration::from_millis(250);
const LONG_RUN: Duration = Duration::from_secs(1);

type Outcome = Result<(), Failure>;

pub fn run_to_end(supply: &Supply, count: u64) -> Outcome {
    let signals = Signals::catch().map_err(|cause| Failure::could_not("catch signals", cause))?;
    let writer = Arc::new(Writer::new(count));
    let finished = start(supply.clone(), Arc::clone(&writer))?;
    let progress = progress_bar(count);
    loop {
        let report = finished.recv_timeout(POLL_PERIOD);
        if let Some(signal) = signals.caught() {
            writer.stop();
            _ = finished.recv_timeout(LAST_WRITE);
            return Err(Failure::Signal(signal));
        }
        match report {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::could_not("write the IDs", "the thread panicked"));
            }
            Err(RecvTimeoutError::Timeout) if progress.elapsed() >= LONG_RUN => {
                progress.set_position(writer.written());
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn start(supply: Supply, writer: Arc<Writer>) -> Result<Receiver<Outcome>, Failure> {
    let (report, finished) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || _ = report.send(supply.write_to(&writer)))
        .map_err(|cause| Failure::could_not("start a thread", cause))?;
    Ok(finished)
}

/// Draws only on a terminal's stderr, and not among IDs that scroll by.
fn progress_bar(count: u64) -> ProgressBar {
    if io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = "{wide_bar} {percent:>3}%  {human_pos} of {human_len} IDs, {eta} left";
    ProgressBar::new(count)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// Holds the number of the last signal, or zero.
struct Signals(Arc<AtomicUsize>);

impl Signals {
    fn catch() -> io::Result<Self> {
        let last = Arc::new(AtomicUsize::new(0));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, Arc::clone(&last), signal as usize)?;
        }
        Ok(Self(last))
    }

    fn caught(&self) -> Option<c_int> {
        Some(self.0.load(Ordering::Relaxed) as c_int).filter(|&signal| signal != 0)
    }
}
