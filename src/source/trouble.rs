use std::time::Duration;

use super::SourceStats;
use crate::error::{IdError, IdErrorKind, StoreError};

/// How a source's dealings with its store have gone.
#[derive(Default)]
pub(super) struct Trouble {
    failures: u64,
    last_error: Option<StoreError>,
    /// While the latest attempt is a failure: how long until the next.
    retry_in: Option<Duration>,
}

impl Trouble {
    pub(super) fn succeeded(&mut self) {
        self.retry_in = None;
    }

    pub(super) fn failed(&mut self, error: StoreError, retry_in: Duration) {
        self.failures += 1;
        self.retry_in = Some(retry_in);
        self.last_error = Some(error);
    }

    pub(super) fn is_failing(&self) -> bool {
        self.retry_in.is_some()
    }

    /// What to tell a caller when the reservation is used up. A healthy store is worth waiting for.
    pub(super) fn shortage(&self) -> IdError {
        match self.retry_in {
            None => IdError::retry_in(IdErrorKind::NotReady, Duration::from_micros(500)),
            Some(delay) => IdError::retry_in(IdErrorKind::StoreUnavailable, delay),
        }
    }

    pub(super) fn add_to(&self, stats: &mut SourceStats) {
        stats.store_failures = self.failures;
        stats.last_store_error.clone_from(&self.last_error);
    }
}
