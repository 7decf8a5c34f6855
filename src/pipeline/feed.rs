//! How runs cross from the producer to consumers. Nothing here knows about time or sources, so
//! the loom models run this file as it ships.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::permit::{Permit, Permits};
use crate::error::{IdError, IdErrorKind, InputError};
use crate::ring::wait::{Blocking, Patience, Signal, Waiter, WouldWait};
use crate::ring::{Producer, Ring, Sequence, Stage, WorkGroup, Worker};
use crate::sync::{AtomicU64, Ordering};

impl WouldWait for IdError {
    const NOT_NOW: Self = Self::new(IdErrorKind::NotReady);
    const TIMED_OUT: Self = Self::new(IdErrorKind::TimedOut);
}

/// A run in its slot.
#[derive(Clone, Copy)]
pub(crate) struct Lot<I> {
    pub(crate) first: I,
    pub(crate) len: u64,
    pub(crate) stride: u64,
    /// Its sequence in the ring.
    pub(crate) serial: u64,
}

/// A statistic. It orders nothing.
pub(crate) struct Tally(CachePadded<AtomicU64>);

impl Tally {
    fn new() -> Self {
        Self(CachePadded::new(AtomicU64::new(0)))
    }

    /// Returns the count from before.
    pub(crate) fn add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, Ordering::Relaxed)
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// What the two sides share beside the ring.
pub(crate) struct Board {
    /// Runs with a lower serial are stale. Once the feed has ended this holds the reason, which as
    /// a number is above every serial. It never falls.
    floor: Sequence,
    /// All revoked after every rise of the floor.
    permits: Permits,
    /// Why the source gives nothing at present, or zero. It counts only on an empty ring.
    fault: Sequence,
    /// Wakes consumers. The ring's own signal would make every claim pay for a fence, and for
    /// waking the producer.
    stocked: Signal,
    /// Wakes the producer.
    hungry: Signal,
    pub(crate) discarded: Tally,
    pub(crate) empty_waits: Tally,
    pub(crate) consumers_made: Tally,
}

impl Board {
    /// Whether IDs of the run `serial` may still be handed out.
    #[inline]
    pub(crate) fn admits(&self, serial: u64) -> bool {
        self.floor.peek() <= serial
    }

    pub(crate) fn check_open(&self) -> Result<(), IdError> {
        IdError::from_bits(self.floor.peek()).map_or(Ok(()), Err)
    }

    /// Fails every later take, and wakes both sides.
    pub(crate) fn end(&self, reason: IdError) {
        self.raise_floor(reason.to_bits());
        self.stocked.notify();
        self.hungry.notify();
    }

    fn raise_floor(&self, floor: u64) {
        self.floor.raise_to(floor);
        self.permits.revoke_all();
    }

    #[inline]
    fn fault(&self) -> IdError {
        IdError::from_bits(self.fault.get()).unwrap_or(IdError::NOT_NOW)
    }

    /// Waits for the producer to make `attempt` succeed.
    fn wait<R>(
        &self,
        waiter: &Waiter,
        patience: Patience,
        attempt: impl FnMut() -> Result<R, IdError>,
    ) -> Result<R, IdError> {
        let wake_producer = || self.hungry.notify();
        waiter.retry(patience, Some(&self.stocked), wake_producer, attempt)
    }
}

/// Makes taps, and watches the ring.
pub(crate) struct Feed<I> {
    pub(crate) board: Arc<Board>,
    group: WorkGroup<Lot<I>>,
    stage: Stage,
    slots: usize,
}

impl<I: Copy> Feed<I> {
    pub(crate) fn new(slots: usize, blank: I) -> Result<(Self, Stocker<I>), InputError> {
        let (ring, producer) = Ring::builder(slots).single_producer(|| Lot {
            first: blank,
            len: 0,
            stride: 0,
            serial: 0,
        })?;
        let board = Arc::new(Board {
            floor: Sequence::new(0),
            permits: Permits::new(),
            fault: Sequence::new(0),
            stocked: Signal::new(),
            hungry: Signal::new(),
            discarded: Tally::new(),
            empty_waits: Tally::new(),
            consumers_made: Tally::new(),
        });
        let group = ring.work_group();
        let stocker = Stocker {
            board: Arc::clone(&board),
            producer,
            sweeper: group.worker(),
            published: 0,
        };
        let feed = Self {
            board,
            group,
            stage: stocker.sweeper.stage(),
            slots,
        };
        Ok((feed, stocker))
    }

    pub(crate) fn tap(&self, waiter: Waiter) -> Tap<I> {
        Tap {
            board: Arc::clone(&self.board),
            permit: self.board.permits.add(),
            worker: self.group.worker(),
            waiter,
        }
    }

    /// The share of slots that hold a run.
    pub(crate) fn fill_level(&self) -> f64 {
        self.stage.lag() as f64 / self.slots as f64
    }

    pub(crate) fn wait_until_full(&self, timeout: Duration) -> Result<(), IdError> {
        let check = || {
            let fault = self.board.fault();
            self.board.check_open()?;
            (self.stage.lag() == self.slots).then_some(()).ok_or(fault)
        };
        match check() {
            Err(IdError::NOT_NOW) => {
                (self.board).wait(&Waiter::new(Blocking), Patience::For(timeout), check)
            }
            outcome => outcome,
        }
    }
}

/// The producer's end.
pub(crate) struct Stocker<I> {
    pub(crate) board: Arc<Board>,
    producer: Producer<Lot<I>>,
    /// Claims stale runs as any consumer would, and keeps the group gating while it has none.
    sweeper: Worker<Lot<I>>,
    published: u64,
}

