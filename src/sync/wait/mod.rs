//! Makes a thread or a task wait between two attempts on a FIFO.
//!
//! The code that waits is not generic over the item type, so a program contains only one copy of
//! it.
//!
//! | Module | What it does |
//! |---|---|
//! | `lists` | Records the waiters at each end of a FIFO, and decides which of them to wake. |
//! | `waiter` | Has the steps of one operation: attempt, register, watch, unregister, cancel. |
//! | `thread` | Runs the steps for a thread, which sleeps between them. |
//! | `task` | Runs the steps for a task, one `poll` at a time. |
//! | `policy` | Decides how long a thread spins and yields before it sleeps. |
//! | `wakers` | Stores the wakers of waiting tasks and selects. |
//! | `signal` | Has the flag that a thread sleeps on in a select or on a rendezvous. |
//! | `timer` | Makes an item available at a set time. |
//! | `alarms` | Runs the background thread that wakes the tasks that await timers. |
//!
//! A thread with a single operation sleeps on an event count, unless the FIFO is a rendezvous.
//!
//! To *watch* the other end is to wake its waiters one at a time while they could proceed. A
//! blocked call does this because a future that was woken earlier may never be polled.
//!
//! The documentation of [`channel`](super::channel) states the contract for waiting. `lists` and
//! `waiter` implement it. `policy` affects only speed, and never a result.

pub mod alarms;
mod lists;
pub mod policy;
pub mod signal;
pub mod task;
pub mod thread;
mod timer;
mod waiter;
pub mod wakers;

use std::time::Duration;

pub use lists::{End, Readiness, WaitLists};
pub use timer::Timer;
pub use waiter::{Caller, Offer, Operation, WaitState, Waiter};

/// How long a thread waits for a woken task to take its item or its room, before the thread wakes
/// one more task.
const TIME_TO_COME: Duration = Duration::from_millis(1);
