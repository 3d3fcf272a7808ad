//! The futex.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::Cell;
use loom::sync::atomic::AtomicU32;
use loom::sync::futex::{join_queue, sleepers, wake};
use loom::thread::yield_now;

use crate::verdict::{BUG, DEADLOCK, RACE, fails_with, in_parallel, passes, spawn_with};

/// `None` if it hasn't slept, and otherwise whether it was woken.
fn wait(word: &AtomicU32, is_timed: bool) -> Option<bool> {
    join_queue(word, 0).map(|sleeper| sleeper.sleep(is_timed))
}

fn wait_for_a_change(word: &AtomicU32) {
    while word.load(Relaxed) == 0 {
        wait(word, false);
    }
}

fn change_and_wake(word: &AtomicU32, wakes_all: bool) {
    word.store(1, Relaxed);
    wake(word, wakes_all);
}

#[test]
fn a_wake_call_after_a_relaxed_change_is_never_lost() {
    passes(|| _ = in_parallel(&Rc::default(), wait_for_a_change, |w| change_and_wake(w, false)));
}

#[test]
fn a_wake_call_before_the_change_is_lost() {
    fails_with(DEADLOCK, || {
        in_parallel(&Rc::default(), wait_for_a_change, |word| {
            wake(word, true);
            word.store(1, Relaxed);
        });
    });
}

#[test]
fn a_wait_stays_awake_or_is_woken_or_ends_by_itself() {
    static SEEN: Mutex<BTreeSet<Option<bool>>> = Mutex::new(BTreeSet::new());
    for is_timed in [false, true] {
        passes(move || {
            let wait = move |word: &AtomicU32| wait(word, is_timed);
            let (end, ()) = in_parallel(&Rc::default(), wait, |word| change_and_wake(word, false));
            SEEN.lock().unwrap().insert(end);
        });
        let seen = std::mem::take(&mut *SEEN.lock().unwrap());
        assert_eq!(seen, [None, Some(false), Some(true)].into());
    }
}

#[test]
fn two_sleepers_need_a_call_that_wakes_all() {
    let model = |wakes_all| {
        move || {
            let word = Rc::default();
            let _sleepers = [(); 2].map(|()| spawn_with(&word, wait_for_a_change));
            change_and_wake(&word, wakes_all);
        }
    };
    passes(model(true));
    fails_with(DEADLOCK, model(false));
}

#[test]
fn a_wake_call_may_choose_the_later_sleeper() {
    fails_with(BUG, || {
        let word = Rc::new(AtomicU32::new(0));
        let first = join_queue(&word, 0).unwrap();
        spawn_with(&word, |word| wait(word, true));
        yield_now();
        let has_a_choice = sleepers() == 2;
        wake(&word, false);
        assert!(first.sleep(true) || !has_a_choice, "{BUG}");
    });
}

#[test]
fn only_a_wake_up_orders_memory() {
    let model = |reads_if: Option<bool>| {
        move || {
            in_parallel(
                &Rc::new((AtomicU32::new(0), Cell::new(0))),
                move |(word, data)| (wait(word, false) == reads_if).then(|| data.get()),
                |(word, data)| {
                    data.set(7);
                    change_and_wake(word, false);
                },
            );
        }
    };
    passes(model(Some(true)));
    fails_with(RACE, model(None));
}
