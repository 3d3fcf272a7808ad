//! Lends each cell an epoch collector, so that its grace periods wait only for its own readers.
//!
//! A collector takes about 2 KB for each thread that uses it, and keeps that for later threads.
//! So the number of collectors is fixed, and cells share them once all are in use.

use std::cell::OnceCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{mem, thread};

use crossbeam_epoch::{Collector, Guard, LocalHandle};

const COUNT: usize = 64;

/// A thread that finds `SPARE` locked makes new handles, so without a limit it would grow for ever.
const MAX_SPARE: usize = 256;

static COLLECTORS: [OnceLock<Pooled>; COUNT] = [const { OnceLock::new() }; COUNT];

/// How many cells use each collector. Any choice of collector is safe, so each access is Relaxed.
static LEASES: [AtomicUsize; COUNT] = [const { AtomicUsize::new(0) }; COUNT];

/// The handles of threads that have ended, kept for new threads. Dropping a handle pins its
/// collector, which would put a thread that is merely ending in the way of a cell's updates.
static SPARE: Mutex<Vec<Handles>> = Mutex::new(Vec::new());

thread_local!(static HANDLES: ThreadHandles = ThreadHandles::new());

struct Pooled {
    collector: Collector,
    /// The only handle that is ever flushed. A flush adds its handle's bag of deferred functions to
    /// the collector's queue, and removes at most 8 bags. If every thread flushed its own handle, a
    /// grace period could queue behind one bag for each of them.
    reclaimer: Mutex<Handle>,
}

/// A registration with a collector.
struct Handle(LocalHandle);

// SAFETY: a `LocalHandle` is not `Send` because it shares unsynchronised counters with its guards.
// It has no other tie to a thread, which a test below checks, and a `Handle` changes threads only
// when it has no guard.
unsafe impl Send for Handle {}

/// A handle for each collector, made at its first use.
struct Handles([OnceCell<Handle>; COUNT]);

impl Default for Handles {
    fn default() -> Self {
        Self([const { OnceCell::new() }; COUNT])
    }
}

/// The handles that one thread uses until it ends.
struct ThreadHandles(Handles);

impl ThreadHandles {
    /// A thread's first read runs this, so it makes new handles rather than wait for the lock.
    fn new() -> Self {
        Self(SPARE.try_lock().ok().and_then(|mut spare| spare.pop()).unwrap_or_default())
    }
}

impl Drop for ThreadHandles {
    fn drop(&mut self) {
        if !self.0.0.iter().filter_map(OnceCell::get).any(|handle| handle.0.is_pinned()) {
            let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
            // Handles that find no room are dropped with `self`, after the lock is released.
            if spare.len() < MAX_SPARE {
                spare.push(mem::take(&mut self.0));
            }
        }
    }
}

/// The use of one collector, until this is dropped.
pub struct Lease {
    index: u8,
}

impl Lease {
    /// Takes the collector that the fewest cells use.
    pub fn new() -> Self {
        loop {
            let counts = LEASES.iter().map(|count| count.load(Relaxed));
            let (count, index) = counts.zip(0..).min().expect("COUNT is not 0");
            let lease = &LEASES[usize::from(index)];
            if lease.compare_exchange(count, count + 1, Relaxed, Relaxed).is_ok() {
                let lease = Self { index };
                // This may wait for another thread, which `pin` must never do.
                lease.pooled();
                return lease;
            }
        }
    }

    #[inline(always)]
    pub fn pin(&self) -> Guard {
        let index = usize::from(self.index) & (COUNT - 1);
        let pin = |ThreadHandles(handles): &ThreadHandles| Some(handles.0[index].get()?.0.pin());
        match HANDLES.try_with(pin) {
            Ok(Some(guard)) => guard,
            _ => self.register_and_pin(),
        }
    }

    /// Runs `work` pinned, with the one guard that may be flushed. Returns `None` at once if another
    /// call has that guard.
    pub fn try_as_reclaimer<R>(&self, work: impl FnOnce(&Guard) -> R) -> Option<R> {
        let handle = self.pooled().reclaimer.try_lock().ok()?;
        let guard = handle.0.pin();
        Some(work(&guard))
    }

    /// A thread that yielded while pinned, inside a read, would only prolong the grace period.
    pub fn yield_unless_pinned(&self) {
        let is_pinned = |ThreadHandles(handles): &ThreadHandles| {
            handles.0[usize::from(self.index)].get().is_some_and(|handle| handle.0.is_pinned())
        };
        if HANDLES.try_with(is_pinned) == Ok(false) {
            thread::yield_now();
        }
    }

    /// For a thread's first pin, and for one that comes after its thread-locals are destroyed.
    #[cold]
    fn register_and_pin(&self) -> Guard {
        let handle = Handle(self.pooled().collector.register());
        let guard = handle.0.pin();
        let _ = HANDLES
            .try_with(|ThreadHandles(handles)| handles.0[usize::from(self.index)].set(handle));
        guard
    }

    fn pooled(&self) -> &'static Pooled {
        COLLECTORS[usize::from(self.index)].get_or_init(|| {
            let collector = Collector::new();
            Pooled { reclaimer: Mutex::new(Handle(collector.register())), collector }
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        LEASES[usize::from(self.index)].fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// What `unsafe impl Send for Handle` assumes about crossbeam-epoch.
    #[test]
    fn a_handle_keeps_its_state_to_itself_and_outlives_its_thread() {
        assert_eq!(size_of::<LocalHandle>(), size_of::<usize>(), "check its new fields");
        let collector = Collector::new();
        let theirs = collector.clone();
        let use_and_return = move || {
            let handle = Handle(theirs.register());
            handle.0.pin().flush();
            handle
        };
        let (moved, own) = (thread::spawn(use_and_return).join().unwrap(), collector.register());
        let token = Arc::new(());
        let is_freed = || {
            (0..10).for_each(|_| own.pin().flush());
            Arc::strong_count(&token) == 1
        };

        let guard = moved.0.pin();
        assert_eq!((moved.0.is_pinned(), own.is_pinned()), (true, false));
        let deferred = Arc::clone(&token);
        own.pin().defer(move || drop(deferred));
        assert!(!is_freed());
        drop(guard);
        assert!(!moved.0.is_pinned() && is_freed());
    }

    #[test]
    fn the_spare_handles_are_limited() {
        drop(Vec::from_iter((0..2 * MAX_SPARE).map(|_| ThreadHandles::new())));
        // Other tests' threads may take a few.
        assert!((MAX_SPARE / 2..=MAX_SPARE).contains(&SPARE.lock().unwrap().len()));
    }

    #[test]
    fn each_lease_pins_its_own_collector_through_the_threads_one_registration() {
        let leases = [(); 4].map(|()| Lease::new());
        leases.iter().for_each(|lease| drop(lease.pin()));
        for lease in &leases {
            let (guard, index) = (lease.pin(), usize::from(lease.index));
            assert_eq!(guard.collector(), Some(&lease.pooled().collector));
            assert!(HANDLES.with(|handles| handles.0.0[index].get().unwrap().0.is_pinned()));
        }
    }

    #[test]
    fn a_dropped_lease_frees_its_collector() {
        (0..10 * COUNT).for_each(|_| drop(Lease::new()));
        assert!(LEASES.iter().all(|count| count.load(Relaxed) <= 1));
    }
}
