//! The crate that takes loom's place in a user's build. It has loom's public interface, from 0.5 to 0.7,
//! over the recorder and the real loom.

#[doc(hidden)]
#[path = "../recorder/mod.rs"]
pub mod recorder;
pub mod thread;
mod waiting;

#[doc(hidden)]
pub use loom as real;
pub use loom::{MAX_THREADS, alloc, explore, hint, lazy_static, skip_branch, stop_exploring};
pub use model::model;

pub mod cell {
    pub use loom::cell::{ConstPtr, MutPtr};

    pub use super::recorder::cell::{Cell, UnsafeCell};
}

pub mod future {
    pub use loom::future::AtomicWaker;

    pub use super::waiting::block_on;
}

pub mod sync {
    pub use loom::sync::{Arc, Barrier, LockResult, TryLockResult, WaitTimeoutResult};

    pub use super::recorder::locks::{Condvar, Mutex, MutexGuard};
    pub use super::recorder::locks::{RwLock, RwLockReadGuard, RwLockWriteGuard};
    pub use super::waiting::Notify;

    pub mod atomic {
        pub use super::super::recorder::atomic::{
            AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicPtr,
            AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence,
            spin_loop_hint,
        };
    }

    pub mod mpsc {
        pub use super::super::waiting::{Receiver, Sender, channel};
    }
}

pub mod model {
    use std::ops::{Deref, DerefMut};

    pub fn model<F: Fn() + Sync + Send + 'static>(model: F) {
        Builder::new().check(model);
    }

    /// Its fields are those of loom's.
    #[derive(Debug, Default)]
    pub struct Builder(loom::model::Builder);

    impl Builder {
        pub fn new() -> Self {
            Self::default()
        }

        /// A checkpoint of loom's doesn't fit the recorder's branches, so none is read or written.
        pub fn checkpoint_file(&mut self, _: &str) -> &mut Self {
            self
        }

        pub fn check<F: Fn() + Sync + Send + 'static>(&self, model: F) {
            super::recorder::search::check(self, model);
        }
    }

    impl Deref for Builder {
        type Target = loom::model::Builder;

        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }

    impl DerefMut for Builder {
        fn deref_mut(&mut self) -> &mut Self::Target {
            &mut self.0
        }
    }
}

/// As loom's, but a value's destructor can still use the recorder.
#[macro_export]
macro_rules! thread_local {
    ($($(#[$attribute:meta])* $vis:vis static $name:ident: $type:ty = $value:expr);* $(;)?) => {$(
        $(#[$attribute])*
        $vis static $name: $crate::thread::LocalKey<$type> = {
            $crate::real::thread_local! {
                static LOOM_KEY: $crate::recorder::statics::Value<$type> =
                    $crate::recorder::statics::Value::new($value)
            }
            $crate::thread::LocalKey(&LOOM_KEY)
        };
    )*};
}
