//! Makes a task that always finds an item, or room, let its siblings run now and then.
//!
//! When a thread's turn is over, each operation that starts on it returns `Pending` and wakes its own
//! task. That goes on until one of them is polled again. Refusing only one would not do: a task that
//! selects over two channels would just go on with the other.

use std::cell::Cell;
use std::task::Waker;

use crate::sync::shim::{nanoseconds, per_thread};

/// On a runtime with several threads, the end of a turn wakes another worker. So turns are long.
const NANOSECONDS_PER_TURN: u64 = 250_000;
const OPERATIONS_PER_LOOK_AT_THE_CLOCK: u32 = 64;
/// A caller may never poll a future twice, so the refusals end after this many in any case.
const MOST_REFUSALS: u32 = 16;

per_thread!(static OPERATIONS_LEFT: Cell<u32> = Cell::new(OPERATIONS_PER_LOOK_AT_THE_CLOCK));
per_thread!(static ENDS_AT: Cell<u64> = Cell::new(0));
per_thread!(static REFUSALS: Cell<u32> = Cell::new(0));

/// Call this at an operation's first poll.
#[inline]
pub fn is_over(waker: &Waker) -> bool {
    match OPERATIONS_LEFT.with(|left| left.replace(left.get().saturating_sub(1))) {
        0 => look_at_the_clock(waker),
        _ => false,
    }
}

#[cold]
fn look_at_the_clock(waker: &Waker) -> bool {
    // A waker with no data, such as that of `now_or_never`, belongs to no executor.
    if waker.data().is_null() || nanoseconds() < ENDS_AT.with(Cell::get) {
        OPERATIONS_LEFT.with(|left| left.set(OPERATIONS_PER_LOOK_AT_THE_CLOCK));
        return false;
    }
    if REFUSALS.with(|refusals| refusals.replace(refusals.get() + 1)) == MOST_REFUSALS {
        start();
    }
    true
}

/// Call this when an operation that was refused is polled again.
pub fn start() {
    ENDS_AT.with(|end| end.set(nanoseconds() + NANOSECONDS_PER_TURN));
    REFUSALS.with(|refusals| refusals.set(0));
}
