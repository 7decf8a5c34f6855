//! A queue in the style of Java's `ArrayBlockingQueue`: one mutex and two condition variables.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use crate::ends::{BATCH, BatchInlet, CAPACITY, Inlet, Outlet, Tally};

#[derive(Clone)]
pub struct MutexQueue(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    not_empty: Condvar,
    not_full: Condvar,
}

/// Counts its sleepers, because Rust's `Condvar` makes a system call even when it has none, and
/// Java's `Condition` does not.
#[derive(Default)]
struct State {
    events: VecDeque<u64>,
    sleeping_senders: usize,
    sleeping_receivers: usize,
}

pub fn pair() -> (MutexQueue, MutexQueue) {
    let mut shared = Shared::default();
    shared.state.get_mut().unwrap().events.reserve(CAPACITY);
    let queue = MutexQueue(Arc::new(shared));
    (queue.clone(), queue)
}

impl MutexQueue {
    fn put(&self, len: usize, put: impl FnOnce(&mut VecDeque<u64>)) {
        let mut state = self.0.state.lock().unwrap();
        while state.events.len() + len > CAPACITY {
            state.sleeping_senders += 1;
            state = self.0.not_full.wait(state).unwrap();
        }
        put(&mut state.events);
        wake_one(
            state,
            |state| &mut state.sleeping_receivers,
            &self.0.not_empty,
        );
    }

    fn take(&self, take: impl FnOnce(&mut VecDeque<u64>) -> Tally) -> Tally {
        let mut state = self.0.state.lock().unwrap();
        while state.events.is_empty() {
            state.sleeping_receivers += 1;
            state = self.0.not_empty.wait(state).unwrap();
        }
        let tally = take(&mut state.events);
        wake_one(state, |state| &mut state.sleeping_senders, &self.0.not_full);
        tally
    }
}

fn wake_one(
    mut state: MutexGuard<'_, State>,
    sleepers: impl FnOnce(&mut State) -> &mut usize,
    condition: &Condvar,
) {
    let sleepers = sleepers(&mut state);
    if *sleepers > 0 {
        *sleepers -= 1;
        drop(state);
        condition.notify_one();
    }
}

impl Inlet for MutexQueue {
    fn send(&mut self, event: u64) {
        self.put(1, |events| events.push_back(event));
    }
}

impl BatchInlet for MutexQueue {
    fn send_batch(&mut self, first: u64) {
        self.put(BATCH, |events| events.extend(first..first + BATCH as u64));
    }
}

impl Outlet for MutexQueue {
    fn receive(&mut self, _: usize) -> Tally {
        self.take(|events| Tally::one(events.pop_front().unwrap()))
    }
}

/// Takes all that is ready under one lock, as Java's `drainTo` does.
pub struct Draining(pub MutexQueue);

impl Outlet for Draining {
    fn receive(&mut self, max: usize) -> Tally {
        self.0.take(|events| {
            let tally = Tally::of(events.iter().take(max));
            events.drain(..tally.count);
            tally
        })
    }
}
