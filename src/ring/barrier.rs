use super::cursor::Outcome;
use super::error::ReadError;
use super::hub::Hub;
use super::stage::{Stage, UNBOUNDED, Watch};

/// How many stamps one look checks beyond those asked for. Later reads then need no look of their
/// own, and no read pays for a whole ring.
const STAMPS_PER_LOOK: u64 = 256;

/// What a consumer finds at its position.
pub(super) enum Ahead {
    /// This many events, no more than it asked for.
    Events(u64),
    /// A slot whose producer unwound.
    Skipped,
}

/// Tells one consumer how far it may read.
pub(super) struct Barrier {
    upstream: Vec<Watch>,
    /// Everything from the consumer's position up to here is readable. May be stale, never high.
    limit: u64,
}

impl Barrier {
    pub(super) fn after(upstream: &[Stage]) -> Self {
        Self {
            upstream: upstream.iter().map(Stage::watch).collect(),
            limit: 0,
        }
    }

    /// `position` must never fall from one call to the next.
    #[inline]
    pub(super) fn ahead(&mut self, hub: &Hub, position: u64, max: u64) -> Result<Ahead, ReadError> {
        if self.limit.saturating_sub(position) >= max {
            return Ok(Ahead::Events(max));
        }
        self.look(hub, position, max)
    }

    fn look(&mut self, hub: &Hub, position: u64, max: u64) -> Result<Ahead, ReadError> {
        let finished = self.upstream.iter_mut().map(Watch::finished).min();
        let known = self.limit.max(position);
        self.limit = known.max(match hub.cursor.stamps() {
            None => finished.unwrap_or_else(|| hub.cursor.position()),
            Some(stamps) => {
                let reach = position.saturating_add(max.max(STAMPS_PER_LOOK));
                stamps.written_up_to(known..reach.min(finished.unwrap_or(UNBOUNDED)))
            }
        });
        if self.limit > position {
            return Ok(Ahead::Events(max.min(self.limit - position)));
        }

        let stamps = hub.cursor.stamps();
        if finished.is_none_or(|finished| finished > position)
            && stamps.is_some_and(|stamps| stamps.shows(position, Outcome::Skipped))
        {
            return Ok(Ahead::Skipped);
        }
        // The end is read first and reported last: a stage that left because the ring had closed
        // is an ordinary close.
        let upstream_gone = self.upstream.iter().any(|stage| stage.end() <= position);
        Err(if hub.cursor.ends_at(position) {
            ReadError::Closed
        } else if upstream_gone {
            ReadError::UpstreamGone
        } else {
            ReadError::Empty
        })
    }
}
