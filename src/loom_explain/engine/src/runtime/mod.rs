//! Runs a model. The public types are thin layers over this.
//!
//! | File | Its job |
//! |---|---|
//! | `memory`, `seq_cst`, `races` | The memory model: what an access may do, and what is a data race. |
//! | `search`, `path`, `sleep`, `choices` | The search: which executions are run. |
//! | `bound`, `spinning` | What keeps a search small, and finite. |
//! | `atomics`, `cells`, `blocking` | The steps that the public types take. |
//! | `execution`, `object`, `clock` | The state of one execution. |
//! | `runner`, `coroutine` | Run the threads, one at a time. |
//! | `handle`, `data` | Tie a value in the user's memory to its object. |
//! | `failure`, `signals`, `leaks`, `frees`, `outside` | Say what went wrong. |
//! | `trace`, `callers`, `driver` | Tell `loom-explain` what happened, and where. |
//!
//! Every step has the same form. The thread calls [`take_turn`], where the search may run other threads
//! first. Then it changes the execution, within one call of [`with`] or [`attempt`].

pub mod atomics;
pub mod blocking;
pub mod bound;
mod callers;
pub mod cells;
mod choices;
pub mod clock;
mod coroutine;
pub mod data;
pub mod driver;
pub mod execution;
pub mod failure;
mod frees;
pub mod handle;
pub mod leaks;
mod memory;
pub mod object;
pub mod outside;
mod path;
mod races;
pub mod runner;
mod search;
mod seq_cst;
mod signals;
pub mod sleep;
pub mod spinning;
mod trace;

use std::cell::RefCell;
use std::panic::Location;

use execution::{Execution, State};
use failure::Failure;

/// A call in the user's source.
pub type Site = &'static Location<'static>;

fn address(site: Site) -> usize {
    std::ptr::from_ref(site).addr()
}

// All the threads of a model run on one real thread.
std::thread_local! {
    static EXECUTION: RefCell<Option<Box<Execution>>> = const { RefCell::new(None) };
}

/// `None` outside a model. `work` must not run the user's code, not even a destructor.
#[inline]
pub fn try_with<R>(work: impl FnOnce(&mut Execution) -> R) -> Option<R> {
    with_or(|| None, work)
}

#[inline]
pub fn with<R>(work: impl FnOnce(&mut Execution) -> R) -> R {
    with_or(outside::begin, work).unwrap_or_else(|| failure::outside_a_model())
}

/// If this thread has no execution, `begin` may give it one.
#[inline]
fn with_or<R>(
    begin: fn() -> Option<Box<Execution>>,
    work: impl FnOnce(&mut Execution) -> R,
) -> Option<R> {
    let run = |slot: &RefCell<Option<Box<Execution>>>| {
        let mut slot = slot.try_borrow_mut().ok()?;
        let execution = match &mut *slot {
            Some(execution) => execution,
            none => none.insert(begin()?),
        };
        let result = work(execution);
        handle::set_now(execution.now());
        Some(result)
    };
    EXECUTION.try_with(run).ok().flatten()
}

/// If `work` fails, so does the model, and this never returns.
#[inline]
pub fn attempt<R>(work: impl FnOnce(&mut Execution) -> Result<R, Failure>) -> R {
    with(work).unwrap_or_else(|failure| failure::stop(failure))
}

/// Returns when the search gives the running thread its next step, for which it waits in `state`.
pub fn take_turn(state: State) {
    if let Some(site) = with(|execution| execution.spinners[execution.current].overdue_at) {
        spinning::yield_at(site);
    }
    switch(state);
}

fn switch(state: State) {
    let goes_on = attempt(|execution| {
        let thread = execution.current;
        execution.schedule(state)?;
        Ok(execution.current == thread)
    });
    if !goes_on {
        coroutine::suspend();
    }
}
