//! A futex for loom. Its list of sleepers is hidden from loom, so it adds no ordering but that of
//! a wake-up itself.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use loom::thread::{self, Thread};

use super::AtomicU32;

/// What the kernel does, and has done, in one execution.
#[derive(Default)]
pub struct Kernel {
    /// This many waits return at once, for no reason.
    pub spurious_wake_ups: usize,
    /// Nothing promises that the longest sleeper is woken first.
    pub wakes_newest_first: bool,
    pub sleeps: usize,
    pub wake_calls: usize,
    pub sleepers: Vec<(*const AtomicU32, Thread)>,
}

// Loom runs all the threads of a model on one real thread.
std::thread_local!(static KERNEL: RefCell<Kernel> = RefCell::default());

pub fn kernel<R>(with: impl FnOnce(&mut Kernel) -> R) -> R {
    KERNEL.with_borrow_mut(with)
}

pub fn wait(word: &AtomicU32, expected: u32) {
    // The kernel reads the latest value, as only a read-modify-write does.
    if word.fetch_add(0, Relaxed) != expected {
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
    while kernel(|kernel| kernel.sleepers.iter().any(|(_, sleeper)| sleeper.id() == me.id())) {
        thread::park();
    }
}

pub fn wake_one(word: *const AtomicU32) {
    wake(word, 1);
}

pub fn wake_all(word: *const AtomicU32) {
    wake(word, usize::MAX);
}

fn wake(word: *const AtomicU32, most: usize) {
    // Touching the word makes loom try this call on both sides of each wait.
    // SAFETY: every caller holds a reference to the word.
    unsafe { &*word }.fetch_add(0, Relaxed);
    kernel(|kernel| {
        kernel.wake_calls += 1;
        for _ in 0..most {
            let mut here = (0..kernel.sleepers.len()).filter(|&i| kernel.sleepers[i].0 == word);
            let chosen = if kernel.wakes_newest_first { here.next_back() } else { here.next() };
            let Some(index) = chosen else { break };
            kernel.sleepers.remove(index).1.unpark();
        }
    });
}