impl<I: Copy> Stocker<I> {
    /// The serial of the next run.
    pub(crate) fn published(&self) -> u64 {
        self.published
    }

    /// How many runs consumers and sweeps have claimed.
    pub(crate) fn claimed(&self) -> u64 {
        self.sweeper.first_unclaimed()
    }

    pub(crate) fn has_room(&mut self) -> bool {
        self.producer.has_room()
    }

    /// Call only after [`has_room`](Self::has_room), or the run is lost.
    pub(crate) fn publish(&mut self, first: I, len: u64, stride: u64) {
        let lot = Lot {
            first,
            len,
            stride,
            serial: self.published,
        };
        if self.producer.try_publish(|slot| *slot = lot).is_ok() {
            self.published += 1;
        }
    }

    /// Wakes consumers. It is not done for each run, since a crowd of them would then take the
    /// producer's core after the first.
    pub(crate) fn announce(&self) {
        self.board.stocked.notify();
    }

    /// Frees the slots of unclaimed runs below `serial`, and returns how many.
    pub(crate) fn sweep_before(&mut self, serial: u64) -> u64 {
        sweep(&mut self.sweeper, &self.board, serial)
    }

    /// Makes consumers drop what they hold of runs below `serial`.
    pub(crate) fn raise_floor(&self, serial: u64) {
        // A revocation for nothing would still cost every consumer a cache miss.
        if self.board.floor.peek() < serial {
            self.board.raise_floor(serial);
        }
    }

    pub(crate) fn set_fault(&self, fault: Option<IdError>) {
        let bits = fault.map_or(0, IdError::to_bits);
        if self.board.fault.peek() != bits {
            self.board.fault.set(bits);
            self.board.stocked.notify();
        }
    }

    /// Waits for room, or for the feed's end.
    pub(crate) fn wait_for_room(&mut self, waiter: &Waiter, patience: Patience) {
        let (board, producer) = (&*self.board, &mut self.producer);
        _ = waiter.retry(
            patience,
            Some(&board.hungry),
            || {},
            || {
                board.check_open()?;
                producer.has_room().then_some(()).ok_or(IdError::NOT_NOW)
            },
        );
    }

    /// Waits for `duration` to pass, or for the feed's end.
    pub(crate) fn rest(&self, waiter: &Waiter, duration: Duration) {
        let still_open = || self.board.check_open().and(Err::<(), _>(IdError::NOT_NOW));
        let signal = Some(&self.board.hungry);
        _ = waiter.retry(Patience::For(duration), signal, || {}, still_open);
    }
}

fn sweep<I>(worker: &mut Worker<Lot<I>>, board: &Board, serial: u64) -> u64 {
    if worker.first_unclaimed() >= serial {
        return 0;
    }
    let mut ids = 0_u64;
    let runs = worker.try_read_before(serial, |lot| ids = ids.saturating_add(lot.len));
    board.discarded.add(ids);
    runs as u64
}

/// A consumer's end.
pub(crate) struct Tap<I> {
    pub(crate) board: Arc<Board>,
    pub(crate) permit: Arc<Permit>,
    worker: Worker<Lot<I>>,
    pub(crate) waiter: Waiter,
}

impl<I: Copy> Tap<I> {
    /// Claims a fresh run. Time spent waiting comes off `patience`.
    #[inline]
    pub(crate) fn take(&mut self, patience: &mut Patience) -> Result<Lot<I>, IdError> {
        match self.try_take() {
            Err(IdError::NOT_NOW) => self.wait_and_take(patience),
            outcome => outcome,
        }
    }

    #[inline]
    pub(crate) fn try_take(&mut self) -> Result<Lot<I>, IdError> {
        claim_fresh(&mut self.worker, &self.board)
    }

    /// Permits takes up to `end`, unless the run `serial` is stale.
    #[inline]
    pub(crate) fn permit(&self, serial: u64, end: u64) -> bool {
        self.permit.grant(end);
        let is_fresh = self.board.admits(serial);
        if !is_fresh {
            self.permit.revoke();
        }
        is_fresh
    }

    #[cold]
    fn wait_and_take(&mut self, patience: &mut Patience) -> Result<Lot<I>, IdError> {
        let (board, worker) = (&*self.board, &mut self.worker);
        board.empty_waits.add(1);
        let mut wait = |patience| board.wait(&self.waiter, patience, || claim_fresh(worker, board));
        let Patience::For(timeout) = *patience else {
            return wait(*patience);
        };
        let started = Instant::now();
        let outcome = wait(*patience);
        *patience = Patience::For(timeout.saturating_sub(started.elapsed()));
        outcome
    }
}

impl<I> Drop for Tap<I> {
    fn drop(&mut self) {
        self.board.permits.remove(&self.permit);
    }
}

#[inline]
fn claim_fresh<I: Copy>(worker: &mut Worker<Lot<I>>, board: &Board) -> Result<Lot<I>, IdError> {
    loop {
        // Before the ring, so that a fault never hides the runs that were published ahead of it.
        let fault = board.fault();
        let claimed = worker.try_read(|lot| *lot);
        // After the claim, so that no run is judged by a floor from before it was claimed.
        let floor = board.floor.peek();
        if let Some(reason) = IdError::from_bits(floor) {
            return Err(reason);
        }
        let lot = claimed.map_err(|_| fault)?;
        if lot.serial >= floor {
            return Ok(lot);
        }
        board.discarded.add(lot.len);
        sweep(worker, board, floor);
    }
}
