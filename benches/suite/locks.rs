//! Std's and parking_lot's locks behind one interface, so that each baseline is written once.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};
use std::{hint, sync};

pub trait Lock<T>: Send + Sync + 'static {
    /// Shared access if the lock has it, and otherwise exclusive.
    type Read<'a>: Deref<Target = T>;
    type Write<'a>: DerefMut<Target = T>;

    fn new(value: T) -> Self;
    fn read(&self) -> Self::Read<'_>;
    fn write(&self) -> Self::Write<'_>;
    fn try_write(&self) -> Option<Self::Write<'_>>;
}

macro_rules! lock {
    ($from:ident::$lock:ident, $reader:ident, $writer:ident, $read:ident, $write:ident,
     $try_write:ident $(, $unwrap:ident, $ok:ident)?) => {
        impl<T: Send + Sync + 'static> Lock<T> for $from::$lock<T> {
            type Read<'a> = $from::$reader<'a, T>;
            type Write<'a> = $from::$writer<'a, T>;

            fn new(value: T) -> Self {
                $from::$lock::new(value)
            }

            #[inline]
            fn read(&self) -> Self::Read<'_> {
                $from::$lock::$read(self)$(.$unwrap())?
            }

            #[inline]
            fn write(&self) -> Self::Write<'_> {
                $from::$lock::$write(self)$(.$unwrap())?
            }

            #[inline]
            fn try_write(&self) -> Option<Self::Write<'_>> {
                $from::$lock::$try_write(self)$(.$ok())?
            }
        }
    };
}

lock!(sync::Mutex, MutexGuard, MutexGuard, lock, lock, try_lock, unwrap, ok);
lock!(sync::RwLock, RwLockReadGuard, RwLockWriteGuard, read, write, try_write, unwrap, ok);
lock!(parking_lot::Mutex, MutexGuard, MutexGuard, lock, lock, try_lock);
lock!(parking_lot::RwLock, RwLockReadGuard, RwLockWriteGuard, read, write, try_write);

/// A mutex that has a condition variable.
pub trait Monitor<T>: Lock<T> {
    type Condvar: Default + Send + Sync;

    fn wait<'a>(condvar: &Self::Condvar, guard: Self::Write<'a>) -> Self::Write<'a>;
    fn notify_one(condvar: &Self::Condvar);
}

impl<T: Send + Sync + 'static> Monitor<T> for sync::Mutex<T> {
    type Condvar = sync::Condvar;

    fn wait<'a>(condvar: &Self::Condvar, guard: Self::Write<'a>) -> Self::Write<'a> {
        condvar.wait(guard).unwrap()
    }

    fn notify_one(condvar: &Self::Condvar) {
        condvar.notify_one();
    }
}

impl<T: Send + Sync + 'static> Monitor<T> for parking_lot::Mutex<T> {
    type Condvar = parking_lot::Condvar;

    fn wait<'a>(condvar: &Self::Condvar, mut guard: Self::Write<'a>) -> Self::Write<'a> {
        condvar.wait(&mut guard);
        guard
    }

    fn notify_one(condvar: &Self::Condvar) {
        condvar.notify_one();
    }
}

/// A lock whose loser pauses as the loser of a race on `Pouches` does, so that the winner can go
/// on with the lock in its cache.
pub struct Pausing<L>(L);

const PAUSE: Duration = Duration::from_micros(1);
const TRIES_BEFORE_SLEEPING: u32 = 16;

impl<T, L: Lock<T>> Lock<T> for Pausing<L> {
    type Read<'a> = L::Write<'a>;
    type Write<'a> = L::Write<'a>;

    fn new(value: T) -> Self {
        Self(L::new(value))
    }

    fn read(&self) -> Self::Read<'_> {
        self.write()
    }

    #[inline]
    fn write(&self) -> Self::Write<'_> {
        for _ in 0..TRIES_BEFORE_SLEEPING {
            if let Some(guard) = self.try_write() {
                return guard;
            }
            let end = Instant::now() + PAUSE;
            while Instant::now() < end {
                hint::spin_loop();
            }
        }
        self.0.write()
    }

    #[inline]
    fn try_write(&self) -> Option<Self::Write<'_>> {
        self.0.try_write()
    }
}
