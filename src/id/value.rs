use std::fmt::{Debug, Display};
use std::hash::Hash;

use super::ObjectId;

/// What a pipeline can hand out: `u64` or [`ObjectId`].
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Id: Step + Copy + Ord + Hash + Debug + Display + Send + Sync + 'static {}

impl Id for u64 {}
impl Id for ObjectId {}

/// Movement within a run.
pub(crate) trait Step {
    const ZERO: Self;

    fn plus(self, amount: u64) -> Self;

    /// All that differs within a run.
    fn low_bits(self) -> u64;
}

impl Step for u64 {
    const ZERO: Self = 0;

    #[inline]
    fn plus(self, amount: u64) -> Self {
        self + amount
    }

    #[inline]
    fn low_bits(self) -> u64 {
        self
    }
}
