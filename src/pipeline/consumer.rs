use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::feed::{Board, Feed, Lot, Tap};
use super::report::Report;
use crate::error::{Error, FillError, IdError};
use crate::fork::ProcessBound;
use crate::id::Id;
use crate::ring::wait::{Patience, WaitStrategy, Waiter};

/// How many different places a consumer enters a run at, so that the low bits of rare IDs are even.
const ENTRANCES: u64 = 16;

/// Takes IDs from a [`Pipeline`](super::Pipeline), for one thread. Its IDs strictly increase.
///
/// Taking an available ID does no allocation, lock, system call or clock read. A consumer that is
/// idle, dropped or leaked holds up no one.
///
/// It cannot be cloned, since the clone would repeat its IDs:
///
/// ```compile_fail,E0599
/// fn twin(ids: ringflake::Consumer) -> ringflake::Consumer {
///     ids.clone()
/// }
/// ```
pub struct Consumer<I: Id = u64> {
    held: Held<I>,
    board: Arc<Board>,
    /// Boxed, so that the slow path gets no pointer into this struct and `held` can stay in
    /// registers.
    supply: ProcessBound<Box<Supply<I>>>,
}

/// What is left of a run.
#[derive(Clone, Copy)]
struct Held<I> {
    next: I,
    end: I,
    /// A power of two.
    stride: u64,
    serial: u64,
}

impl<I: Id> Held<I> {
    #[inline]
    fn len(&self) -> u64 {
        self.next.distance_to(self.end) >> self.stride.trailing_zeros()
    }
}

struct Supply<I> {
    tap: Tap<I>,
    report: Arc<Report>,
    last_serial: Option<u64>,
    entrance: u64,
}

impl<I: Id> Supply<I> {
    /// Replaces a run that is used up, or stale with `unused` IDs left.
    #[cold]
    #[inline(never)]
    fn next_run(&mut self, unused: u64, patience: &mut Patience) -> Result<Held<I>, IdError> {
        let mut lot = self.tap.take(patience)?;
        let mut skipped = 0;
        if !(self.last_serial).is_some_and(|serial| self.tap.board.admits(serial)) {
            self.tap.board.discarded.add(unused);
            (lot, skipped) = self.enter(lot);
        }
        self.last_serial = Some(lot.serial);
        Ok(Held {
            next: lot.first.plus(skipped * lot.stride),
            end: lot.first.plus(lot.len * lot.stride),
            stride: lot.stride,
            serial: lot.serial,
        })
    }

    /// Finds the next entrance. It may lie some short runs further on, but is not waited for.
    fn enter(&mut self, mut lot: Lot<I>) -> (Lot<I>, u64) {
        let ids_before = lot.serial.wrapping_mul(lot.len);
        let mut skipped = self.entrance.wrapping_sub(ids_before) % ENTRANCES;
        self.entrance += 1;
        while skipped >= lot.len {
            match self.tap.try_take() {
                Ok(next) => (skipped, lot) = (skipped - lot.len, next),
                Err(_) => skipped %= lot.len,
            }
        }
        (lot, skipped)
    }
}

impl<I: Id> Consumer<I> {
    pub(super) fn new<P>(
        board: Arc<Board>,
        pipeline: &ProcessBound<P>,
        parts: impl FnOnce(&P) -> (&Feed<I>, &Arc<Report>),
    ) -> Self {
        let supply = pipeline.map(|pipeline| {
            let (feed, report) = parts(pipeline);
            Box::new(Supply {
                tap: feed.tap(Waiter::backing_off_to_block()),
                report: Arc::clone(report),
                last_serial: None,
                entrance: board.consumers_made.add(1),
            })
        });
        let held = Held {
            next: I::ZERO,
            end: I::ZERO,
            stride: 1,
            serial: 0,
        };
        Self {
            held,
            board,
            supply,
        }
    }

    /// Chooses how this consumer waits on an empty ring. By default it spins for 2 µs, yields for
    /// 100 µs, and then blocks.
    pub fn set_wait_strategy(&mut self, strategy: impl WaitStrategy) {
        if let Ok(supply) = self.supply.get_mut() {
            supply.tap.waiter = Waiter::new(strategy);
        }
    }

