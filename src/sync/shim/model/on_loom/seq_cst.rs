//! SeqCst accesses, which loom takes for Acquire and Release.
//!
//! The order in which an execution runs stands for the single total order. A write enters that
//! order at once if it is SeqCst, and otherwise at its thread's next SeqCst fence. A SeqCst load,
//! or any load after a SeqCst fence, may not read from before a write that has entered by then.
//!
//! `loom-tests/seq_cst.rs` holds this to the standard litmus tests, and lists each result that
//! differs from the language's.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, SeqCst};

use loom::sync::Condvar;

use crate::sync::shim::model::execution::{reset_by, thread_number};

#[derive(Default)]
struct TotalOrder {
    clock: usize,
    /// The thread and the time of each fence.
    fences: Vec<(usize, usize)>,
    /// Loom never switches threads at a fence, so it would not try two of them in both orders. It
    /// does once each of them notifies this. Nobody waits on it, so it orders no memory.
    fence_point: Option<Rc<Condvar>>,
}

std::thread_local!(static ORDER: RefCell<TotalOrder> = reset_by(|| drop(ORDER.take())));

pub fn fence(ordering: Ordering) {
    if ordering != SeqCst {
        return loom::sync::atomic::fence(ordering);
    }
    let thread = thread_number();
    ORDER.with_borrow_mut(|order| order.fence_point.get_or_insert_default().clone()).notify_one();
    loom::sync::atomic::fence(SeqCst);
    ORDER.with_borrow_mut(|order| {
        order.clock += 1;
        order.fences.push((thread, order.clock));
    });
}

/// Who made a write, and when.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    thread: usize,
    time: usize,
    seq_cst: bool,
}

impl Origin {
    pub fn now(ordering: Ordering) -> Self {
        let thread = thread_number();
        ORDER.with_borrow_mut(|order| {
            order.clock += 1;
            Self { thread, time: order.clock, seq_cst: ordering == SeqCst }
        })
    }

    /// Whether a load by `reader` must see this write or a later one.
    pub fn binds(self, reader: usize, ordering: Ordering) -> bool {
        ORDER.with_borrow(|TotalOrder { clock, fences, .. }| {
            let fences_of = |thread| fences.iter().filter(move |f| f.0 == thread).map(|f| f.1);
            let horizon =
                if ordering == SeqCst { Some(*clock) } else { fences_of(reader).next_back() };
            let entered = match self.seq_cst {
                true => Some(self.time),
                false => fences_of(self.thread).find(|&time| time > self.time),
            };
            entered.is_some() && entered <= horizon
        })
    }
}
