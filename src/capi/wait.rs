//! Wait strategies by number.

use std::time::Duration;

use super::failure::Failure;
use crate::ring::wait::{Blocking, BusySpin, Pause, Sleeping, Wait, WaitStrategy, Yielding};

const SLEEPING: Sleeping = Sleeping::new(Duration::from_micros(100));

/// `ringflake_wait`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct WaitCode(i32);

impl WaitCode {
    /// `None` keeps the default.
    pub(super) fn strategy(self, name: &str) -> Result<Option<impl WaitStrategy>, Failure> {
        let strategy: &dyn WaitStrategy = match self.0 {
            0 => return Ok(None),
            1 => &BusySpin,
            2 => &Yielding,
            3 => &SLEEPING,
            4 => &Blocking,
            other => return Err(Failure::invalid(name, other, "a RINGFLAKE_WAIT_ constant")),
        };
        Ok(Some(Chosen(strategy)))
    }
}

#[derive(Debug)]
struct Chosen(&'static dyn WaitStrategy);

impl WaitStrategy for Chosen {
    fn pause(&self, wait: &Wait) -> Pause {
        self.0.pause(wait)
    }

    fn may_block(&self) -> bool {
        self.0.may_block()
    }

    fn linger(&self) -> u32 {
        self.0.linger()
    }
}
