//! The checker's mutex, which also tells the checks of progress who is waiting for it.

use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LockResult};

use super::futex::kernel;
use super::watch::{Next, tell};

#[derive(Debug, Default)]
pub struct Mutex<T> {
    inner: loom::sync::Mutex<T>,
    /// It is std's, so the checker doesn't see it.
    is_held: Arc<AtomicBool>,
}

pub struct MutexGuard<'a, T> {
    inner: loom::sync::MutexGuard<'a, T>,
    is_held: &'a AtomicBool,
    place: &'static Location<'static>,
}

impl<T> Mutex<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self { inner: loom::sync::Mutex::new(value), is_held: Arc::default() }
    }

    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        kernel(|kernel| kernel.wanted_locks.push(Arc::clone(&self.is_held)));
        tell(Next::Sleep);
        let inner = self.inner.lock().unwrap();
        kernel(|kernel| {
            let ours = kernel.wanted_locks.iter().position(|lock| Arc::ptr_eq(lock, &self.is_held));
            ours.map(|index| kernel.wanted_locks.swap_remove(index))
        });
        self.is_held.store(true, Relaxed);
        Ok(MutexGuard { inner, is_held: &self.is_held, place: Location::caller() })
    }
}

/// How many threads are waiting for a mutex that another holds.
pub fn waiting_for_a_mutex() -> usize {
    kernel(|kernel| kernel.wanted_locks.iter().filter(|is_held| is_held.load(Relaxed)).count())
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// Unlocking is an access, so a thread can be suspended just before it.
impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        tell(Next::Access(self.place));
        self.is_held.store(false, Relaxed);
    }
}
