//! A copy-on-write cell with lock-free reads and updates, built on hazard pointers.
//!
//! **Promise.** A reader never waits for a writer, and never sees part of an update. No update is
//! lost. A slow reader delays the freeing of only the value that it reads. Dropping the cell drops
//! all its remaining values.
//!
//! **Prior work.** This is read-copy-update (McKenney and Slingwine, 1998), with a CAS in place of
//! the writers' lock. Old values are freed with *hazard pointers* (Michael, 2004).
//!
//! **Invariant.** Each value of the cell is a separate allocation, called a *version*. The atomic
//! pointer `current` points to the newest version, and is never null. A published version is never
//! written again. A read takes effect at its last load of `current`, and an update takes effect at
//! its CAS.
//!
//! # A reader races a writer
//!
//! 1. The reader loads `current`, and *announces* the address: it stores the address in a *hazard
//!    slot*, an atomic pointer that belongs to its thread and that all threads can read.
//! 2. The reader loads `current` again. If the pointer has changed, the reader goes back to step 1.
//! 3. The writer installs a new version with a CAS. The old version is now *retired*: no new reader
//!    can reach it, but it has not been dropped.
//! 4. The writer *scans*: it reads all hazard slots, and drops the retired versions that no slot
//!    announces.
//!
//! If step 2 comes before step 3, the scan sees the announcement and keeps the version. Otherwise
//! the reader sees the new pointer in step 2, and never dereferences the old one.
//!
//! # Garbage
//!
//! Six consecutive versions form a *batch*. The update that replaces the last version of a batch
//! *completes* the batch, and runs a scan. The scan covers that batch and any versions that earlier
//! scans had to keep. A scan keeps at most one version per read or update in progress. This limits
//! the number of values that are alive:
//!
//! - With one writer, at most 7 values are alive, plus one for each read that overlapped the last
//!   scan.
//! - If several scans overlap, each scan holds fewer than 2*n* + 6 values, where *n* is the largest
//!   number of calls in progress at once.
//! - An idle cell holds at most 12 values. To keep this bound, a call runs a scan before it returns
//!   if two or more batches were completed while it ran.
//!
//! Two races can each leave one more value in an idle cell, until the next scan:
//!
//! - A call returns at the same moment as the second of those two batches is completed.
//! - A call on another cell is between steps 1 and 2, and announces an address that the allocator
//!   has since reused for a version of this cell.
//!
//! **Progress.** Reading and updating are lock-free, apart from the allocator and the values'
//! destructors. Both reads and updates may run those destructors. A thread's first call also
//! registers a thread-local destructor, which may take a lock in the C library.
//!
//! The models in `loom-tests/cow_cell.rs` check this module. `tests/garbage.rs` and
//! `tests/garbage_in_crowds.rs` check the limits on garbage.

#![allow(unsafe_code)]

mod hazard;
mod retired;
mod slots;

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::{fmt, iter, mem, ptr};

use super::shim::{AtomicPtr, AtomicU64, Box};
use hazard::Hazard;
use retired::Retired;

/// How many retired versions share the cost of one scan.
const BATCH: u8 = 6;

/// A cell for a value that is read often, and that each update replaces as a whole.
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
    current: AtomicPtr<Version<T>>,
    /// How many batches have ended. It only decides when to scan.
    batches: AtomicU64,
    retired: Retired<Version<T>>,
    /// Threads share the values and any of them may drop one, so the auto traits are an `Arc`'s.
    values: PhantomData<Arc<T>>,
}

/// The versions of a batch are linked, so the CAS that replaces the last one retires them all.
struct Version<T> {
    value: T,
    /// The version that this one replaced, or null if this one is the first of its batch.
    older: *mut Self,
    /// Its place in its batch, from 0.
    index: u8,
}

