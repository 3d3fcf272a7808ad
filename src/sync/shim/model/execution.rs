//! Which execution of a model is running, and which of its threads.
//!
//! Both checkers run all the threads of a model on one real thread. So a real thread-local holds what
//! they are not to see. This module notices a new execution by itself, and clears those, so the stand-ins
//! also work under a plain `loom::model`.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

use loom::thread::ThreadId;

#[cfg(not(loom_explain))]
pub(super) use super::on_loom::thread_local::ending_thread;

std::thread_local! {
    static EXECUTION: Cell<usize> = const { Cell::new(0) };
    static RESETS: RefCell<Vec<fn()>> = RefCell::default();
}

/// The running thread: 0 is the model's own, and the others follow in the order of spawning.
pub fn thread_number() -> usize {
    if let Some(thread) = ending_thread() {
        return thread;
    }
    let [execution, thread] = numbers(loom::thread::current().id());
    if EXECUTION.replace(execution) != execution {
        RESETS.with_borrow(Vec::clone).iter().for_each(|reset| reset());
    }
    thread
}

/// On the engine, a thread that drops its thread-locals is like any other.
#[cfg(loom_explain)]
pub(super) fn ending_thread() -> Option<usize> {
    None
}

/// The first value of a real thread-local, which `reset` is to clear before each later execution.
pub(super) fn reset_by<T: Default>(reset: fn()) -> T {
    RESETS.with_borrow_mut(|resets| resets.push(reset));
    T::default()
}

/// A `ThreadId` holds the numbers of its execution and its thread, and shows both only to a hasher.
fn numbers(thread: ThreadId) -> [usize; 2] {
    let mut numbers = Numbers::default();
    thread.hash(&mut numbers);
    numbers.0
}

#[derive(Default)]
struct Numbers([usize; 2]);

impl Hasher for Numbers {
    fn write_usize(&mut self, number: usize) {
        self.0 = [self.0[1], number];
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("loom's ThreadId is two usizes");
    }

    fn finish(&self) -> u64 {
        unreachable!("nothing is looked up by this hash");
    }
}
