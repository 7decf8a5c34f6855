//! Node leases. The holder stamps no tick at or above the mark that it has committed, and the next
//! holder starts at the mark, so uniqueness rests on no clock.
//!
//! [`Lease`] is the protocol. It starts no thread and is told the time, so a simulation can drive
//! it. [`Leased`] joins it to a store's thread.

mod choice;
mod handle;
mod search;
#[cfg(test)]
mod simulation;
mod terms;

use std::sync::Mutex;
use std::time::{Duration, Instant};

pub(super) use choice::NodeChoice;
pub(super) use handle::Leased;
use search::{Request, Search};
pub(super) use terms::Terms;

use super::registry::Registration;
use super::trouble::Trouble;
use crate::error::{Error, IdError, IdErrorKind, StoreError, StoreErrorKind};
use crate::id::Tick;
use crate::store::{Backend, Chore, LeaseKey};
use crate::sync::lock;

/// A node, and where its time begins for this holder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Grant {
    pub(super) node: u64,
    pub(super) first_tick: Tick,
}

struct Holding {
    key: LeaseKey,
    grant: Grant,
    /// The first tick above all that were stamped.
    unused_from: Tick,
    /// The first tick that no commit is known to have reserved.
    reserved_to: Tick,
    /// When the row was found to have another holder.
    lost_at: Option<Instant>,
}

struct Lease {
    terms: Terms,
    /// Never locked across a statement, so a slow store delays no ID.
    tenancy: Mutex<Tenancy>,
    search: Mutex<Search>,
}

#[derive(Default)]
struct Tenancy {
    holding: Option<Holding>,
    /// The holding's node within this process.
    registration: Option<Registration>,
    /// Why stamping has stopped for good.
    ended: Option<IdError>,
    /// A tick that was refused since the last renewal began.
    wanted: Option<Tick>,
    trouble: Trouble,
    losses: u64,
}

impl Lease {
    fn new(terms: Terms) -> Self {
        Self {
            terms,
            tenancy: Mutex::default(),
            search: Mutex::default(),
        }
    }

    /// Makes one attempt to get a node, in place of any that was lost.
    fn acquire(&self, wanted: Tick, backend: &mut dyn Backend, at: Instant) -> Result<(), Error> {
        backend.bind_namespace(&self.terms.namespace, &self.terms.layout)?;
        let lost = lock(&self.tenancy)
            .holding
            .as_ref()
            .map(|lost| lost.grant.node);
        let request = Request {
            terms: &self.terms,
            wanted,
            lost,
        };
        let (holding, registration) = lock(&self.search).acquire(request, backend, at)?;
        let tenancy = &mut *lock(&self.tenancy);
        tenancy.holding = Some(holding);
        tenancy.registration = registration.or(tenancy.registration.take());
        Ok(())
    }

    /// Reserves more time. Gives `false` if the row has another holder.
    fn renew(
        &self,
        key: &LeaseKey,
        wanted: Tick,
        backend: &mut dyn Backend,
    ) -> Result<bool, StoreError> {
        let extension = self.terms.extension(wanted, backend.time()?)?;
        // An error leaves the outcome unknown, so it reserves nothing.
        let is_ours = backend.renew(key, extension)?;
        if is_ours && let Some(holding) = &mut lock(&self.tenancy).holding {
            let reserved_to = self.terms.layout.scale().tick_at(extension.mark);
            holding.reserved_to = holding.reserved_to.max(reserved_to);
        }
        Ok(is_ours)
    }

    /// Finds out why a renewal found no row of this holder's.
    fn note_loss(
        &self,
        node: u64,
        backend: &mut dyn Backend,
        at: Instant,
    ) -> Result<(), StoreError> {
        let (namespace, scale) = (&self.terms.namespace, self.terms.layout.scale());
        let rows = backend.leases(Some(namespace))?;
        let mark = rows.iter().find(|row| row.node == node).map(|row| row.mark);

        let tenancy = &mut *lock(&self.tenancy);
        let Some(holding) = &mut tenancy.holding else {
            return Ok(());
        };
        // It stamps no more, since a store that was restored may have given the same time away.
        let reserved_to = std::mem::replace(&mut holding.reserved_to, Tick::MIN);
        holding.lost_at = Some(at);
        tenancy.losses += 1;
        // A successor never lowers the mark. A store that forgot this row forgot its neighbours
        // too, and would offer their nodes while they still stamp.
        let (kind, what, end) = if mark < Some(scale.start_of(reserved_to)) {
            let what = "has lost its row or its mark in the store";
            (
                StoreErrorKind::StoreRewound,
                what,
                Some(IdErrorKind::StoreRewound),
            )
        } else {
            let end = (!self.terms.allows_another_node()).then_some(IdErrorKind::LeaseLost);
            (StoreErrorKind::LeaseLost, "was lost to another holder", end)
        };
        let message = format!("node {node} of namespace {namespace:?} {what}");
        (tenancy.trouble).failed(StoreError::new(kind, message), self.terms.retry_period());
        tenancy.ended = tenancy.ended.or(end.map(IdError::new));
        Ok(())
    }

    /// Frees the node, and gives back the time that was not used.
    fn release(&self, backend: &mut dyn Backend) -> Result<(), StoreError> {
        // With the holding gone nothing can be stamped, which is what makes a lower mark safe.
        let mut tenancy = lock(&self.tenancy);
        tenancy.registration = None;
        let Some(holding) = tenancy
            .holding
            .take()
            .filter(|holding| holding.lost_at.is_none())
        else {
            return Ok(());
        };
        drop(tenancy);
        let mark = self.terms.layout.scale().start_of(holding.unused_from);
        backend.release(&holding.key, mark)
    }
}

impl Chore for Lease {
    fn run(&self, backend: &mut dyn Backend, at: Instant) -> Result<Option<Duration>, StoreError> {
        let mut tenancy = lock(&self.tenancy);
        let refused = tenancy.wanted.take();
        let (Some(holding), None) = (&tenancy.holding, tenancy.ended) else {
            return Ok(None);
        };
        let wanted = holding.unused_from.max(refused.unwrap_or(0));
        let (key, lost_at) = (holding.key.clone(), holding.lost_at);
        drop(tenancy);

        if let Some(lost_at) = lost_at {
            let left = self.terms.pause_after_loss().saturating_sub(at - lost_at);
            if !left.is_zero() {
                return Ok(Some(left));
            }
            self.acquire(wanted, backend, at)
                .map_err(|error| match error {
                    Error::Store(error) => error,
                    other => StoreError::unavailable(other),
                })?;
        } else if !self.renew(&key, wanted, backend)? {
            self.note_loss(key.node, backend, at)?;
            return Ok(Some(Duration::ZERO));
        }
        let tenancy = &mut *lock(&self.tenancy);
        tenancy.trouble.succeeded();
        // A caller that is still refused asks again, and so brings the next renewal forward.
        tenancy.wanted = None;
        Ok(Some(self.terms.renewal_period()))
    }

    fn failed(&self, error: StoreError) -> Duration {
        let retry_in = self.terms.retry_period();
        lock(&self.tenancy).trouble.failed(error, retry_in);
        retry_in
    }
}
