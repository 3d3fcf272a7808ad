//! A futex, for a stand-in for the kernel's. Loom has none.
//!
//! A wait compares the word's latest value and joins the queue, in one step. A wake call may wake any of
//! the sleepers, and a sleep may end for no reason. Only a wake-up orders memory.

use std::panic::Location;
use std::sync::atomic::Ordering::Release;

use super::atomic::AtomicU32;
use super::waiters;
use crate::runtime::blocking::{Call, choose_waiter, wakes_spuriously};
use crate::runtime::bound::Spurious;
use crate::runtime::execution::{Execution, State};
use crate::runtime::sleep::Access;
use crate::runtime::spinning::yield_at;
use crate::runtime::{attempt, take_turn, with};
use crate::steps::{Action, Unusual};

/// The running thread, which has joined the queue of a word.
#[must_use]
pub struct Sleeper(Call);

/// Joins the queue of `word`, if that is `expected`.
#[track_caller]
pub fn join_queue(word: &AtomicU32, expected: u32) -> Option<Sleeper> {
    let call = word.as_call(Location::caller());
    let has_joined = step(call, |execution, index| {
        let joins = execution.read_latest(index, call.site) == u64::from(expected);
        execution.futex_queue.extend(joins.then_some((index, execution.current)));
        joins
    });
    call.record(if has_joined { Action::Sleep } else { Action::StayAwake });
    has_joined.then_some(Sleeper(call))
}

impl Sleeper {
    /// Returns whether a wake call has ended the sleep. A timed sleep may run out at any moment.
    pub fn sleep(self, is_timed: bool) -> bool {
        let Self(call) = self;
        if is_timed {
            yield_at(call.site);
        }
        let has_left = (is_timed || wakes_spuriously(Spurious::WakeUp))
            && step(call, |execution, index| remove(execution, index, execution.current));
        match (has_left, is_timed) {
            (true, true) => call.record_unusual(Action::TimeOut, Unusual::TimeOut),
            (true, false) => call.record_unusual(Action::WakeUp, Unusual::SpuriousWakeUp),
            (false, _) => {
                waiters::await_wake_up(call.site);
                call.record(Action::WakeUp);
            }
        }
        !has_left
    }
}

/// Wakes one of the threads that sleep on `word`, or all of them.
#[track_caller]
pub fn wake(word: &AtomicU32, wakes_all: bool) {
    let (call, mut woken) = (word.as_call(Location::caller()), Vec::new());
    step(call, |execution, index| {
        woken.extend(execution.futex_queue.iter().filter(|one| one.0 == index).map(|one| one.1));
        !woken.is_empty()
    });
    let mut chosen = 0;
    if !wakes_all && woken.len() > 1 {
        chosen = choose_waiter(woken.len());
        woken = vec![woken[chosen]];
    }
    for &thread in &woken {
        with(|execution| remove(execution, call.id.index as usize, thread));
    }
    let action = Action::Wake { woken: woken.len() };
    match chosen {
        0 => call.record(action),
        _ => call.record_unusual(action, Unusual::LaterWaiter),
    }
    woken.into_iter().for_each(|thread| waiters::wake(thread, call.site, Release));
}

/// How many threads are in a queue. This is no step, so the search tries no other order for it.
pub fn sleepers() -> usize {
    with(|execution| execution.futex_queue.len())
}

/// `change` returns whether the step changes the word's queue. For the search, that writes the word.
fn step(call: Call, change: impl FnOnce(&mut Execution, usize) -> bool) -> bool {
    let index = call.id.index as usize;
    take_turn(State::Ready);
    attempt(|execution| {
        execution.check_alive(index, call.site, Action::ReadCell)?;
        let has_changed = change(execution, index);
        let access = if has_changed { Access::Write } else { Access::Read };
        execution.add_access(index, call.site, access);
        Ok(has_changed)
    })
}

/// Returns whether the thread was in the queue.
fn remove(execution: &mut Execution, word: usize, thread: usize) -> bool {
    execution.futex_queue.extract_if(.., |one| *one == (word, thread)).count() > 0
}