impl<T: Send + Sync + 'static> CowCell<T> {
    /// Creates a cell that holds `value`.
    pub fn new(value: T) -> Self {
        slots::initialize();
        let first = Box::into_raw(Box::new(Version { value, older: ptr::null_mut(), index: 0 }));
        Self {
            current: AtomicPtr::new(first),
            batches: AtomicU64::new(0),
            retired: Retired::new(),
            values: PhantomData,
        }
    }

    /// Calls `look` on the current value, and returns its result.
    ///
    /// `look` may run for any length of time. It delays no update, and delays the freeing of only
    /// the value that it reads.
    ///
    /// # Panics
    /// Only if `look` or the destructor of a replaced value panics. The cell stays usable. However,
    /// if two destructors panic in one [scan](self#a-reader-races-a-writer), the process aborts, as
    /// it does when a `Vec` is dropped.
    ///
    /// ```
    /// let motto = lockfree_games::sync::CowCell::new(String::from("read, copy, update"));
    /// assert_eq!(motto.read(String::len), 18);
    /// ```
    #[inline]
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        let visit = Visit::begin(self);
        let result = look(&visit.version().value);
        // A destructor that panicked at the end of the scope would leak `result`.
        drop(visit);
        result
    }

    /// Calls `change` on the current value. If `change` returns `Some`, the new value replaces the
    /// current one. Returns whether the value was replaced.
    ///
    /// If another update replaces the value while `change` runs, `change` is called again on the
    /// newer value. So don't update the same cell inside `change`: each inner update would make the
    /// outer update retry, and the outer update would never return.
    ///
    /// # Panics
    /// Only if `change` or the destructor of a value panics. The cell stays usable. However, if two
    /// destructors panic in one [scan](self#a-reader-races-a-writer), the process aborts, as it
    /// does when a `Vec` is dropped.
    ///
    /// ```
    /// let stock = lockfree_games::sync::CowCell::new(1_u32);
    /// assert!(stock.update(|left| left.checked_sub(1)));
    /// assert!(!stock.update(|left| left.checked_sub(1)));
    /// ```
    pub fn update(&self, mut change: impl FnMut(&T) -> Option<T>) -> bool {
        loop {
            let mut visit = Visit::begin(self);
            let Some(value) = change(&visit.version().value) else { return false };
            let (old, index) = (visit.version, (visit.version().index + 1) % BATCH);
            let older = if index == 0 { ptr::null_mut() } else { old };
            let new = Box::into_raw(Box::new(Version { value, older, index }));
            // Ordering: Release publishes the new version to `protect`. A failure loads again.
            // The hazard keeps `old` allocated, so its address can't come back (no ABA problem).
            if self.current.compare_exchange(old, new, Release, Relaxed).is_ok() {
                visit.has_retired_a_batch = index == 0;
                return true;
            }
            // SAFETY: `new` was never published.
            drop(unsafe { Box::from_raw(new) });
        }
    }
}

/// One read, or one try at an update. Its destructor does the scans, so a panic skips none.
struct Visit<'a, T> {
    cell: &'a CowCell<T>,
    version: *mut Version<T>,
    /// Protects `version` until the destructor runs.
    hazard: Option<Hazard>,
    batches_before: u64,
    /// Whether this visit replaced `version`, and that was the last of its batch.
    has_retired_a_batch: bool,
}

impl<'a, T> Visit<'a, T> {
    #[inline]
    fn begin(cell: &'a CowCell<T>) -> Self {
        let batches_before = cell.batches.load(Relaxed);
        let (hazard, version) = Hazard::protect(&cell.current);
        Self { cell, version, hazard: Some(hazard), batches_before, has_retired_a_batch: false }
    }

    fn version(&self) -> &Version<T> {
        // SAFETY: the pointer is never null, and the hazard keeps the version alive.
        unsafe { &*self.version }
    }
}

impl<T> Drop for Visit<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(hazard) = self.hazard.take() {
            hazard.clear();
        }
        let CowCell { batches, retired, .. } = self.cell;
        if self.has_retired_a_batch {
            batches.fetch_add(1, Relaxed);
            // SAFETY: only our CAS retired this batch, and `current` no longer leads to it.
            unsafe { retired.scan(batch(self.version)) };
        } else if batches.load(Relaxed).wrapping_sub(self.batches_before) >= 2 {
            // Short calls often overlap one scan, so they leave their versions to the next.
            // SAFETY: this retires nothing.
            unsafe { retired.scan([]) };
        }
    }
}

/// `newest`, and the older versions of its batch.
///
/// # Safety
/// Each version must stay alive until the iterator has returned it.
unsafe fn batch<T>(newest: *mut Version<T>) -> impl Iterator<Item = *mut Version<T>> {
    let mut next = newest;
    iter::from_fn(move || {
        // SAFETY: `next` has not been returned yet.
        let older = unsafe { next.as_ref() }?.older;
        Some(mem::replace(&mut next, older))
    })
}

impl<T> Drop for CowCell<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` rules out readers, and no update has retired the current batch.
        unsafe { self.retired.drop_all(batch(self.current.load(Relaxed))) };
    }
}

impl<T: fmt::Debug + Send + Sync + 'static> fmt::Debug for CowCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|value| f.debug_tuple("CowCell").field(value).finish())
    }
}
