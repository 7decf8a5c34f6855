mod builder;

use std::fmt;
use std::sync::{Mutex, OnceLock};

pub use builder::ObjectIdsBuilder;

use super::monitor::ClockMonitor;
use super::registry::Registration;
use super::stamper::{Opening, Stamper};
use super::{Demand, MakeRuns, Run, Shape, Source, SourceStats, sleep_until_ready};
use crate::error::{IdError, IdErrorKind};
use crate::fork::{self, ProcessBound};
use crate::id::{ObjectId, Timescale, Timestamp};
use crate::sync::lock;

const SCALE: Timescale = ObjectId::SCALE;

/// Makes MongoDB [`ObjectId`]s, directly or for a [`Pipeline`](crate::Pipeline).
///
/// It is stricter than the specification, so that one source's IDs strictly increase: the counter
/// never wraps within a second, and so starts each second in the lower half of its range.
///
/// Used directly, it draws new random bytes in a forked child.
///
/// # Examples
///
/// ```
/// let source = ringflake::ObjectIds::builder().build()?;
/// assert!(source.next_id()? < source.next_id()?);
/// # Ok::<(), ringflake::Error>(())
/// ```
pub struct ObjectIds {
    settings: ObjectIdsBuilder,
    first: Generation,
}

/// One process's state. A child cannot touch its parent's, whose lock may be held, and appends
/// its own.
struct Generation {
    state: ProcessBound<Mutex<State>>,
    child: OnceLock<Box<Generation>>,
}

struct State {
    process: u64,
    stamper: Stamper,
    monitor: ClockMonitor,
    registration: Option<Registration>,
}

impl ObjectIds {
    /// Starts building a source. No setting is needed.
    pub fn builder() -> ObjectIdsBuilder {
        ObjectIdsBuilder::new()
    }

    /// Makes an ID with the present second, and sleeps if that second's counter is used up.
    ///
    /// # Errors
    ///
    /// If the [`Rollback`](crate::Rollback) policy refuses, or the clock is past 2106.
    pub fn next_id(&self) -> Result<ObjectId, IdError> {
        sleep_until_ready(|| self.try_next_id())
    }

    /// Like [`next_id`](Self::next_id), but never sleeps.
    ///
    /// # Errors
    ///
    /// Also [`NotReady`](IdErrorKind::NotReady), which says [when to retry](IdError::retry_after).
    pub fn try_next_id(&self) -> Result<ObjectId, IdError> {
        Ok(self.next_run(Demand::ONE_NOW)?.first)
    }

    /// Takes a snapshot.
    pub fn stats(&self) -> SourceStats {
        let mut stats = SourceStats::default();
        if let Ok(state) = self.state() {
            let state = &mut *lock(state);
            stats.drift = state.stamper.drift(state.monitor.read(&self.settings.time));
            state.monitor.add_to(&mut stats);
        }
        stats
    }

    fn state(&self) -> Result<&Mutex<State>, IdError> {
        let mut generation = &self.first;
        loop {
            if let Ok(state) = generation.state.get() {
                return Ok(state);
            }
            generation = match generation.child.get() {
                Some(child) => child,
                None => self.reseed(generation)?,
            };
        }
    }

    #[cold]
    fn reseed<'a>(&self, parent: &'a Generation) -> Result<&'a Generation, IdError> {
        let mut fresh = self.settings.generation().ok().map(Box::new);
        // A generation that lost the race is dropped outside, where it may take this lock.
        fork::excluded(|| {
            if parent.child.get().is_none() {
                fresh = fresh.take().and_then(|fresh| parent.child.set(fresh).err());
            }
        });
        let child = parent.child.get().map(Box::as_ref);
        child.ok_or(IdError::new(IdErrorKind::Forked))
    }
}

impl Source for ObjectIds {
    type Id = ObjectId;
}

impl MakeRuns<ObjectId> for ObjectIds {
    fn shape(&self) -> Shape {
        // Well under a second's IDs, so that refilling the ring leaves most of them.
        Shape::Timed {
            scale: SCALE,
            usual_run_length: 1 << 12,
            most_usual_capacity: 1 << 22,
        }
    }

    fn poll(&self) -> Result<Option<Timestamp>, IdError> {
        Ok(Some(lock(self.state()?).monitor.read(&self.settings.time)))
    }

    fn next_run(&self, demand: Demand) -> Result<Run<ObjectId>, IdError> {
        let state = &mut *lock(self.state()?);
        let now = state.monitor.read(&self.settings.time);
        let first = state.stamper.find(now, demand, Opening::Continuing)?;
        if let Some(registration) = &mut state.registration {
            registration.note_used(first.tick);
        }
        Ok(Run {
            first: ObjectId::from_parts(first.tick as u32, state.process, first.sequence),
            len: state.stamper.take(first, demand.max_len),
            stride: 1,
            time: Some(SCALE.start_of(first.tick)),
        })
    }

    fn source_stats(&self) -> SourceStats {
        self.stats()
    }
}

impl fmt::Debug for ObjectIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ObjectIds").field(&self.settings).finish()
    }
}
