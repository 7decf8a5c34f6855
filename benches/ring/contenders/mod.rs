//! Each library behind the traits of [`ends`](crate::ends), used as its docs advise for speed.

pub mod channels;
pub mod disruptor;
pub mod graphs;
pub mod mutex_queue;
pub mod ring;
pub mod rtrb;

use crate::ends::{Outlet, Tally};
use crate::waiting::{LINGER, Waiting, spin};

/// An end that has no waiting of its own, or whose `try_` methods are used in its place.
#[derive(Clone)]
pub struct Polled<E>(pub E, pub Waiting);

/// Adds to any batch reader, by hand, the pause that the ring makes after a short batch.
pub struct Paced<O>(pub O);

impl<O> Paced<O> {
    const SHORT_BATCH: usize = 256;
}

impl<O: Outlet> Outlet for Paced<O> {
    #[inline]
    fn receive(&mut self, max: usize) -> Tally {
        let tally = self.0.receive(max);
        if tally.count < Self::SHORT_BATCH {
            spin(LINGER);
        }
        tally
    }
}
