//! Tells a model which paths of the shipped code an execution took, where results don't show it.
//!
//! A function is named as in a site's key: `fifo/list/block.rs settle`.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs;

use lockfree_games::sync::shim::recorder::log::{self, Next};
use lockfree_games::sync::shim::recorder::steps::Place;
use loom::thread::{self, Thread};

std::thread_local! {
    static ACCESSES: RefCell<Vec<Place>> = RefCell::default();
    static FUNCTIONS: RefCell<HashMap<Place, String>> = RefCell::default();
    static SUSPEND_IN: Cell<Option<&'static str>> = const { Cell::new(None) };
    static SUSPENDED: RefCell<Option<Thread>> = RefCell::default();
}

/// Counts the accesses to shared memory, from now until the end of this execution.
pub fn count_accesses() {
    ACCESSES.take();
    log::watch(|next| {
        let Next::Access(place) = next else { return };
        ACCESSES.with_borrow_mut(|accesses| accesses.push(place));
        if SUSPEND_IN.get().is_some_and(|function| is_in(place, function)) {
            SUSPEND_IN.take();
            SUSPENDED.set(Some(thread::current()));
            while SUSPENDED.with_borrow(Option::is_some) {
                thread::park();
            }
        }
    });
}

pub fn accesses_in(function: &str) -> usize {
    ACCESSES
        .with_borrow(|accesses| accesses.iter().filter(|&&place| is_in(place, function)).count())
}

/// Runs `work` while another thread is suspended just before an access in `function`.
pub fn while_suspended_in<R>(function: &'static str, work: impl FnOnce() -> R) -> R {
    count_accesses();
    SUSPEND_IN.set(Some(function));
    while SUSPENDED.with_borrow(Option::is_none) {
        thread::yield_now();
    }
    let result = work();
    SUSPENDED.take().expect("it is still suspended").unpark();
    result
}

fn is_in(place: Place, function: &str) -> bool {
    FUNCTIONS.with_borrow_mut(|known| known.entry(place).or_insert_with(|| name(place)) == function)
}

fn name(place: Place) -> String {
    let source = fs::read_to_string(place.file).unwrap();
    let above = source.lines().take(place.line as usize);
    let signature = above.filter_map(|line| line.split_once("fn ")).last().unwrap_or_default().1;
    let function = signature.split(['(', '<']).next().unwrap_or_default();
    format!("{} {function}", place.file.trim_start_matches("src/sync/"))
}
