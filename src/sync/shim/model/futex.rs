//! The futex and the clock, with counts of what they have done. The checker sees none of the counts.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::AtomicU32;
use super::checker::futex;
pub use super::checker::futex::sleepers;
use super::execution::{reset_by, thread_number};
use super::watch::{Next, before_access, tell};

/// What the kernel does, and has done, in one execution.
#[derive(Default)]
pub struct Kernel {
    /// Timed waits end only as other waits do, with all their time to spare. So a lost wake-up is a
    /// deadlock, and any "timed out" is too early.
    pub timeouts_never_come: bool,
    pub sleeps: usize,
    /// The sleeps that have ended with no wake call and no timeout. Loom has none.
    pub spurious_wake_ups: usize,
    /// Calls of `sleep`, which needs no wake-up.
    pub short_sleeps: usize,
    pub wake_calls: usize,
    /// A shared clock lets a thread learn of the others with no step, which a search doesn't allow for.
    /// But threads that share a timer, or an `Instant`, need one.
    pub has_a_clock_per_thread: bool,
    clocks: [Duration; loom::MAX_THREADS],
    /// For each thread that is about to lock a mutex, whether that mutex is held.
    pub(super) wanted_locks: Vec<Arc<AtomicBool>>,
}

std::thread_local!(static KERNEL: RefCell<Kernel> = reset_by(|| drop(KERNEL.take())));

pub fn kernel<R>(with: impl FnOnce(&mut Kernel) -> R) -> R {
    thread_number();
    KERNEL.with_borrow_mut(with)
}

/// Adds `time` to the running thread's clock, and returns the sum.
pub(super) fn advance_clock(time: Duration) -> Duration {
    let thread = thread_number();
    KERNEL.with_borrow_mut(|kernel| {
        let clock = &mut kernel.clocks[if kernel.has_a_clock_per_thread { thread } else { 0 }];
        *clock += time;
        *clock
    })
}

#[track_caller]
pub fn wait(word: &AtomicU32, expected: u32) {
    sleep_on(word, expected, None);
}

/// It may run out at any moment, unless [`Kernel::timeouts_never_come`].
#[track_caller]
pub fn wait_timeout(word: &AtomicU32, expected: u32, timeout: Duration) {
    sleep_on(word, expected, kernel(|kernel| !kernel.timeouts_never_come).then_some(timeout));
}

#[track_caller]
fn sleep_on(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    before_access();
    let Some(sleeper) = futex::join_queue(&word.0, expected) else { return };
    kernel(|kernel| kernel.sleeps += 1);
    if let Some(timeout) = timeout {
        sleeper.sleep(true);
        // The time is up even for a thread that was woken, which is the harder case.
        advance_clock(timeout);
    } else {
        tell(Next::Sleep);
        let was_woken = sleeper.sleep(false);
        kernel(|kernel| kernel.spurious_wake_ups += usize::from(!was_woken));
    }
}

#[track_caller]
pub fn wake_one(word: &AtomicU32) {
    wake(word, false);
}

#[track_caller]
pub fn wake_all(word: &AtomicU32) {
    wake(word, true);
}

#[track_caller]
fn wake(word: &AtomicU32, wakes_all: bool) {
    before_access();
    futex::wake(&word.0, wakes_all);
    kernel(|kernel| kernel.wake_calls += 1);
}
