//! Statics and thread-locals that loom makes anew for each execution.
//!
//! Loom forgets which thread is running before it drops that thread's thread-locals. So each value
//! remembers its thread, and its destructor can still use the shim's atomics.

use std::cell::Cell;
use std::mem::{self, ManuallyDrop};

use loom::thread::{AccessError, LocalKey};

use super::thread_number;

macro_rules! per_process {
    (static $name:ident: $type:ty = $value:expr) => {
        loom::lazy_static! { static ref $name: $type = $value; }
    };
}
pub(crate) use per_process;

macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr) => {
        static $name: $crate::sync::shim::statics::PerThread<$type> = {
            use $crate::sync::shim::statics::{PerThread, Value};
    loom::thread_local!(static KEY: Value<$type> = Value::new($value));
            PerThread(&KEY)
        };
    };
}
pub(crate) use per_thread;

// Loom runs all the threads of a model on one real thread.
std::thread_local!(static RUNNING_DESTRUCTORS: Cell<usize> = const { Cell::new(0) });

loom::thread_local! {
    /// Loom destroys it with the thread's other values.
    static ALIVE: () = ();
    /// Only an ending thread uses it, and loom doesn't destroy a value that is made so late.
    static ENDING: Cell<Option<usize>> = Cell::new(None);
}

/// The number of the running thread, if that is dropping its thread-locals.
pub(super) fn ending_thread() -> Option<usize> {
    let is_ending = RUNNING_DESTRUCTORS.get() > 0 && ALIVE.try_with(|()| ()).is_err();
    if is_ending { ENDING.with(Cell::get) } else { None }
}

pub(crate) struct PerThread<T: 'static>(pub &'static LocalKey<Value<T>>);

impl<T> PerThread<T> {
    pub fn with<R>(&self, work: impl FnOnce(&T) -> R) -> R {
        self.0.with(|Value { value, .. }| work(value))
    }

    pub fn try_with<R>(&self, work: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        self.0.try_with(|Value { value, .. }| work(value))
    }
}

pub(crate) struct Value<T> {
    value: ManuallyDrop<T>,
    thread: usize,
}

impl<T> Value<T> {
    pub fn new(value: T) -> Self {
        ALIVE.with(|()| ());
        Self { value: ManuallyDrop::new(value), thread: thread_number() }
    }
}

impl<T> Drop for Value<T> {
    fn drop(&mut self) {
        // After a failure, loom drops thread-locals outside the model, where no atomic works.
        if mem::needs_drop::<T>() && !std::thread::panicking() {
            ENDING.with(|ending| ending.set(Some(self.thread)));
            RUNNING_DESTRUCTORS.set(RUNNING_DESTRUCTORS.get() + 1);
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.value) };
            RUNNING_DESTRUCTORS.set(RUNNING_DESTRUCTORS.get() - 1);
        }
    }
}
