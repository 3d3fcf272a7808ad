//! What `src/sync/shim.rs` is under `--cfg loom`: the recorder's types, and stand-ins for what loom can't
//! see inside.

#![allow(missing_docs, unsafe_code, clippy::missing_safety_doc)]

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

mod arc_swap;
mod array_queue;
#[cfg(not(crossbeam_loom))]
pub mod epoch;
pub mod futex;
mod heap;
pub mod layouts;
mod mutex;
#[path = "../../src/loom_explain/recorder/mod.rs"]
pub mod recorder;

pub use arc_swap::ArcSwap;
pub use array_queue::ArrayQueue;
#[cfg(crossbeam_loom)]
pub use crossbeam_epoch as epoch;
pub use heap::Box;
pub use loom::sync::RwLock;
pub use loom::thread::{Thread, current as current_thread};
pub use mutex::{Mutex, waiting_for_a_mutex};
pub use recorder::atomic::{
    AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, fence,
};
pub use recorder::cell::{Cell, UnsafeCell};
use recorder::execution::reset_by;
pub use recorder::execution::thread_number;

macro_rules! per_process {
    (static $name:ident: $type:ty = $value:expr) => {
        loom::lazy_static! { static ref $name: $type = $value; }
    };
}
pub(crate) use per_process;

macro_rules! per_thread {
    (static $name:ident: $type:ty = $value:expr) => {
        static $name: $crate::sync::shim::recorder::statics::LocalKey<$type> = {
            use $crate::sync::shim::recorder::statics::{LocalKey, Value};
    loom::thread_local!(static KEY: Value<$type> = Value::new($value));
            LocalKey(&KEY)
        };
    };
}
pub(crate) use per_thread;

/// Loom's atomics can't outlive an execution, and a thread may use only those whose creation it has
/// seen. So each thread gets a value of its own.
macro_rules! never_freed {
    ($type:ty = $value:expr) => {{
        loom::thread_local!(
            static VALUE: &'static $type = $crate::sync::shim::keep_for_this_execution($value)
        );
        VALUE.with(|value| *value)
    }};
}
pub(super) use never_freed;

std::thread_local!(static KEPT: RefCell<Vec<Rc<dyn Any>>> = reset_by(|| drop(KEPT.take())));

/// Stands in for a static. The reference dangles once the next execution has begun, but so does
/// everything else of loom's.
pub fn keep_for_this_execution<T: Any>(value: T) -> &'static T {
    thread_number();
    let value = Rc::new(value);
    KEPT.with_borrow_mut(|kept| kept.push(value.clone()));
    // SAFETY: `KEPT` holds the value for as long as any thread of this execution runs.
    unsafe { &*Rc::as_ptr(&value) }
}

/// Another thread can't see a pause. It takes a microsecond, so that a spin on the clock soon ends.
pub fn spin_loop() {
    futex::kernel(|kernel| kernel.elapsed += Duration::from_micros(1));
}

/// It takes time too, so that a loop that yields until a time on the clock ends.
pub fn yield_now() {
    futex::kernel(|kernel| kernel.elapsed += Duration::from_micros(2));
    loom::thread::yield_now();
}

/// Loom's yield would force the other threads to run first, and so hide some executions.
pub fn yield_once() {}

/// Time passes only in a pause, a yield, a sleep, or a timed wait that runs out, so executions
/// repeat exactly.
pub fn now() -> Instant {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    *ORIGIN + futex::kernel(|kernel| kernel.elapsed)
}

/// A sleep lets the other threads run.
pub fn sleep(time: Duration) {
    futex::kernel(|kernel| {
        kernel.short_sleeps += 1;
        kernel.elapsed += time;
    });
    loom::thread::yield_now();
}

/// It never times out, so a lost `unpark` shows as a deadlock.
#[track_caller]
pub fn park_timeout(_: Duration) {
    recorder::log::sleeping(None, loom::thread::park);
}

pub fn nanoseconds() -> u64 {
    futex::kernel(|kernel| kernel.elapsed).as_nanos() as u64
}

/// The policy's notes on each core are shared by the whole process, and so by other models.
pub fn current_core() -> Option<usize> {
    None
}

/// Loom must be told when a loop waits for another thread.
#[derive(Default)]
pub struct Backoff;

impl Backoff {
    pub fn new() -> Self {
        Self
    }

    pub fn spin(&self) {
        yield_now();
    }

    pub fn snooze(&self) {
        yield_now();
    }
}
