//! Finding a free node and taking it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::{Grant, Holding, Terms};
use crate::clock::Clock;
use crate::error::{Error, StoreError, StoreErrorKind};
use crate::id::{Tick, Timestamp};
use crate::os;
use crate::source::random;
use crate::source::registry::Registration;
use crate::store::{Backend, LeaseRow, StoreTime};

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) terms: &'a Terms,
    /// The tick to stamp from.
    pub(super) wanted: Tick,
    /// A node that this source lost. It is still registered, and may be free again.
    pub(super) lost: Option<u64>,
}

/// A node, and its registration unless the source had that already.
type Found = (Holding, Option<Registration>);

/// Remembers since when each held row has stood unchanged.
#[derive(Default)]
pub(super) struct Search {
    sightings: BTreeMap<u64, (LeaseRow, Instant)>,
}

impl Search {
    /// Makes one pass over the nodes.
    pub(super) fn acquire(
        &mut self,
        request: Request<'_>,
        backend: &mut dyn Backend,
        at: Instant,
    ) -> Result<Found, Error> {
        let terms = request.terms;
        let rows = backend.leases(Some(&terms.namespace))?;
        let store_time = backend.time()?;
        self.observe(rows, at);

        let now = terms.time.now();
        let mut marked_ahead = Vec::new();
        for node in terms.choice.nodes() {
            match self.sightings.get(&node) {
                Some((row, since)) if !is_free(row, store_time.now(), at - *since) => {}
                Some((row, _)) if row.mark > now => marked_ahead.push((row.mark, node)),
                _ => match self.take(request, node, store_time, backend)? {
                    Some(found) => return Ok(found),
                    None => continue,
                },
            }
        }
        marked_ahead.sort_unstable();
        for (_, node) in marked_ahead {
            if let Some(found) = self.take(request, node, store_time, backend)? {
                return Ok(found);
            }
        }
        Err(self.refusal(terms))
    }

    fn observe(&mut self, rows: Vec<LeaseRow>, at: Instant) {
        let earlier = std::mem::take(&mut self.sightings);
        for row in rows {
            let unchanged = earlier.get(&row.node).filter(|(seen, _)| *seen == row);
            let since = unchanged.map_or(at, |&(_, since)| since);
            self.sightings.insert(row.node, (row, since));
        }
    }

    /// Gives `None` if another source, here or elsewhere, was quicker.
    fn take(
        &self,
        Request {
            terms,
            wanted,
            lost,
        }: Request<'_>,
        node: u64,
        store_time: StoreTime,
        backend: &mut dyn Backend,
    ) -> Result<Option<Found>, Error> {
        let registration = (lost != Some(node)).then(|| terms.register(node));
        let Ok(registration) = registration.transpose() else {
            return Ok(None);
        };
        let seen = self.sightings.get(&node).map(|(row, _)| row);
        let after_row = seen.map_or(0, |row| terms.first_tick_from(row.mark));
        let used_here = registration.as_ref().and_then(Registration::last_tick);
        let first_tick = after_row.max(used_here.map_or(0, |tick| tick + 1));
        let extension = terms.extension(first_tick.max(wanted), store_time)?;
        let key = terms.key(node, random()? as i64);

        let is_ours = backend.acquire(&key, &holder_name(), seen, extension)?;
        let holding = Holding {
            key,
            grant: Grant { node, first_tick },
            unused_from: first_tick,
            reserved_to: terms.layout.scale().tick_at(extension.mark),
            lost_at: None,
        };
        Ok(is_ours.then_some((holding, registration)))
    }

    fn refusal(&self, terms: &Terms) -> Error {
        let namespace = &terms.namespace;
        let Some(node) = terms.choice.only() else {
            let message = format!(
                "no free node in namespace {namespace:?}: all {} are held",
                terms.choice
            );
            return StoreError::new(StoreErrorKind::NoFreeNode, message).into();
        };
        if let Err(in_use) = terms.register(node) {
            return in_use;
        }
        let held = match self.sightings.get(&node).map(|(row, _)| row) {
            Some(row) if row.token.is_some() => format!("by {} until {}", row.holder, row.expires),
            _ => "by a process that has just taken it".to_owned(),
        };
        let message = format!("node {node} of namespace {namespace:?} is held {held}");
        StoreError::new(StoreErrorKind::NodeHeld, message).into()
    }
}

/// A row that no one renews for its whole term is free too, or a store whose clock was set back
/// would keep a dead holder's node for that much longer.
fn is_free(row: &LeaseRow, store_now: Timestamp, unchanged_for: Duration) -> bool {
    !row.is_held_at(store_now) || unchanged_for >= row.expires.since(row.renewed)
}

/// For people to read. The token is what identifies a holder.
fn holder_name() -> String {
    let host = String::from_utf8_lossy(&os::host_name()).into_owned();
    format!("{host:.100} (pid {})", std::process::id())
}
