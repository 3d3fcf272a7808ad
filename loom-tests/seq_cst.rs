//! Holds the shim's SeqCst to the store-buffering litmus test. In it, two threads each write one
//! flag and read the other's.

use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};

use lockfree_games::sync::shim::{AtomicBool, fence};

use crate::explore::Preemptions::Any;
use crate::explore::{explore, reach_if, spawn};

/// The store's ordering, whether a SeqCst fence follows it, and the load's ordering.
type Side = (Ordering, bool, Ordering);

const STRONG: [Side; 2] = [(SeqCst, false, SeqCst), (Relaxed, true, Relaxed)];
const WEAK: [Side; 2] = [(Release, false, SeqCst), (SeqCst, false, Acquire)];

fn both_miss(sides: [Side; 2]) -> bool {
    let run = move |flags: &[AtomicBool; 2], own: usize| {
        let (store, fenced, load) = sides[own];
        flags[own].store(true, store);
        if fenced {
            fence(SeqCst);
        }
        !flags[1 - own].load(load)
    };
    let flags = Arc::new(<[AtomicBool; 2]>::default());
    let other = spawn(&flags, move |flags| run(flags, 1));
    run(&flags, 0) & other.join().unwrap()
}

#[test]
fn two_strong_sides_never_miss_each_other() {
    for sides in STRONG.into_iter().flat_map(|a| STRONG.map(|b| [a, b])) {
        explore(Any, &[], move || assert!(!both_miss(sides), "{sides:?}"));
    }
}

#[test]
fn one_weak_side_is_enough_for_both_to_miss() {
    for sides in STRONG.into_iter().flat_map(|a| WEAK.map(|b| [[a, b], [b, a]])).flatten() {
        explore(Any, &["both missed"], move || reach_if(both_miss(sides), "both missed"));
    }
}
