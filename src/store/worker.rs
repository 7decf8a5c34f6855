//! A store's thread. Every driver call happens here, so no caller's thread or runtime sees one.

use std::sync::Weak;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::Backend;
use crate::error::StoreError;
use crate::thread::guarded;

/// Work that a source needs done ahead of time.
pub(crate) trait Chore: Send + Sync + 'static {
    /// Returns when to run again, if at all.
    fn run(&self, backend: &mut dyn Backend, at: Instant) -> Result<Option<Duration>, StoreError>;

    /// Records a failed run, and returns when to try again.
    fn failed(&self, error: StoreError) -> Duration;
}

pub(super) type Call = Box<dyn FnOnce(&mut dyn Backend) + Send>;

pub(super) enum Message {
    Call(Call),
    /// Replaces any earlier appointment of that chore.
    Schedule(Weak<dyn Chore>, Instant),
}

/// Runs until every handle is gone. Messages and due chores take turns, so neither starves.
pub(super) fn serve(backend: &mut dyn Backend, inbox: &Receiver<Message>) {
    let mut agenda: Vec<(Weak<dyn Chore>, Instant)> = Vec::new();
    loop {
        let next_due = agenda.iter().map(|&(_, due)| due).min();
        let idle = next_due.map_or(Duration::MAX, |due| due - Instant::now());
        match inbox.recv_timeout(idle) {
            Ok(Message::Call(call)) => call(backend),
            Ok(Message::Schedule(chore, due)) => {
                agenda.retain(|(other, _)| !other.ptr_eq(&chore));
                agenda.push((chore, due));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }

        let earliest = (0..agenda.len()).min_by_key(|&index| agenda[index].1);
        if let Some(index) = earliest.filter(|&index| agenda[index].1 <= Instant::now()) {
            let (chore, _) = agenda.swap_remove(index);
            let again = chore.upgrade().and_then(|chore| attempt(&*chore, backend));
            agenda.extend(again.map(|delay| (chore, Instant::now() + delay)));
        }
    }
}

fn attempt(chore: &dyn Chore, backend: &mut dyn Backend) -> Option<Duration> {
    let outcome = guarded(|| chore.run(backend, Instant::now()));
    (outcome.unwrap_or_else(|panic| Err(StoreError::unavailable(panic))))
        .unwrap_or_else(|error| Some(chore.failed(error)))
}
