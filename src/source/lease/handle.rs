use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Grant, Lease, Terms};
use crate::error::{Error, IdError, IdErrorKind, StoreErrorKind};
use crate::id::Timestamp;
use crate::source::SourceStats;
use crate::source::stamper::Position;
use crate::store::Store;
use crate::sync::lock;

const CLOSED: IdError = IdError::new(IdErrorKind::Closed);

/// A source's side of a lease that a store's thread keeps alive.
pub(in crate::source) struct Leased {
    pub(super) lease: Arc<Lease>,
    pub(super) store: Store,
}

impl Leased {
    /// Waits up to `limit` for a node to come free.
    pub(in crate::source) fn acquire(
        store: Store,
        terms: Terms,
        limit: Duration,
    ) -> Result<Self, Error> {
        let (lease, began) = (Arc::new(Lease::new(terms)), Instant::now());
        let is_taken = |kind| matches!(kind, StoreErrorKind::NodeHeld | StoreErrorKind::NoFreeNode);
        loop {
            let attempt = Arc::clone(&lease);
            match store.call(move |backend| attempt.acquire(0, backend, Instant::now())) {
                Ok(()) => break,
                Err(Error::Store(error)) if is_taken(error.kind()) && began.elapsed() < limit => {
                    sleep((lease.terms.retry_period()).min(limit.saturating_sub(began.elapsed())));
                }
                Err(error) => return Err(error),
            }
        }
        store.schedule(&lease, lease.terms.renewal_period());
        Ok(Self { lease, store })
    }

    pub(in crate::source) fn check_live(&self) -> Result<(), IdError> {
        lock(&self.lease.tenancy).ended.map_or(Ok(()), Err)
    }

    /// Lets `find` choose a position on the present node, and admits it if its tick is reserved.
    pub(in crate::source) fn admit(
        &self,
        find: impl FnOnce(Grant) -> Result<Position, IdError>,
    ) -> Result<(u64, Position), IdError> {
        let tenancy = &mut *lock(&self.lease.tenancy);
        tenancy.ended.map_or(Ok(()), Err)?;
        let holding = tenancy.holding.as_mut().ok_or(CLOSED)?;
        let position = find(holding.grant)?;
        if position.tick < holding.reserved_to {
            holding.unused_from = holding.unused_from.max(position.tick + 1);
            if let Some(registration) = &mut tenancy.registration {
                registration.note_used(position.tick);
            }
            return Ok((holding.grant.node, position));
        }
        // After a pause or a jump of the clock. A failing store is retried at its own pace.
        if tenancy.wanted.replace(position.tick).is_none() && !tenancy.trouble.is_failing() {
            self.store.schedule(&self.lease, Duration::ZERO);
        }
        Err(tenancy.trouble.shortage())
    }

    pub(in crate::source) fn release(self, timeout: Duration) -> Result<(), Error> {
        let Self { lease, store } = self;
        lock(&lease.tenancy).ended = Some(CLOSED);
        store.call_within(timeout, move |backend| Ok(lease.release(backend)?))
    }

    pub(in crate::source) fn node_and_time_left(&self, now: Timestamp) -> Option<(u64, Duration)> {
        let tenancy = lock(&self.lease.tenancy);
        let holding = (tenancy.holding.as_ref()).filter(|_| tenancy.ended.is_none())?;
        let scale = self.lease.terms.layout.scale();
        let reached = now.max(scale.start_of(holding.unused_from));
        let left = scale.start_of(holding.reserved_to).since(reached);
        Some((holding.grant.node, left))
    }

    pub(in crate::source) fn add_counts_to(&self, stats: &mut SourceStats) {
        let tenancy = lock(&self.lease.tenancy);
        stats.leases_lost = tenancy.losses;
        tenancy.trouble.add_to(stats);
    }
}
