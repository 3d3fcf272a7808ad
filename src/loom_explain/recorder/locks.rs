//! Loom's locks and its condition variable, with each call recorded.

use std::ops::{Deref, DerefMut};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};
use std::time::Duration;

use loom::sync::WaitTimeoutResult;

use super::execution::thread_number;
use super::log;
use super::steps::{Action, Object, Place, Shape, Step, Verb};

/// One of loom's locks.
#[derive(Debug)]
pub struct Lock<L: ?Sized>(Object, L);

/// One of loom's guards.
#[derive(Debug)]
pub struct Guard<G>(Unlock, G);

pub type Mutex<T> = Lock<loom::sync::Mutex<T>>;
pub type RwLock<T> = Lock<loom::sync::RwLock<T>>;
pub type MutexGuard<'a, T> = Guard<loom::sync::MutexGuard<'a, T>>;
pub type RwLockReadGuard<'a, T> = Guard<loom::sync::RwLockReadGuard<'a, T>>;
pub type RwLockWriteGuard<'a, T> = Guard<loom::sync::RwLockWriteGuard<'a, T>>;

/// The step to record when it is dropped. A drop has no place, so it has that of the lock.
#[derive(Debug)]
struct Unlock {
    thread: usize,
    place: Place,
    object: Option<Object>,
}

impl Drop for Unlock {
    fn drop(&mut self) {
        let Self { thread, place, object } = *self;
        log::add(Step {
            thread,
            place,
            object,
            action: Action::Call(Verb::Unlock),
            ordering: None,
        });
    }
}

impl<G> Guard<G> {
    #[track_caller]
    fn new(object: Option<Object>, guard: G) -> Self {
        Self(Unlock { thread: thread_number(), place: Place::caller(), object }, guard)
    }
}

impl<G: Deref> Deref for Guard<G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.1
    }
}

impl<G: DerefMut> DerefMut for Guard<G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.1
    }
}

macro_rules! lock {
    ($name:ident: $($lock:ident, $try_lock:ident, $verb:ident -> $guard:ident;)+) => {
        impl<T> $name<T> {
            #[track_caller]
            pub fn new(value: T) -> Self {
                Self(log::create(Shape::default()), loom::sync::$name::new(value))
            }

            pub fn into_inner(self) -> LockResult<T> {
                self.1.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                self.1.get_mut()
            }

            $(
                #[track_caller]
                pub fn $lock(&self) -> LockResult<$guard<'_, T>> {
                    let guard = log::blocking(Some(self.0), Verb::$verb, || self.1.$lock());
                    // Loom never reports a lock as poisoned.
                    Ok(Guard::new(Some(self.0), guard.unwrap_or_else(PoisonError::into_inner)))
                }

                #[track_caller]
                pub fn $try_lock(&self) -> TryLockResult<$guard<'_, T>> {
                    let guard = self.1.$try_lock();
                    let verb = if guard.is_ok() { Verb::$verb } else { Verb::FailToLock };
                    log::record(Some(self.0), Action::Call(verb), None);
                    Ok(Guard::new(Some(self.0), guard.map_err(|_| TryLockError::WouldBlock)?))
                }
            )+
        }

        impl<T: Default> Default for $name<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $name<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }
    };
}

lock!(Mutex: lock, try_lock, Lock -> MutexGuard;);
lock!(RwLock: read, try_read, ReadLock -> RwLockReadGuard; write, try_write, Lock -> RwLockWriteGuard;);

#[derive(Debug)]
pub struct Condvar(Object, loom::sync::Condvar);

impl Condvar {
    #[track_caller]
    pub fn new() -> Self {
        Self(log::create(Shape::default()), loom::sync::Condvar::new())
    }

    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let woken = self.wait_timeout(guard, Duration::MAX);
        Ok(woken.unwrap_or_else(PoisonError::into_inner).0)
    }

    /// Loom's timeouts never come.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        Guard(mut unlock, guard): MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let mutex = unlock.object;
        unlock.place = Place::caller();
        drop(unlock);
        let woken = log::sleeping(Some(self.0), || self.1.wait_timeout(guard, timeout));
        log::record(mutex, Action::Call(Verb::Lock), None);
        let (guard, result) = woken.unwrap_or_else(PoisonError::into_inner);
        Ok((Guard::new(mutex, guard), result))
    }

    #[track_caller]
    pub fn notify_one(&self) {
        log::blocking(Some(self.0), Verb::NotifyOne, || self.1.notify_one());
    }

    #[track_caller]
    pub fn notify_all(&self) {
        log::blocking(Some(self.0), Verb::NotifyAll, || self.1.notify_all());
    }
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}
