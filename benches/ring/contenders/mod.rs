//! Each library behind the traits of [`ends`](crate::ends), used as its docs advise for speed.

pub mod channels;
pub mod disruptor;
pub mod mutex_queue;
pub mod ring;
pub mod rtrb;

use crate::waiting::Waiting;

/// An end that has no waiting of its own, or whose `try_` methods are used in its place.
#[derive(Clone)]
pub struct Polled<E>(pub E, pub Waiting);
