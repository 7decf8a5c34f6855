use std::time::Duration;

use super::NodeChoice;
use crate::clock::Clock;
use crate::error::{Error, StoreError, StoreErrorKind};
use crate::id::{Layout, Tick, Timestamp};
use crate::source::registry::{Identity, Registration, Registry};
use crate::source::timekeeper::Timekeeper;
use crate::store::{Extension, LeaseKey, StoreTime};

/// How far a mark may lie beyond a server's clock, apart from the tick that it is rounded up to.
const MOST_AHEAD_OF_SERVER: Duration = Duration::from_secs(24 * 3600);

/// What a source asks of a lease.
pub(in crate::source) struct Terms {
    pub(in crate::source) layout: Layout,
    pub(in crate::source) namespace: String,
    pub(in crate::source) choice: NodeChoice,
    pub(in crate::source) horizon: Duration,
    pub(in crate::source) time: Timekeeper,
    pub(in crate::source) registry: Registry,
}

impl Terms {
    pub(in crate::source) fn register(&self, node: u64) -> Result<Registration, Error> {
        let identity = Identity::Node {
            namespace: self.namespace.clone(),
            scale: *self.layout.scale(),
            time_shift: self.layout.time_field().shift(),
            sequence_shift: self.layout.sequence_field().shift(),
            node_bits: self.layout.node_bits(node),
        };
        (self.registry.register(identity)).ok_or_else(|| Error::NodeInUse {
            node,
            namespace: self.namespace.clone(),
        })
    }

    pub(super) fn key(&self, node: u64, token: i64) -> LeaseKey {
        LeaseKey {
            namespace: self.namespace.clone(),
            node,
            token,
        }
    }

    /// A reservation that reaches a horizon past both the clock and the tick `wanted`.
    pub(super) fn extension(
        &self,
        wanted: Tick,
        store: StoreTime,
    ) -> Result<Extension, StoreError> {
        let scale = self.layout.scale();
        let from = (self.time.now().plus(self.time.lead)).max(scale.start_of(wanted));
        let mark = scale.start_of(scale.tick_at(from.plus(self.horizon)) + 1);
        if let StoreTime::Server(now) = store
            && mark.since(now) > MOST_AHEAD_OF_SERVER + scale.tick
        {
            let message = format_args!(
                "refused to reserve time until {mark}: the database's clock says {now}, so one \
                 of the two clocks is wrong"
            );
            return Err(StoreError::new(StoreErrorKind::ClockAhead, message));
        }
        Ok(Extension::new(mark, store.now(), self.horizon))
    }

    /// The first tick that lies wholly at or above `mark`.
    pub(super) fn first_tick_from(&self, mark: Timestamp) -> Tick {
        let scale = self.layout.scale();
        let tick = scale.tick_at(mark);
        tick + Tick::from(scale.start_of(tick) < mark)
    }

    /// Whether IDs would keep increasing on another node.
    pub(super) fn allows_another_node(&self) -> bool {
        self.layout.sorts_by_time() && self.choice.only().is_none()
    }

    pub(super) fn renewal_period(&self) -> Duration {
        self.horizon / 3
    }

    /// Longer than a renewal period. After a restored backup every row looks expired, and a source
    /// that lost its node would otherwise take a live neighbour's, which would take the next.
    pub(super) fn pause_after_loss(&self) -> Duration {
        self.horizon / 2
    }

    pub(super) fn retry_period(&self) -> Duration {
        (self.horizon / 20).min(Duration::from_millis(250))
    }
}
