//! Queues that move one value at a time.

use std::sync::{Arc, mpsc};

use crossbeam_queue::ArrayQueue;
use ringflake::ring;

use super::Polled;
use crate::ends::{CAPACITY, Inlet, Outlet, Tally};
use crate::waiting::Waiting;

pub fn ringflake(waiting: Waiting) -> (ring::Sender<u64>, ring::Receiver<u64>) {
    let (mut sender, mut receiver) = ring::channel(CAPACITY).unwrap();
    if waiting != Waiting::Block {
        sender.set_wait_strategy(waiting);
        receiver.set_wait_strategy(waiting);
    }
    (sender, receiver)
}

pub fn crossbeam(waiting: Waiting) -> (impl Inlet + Clone, impl Outlet + Clone) {
    let (sender, receiver) = crossbeam_channel::bounded(CAPACITY);
    (Polled(sender, waiting), Polled(receiver, waiting))
}

pub fn std(waiting: Waiting) -> (impl Inlet + Clone, impl Outlet) {
    let (sender, receiver) = mpsc::sync_channel(CAPACITY);
    (Polled(sender, waiting), Polled(receiver, waiting))
}

pub fn array_queue(waiting: Waiting) -> (impl Inlet + Clone, impl Outlet + Clone) {
    let queue = Polled(Arc::new(ArrayQueue::new(CAPACITY)), waiting);
    (queue.clone(), queue)
}

impl Inlet for ring::Sender<u64> {
    #[inline]
    fn send(&mut self, event: u64) {
        ring::Sender::send(self, event).unwrap();
    }
}

impl Outlet for ring::Receiver<u64> {
    #[inline]
    fn receive(&mut self, _: usize) -> Tally {
        Tally::one(self.recv().unwrap())
    }
}

/// crossbeam's and std's channels have the same methods, and no trait in common.
macro_rules! blocking_or_polled {
    ($sender:ty, $receiver:ty) => {
        impl Inlet for Polled<$sender> {
            #[inline]
            fn send(&mut self, event: u64) {
                match self.1 {
                    Waiting::Block => self.0.send(event).unwrap(),
                    polling => polling.until(|| self.0.try_send(event).ok()),
                }
            }
        }

        impl Outlet for Polled<$receiver> {
            #[inline]
            fn receive(&mut self, _: usize) -> Tally {
                Tally::one(match self.1 {
                    Waiting::Block => self.0.recv().unwrap(),
                    polling => polling.until(|| self.0.try_recv().ok()),
                })
            }
        }
    };
}

blocking_or_polled!(
    crossbeam_channel::Sender<u64>,
    crossbeam_channel::Receiver<u64>
);
blocking_or_polled!(mpsc::SyncSender<u64>, mpsc::Receiver<u64>);

impl Inlet for Polled<Arc<ArrayQueue<u64>>> {
    #[inline]
    fn send(&mut self, event: u64) {
        self.1.until(|| self.0.push(event).ok());
    }
}

impl Outlet for Polled<Arc<ArrayQueue<u64>>> {
    #[inline]
    fn receive(&mut self, _: usize) -> Tally {
        Tally::one(self.1.until(|| self.0.pop()))
    }
}
