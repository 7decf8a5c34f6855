use std::time::{Duration, Instant};

use super::SourceStats;
use crate::clock::Clock;
use crate::id::Timestamp;

/// Well above any slew, and above a preemption between the two clock readings.
const SMALLEST_JUMP: Duration = Duration::from_millis(250);

/// Counts a clock's steps. It lives under its source's lock, so that its readings are in order.
pub(super) struct ClockMonitor {
    last: Timestamp,
    last_read_at: Instant,
    steps_back: u64,
    jumps_ahead: u64,
}

impl ClockMonitor {
    pub(super) fn new(now: Timestamp) -> Self {
        Self {
            last: now,
            last_read_at: Instant::now(),
            steps_back: 0,
            jumps_ahead: 0,
        }
    }

    pub(super) fn read(&mut self, clock: &dyn Clock) -> Timestamp {
        let (now, read_at) = (clock.now(), Instant::now());
        let expected = self.last.plus(read_at - self.last_read_at);
        if now < self.last {
            self.steps_back += 1;
        } else if now.since(expected) > SMALLEST_JUMP {
            self.jumps_ahead += 1;
        }
        (self.last, self.last_read_at) = (now, read_at);
        now
    }

    pub(super) fn add_to(&self, stats: &mut SourceStats) {
        stats.clock_steps_back = self.steps_back;
        stats.clock_jumps_ahead = self.jumps_ahead;
    }
}
