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
use search::Search;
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
    /// Another holder has the row. The ticks reserved before that are still this one's.
    is_lost: bool,
    registration: Registration,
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
        let holding = lock(&self.search).acquire(&self.terms, wanted, backend, at)?;
        lock(&self.tenancy).holding = Some(holding);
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

    fn note_loss(&self, node: u64) {
        let tenancy = &mut *lock(&self.tenancy);
        let namespace = &self.terms.namespace;
        let message = format!("node {node} of namespace {namespace:?} was lost to another holder");
        (tenancy.trouble).note(StoreError::new(StoreErrorKind::LeaseLost, message));
        tenancy.losses += 1;
        if let Some(holding) = &mut tenancy.holding {
            holding.is_lost = true;
        }
        if !self.terms.allows_another_node() {
            tenancy
                .ended
                .get_or_insert(IdError::new(IdErrorKind::LeaseLost));
        }
    }

    /// Frees the node, and gives back the time that was not used.
    fn release(&self, backend: &mut dyn Backend) -> Result<(), StoreError> {
        // With the holding gone nothing can be stamped, which is what makes a lower mark safe.
        let Some(holding) = lock(&self.tenancy).holding.take() else {
            return Ok(());
        };
        drop(holding.registration);
        if holding.is_lost {
            return Ok(());
        }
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
        let (key, was_lost) = (holding.key.clone(), holding.is_lost);
        drop(tenancy);

        if was_lost {
            self.acquire(wanted, backend, at)
                .map_err(|error| match error {
                    Error::Store(error) => error,
                    other => StoreError::unavailable(other),
                })?;
        } else if !self.renew(&key, wanted, backend)? {
            self.note_loss(key.node);
            return Ok(Some(Duration::ZERO));
        }
        lock(&self.tenancy).trouble.succeeded();
        Ok(Some(self.terms.renewal_period()))
    }

    fn failed(&self, error: StoreError) -> Duration {
        let retry_in = self.terms.retry_period();
        lock(&self.tenancy).trouble.failed(error, retry_in);
        retry_in
    }
}
