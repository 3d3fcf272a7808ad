//! A copy-on-write cell with lock-free reads and updates, on crossbeam-epoch.
//!
//! **Promise.** A reader never waits for a writer, and never sees part of an update. No update is
//! lost. While no two calls have overlapped, at most 8 values are alive. None outlives the cell.
//!
//! **Prior work.** This is read-copy-update, or RCU (McKenney and Slingwine, 1998), with a CAS in
//! place of the writers' lock. crossbeam-epoch implements epoch-based reclamation (Fraser,
//! *Practical lock-freedom*, 2004). A thread is *pinned* while it uses the cell. A *grace period*
//! ends once every thread that was pinned at its start has unpinned.
//!
//! **Invariant.** `current` is never null, and a published value is never written again. A read
//! takes effect at its load, and an update at its CAS. Each version points to the one that it
//! replaced, so the cell owns every value that is alive:
//!
//! ```text
//! current ──> 9 ──> 8 ──> 7 ──> 6 ──> 5 ──> null
//!                         ^     └─────┴─ dropped when the grace period ends
//!                      boundary
//! ```
//!
//! # A reader races a writer
//!
//! 1. The reader pins, loads `current`, and starts to read version 6.
//! 2. The writer builds version 7 and installs it with a CAS. If another writer was first, the CAS
//!    fails, and the writer starts again from that writer's value.
//! 3. Dropping version 6 now would be a use after free. So it stays in the list. Once enough
//!    have collected, a thread makes the newest version the `boundary`, and starts a grace period.
//! 4. A thread that pins from now on loads version 7 or a later one. It can't reach version 6.
//! 5. The reader unpins. The grace period ends, and crossbeam-epoch sets `grace_ended`.
//! 6. A thread clears that flag, cuts the list behind the boundary, and drops the rest.
//!
//! Only one thread at a time, the *reclaimer*, starts a grace period or cuts the list. A thread
//! that finds another in that role goes on without waiting.
//!
//! The usual way is to hand each old value to `defer_destroy`. But then up to 64 values wait in
//! each thread, even in an idle one, where the cell's destructor can't reach them.
//!
//! # Garbage
//!
//! Every sixth update frees the replaced values. A pinned thread prevents that, so they pile up in
//! a *backlog*, which that thread tries to free when it unpins. If another reader prevents that
//! too, or if the thread panics, a backlog of any length can remain after the last reader has left.
//! With no readers, it is freed within 16 updates, or with the cell.
//!
//! With more busy threads than cores, some thread is nearly always preempted while pinned. So once
//! the backlog is thousands long, each update yields after it has unpinned, to let such threads
//! run. Beside other busy threads, that can cost each update a time slice. It is no hard limit: the
//! backlog still grows behind a reader that blocks, or that waits for another core. A read never
//! yields.
//!
//! Threads that are idle or have ended prevent nothing. Nor do those that use other cells, or
//! crossbeam-epoch's default collector. There are two exceptions, which also void the limit of 8:
//!
//! - A cell that is made while 64 others exist shares a collector with one of them until either is
//!   dropped. A reader of either prevents freeing in both.
//! - Up to 256 ended threads leave their registrations for new threads. One that finds no room is
//!   pinned briefly as it ends. Later updates remove such registrations before they free any value.
//!
//! **Progress.** Reading and updating are lock-free, apart from the allocator and the values'
//! destructors, which either call may run. A thread's first call also registers a thread-local
//! destructor, which may take a lock in the C library.
//!
//! Checked by `loom-tests/cow_cell.rs`, `tests/garbage.rs` and `tests/garbage_in_crowds.rs`.

#![allow(unsafe_code)]

#[cfg_attr(loom, path = "../../loom-tests/shim/collectors.rs")]
mod collectors;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::shim::epoch::{self, Atomic, Guard, Owned, Shared};
use super::shim::{AtomicBool, AtomicU64};
use collectors::Lease;

