//! SeqCst accesses, which loom takes for Acquire and Release.
//!
//! The order in which an execution runs stands for the single total order. A write enters that
//! order at once if it is SeqCst, and otherwise at its thread's next SeqCst fence. A SeqCst load,
//! or any load after a SeqCst fence, may not read from before a write that has entered by then.
//! `loom-tests/seq_cst.rs` holds this to the store-buffering litmus test.
//!
//! It is stronger than the language in two ways. The order of execution agrees with every read,
//! where the language's order need agree only with SeqCst ones. And a load that may be stale is
//! recognised by its value, so one that could rightly read a repeated value reads the latest.

use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use loom::sync::atomic::AtomicU32;
use loom::thread::{self, ThreadId};

#[derive(Default)]
struct Execution {
    clock: usize,
    fences: Vec<(ThreadId, usize)>,
}

std::thread_local! {
    static EXECUTION: RefCell<Execution> = RefCell::default();
    static FENCE_COUNT: RefCell<Option<AtomicU32>> = const { RefCell::new(None) };
}

pub fn begin_execution() {
    EXECUTION.take();
    FENCE_COUNT.set(Some(AtomicU32::new(0)));
}

fn tick() -> usize {
    EXECUTION.with_borrow_mut(|execution| {
        execution.clock += 1;
        execution.clock
    })
}

pub fn fence() {
    // Loom never switches threads at a fence, so it would not try two of them in both orders. It
    // does once each of them touches one counter.
    FENCE_COUNT.with_borrow(|count| count.as_ref().map(|count| count.fetch_add(1, Relaxed)));
    loom::sync::atomic::fence(SeqCst);
    let fence = (thread::current().id(), tick());
    EXECUTION.with_borrow_mut(|execution| execution.fences.push(fence));
}

#[derive(Debug)]
struct Write<T> {
    value: T,
    thread: ThreadId,
    time: usize,
    seq_cst: bool,
}

/// The writes to one atomic, hidden from loom.
#[derive(Debug)]
pub struct Writes<T> {
    initial: T,
    later: Mutex<Vec<Write<T>>>,
}

impl<T: PartialEq> Writes<T> {
    pub fn new(initial: T) -> Self {
        Self { initial, later: Mutex::default() }
    }

    pub fn note(&self, value: T, ordering: Ordering) {
        let (thread, time, seq_cst) = (thread::current().id(), tick(), ordering == SeqCst);
        self.later.lock().unwrap().push(Write { value, thread, time, seq_cst });
    }

    /// Whether a load by this thread may keep `value`. Loom doesn't say which write it read, so a
    /// value that a ruled-out write also had is refused.
    pub fn allow(&self, value: T, ordering: Ordering) -> bool {
        let (me, writes) = (thread::current().id(), self.later.lock().unwrap());
        EXECUTION.with_borrow(|Execution { clock, fences }| {
            let fences_of = |thread| fences.iter().filter(move |f| f.0 == thread).map(|f| f.1);
            let horizon = if ordering == SeqCst { Some(*clock) } else { fences_of(me).next_back() };
            let entered = |write: &Write<T>| match write.seq_cst {
                true => Some(write.time),
                false => fences_of(write.thread).find(|&time| time > write.time),
            };
            let binds = |write: &Write<T>| entered(write).is_some_and(|time| Some(time) <= horizon);
            let floor = writes.iter().rposition(binds);
            floor.is_none_or(|floor| {
                value != self.initial && writes[..floor].iter().all(|write| write.value != value)
            })
        })
    }
}
