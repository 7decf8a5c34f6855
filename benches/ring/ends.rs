//! The two ends of whatever is measured. Every method waits until it can go on.

/// Slots in every ring and queue.
pub const CAPACITY: usize = 4096;
/// Events in a published batch, and the most that a worker claims at once.
pub const BATCH: usize = 64;

pub trait Inlet: Send + 'static {
    fn send(&mut self, event: u64);
}

pub trait BatchInlet: Send + 'static {
    /// Sends `BATCH` consecutive numbers, from `first`.
    fn send_batch(&mut self, first: u64);
}

pub trait Outlet: Send + 'static {
    /// Takes from 1 to `max` events.
    fn receive(&mut self, max: usize) -> Tally;
}

/// What a consumer has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: usize,
    pub sum: u64,
}

impl Tally {
    #[inline]
    pub fn one(event: u64) -> Self {
        Self {
            count: 1,
            sum: event,
        }
    }

    #[inline]
    pub fn of<'a>(events: impl Iterator<Item = &'a u64>) -> Self {
        events.fold(Self::default(), |tally, &event| tally + Self::one(event))
    }
}

impl std::ops::Add for Tally {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum.wrapping_add(other.sum),
        }
    }
}
