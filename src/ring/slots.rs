use std::hint::black_box;
use std::ops::Range;
use std::sync::Arc;

use crate::error::InputError;
use crate::sync::UnsafeCell;

/// A power-of-two array, indexed by sequence numbers that wrap around it.
///
/// Each handle holds the array's address and length itself. One more load on the way to a slot
/// measurably slows a producer.
pub(super) struct Circle<T>(Arc<[T]>);

impl<T> Clone for Circle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Circle<T> {
    const MAX_CAPACITY: usize = 1 << 28;

    pub(super) fn new(capacity: usize, make: impl FnMut(u64) -> T) -> Result<Self, InputError> {
        let refuse = |allowed: &str| InputError::new("capacity", capacity, allowed);
        if !capacity.is_power_of_two() || capacity > Self::MAX_CAPACITY {
            let most = Self::MAX_CAPACITY;
            return Err(refuse(&format!("a power of two from 1 to {most}")));
        }
        // An `Arc` aborts if it cannot allocate, so try the same size first.
        let mut trial = Vec::<T>::new();
        trial
            .try_reserve_exact(capacity)
            .map_err(|_| refuse("a ring that fits in memory"))?;
        drop(black_box(trial));
        Ok(Self((0..capacity as u64).map(make).collect()))
    }

    #[inline]
    pub(super) fn capacity(&self) -> u64 {
        self.0.len() as u64
    }

    #[inline]
    fn index(&self, sequence: u64) -> usize {
        sequence as usize & (self.0.len() - 1)
    }

    #[inline]
    pub(super) fn at(&self, sequence: u64) -> &T {
        // SAFETY: the length is a power of two, so a masked index is below it.
        unsafe { self.0.get_unchecked(self.index(sequence)) }
    }

    /// At most one lap of items: those before the array's end, then those that wrapped.
    #[inline]
    pub(super) fn span(&self, sequences: Range<u64>) -> (&[T], &[T]) {
        let len = (sequences.end - sequences.start) as usize;
        let (wrapped, tail) = self.0.split_at(self.index(sequences.start));
        let front = len.min(tail.len());
        (&tail[..front], &wrapped[..len - front])
    }
}

/// Storage for one event. The sequences decide who may touch it.
pub(super) struct Slot<T>(UnsafeCell<T>);

// SAFETY: a slot hands `&mut T` to one thread at a time (`Send`) and `&T` to many (`Sync`), and
// only through the unsafe methods below.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

impl<T> Slot<T> {
    pub(super) fn new(event: T) -> Self {
        Self(UnsafeCell::new(event))
    }

    /// Starts fetching the slot, so that its cache miss overlaps that of the sequence before it.
    #[inline]
    pub(super) fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: x86-64 always has SSE, and a prefetch is no access to memory.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(self).cast());
        }
    }

    /// # Safety
    ///
    /// The event must be published, and a gate must hold it for as long as the reference lives.
    #[inline]
    pub(super) unsafe fn read(&self) -> &T {
        // SAFETY: the write is over, and the gate keeps the next one out.
        self.0.with(|event| unsafe { &*event })
    }

    /// # Safety
    ///
    /// The caller must have claimed the slot, and not yet published it.
    #[inline]
    pub(super) unsafe fn write(&self, write: impl FnOnce(&mut T)) {
        // SAFETY: a claim has one owner, and follows the end of every access of the last lap.
        self.0.with_mut(|event| write(unsafe { &mut *event }));
    }
}

pub(super) type Slots<T> = Circle<Slot<T>>;
