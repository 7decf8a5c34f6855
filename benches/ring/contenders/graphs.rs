//! Graphs of consumers made from plain queues, with one queue for each edge.

use crate::ends::{Inlet, Outlet, Tally};
use crate::race::Delivery::Broadcast;
use crate::race::{Race, drain, singly};

pub fn multicast<I: Inlet, O: Outlet>(queue: impl Fn() -> (I, O)) -> Race {
    let (first, second, third) = (queue(), queue(), queue());
    let fork = Fork(first.0, Fork(second.0, third.0));
    Race::new(
        [singly(fork)],
        [first.1, second.1, third.1].map(drain),
        Broadcast,
    )
}

pub fn pipeline<I: Inlet, O: Outlet>(queue: impl Fn() -> (I, O)) -> Race {
    let (first, second, third) = (queue(), queue(), queue());
    let stages = [
        drain(Relay(first.1, second.0)),
        drain(Relay(second.1, third.0)),
        drain(third.1),
    ];
    Race::new([singly(first.0)], stages, Broadcast)
}

pub fn diamond<I: Inlet, O: Outlet>(queue: impl Fn() -> (I, O)) -> Race {
    let (to_left, to_right, from_left, from_right) = (queue(), queue(), queue(), queue());
    let stages = [
        drain(Relay(to_left.1, from_left.0)),
        drain(Relay(to_right.1, from_right.0)),
        drain(Join(from_left.1, from_right.1)),
    ];
    Race::new([singly(Fork(to_left.0, to_right.0))], stages, Broadcast)
}

struct Fork<L, R>(L, R);

impl<L: Inlet, R: Inlet> Inlet for Fork<L, R> {
    #[inline]
    fn send(&mut self, event: u64) {
        self.0.send(event);
        self.1.send(event);
    }
}

struct Relay<O, I>(O, I);

impl<O: Outlet, I: Inlet> Outlet for Relay<O, I> {
    #[inline]
    fn receive(&mut self, _: usize) -> Tally {
        let event = self.0.receive(1);
        self.1.send(event.sum);
        event
    }
}

struct Join<O>(O, O);

impl<O: Outlet> Outlet for Join<O> {
    #[inline]
    fn receive(&mut self, _: usize) -> Tally {
        let event = self.0.receive(1);
        assert_eq!(self.1.receive(1), event, "the two sides disagree");
        event
    }
}
