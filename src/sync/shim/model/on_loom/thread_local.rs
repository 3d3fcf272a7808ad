//! Thread-locals that loom makes anew for each execution.
//!
//! Loom forgets which thread is running before it drops that thread's thread-locals. So each value
//! remembers its thread, and its destructor can still use an atomic.

use std::cell::Cell;
use std::mem::{self, ManuallyDrop};

use loom::thread::AccessError;

use crate::sync::shim::model::execution::thread_number;

std::thread_local!(static RUNNING_DESTRUCTORS: Cell<usize> = const { Cell::new(0) });

loom::thread_local! {
    /// Loom destroys it with the thread's other values.
    static ALIVE: () = ();
    /// Only an ending thread uses it, and loom doesn't destroy a value that is made so late.
    static ENDING: Cell<Option<usize>> = Cell::new(None);
}

/// The number of the running thread, if that is dropping its thread-locals.
pub fn ending_thread() -> Option<usize> {
    let is_ending = RUNNING_DESTRUCTORS.get() > 0 && ALIVE.try_with(|()| ()).is_err();
    if is_ending { ENDING.with(Cell::get) } else { None }
}

macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr) => {
        static $name: $crate::sync::shim::thread_local::LocalKey<$type> = {
            use $crate::sync::shim::thread_local::{LocalKey, Value};
    loom::thread_local!(static KEY: Value<$type> = Value::new($value));
            LocalKey(&KEY)
        };
    };
}
pub(crate) use per_thread;

pub struct LocalKey<T: 'static>(pub &'static loom::thread::LocalKey<Value<T>>);

impl<T> LocalKey<T> {
    pub fn with<F: FnOnce(&T) -> R, R>(&self, work: F) -> R {
        self.0.with(|Value { value, .. }| work(value))
    }

    pub fn try_with<F: FnOnce(&T) -> R, R>(&self, work: F) -> Result<R, AccessError> {
        self.0.try_with(|Value { value, .. }| work(value))
    }
}

pub struct Value<T> {
    value: ManuallyDrop<T>,
    thread: usize,
}

impl<T> Value<T> {
    pub fn new(value: T) -> Self {
        // It has gone already if another value's destructor is the first to use this one.
        let _ = ALIVE.try_with(|()| ());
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