/// How many replaced values share the cost of one grace period.
const BATCH: u64 = 6;

/// A flush asks the collector to advance its epoch. A grace period takes two, and an earlier one
/// may have to end before ours can start. The fifth is for when our pin has advanced the epoch
/// itself, as every 128th does: that pin then keeps its own flush from advancing it again.
const FLUSHES: u32 = 5;

/// From this length of the backlog on, updates yield. Beside an unrelated busy thread a yield costs
/// a time slice, so they start late.
const LONG_BACKLOG: u64 = 4096;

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
    current: Atomic<Version<T>>,
    /// The version that was current when the running grace period started, or null if none is
    /// running. Only the reclaimer uses it.
    boundary: Atomic<Version<T>>,
    /// It has its own allocation, because a grace period may end after the cell is gone.
    grace_ended: Arc<AtomicBool>,
    /// The number of the oldest version in the list. It only decides when to reclaim.
    oldest: AtomicU64,
    /// Counts failed attempts to reclaim, for the threads that were in their way. It only decides
    /// when to reclaim.
    failures: AtomicU64,
    collector: Lease,
}

struct Version<T> {
    value: T,
    /// How many updates led to this version.
    number: u64,
    /// The version that this one replaced, or null once that has been cut off.
    older: Atomic<Version<T>>,
}