    /// Takes an ID, and waits for one if the ring is empty.
    ///
    /// # Errors
    ///
    /// If the pipeline has ended, or the ring is empty because the source is failing.
    #[inline]
    pub fn next_id(&mut self) -> Result<I, IdError> {
        self.take(Patience::Forever)
    }

    /// Like [`next_id`](Self::next_id), but never waits, and never makes a system call.
    ///
    /// # Errors
    ///
    /// Also [`NotReady`](crate::IdErrorKind::NotReady).
    #[inline]
    pub fn try_next_id(&mut self) -> Result<I, IdError> {
        self.take(Patience::None)
    }

    /// Like [`next_id`](Self::next_id), but waits no longer than `timeout`.
    ///
    /// # Errors
    ///
    /// Also [`TimedOut`](crate::IdErrorKind::TimedOut).
    #[inline]
    pub fn next_id_timeout(&mut self, timeout: Duration) -> Result<I, IdError> {
        self.take(Patience::For(timeout))
    }

    /// Fills `ids` with increasing IDs, and waits whenever the ring is empty.
    ///
    /// # Errors
    ///
    /// As for [`next_id`](Self::next_id). The error says how many IDs were written.
    ///
    /// # Examples
    ///
    /// ```
    /// # use ringflake::{Layout, Pipeline, Snowflake};
    /// # let source = Snowflake::builder(Layout::TWITTER).node(7).build()?;
    /// # let pipeline = Pipeline::builder(source).start()?;
    /// let mut ids = [0; 1000];
    /// pipeline.consumer().fill(&mut ids)?;
    /// assert!(ids.is_sorted_by(|earlier, later| earlier < later));
    /// # Ok::<(), ringflake::Error>(())
    /// ```
    pub fn fill(&mut self, ids: &mut [I]) -> Result<(), FillError> {
        self.take_many(ids, Patience::Forever)
    }

    /// Like [`fill`](Self::fill), but never waits.
    ///
    /// # Errors
    ///
    /// Also [`NotReady`](crate::IdErrorKind::NotReady).
    pub fn try_fill(&mut self, ids: &mut [I]) -> Result<(), FillError> {
        self.take_many(ids, Patience::None)
    }

    /// Like [`fill`](Self::fill), but waits no longer than `timeout` in all.
    ///
    /// # Errors
    ///
    /// Also [`TimedOut`](crate::IdErrorKind::TimedOut).
    pub fn fill_timeout(&mut self, ids: &mut [I], timeout: Duration) -> Result<(), FillError> {
        self.take_many(ids, Patience::For(timeout))
    }

    /// The full cause of the producer's latest failure, such as a database's message or a panic's.
    pub fn last_error(&self) -> Option<Error> {
        match self.supply.get() {
            Ok(supply) => supply.report.last_error(),
            Err(forked) => Some(forked.into()),
        }
    }

    #[inline]
    fn take(&mut self, mut patience: Patience) -> Result<I, IdError> {
        self.hold_a_run(&mut patience)?;
        let id = self.held.next;
        self.held.next = id.plus(self.held.stride);
        Ok(id)
    }

    fn take_many(&mut self, ids: &mut [I], mut patience: Patience) -> Result<(), FillError> {
        let mut written = 0;
        while written < ids.len() {
            (self.hold_a_run(&mut patience)).map_err(|error| FillError { written, error })?;
            let len = self.held.len().min((ids.len() - written) as u64) as usize;
            let (mut next, stride) = (self.held.next, self.held.stride);
            for id in &mut ids[written..written + len] {
                (*id, next) = (next, next.plus(stride));
            }
            self.held.next = next;
            written += len;
        }
        Ok(())
    }

    /// Sees to it that `held` is fresh and not empty.
    #[inline]
    fn hold_a_run(&mut self, patience: &mut Patience) -> Result<(), IdError> {
        if self.held.next == self.held.end || !self.board.admits(self.held.serial) {
            // A copy, so that only this branch has to put it in memory.
            let mut left = *patience;
            self.held = self
                .supply
                .get_mut()?
                .next_run(self.held.len(), &mut left)?;
            *patience = left;
        }
        Ok(())
    }
}

impl<I: Id> fmt::Debug for Consumer<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waiter = self.supply.get().map(|supply| &supply.tap.waiter);
        f.debug_struct("Consumer")
            .field("held", &self.held.len())
            .field("wait_strategy", &waiter.ok())
            .finish()
    }
}
