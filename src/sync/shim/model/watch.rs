//! Lets a model count the accesses of its threads, or suspend a thread before one.

use std::cell::Cell;
use std::panic::Location;

use super::execution::{ending_thread, reset_by, thread_number};

/// What the running thread is about to do.
#[derive(Clone, Copy)]
pub enum Next {
    Access(&'static Location<'static>),
    /// It may sleep until another thread wakes it.
    Sleep,
}

std::thread_local!(static WATCHER: Cell<Option<fn(Next)>> = reset_by(|| WATCHER.set(None)));

/// Calls `watcher` before every access, for the rest of this execution.
pub fn watch(watcher: fn(Next)) {
    thread_number();
    WATCHER.with(|current| current.set(Some(watcher)));
}

#[track_caller]
pub(super) fn before_access() {
    tell(Next::Access(Location::caller()));
}

pub(super) fn tell(next: Next) {
    // Loom can't park a thread that is ending.
    if let Some(watcher) = WATCHER.get().filter(|_| ending_thread().is_none()) {
        watcher(next);
    }
}
