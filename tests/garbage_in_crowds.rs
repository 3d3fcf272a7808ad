//! How long a `CowCell` keeps its replaced values when many threads use it. These tests can't share
//! a process with those of `garbage.rs`, since more than 256 ended threads may delay any cell.

#![cfg(not(loom))]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, PoisonError};
use std::thread;

use lockfree_games::sync::CowCell;

/// One test runs at a time, so that each new cell gets the collector of the one before.
static ONE_TEST: Mutex<()> = Mutex::new(());

/// Every value is a clone of one `Arc`, which so counts them.
type Cell = CowCell<Arc<()>>;

fn alive(cell: &Cell) -> usize {
    cell.read(Arc::strong_count)
}

/// Returns the most values that were alive at one of the updates.
fn update(cell: &Cell, times: usize) -> usize {
    let mut peak = 0;
    for _ in 0..times {
        assert!(cell.update(|old| {
            let new = Arc::clone(old);
            peak = peak.max(Arc::strong_count(&new));
            Some(new)
        }));
    }
    peak
}

/// Each of 256 threads updates 6 times, and then 16 times behind a reader that reclaims nothing.
fn cell_with_the_backlog_of_a_crowd() -> Cell {
    const THREADS: usize = 256;
    let cell = Cell::new(Arc::default());
    let (turn, step) = (Mutex::new(()), Barrier::new(THREADS + 1));
    let write = || {
        for times in [6, 16] {
            step.wait();
            let turn = turn.lock().unwrap();
            update(&cell, times);
            drop(turn);
            step.wait();
        }
    };
    let let_them_write = || (0..2).for_each(|_| _ = step.wait());
    thread::scope(|scope| {
        let writers = Vec::from_iter((0..THREADS).map(|_| scope.spawn(write)));
        let_them_write();
        let look = |_: &Arc<()>| {
            let_them_write();
            panic!("this reader is meant to panic");
        };
        catch_unwind(AssertUnwindSafe(|| cell.read(look))).unwrap_err();
        // Unlike the end of the scope, a join waits for the thread-locals' destructors.
        writers.into_iter().for_each(|writer| writer.join().unwrap());
    });
    assert!(alive(&cell) > 16 * THREADS);
    cell
}

#[test]
fn the_backlog_of_a_crowd_is_freed_within_16_updates() {
    let _alone = ONE_TEST.lock().unwrap_or_else(PoisonError::into_inner);
    let cell = cell_with_the_backlog_of_a_crowd();
    update(&cell, 16);
    assert!(alive(&cell) <= 6, "{}", alive(&cell));
}

#[test]
fn a_cell_that_inherits_the_collector_of_a_crowd_keeps_its_limit() {
    let _alone = ONE_TEST.lock().unwrap_or_else(PoisonError::into_inner);
    drop(cell_with_the_backlog_of_a_crowd());
    assert_eq!(update(&Cell::new(Arc::default()), 100), 7);
}

/// No closure blocks, but with few cores some thread is nearly always preempted while pinned.
#[test]
fn the_backlog_levels_off_under_64_busy_threads() {
    let _alone = ONE_TEST.lock().unwrap_or_else(PoisonError::into_inner);
    let cell = Cell::new(Arc::default());
    let (start, is_over) = (Barrier::new(64), AtomicBool::new(false));
    let read = || {
        start.wait();
        while !is_over.load(Relaxed) {
            cell.read(|_| ());
        }
    };
    let write = || {
        start.wait();
        update(&cell, 2000)
    };
    let peaks = thread::scope(|scope| {
        (0..32).for_each(|_| _ = scope.spawn(read));
        let peaks = [(); 32].map(|()| scope.spawn(write)).map(|writer| writer.join());
        is_over.store(true, Relaxed);
        peaks
    });
    let peak = peaks.map(Result::unwrap).into_iter().max().unwrap();
    assert!(peak < 20_000, "{peak} of 64,000 values were alive at once");
}
