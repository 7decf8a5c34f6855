//! What a pipeline asks of its source.

use std::time::Duration;

use super::SourceStats;
use crate::error::{Error, IdError};
use crate::id::{Id, Tick, Timescale, Timestamp};

/// Evenly spaced IDs from one tick or one segment.
pub(crate) struct Run<I> {
    pub(crate) first: I,
    /// At least one.
    pub(crate) len: u64,
    pub(crate) stride: u64,
    pub(crate) time: Option<Timestamp>,
}

impl<I: Id> Run<I> {
    /// Keeps the first `len` IDs, and returns any others.
    pub(crate) fn split_off(&mut self, len: u64) -> Option<Self> {
        let rest = self.len.checked_sub(len).filter(|&rest| rest > 0)?;
        self.len = len;
        Some(Self {
            first: self.first.plus(len * self.stride),
            len: rest,
            ..*self
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub(crate) max_len: u64,
    /// How many ticks before the present one may be used, if they passed unused.
    pub(crate) backfill: Tick,
}

impl Demand {
    pub(crate) const ONE_NOW: Self = Self {
        max_len: 1,
        backfill: 0,
    };
}

/// What a pipeline's defaults and limits follow from.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Timed {
        scale: Timescale,
        usual_run_length: u64,
        most_usual_capacity: u64,
    },
    Counted {
        step: u64,
    },
}

pub(crate) trait MakeRuns<I> {
    fn shape(&self) -> Shape;

    /// Fails if the source has stopped for good. Otherwise gives the time that freshness is judged
    /// by, if the IDs carry one.
    fn poll(&self) -> Result<Option<Timestamp>, IdError>;

    /// Never blocks. Each run lies above all earlier ones.
    fn next_run(&self, demand: Demand) -> Result<Run<I>, IdError>;

    fn source_stats(&self) -> SourceStats;

    /// Stops for good, and gives back whatever was reserved.
    fn close(&self, _timeout: Duration) -> Result<(), Error> {
        Ok(())
    }
}