impl<T: Send + Sync + 'static> CowCell<T> {
    /// A cell that holds `value`.
    pub fn new(value: T) -> Self {
        Self {
            current: Atomic::new(Version { value, number: 0, older: Atomic::null() }),
            boundary: Atomic::null(),
            grace_ended: Arc::new(AtomicBool::new(false)),
            oldest: AtomicU64::new(0),
            failures: AtomicU64::new(0),
            collector: Lease::new(),
        }
    }

    /// Calls `look` on the current value, and returns its result.
    ///
    /// Keep `look` short: this value and all later ones stay alive until it returns.
    ///
    /// # Panics
    /// Only if `look` or the destructor of a replaced value panics. The cell stays usable, but
    /// if two destructors panic in one batch, the process aborts, as it does for a `Vec`.
    ///
    /// ```
    /// let motto = lockfree_games::sync::CowCell::new(String::from("read, copy, update"));
    /// assert_eq!(motto.read(String::len), 18);
    /// ```
    #[inline]
    pub fn read<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        self.pinned(|guard| look(&self.load(guard).1.value))
    }

    /// Replaces the value with what `change` makes of it, unless that is `None`. Returns whether
    /// the value was replaced.
    ///
    /// `change` runs again if another update gets in first. Keep it short: the value that it sees
    /// and all later ones stay alive until it returns.
    ///
    /// Don't update the same cell inside `change`. The inner update always gets in first, so the
    /// outer one never ends.
    ///
    /// Behind a slow reader, an update may yield: see [Garbage](self#garbage).
    ///
    /// # Panics
    /// Only if `change` or the destructor of a value panics. The cell stays usable, but if two
    /// destructors panic in one batch, the process aborts, as it does for a `Vec`.
    ///
    /// ```
    /// let stock = lockfree_games::sync::CowCell::new(1_u32);
    /// assert!(stock.update(|left| left.checked_sub(1)));
    /// assert!(!stock.update(|left| left.checked_sub(1)));
    /// ```
    pub fn update(&self, mut change: impl FnMut(&T) -> Option<T>) -> bool {
        loop {
            // Each try pins anew, so that a long run of lost races delays no grace period.
            let installed = self.pinned(|guard| {
                let (old, version) = self.load(guard);
                let number = version.number + 1;
                let value = change(&version.value)?;
                let new = Owned::new(Version { value, number, older: old.into() });
                // Ordering: Release publishes the new version to `load`. A failure loads again.
                // The pin keeps `old` allocated, so its address can't come back (no ABA problem).
                let swap = self.current.compare_exchange(old, new, Release, Relaxed, guard);
                Some(swap.is_ok().then_some(number))
            });
            match installed {
                None => return false,
                Some(None) => {}
                Some(Some(number)) => {
                    self.after_update(number);
                    return true;
                }
            }
        }
    }

    /// Runs `work` while pinned. If that may have kept an update from reclaiming, reclaims for it.
    #[inline(always)]
    fn pinned<R>(&self, work: impl FnOnce(&Guard) -> R) -> R {
        let before = self.failures.load(Relaxed);
        let result = work(&self.collector.pin());
        let failures = self.failures.load(Relaxed).wrapping_sub(before);
        if failures != 0 {
            // If one failure could cause another, short readers would pass the work round for ever.
            self.reclaim(failures > 1);
        }
        result
    }

    #[inline]
    fn load<'a>(&'a self, guard: &'a Guard) -> (Shared<'a, Version<T>>, &'a Version<T>) {
        // Ordering: Acquire pairs with the CAS in `update`, so the version is seen fully built.
        let pointer = self.current.load(Acquire, guard);
        // SAFETY: the pointer is never null, and `guard` delays its destruction.
        (pointer, unsafe { pointer.deref() })
    }

    /// How many versions older than version `number` are still in the list.
    fn backlog(&self, number: u64) -> u64 {
        number.saturating_sub(self.oldest.load(Relaxed))
    }

    fn after_update(&self, number: u64) {
        let backlog = self.backlog(number);
        if backlog >= BATCH {
            // A first failure is left to the next update, so that short readers rarely do the work.
            self.reclaim(backlog > BATCH);
            if self.backlog(number) >= LONG_BACKLOG {
                self.collector.yield_unless_pinned();
            }
        }
    }

    /// Drops the replaced values, unless another thread is in the way. If it then counts the
    /// failure, the threads that are pinned now will try as they leave.
    #[cold]
    fn reclaim(&self, count_failure: bool) {
        let before = self.failures.load(Relaxed);
        let mut is_short = self.run_grace_periods();
        // That pins too, so this thread may itself have been suspended in the way of others.
        if self.failures.load(Relaxed) != before {
            is_short = self.run_grace_periods();
        }
        if !is_short && count_failure {
            self.failures.fetch_add(1, Relaxed);
        }
    }

    /// Returns true once it finds the backlog short. It never waits.
    fn run_grace_periods(&self) -> bool {
        for _ in 0..FLUSHES {
            let newest = self.load(&self.collector.pin()).1.number;
            if self.backlog(newest) < BATCH {
                return true;
            }
            let turn = self.collector.try_as_reclaimer(|guard| {
                self.start_grace_period(guard);
                guard.flush();
                self.cut_off(guard)
            });
            let Some(garbage) = turn else { break };
            // This takes as long as the list is, so it must not delay the next grace period.
            drop(garbage);
        }
        false
    }

    /// Makes the newest version the boundary, unless a grace period is already running. `guard` is
    /// the reclaimer's.
    fn start_grace_period(&self, guard: &Guard) {
        // Ordering: here and in `cut_off`, the reclaimer's lock orders the Relaxed accesses.
        if self.boundary.load(Relaxed, guard).is_null() {
            self.boundary.store(self.load(guard).0, Relaxed);
            let grace_ended = Arc::downgrade(&self.grace_ended);
            // Ordering: the thread that runs this has seen the old readers unpin. Release passes
            // that on to `cut_off`, which may run on another thread.
            guard.defer(move || grace_ended.upgrade().map(|ended| ended.store(true, Release)));
        }
    }

    /// Takes the versions behind the boundary if their grace period has ended. `guard` is the
    /// reclaimer's.
    fn cut_off(&self, guard: &Guard) -> Option<Garbage<'static, T>> {
        // Ordering: Acquire pairs with the store in `start_grace_period`, so the last reads of the
        // old values happen before their destructors.
        self.grace_ended.compare_exchange(true, false, Acquire, Relaxed).ok()?;
        // SAFETY: the flag was set, so there is a boundary. Only a later cut can free it.
        let boundary = unsafe { self.boundary.load(Relaxed, guard).deref() };
        // SAFETY: the readers of the older versions have left, and the next line unlinks them.
        let garbage = unsafe { Garbage::take(&boundary.older) };
        boundary.older.store(Shared::null(), Relaxed);
        self.oldest.store(boundary.number, Relaxed);
        self.boundary.store(Shared::null(), Relaxed);
        Some(garbage)
    }
}

