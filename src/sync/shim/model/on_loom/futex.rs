//! A futex. Its queue is hidden from loom, so it adds no ordering but that of a wake-up itself.
//!
//! A wake call always takes the longest sleeper, and no sleep ends without a reason.

use std::cell::RefCell;

use loom::thread::{self, Thread};

use super::atomic::AtomicU32;
use crate::sync::shim::model::execution::{reset_by, thread_number};

std::thread_local! {
    /// Each sleeper, after its word. The first has slept longest.
    static QUEUE: RefCell<Vec<(*const AtomicU32, Thread)>> = reset_by(|| drop(QUEUE.take()));
}

/// The running thread, which has joined the queue of this word.
pub struct Sleeper<'a>(&'a AtomicU32);

/// Joins the queue of `word`, if that is `expected`.
pub fn join_queue(word: &AtomicU32, expected: u32) -> Option<Sleeper<'_>> {
    (word.0.touch() == expected.into()).then(|| {
        QUEUE.with_borrow_mut(|queue| queue.push((word, thread::current())));
        Sleeper(word)
    })
}

impl Sleeper<'_> {
    /// Returns whether a wake call has ended the sleep. A timed sleep runs out at once, unless loom puts
    /// a wake call first. Loom tries both.
    pub fn sleep(self, is_timed: bool) -> bool {
        let me = thread::current().id();
        let place = || QUEUE.with_borrow(|queue| queue.iter().position(|one| one.1.id() == me));
        if is_timed {
            self.0.0.touch();
            return place()
                .map(|index| QUEUE.with_borrow_mut(|queue| queue.remove(index)))
                .is_none();
        }
        while place().is_some() {
            thread::park();
        }
        true
    }
}

pub fn wake(word: &AtomicU32, wakes_all: bool) {
    // This makes loom try the call on both sides of each wait.
    word.0.touch();
    QUEUE.with_borrow_mut(|queue| {
        let sleepers = queue.extract_if(.., |one| std::ptr::eq(one.0, word));
        sleepers.take(if wakes_all { usize::MAX } else { 1 }).for_each(|one| one.1.unpark());
    });
}

pub fn sleepers() -> usize {
    thread_number();
    QUEUE.with_borrow(Vec::len)
}
