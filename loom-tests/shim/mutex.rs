//! The recorder's mutex, which also tells the checks of progress who is waiting for it.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LockResult};

use super::futex::kernel;
use super::recorder::locks;
use super::recorder::log::{self, Next};
use super::recorder::steps::Place;

#[derive(Debug, Default)]
pub struct Mutex<T> {
    inner: locks::Mutex<T>,
    /// It is std's, so loom doesn't see it.
    is_held: Arc<AtomicBool>,
}

pub struct MutexGuard<'a, T> {
    inner: locks::MutexGuard<'a, T>,
    is_held: &'a AtomicBool,
    place: Place,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self { inner: locks::Mutex::new(value), is_held: Arc::default() }
    }

    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        kernel(|kernel| kernel.wanted_locks.push(Arc::clone(&self.is_held)));
        log::tell_watcher(Next::Sleep);
        let inner = self.inner.lock().unwrap();
        kernel(|kernel| {
            let ours = kernel.wanted_locks.iter().position(|lock| Arc::ptr_eq(lock, &self.is_held));
            ours.map(|index| kernel.wanted_locks.swap_remove(index))
        });
        self.is_held.store(true, Relaxed);
        Ok(MutexGuard { inner, is_held: &self.is_held, place: Place::caller() })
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
        log::tell_watcher(Next::Access(self.place));
        self.is_held.store(false, Relaxed);
    }
}
