//! What the structures run on under `--cfg loom`: the types of the model checker that is linked, and
//! stand-ins for what it can't see inside. That checker is loom, or the engine of `loom-explain`.

#![allow(missing_docs, unsafe_code, clippy::missing_safety_doc)]

use std::any::Any;
use std::cell::RefCell;
use std::panic::Location;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

mod arc_swap;
mod array_queue;
mod atomic;
#[cfg(not(crossbeam_loom))]
pub mod epoch;
mod execution;
pub mod futex;
mod heap;
mod mutex;
#[cfg(not(loom_explain))]
mod on_loom;
pub mod watch;

pub use arc_swap::ArcSwap;
pub use array_queue::{ArrayQueue, weaken_array_queue};
pub use atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, UnsafeCell};
pub use checker::atomic::fence;
#[cfg(crossbeam_loom)]
pub use crossbeam_epoch as epoch;
use execution::reset_by;
pub use execution::thread_number;
pub use heap::Box;
#[cfg(loom_explain)]
use loom::sync as checker;
pub use loom::sync::RwLock;
pub use loom::thread::{Thread, current as current_thread};
#[cfg(loom_explain)]
pub(crate) use loom::thread_local as per_thread;
pub use mutex::{Mutex, waiting_for_a_mutex};
#[cfg(not(loom_explain))]
use on_loom as checker;
#[cfg(not(loom_explain))]
pub(crate) use on_loom::thread_local::{self, per_thread};

macro_rules! per_process {
    (static $name:ident: $type:ty = $value:expr) => {
        loom::lazy_static! { static ref $name: $type = $value; }
    };
}
pub(crate) use per_process;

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
pub(crate) use never_freed;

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

/// Adds a row to a trace. Loom has no traces.
#[cfg_attr(not(loom_explain), expect(unused_variables))]
pub fn note(place: &'static Location<'static>, text: &'static str) {
    #[cfg(loom_explain)]
    loom::note(place, text);
}

/// Another thread can't see a pause. It takes a microsecond, so that a spin on the clock soon ends.
pub fn spin_loop() {
    futex::advance_clock(Duration::from_micros(1));
}

/// It takes time too, so that a loop that yields until a time on the clock ends.
#[track_caller]
pub fn yield_now() {
    futex::advance_clock(Duration::from_micros(2));
    loom::thread::yield_now();
}

/// Loom's yield would force the other threads to run first, and so hide some executions.
pub fn yield_once() {}

/// Time passes only in a pause, a yield, a sleep or a timed wait, so executions repeat exactly.
pub fn now() -> Instant {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    *ORIGIN + futex::advance_clock(Duration::ZERO)
}

pub fn nanoseconds() -> u64 {
    futex::advance_clock(Duration::ZERO).as_nanos() as u64
}

/// A sleep lets the other threads run.
#[track_caller]
pub fn sleep(time: Duration) {
    futex::kernel(|kernel| kernel.short_sleeps += 1);
    futex::advance_clock(time);
    loom::thread::yield_now();
}

/// It never times out, so a lost `unpark` shows as a deadlock.
#[track_caller]
pub fn park_timeout(_: Duration) {
    loom::thread::park();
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

    #[track_caller]
    pub fn spin(&self) {
        yield_now();
    }

    #[track_caller]
    pub fn snooze(&self) {
        yield_now();
    }
}