/// Owns a version and all older ones.
struct Garbage<'a, T>(Shared<'a, Version<T>>);

impl<T> Garbage<'_, T> {
    /// # Safety
    /// Nothing else may use the versions in `list` again.
    unsafe fn take(list: &Atomic<Version<T>>) -> Self {
        // SAFETY: no other thread can free these versions, so they need no pin.
        Self(list.load(Relaxed, unsafe { epoch::unprotected() }))
    }
}

impl<T> Drop for Garbage<'_, T> {
    fn drop(&mut self) {
        // A `Vec` drops the versions without recursion, and goes on if one destructor panics.
        let mut versions = Vec::with_capacity(BATCH as usize);
        while !self.0.is_null() {
            // SAFETY: we own the versions, and each is in the list only once.
            unsafe {
                let version = self.0.into_owned();
                self.0 = version.older.load(Relaxed, epoch::unprotected());
                versions.push(version);
            }
        }
    }
}

impl<T> Drop for CowCell<T> {
    fn drop(&mut self) {
        // SAFETY: `&mut self` rules out readers, and the collector holds no pointer to a version.
        drop(unsafe { Garbage::take(&self.current) });
    }
}

impl<T: fmt::Debug + Send + Sync + 'static> fmt::Debug for CowCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.read(|value| f.debug_tuple("CowCell").field(value).finish())
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    fn update(cell: &CowCell<Arc<()>>, times: u64) {
        (0..times).for_each(|_| assert!(cell.update(|token| Some(Arc::clone(token)))));
    }

    #[test]
    fn every_sixth_update_reclaims_and_the_drop_takes_the_rest() {
        let token = Arc::new(());
        let cell = CowCell::new(Arc::clone(&token));
        for updates in 1..20 {
            update(&cell, 1);
            assert_eq!(Arc::strong_count(&token) - 2, updates % 6);
        }
        drop(cell);
        assert_eq!(Arc::strong_count(&token), 1);
    }

    #[test]
    fn behind_a_reader_each_failure_but_the_first_is_counted() {
        let cell = CowCell::new(Arc::new(()));
        let _reader = cell.collector.pin();
        let failures = [6, 1, 100].map(|times| {
            update(&cell, times);
            cell.failures.load(Relaxed)
        });
        assert_eq!(failures, [0, 1, 101]);
    }

    #[test]
    fn a_reader_reclaims_as_it_leaves_or_else_tells_the_other_readers() {
        let cell = CowCell::new(Arc::new(()));
        let failures_added = |seen| {
            let before = cell.read(|_| cell.failures.fetch_add(seen, Relaxed)) + seen;
            cell.failures.load(Relaxed) - before
        };
        let other_reader = cell.collector.pin();
        update(&cell, 10);
        assert_eq!([1, 2].map(failures_added), [0, 1]);
        drop(other_reader);
        assert_eq!(failures_added(2), 0);
        cell.read(|_| update(&cell, 30));
        assert!(cell.read(Arc::strong_count) <= 6);
    }

    #[test]
    fn nobody_waits_for_a_suspended_reclaimer() {
        let cell = CowCell::new(Arc::new(()));
        let behind_it = cell.collector.try_as_reclaimer(|_| {
            update(&cell, 20);
            cell.read(Arc::strong_count)
        });
        update(&cell, 1);
        assert_eq!((behind_it, cell.read(Arc::strong_count)), (Some(21), 1));
    }
}
