//! Moves the numbers from 0 up through a contender, times that, and checks what arrived.

use std::ops::Range;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use crate::ends::{BATCH, BatchInlet, Inlet, Outlet, Tally};
use crate::support::machine;

/// Every count of events is a multiple of this, so that three threads get whole batches each.
pub const EVENTS_STEP: usize = 3 * BATCH;

/// One thread's end, with its loop compiled for that end's type.
pub struct Feeder(Box<dyn FnMut(Range<u64>) + Send>);
pub struct Drainer(Box<dyn FnMut(usize) -> Tally + Send>);

/// Keeps one thread's end off the cache lines of the others.
type Apart<T> = crossbeam_utils::CachePadded<T>;

pub fn singly(inlet: impl Inlet) -> Feeder {
    let mut inlet = Apart::new(inlet);
    Feeder(Box::new(move |events| {
        events.for_each(|event| inlet.send(event));
    }))
}

pub fn in_batches(inlet: impl BatchInlet) -> Feeder {
    let mut inlet = Apart::new(inlet);
    Feeder(Box::new(move |events| {
        (events.step_by(BATCH)).for_each(|first| inlet.send_batch(first));
    }))
}

pub fn drain(outlet: impl Outlet) -> Drainer {
    let mut outlet = Apart::new(outlet);
    Drainer(Box::new(move |quota| {
        let mut tally = Tally::default();
        while tally.count < quota {
            tally = tally + outlet.receive(quota - tally.count);
        }
        tally
    }))
}

#[derive(Clone, Copy)]
pub enum Delivery {
    /// Each event goes to one consumer, and each consumer takes an equal share.
    Shared,
    /// Every consumer sees every event.
    Broadcast,
}

pub struct Race {
    feeders: Vec<Feeder>,
    drainers: Vec<Drainer>,
    delivery: Delivery,
}

impl Race {
    pub fn new(
        feeders: impl IntoIterator<Item = Feeder>,
        drainers: impl IntoIterator<Item = Drainer>,
        delivery: Delivery,
    ) -> Self {
        Self {
            feeders: feeders.into_iter().collect(),
            drainers: drainers.into_iter().collect(),
            delivery,
        }
    }

    pub fn threads(&self) -> usize {
        self.feeders.len() + self.drainers.len()
    }

    /// The time from the first thread's start to the last one's end.
    pub fn run(mut self, events: usize) -> Duration {
        let threads = self.threads();
        let share = (events / self.feeders.len()) as u64;
        let (quota, copies) = match self.delivery {
            Delivery::Shared => (events / self.drainers.len(), 1),
            Delivery::Broadcast => (events, self.drainers.len()),
        };
        let ready = Barrier::new(threads);
        let time = &|index, job: &mut dyn FnMut() -> Tally| {
            machine::pin(index, threads);
            ready.wait();
            (Instant::now(), job(), Instant::now())
        };

        let legs: Vec<_> = thread::scope(|scope| {
            let mut running = Vec::new();
            for (nth, Feeder(feed)) in (0..).zip(&mut self.feeders) {
                let index = running.len();
                let mut job = move || {
                    feed(nth * share..(nth + 1) * share);
                    Tally::default()
                };
                running.push(scope.spawn(move || time(index, &mut job)));
            }
            for Drainer(drain) in &mut self.drainers {
                let index = running.len();
                running.push(scope.spawn(move || time(index, &mut || drain(quota))));
            }
            running.into_iter().map(|leg| leg.join().unwrap()).collect()
        });

        let arrived = legs.iter().fold(Tally::default(), |all, leg| all + leg.1);
        let sent = Tally {
            count: events * copies,
            sum: (events as u128 * (events as u128 - 1) / 2 * copies as u128) as u64,
        };
        assert_eq!(arrived, sent, "events were lost, repeated or changed");
        let start = legs.iter().map(|leg| leg.0).min().unwrap();
        legs.iter().map(|leg| leg.2).max().unwrap() - start
    }
}
