//! A futex for loom. Its list of sleepers is hidden from loom, so it adds no ordering but that of
//! a wake-up itself.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loom::thread::{self, Thread};

use super::AtomicU32;
use super::recorder::execution::reset_by;
use super::recorder::log::{self, Next};
use super::recorder::steps::{Action, Place};

/// What the kernel does, and has done, in one execution.
#[derive(Default)]
pub struct Kernel {
    /// This many waits return at once, for no reason.
    pub spurious_wake_ups: usize,
    /// Nothing promises that the longest sleeper is woken first.
    pub wakes_newest_first: bool,
    /// Timed waits end only by a wake call, with all their time to spare. So a lost wake-up is a
    /// deadlock, and any "timed out" is too early.
    pub timeouts_never_come: bool,
    pub sleeps: usize,
    /// Calls of `sleep`, which needs no wake-up.
    pub short_sleeps: usize,
    /// The sum of the pauses, the yields, the sleeps and the timed waits that ran out.
    pub elapsed: Duration,
    pub wake_calls: usize,
    pub sleepers: Vec<(*const AtomicU32, Thread)>,
    /// For each thread that is about to lock a mutex, whether that mutex is held.
    pub(super) wanted_locks: Vec<Arc<AtomicBool>>,
}

// Loom runs all the threads of a model on one real thread.
std::thread_local!(static KERNEL: RefCell<Kernel> = reset_by(|| drop(KERNEL.take())));

pub fn kernel<R>(with: impl FnOnce(&mut Kernel) -> R) -> R {
    KERNEL.with_borrow_mut(with)
}

#[track_caller]
pub fn wait(word: &AtomicU32, expected: u32) {
    sleep_on(word, expected, None);
}

/// It runs out at once, unless loom puts a wake call first. Loom tries both.
/// [`Kernel::timeouts_never_come`] gives the other extreme.
#[track_caller]
pub fn wait_timeout(word: &AtomicU32, expected: u32, timeout: Duration) {
    sleep_on(word, expected, kernel(|kernel| !kernel.timeouts_never_come).then_some(timeout));
}

#[track_caller]
fn sleep_on(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let futex = AtomicU32::word(word);
    let object = Some(futex.object);
    log::tell_watcher(Next::Access(Place::caller()));
    if futex.touch() != expected.into() {
        log::record(object, Action::StayAwake, None);
        return;
    }
    if kernel(|kernel| kernel.spurious_wake_ups) > 0 {
        return kernel(|kernel| kernel.spurious_wake_ups -= 1);
    }
    let me = thread::current();
    kernel(|kernel| {
        kernel.sleeps += 1;
        kernel.sleepers.push((word, me.clone()));
    });
    log::record(object, Action::Sleep, None);
    if let Some(timeout) = timeout {
        futex.touch();
        log::record(object, Action::TimeOut, None);
        // The time is up even for a thread that was woken, which is the harder case.
        return kernel(|kernel| {
            kernel.elapsed += timeout;
            kernel.sleepers.retain(|(_, sleeper)| sleeper.id() != me.id());
        });
    }
    log::tell_watcher(Next::Sleep);
    while kernel(|kernel| kernel.sleepers.iter().any(|(_, sleeper)| sleeper.id() == me.id())) {
        thread::park();
    }
    log::record(object, Action::WakeUp, None);
}

#[track_caller]
pub fn wake_one(word: *const AtomicU32) {
    wake(word, 1);
}

#[track_caller]
pub fn wake_all(word: *const AtomicU32) {
    wake(word, usize::MAX);
}

#[track_caller]
fn wake(word: *const AtomicU32, most: usize) {
    // SAFETY: every caller holds a reference to the word.
    let futex = AtomicU32::word(unsafe { &*word });
    log::tell_watcher(Next::Access(Place::caller()));
    // This makes loom try the call on both sides of each wait.
    futex.touch();
    let mut woken = 0;
    kernel(|kernel| {
        kernel.wake_calls += 1;
        for _ in 0..most {
            let mut here = (0..kernel.sleepers.len()).filter(|&i| kernel.sleepers[i].0 == word);
            let chosen = if kernel.wakes_newest_first { here.next_back() } else { here.next() };
            let Some(index) = chosen else { break };
            kernel.sleepers.remove(index).1.unpark();
            woken += 1;
        }
    });
    log::record(Some(futex.object), Action::Wake { woken }, None);
}
