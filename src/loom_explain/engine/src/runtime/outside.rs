//! A test that uses loom's types before any model has begun.
//!
//! It may be a test for real threads, which only gets loom's types because of the cfg. The driver leaves
//! that out. Or it is a loom test with a mistake, which must fail. Only the rest of the test can tell
//! which. So under a driver it goes on, as the only thread of an execution, and fails if it comes to a
//! model. The process exits as soon as it needs more than that one thread.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, process};

use super::bound::Limits;
use super::execution::{Execution, Spawned, State};
use super::failure::Report;
use super::search::Search;
use super::{EXECUTION, driver};
use crate::steps::protocol::Line;

/// A loop that waits for a real thread ends here.
const MOST_STEPS: usize = 100_000;

/// What has happened last in this process, or 0. It publishes no other data, so it is Relaxed.
static SO_FAR: AtomicU8 = AtomicU8::new(0);
const A_USE_OUTSIDE: u8 = 1;
const A_MODEL: u8 = 2;

/// `None` if this use of loom's types is to panic, as it does on loom.
#[cold]
pub fn begin() -> Option<Box<Execution>> {
    if !driver::is_present() {
        return None;
    }
    match SO_FAR.compare_exchange(0, A_USE_OUTSIDE, Relaxed, Relaxed) {
        Ok(_) => Line::Outside.send(),
        Err(A_USE_OUTSIDE) => give_up(),
        Err(_) => return None,
    }
    let mut execution = Execution::new(Search::new(Limits::new(Some(0), false)), MOST_STEPS);
    execution.is_outside = true;
    execution.spawn(None, Spawned { work: Box::new(|| ()), stack_size: None }).ok()?;
    execution.schedule(State::Ready).ok()?;
    execution.add_event(None, false);
    Some(Box::new(execution))
}

/// The test has not failed so far.
pub fn give_up() -> ! {
    process::exit(0)
}

pub fn is_in_use() -> bool {
    SO_FAR.load(Relaxed) == A_USE_OUTSIDE
}

/// A model is about to begin.
pub fn end() -> Result<(), Box<Report>> {
    if SO_FAR.swap(A_MODEL, Relaxed) != A_USE_OUTSIDE {
        return Ok(());
    }
    let execution = EXECUTION.take();
    let place = execution.as_ref().and_then(|execution| {
        let first_step = || (execution.log.len() > 0).then(|| execution.log.place(0));
        execution.allocations.first_place().or_else(first_step)
    });
    // Its thread-locals would be dropped outside any execution.
    mem::forget(execution);
    Err(Box::new(Report::described(format!(
        "The test uses one of loom's types before its model begins{}. Make and use them inside the \
         closure that `loom::model` gets, because that runs many times.",
        place.map(|place| format!(", at {place}")).unwrap_or_default()
    ))))
}
