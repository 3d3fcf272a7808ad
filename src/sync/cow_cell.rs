//! A copy-on-write cell on crossbeam-epoch.
//!
//! **Promise.** A reader never waits for a writer, and never sees part of an update. No update is lost.
//!
//! **Invariant.** The pointer is never null, and a published value is never written again. A read
//! takes effect at its load, and an update at its CAS. The replaced value is freed some time
//! after every thread that might be reading it has left its closure.
//!
//! **Progress.** Reading and updating are lock-free, apart from the allocator and from
//! destructors: now and then a call frees some garbage of crossbeam-epoch's global collector.
//! Garbage stays bounded while the closures are short. A thread that sleeps in one stops all
//! reclamation.
//!
//! Checked by `loom-tests/cow_cell.rs`. This is the only file of the library with `unsafe`.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::shim::epoch::{self, Atomic, Guard, Owned, Shared};

/// A value that is read often and replaced whole.
///
/// ```
/// use lockfree_games::sync::CowCell;
///
/// let cell = CowCell::new([0, 0]);
/// std::thread::scope(|scope| {
///     scope.spawn(|| cell.update(|&[a, b]| Some([a + 1, b - 1])));
///     assert_eq!(cell.read(|[a, b]| a + b), 0);
/// });
/// assert_eq!(cell.read(|&pair| pair), [1, -1]);
/// ```
pub struct CowCell<T> {
    current: Atomic<T>,
}

// Another thread drops a replaced value, at any later time: hence `Send + 'static`.
impl<T: Send + Sync + 'static> CowCell<T> {
    /// A cell that holds `value`.
    pub fn new(value: T) -> Self {
        Self { current: Atomic::new(value) }
    }

    /// Calls `look` on the current value. Don't block inside it.
    #[inline]
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(self.load(&epoch::pin()).1)
    }

    /// Replaces the value with what `change` makes of it, unless that is `None`. Returns whether
    /// the value was replaced.
    ///
    /// `change` runs again if another update gets in first. Don't block inside it.
    pub fn update(&self, mut change: impl FnMut(&T) -> Option<T>) -> bool {
        loop {
            // A pin for each try, so that a long run of lost races holds up no reclamation.
            let guard = &epoch::pin();
            let (old, value) = self.load(guard);
            let Some(new) = change(value).map(Owned::new) else {
                return false;
            };
            // Ordering: Release publishes the new value to `load`. A failure loads again. The pin
            // keeps `old` allocated, so its address can't come back.
            if self.current.compare_exchange(old, new, Release, Relaxed, guard).is_ok() {
                // SAFETY: our CAS alone unlinked `old`, so only threads pinned now can reach it.
                unsafe { guard.defer_destroy(old) };
                return true;
            }
        }
    }

    #[inline]
    fn load<'a>(&'a self, guard: &'a Guard) -> (Shared<'a, T>, &'a T) {
        // Ordering: Acquire pairs with the CAS in `update`.
        let pointer = self.current.load(Acquire, guard);
        // SAFETY: the pointer is never null, and `guard` delays its destruction.
        (pointer, unsafe { pointer.deref() })
    }
}

impl<T> Drop for CowCell<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` rules out readers, and the current value was never retired.
        drop(unsafe { self.current.load(Relaxed, epoch::unprotected()).into_owned() });
    }
}

impl<T: fmt::Debug + Send + Sync + 'static> fmt::Debug for CowCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|value| f.debug_tuple("CowCell").field(value).finish())
    }
}
