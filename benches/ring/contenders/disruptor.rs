//! The `disruptor` crate, read through its pollers so that it can share the others' back-off.

use disruptor::{BusySpin, Producer, build_multi_producer, build_single_producer};
use disruptor::{
    EventPoller, MultiConsumerBarrier, MultiProducer, MultiProducerBarrier, SingleConsumerBarrier,
    SingleProducer, SingleProducerBarrier,
};

use super::Polled;
use crate::ends::{BATCH, BatchInlet, CAPACITY, Inlet, Outlet, Tally};
use crate::race::{Delivery, Race, drain, singly};
use crate::waiting::Waiting;

pub fn pair(waiting: Waiting) -> (impl Inlet + BatchInlet, impl Outlet) {
    let (poller, builder) = build_single_producer(CAPACITY, || 0, BusySpin).new_event_poller();
    (Polled(builder.build(), waiting), Polled(poller, waiting))
}

pub fn multi(waiting: Waiting) -> (impl Inlet + Clone, impl Outlet) {
    let (poller, builder) = build_multi_producer(CAPACITY, || 0, BusySpin).new_event_poller();
    (Polled(builder.build(), waiting), Polled(poller, waiting))
}

/// A macro, since every poller of a graph can have a type of its own.
macro_rules! broadcast {
    ($waiting:ident, $builder:ident, $($poller:ident),+) => {
        Race::new(
            [singly(Polled($builder.build(), $waiting))],
            [$(drain(Polled($poller, $waiting))),+],
            Delivery::Broadcast,
        )
    };
}

pub fn multicast(waiting: Waiting) -> Race {
    let (first, builder) = build_single_producer(CAPACITY, || 0, BusySpin).new_event_poller();
    let (second, builder) = builder.new_event_poller();
    let (third, builder) = builder.new_event_poller();
    broadcast!(waiting, builder, first, second, third)
}

pub fn pipeline(waiting: Waiting) -> Race {
    let (first, builder) = build_single_producer(CAPACITY, || 0, BusySpin).new_event_poller();
    let (second, builder) = builder.and_then().new_event_poller();
    let (third, builder) = builder.and_then().new_event_poller();
    broadcast!(waiting, builder, first, second, third)
}

pub fn diamond(waiting: Waiting) -> Race {
    let (left, builder) = build_single_producer(CAPACITY, || 0, BusySpin).new_event_poller();
    let (right, builder) = builder.new_event_poller();
    let (last, builder) = builder.and_then().new_event_poller();
    broadcast!(waiting, builder, left, right, last)
}

/// The crate does not export the trait that these ends' type parameters share.
macro_rules! inlets {
    ($($producer:ty),+) => {$(
        impl Inlet for Polled<$producer> {
            #[inline]
            fn send(&mut self, event: u64) {
                self.1.until(|| self.0.try_publish(|slot| *slot = event).ok());
            }
        }
    )+};
}

macro_rules! outlets {
    ($($barrier:ty),+) => {$(
        impl Outlet for Polled<EventPoller<u64, $barrier>> {
            #[inline]
            fn receive(&mut self, max: usize) -> Tally {
                self.1.until(|| Some(Tally::of(&mut self.0.take(max as u64).ok()?)))
            }
        }
    )+};
}

inlets!(
    SingleProducer<u64, SingleConsumerBarrier>,
    SingleProducer<u64, MultiConsumerBarrier>,
    MultiProducer<u64, SingleConsumerBarrier>
);
outlets!(
    SingleProducerBarrier,
    MultiProducerBarrier,
    SingleConsumerBarrier,
    MultiConsumerBarrier
);

impl BatchInlet for Polled<SingleProducer<u64, SingleConsumerBarrier>> {
    #[inline]
    fn send_batch(&mut self, first: u64) {
        self.1.until(|| {
            let published = self.0.try_batch_publish(BATCH, |slots| {
                slots.zip(first..).for_each(|(slot, event)| *slot = event);
            });
            published.ok()
        });
    }
}
