use std::fmt;
use std::time::Duration;

use crate::id::Timestamp;

/// Why no ID was handed out.
///
/// It is small and `Copy`, so making one never allocates. The full cause of a store failure or a
/// panic is in the statistics, and in [`Consumer::last_error`](crate::Consumer::last_error).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct IdError {
    kind: IdErrorKind,
    /// Unix milliseconds for `LayoutEnded`. Otherwise microseconds until a retry, or zero.
    detail: u64,
}

/// The kinds of [`IdError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdErrorKind {
    /// No ID is available right now. Only from the `try_` methods.
    NotReady,
    /// The wait ran out.
    TimedOut,
    /// The clock stepped back, and the [`Rollback`](crate::Rollback) policy refuses to go on.
    ClockBehind,
    /// What the store had reserved is used up, and it has not reserved more. IDs resume when it does.
    StoreUnavailable,
    /// The layout's last tick has passed.
    LayoutEnded,
    /// Another process took the node, and no other can keep the IDs increasing.
    LeaseLost,
    /// The store has forgotten a reservation, as after a restored backup.
    StoreRewound,
    /// The source or the pipeline was shut down.
    Closed,
    /// The producer thread panicked.
    ProducerPanicked,
    /// This is a forked child, and the source belongs to the parent.
    Forked,
}

impl IdErrorKind {
    const ALL: [Self; 10] = [
        Self::NotReady,
        Self::TimedOut,
        Self::ClockBehind,
        Self::StoreUnavailable,
        Self::LayoutEnded,
        Self::LeaseLost,
        Self::StoreRewound,
        Self::Closed,
        Self::ProducerPanicked,
        Self::Forked,
    ];
}

impl IdError {
    const DETAIL_BITS: u32 = 56;
    const MAX_DETAIL: u64 = (1 << Self::DETAIL_BITS) - 1;

    pub(crate) const fn new(kind: IdErrorKind) -> Self {
        Self { kind, detail: 0 }
    }

    #[cold]
    pub(crate) fn retry_in(kind: IdErrorKind, delay: Duration) -> Self {
        let micros = delay.as_nanos().div_ceil(1000);
        Self {
            kind,
            detail: micros.clamp(1, Self::MAX_DETAIL.into()) as u64,
        }
    }

    #[cold]
    pub(crate) fn layout_ended(at: Timestamp) -> Self {
        Self {
            kind: IdErrorKind::LayoutEnded,
            detail: at.unix_millis().min(Self::MAX_DETAIL),
        }
    }

    /// What went wrong.
    pub fn kind(self) -> IdErrorKind {
        self.kind
    }

    /// Whether trying again can help.
    pub fn is_transient(self) -> bool {
        use IdErrorKind::{ClockBehind, NotReady, StoreUnavailable, TimedOut};
        matches!(
            self.kind,
            NotReady | TimedOut | ClockBehind | StoreUnavailable
        )
    }

    /// Whether the source has stopped for good. A layout's end is not final, since runs from before
    /// it can still be handed out, and the clock that passed it may be set right.
    pub(crate) fn is_final(self) -> bool {
        !self.is_transient() && self.kind != IdErrorKind::LayoutEnded
    }

    /// When to try again, or `None` if that cannot help.
    ///
    /// An empty ring does not know when it will be refilled, and says a millisecond.
    pub fn retry_after(self) -> Option<Duration> {
        self.is_transient().then(|| match self.detail {
            0 => Duration::from_millis(1),
            micros => Duration::from_micros(micros),
        })
    }

    /// Packs the error for an atomic. The result is never zero, and grows with the kind.
    pub(crate) fn to_bits(self) -> u64 {
        (self.kind as u64 + 1) << Self::DETAIL_BITS | self.detail
    }

    /// Gives `None` for any number below 2<sup>56</sup>.
    pub(crate) fn from_bits(bits: u64) -> Option<Self> {
        let index = (bits >> Self::DETAIL_BITS).checked_sub(1)?;
        Some(Self {
            kind: *IdErrorKind::ALL.get(index as usize)?,
            detail: bits & Self::MAX_DETAIL,
        })
    }
}

impl fmt::Display for IdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            IdErrorKind::NotReady => "no ID is ready yet",
            IdErrorKind::TimedOut => "timed out",
            IdErrorKind::ClockBehind => {
                let by = Duration::from_micros(self.detail);
                return write!(f, "the clock is {by:?} behind the last ID's timestamp");
            }
            IdErrorKind::StoreUnavailable => "the store has not reserved any more IDs",
            IdErrorKind::LayoutEnded => {
                let end = Timestamp::from_unix_millis(self.detail);
                return write!(f, "the layout ran out of time on {end}");
            }
            IdErrorKind::LeaseLost => "the node's lease was lost to another holder",
            IdErrorKind::StoreRewound => "the store has forgotten what it had reserved",
            IdErrorKind::Closed => "the ID source was shut down",
            IdErrorKind::ProducerPanicked => "the producer thread panicked",
            IdErrorKind::Forked => "the ID source was inherited across a fork",
        })
    }
}

impl fmt::Debug for IdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IdError({:?}: {self})", self.kind)
    }
}

impl std::error::Error for IdError {}

/// A batch take stopped early. The IDs that it wrote are good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stopped after {written} IDs: {error}")]
pub struct FillError {
    pub(crate) written: usize,
    pub(crate) error: IdError,
}

impl FillError {
    /// How many IDs were written, from the start of the buffer.
    pub fn written(self) -> usize {
        self.written
    }

    /// Why it stopped.
    pub fn error(self) -> IdError {
        self.error
    }
}
