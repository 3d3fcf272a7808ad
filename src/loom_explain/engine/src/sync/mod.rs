//! In place of `std::sync`. No lock is ever poisoned, as on loom.

#![allow(missing_docs, reason = "the methods are as in std and in loom")]

mod arc;
pub mod atomic;
mod barrier;
mod condvar;
#[doc(hidden)]
pub mod futex;
mod lock;
pub mod mpsc;
mod mutex;
mod notify;
mod once_lock;
mod rwlock;
mod waiters;

pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use arc::{Arc, Weak};
pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use notify::Notify;
pub use once_lock::OnceLock;
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};

/// `Debug` can't show a value, because reading it would be a step.
macro_rules! opaque_debug {
    ($name:ident $(<$parameter:ident $(: ?$sized:ident)?>)?) => {
        impl$(<$parameter $(: ?$sized)?>)? std::fmt::Debug for $name$(<$parameter>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use opaque_debug;
