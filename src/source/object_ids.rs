use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::monitor::ClockMonitor;
use super::registry::{Identity, Registration, Registry};
use super::stamper::{Opening, Position, Stamper};
use super::timekeeper::Timekeeper;
use super::{
    Demand, MakeRuns, Rollback, Run, Shape, Source, SourceStats, random, sleep_until_ready,
};
use crate::clock::Clock;
use crate::error::{Error, IdError, IdErrorKind, InputError};
use crate::fork::{self, ProcessBound};
use crate::id::{ObjectId, Timescale, Timestamp};
use crate::os;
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

/// Settings for [`ObjectIds`], from [`ObjectIds::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ObjectIdsBuilder {
    time: Timekeeper,
    process: ProcessBytes,
}

#[derive(Clone, Copy, Debug)]
enum ProcessBytes {
    Random,
    HostAndPid,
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

impl ObjectIdsBuilder {
    /// Reads time from `clock` instead of the system's.
    pub fn clock(mut self, clock: impl Clock) -> Self {
        self.time.clock = Some(Arc::new(clock));
        self
    }

    /// What to do when the clock steps back. The default is [`Rollback::Logical`].
    pub fn rollback(mut self, policy: Rollback) -> Self {
        self.time.rollback = policy;
        self
    }

    /// When a second's counter runs out, goes on into later seconds, up to `lead` ahead of the
    /// clock, instead of waiting.
    pub fn borrow_ahead(mut self, lead: Duration) -> Self {
        self.time.lead = lead;
        self
    }

    /// Uses the older form: a hash of the host name and the process id, in place of random bytes.
    ///
    /// Containers that share a host name and a process id collide. A process can have one such
    /// source at a time, and its first ID waits for the next second.
    pub fn host_and_pid(mut self) -> Self {
        self.process = ProcessBytes::HostAndPid;
        self
    }

    /// Builds the source.
    ///
    /// # Errors
    ///
    /// If a setting is refused, or the operating system has no random bytes.
    pub fn build(self) -> Result<ObjectIds, Error> {
        self.time.check_lead(&SCALE)?;
        Ok(ObjectIds {
            first: self.generation()?,
            settings: self,
        })
    }

    fn generation(&self) -> Result<Generation, Error> {
        let now = self.time.now();
        let start = Position {
            tick: SCALE.tick_at(now),
            sequence: random()? % (SCALE.ids_per_tick() / 2),
        };
        let mut stamper = self.time.stamper(SCALE, start);
        let (process, registration) = match self.process {
            ProcessBytes::Random => (unique_random_bytes()?, None),
            ProcessBytes::HostAndPid => {
                let (process, registration) = self.register_host_and_pid()?;
                stamper.wait_out_predecessor(now);
                stamper.skip_through(registration.last_tick().unwrap_or(start.tick));
                (process, Some(registration))
            }
        };
        let state = State {
            process,
            stamper,
            monitor: ClockMonitor::new(now),
            registration,
        };
        Ok(Generation {
            state: ProcessBound::new(Mutex::new(state)),
            child: OnceLock::new(),
        })
    }

    fn register_host_and_pid(&self) -> Result<(u64, Registration), InputError> {
        let mut host = DefaultHasher::new();
        host.write(&os::host_name());
        let process = host.finish() >> 40 << 16 | u64::from(std::process::id() as u16);
        let identity = Identity::HostAndPid(process);
        let registration = Registry::of_process().register(identity);
        let allowed = "random bytes, since this process has a live source of that form";
        let refuse = || InputError::new("ObjectId form", "host and pid", allowed);
        Ok((process, registration.ok_or_else(refuse)?))
    }
}

/// Random per process, then counting up, so that no two sources of one process can collide.
fn unique_random_bytes() -> Result<u64, Error> {
    static LAST: Mutex<Option<ProcessBound<u64>>> = Mutex::new(None);
    let fresh = ProcessBound::new(random()?);
    fork::excluded(|| {
        let mut last = lock(&LAST);
        last.take_if(|inherited| inherited.get().is_err());
        let bytes = last.get_or_insert(fresh).get_mut()?;
        *bytes = bytes.wrapping_add(1);
        Ok(*bytes)
    })
}

impl ObjectIds {
    /// Starts building a source. No setting is needed.
    pub fn builder() -> ObjectIdsBuilder {
        ObjectIdsBuilder {
            time: Timekeeper::default(),
            process: ProcessBytes::Random,
        }
    }

    /// Makes an ID with the present second, and sleeps if that second's counter is used up.
    ///
    /// # Errors
    ///
    /// If the [`Rollback`] policy refuses, or the clock is past 2106.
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
        f.debug_struct("ObjectIds")
            .field("time", &self.settings.time)
            .field("process", &self.settings.process)
            .finish()
    }
}
