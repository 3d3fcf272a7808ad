//! What `src/sync/cow_cell/collectors.rs` is under `--cfg loom`. Its statics would outlive an
//! execution, so every cell uses the default collector, which loom makes anew each time.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use loom::sync::atomic::AtomicBool;

use crate::sync::shim::epoch::{self, Guard};

pub struct Lease {
    /// The reclaimer's lock. Loom's `Mutex` can make a `try_lock` wait for the holder.
    is_locked: AtomicBool,
}

impl Lease {
    pub fn new() -> Self {
        // The first pin creates the collector. Done by a racing thread, that would order it.
        epoch::pin();
        Self { is_locked: AtomicBool::new(false) }
    }

    pub fn pin(&self) -> Guard {
        epoch::pin()
    }

    pub fn try_as_reclaimer<R>(&self, work: impl FnOnce(&Guard) -> R) -> Option<R> {
        // Ordering: that of any lock.
        self.is_locked.compare_exchange(false, true, Acquire, Relaxed).ok()?;
        let result = work(&epoch::pin());
        self.is_locked.store(false, Release);
        Some(result)
    }

    /// No other thread could notice this yield.
    pub fn yield_unless_pinned(&self) {}
}
