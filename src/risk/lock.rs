//! Locking without poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread's panic is reported when it is joined, so poisoning adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
