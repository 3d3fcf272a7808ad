//! How long a `CowCell` keeps its replaced values. These tests run in parallel on purpose: no cell
//! may delay another.

#![cfg(not(loom))]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::thread;

use lockfree_games::sync::CowCell;

#[derive(Default)]
struct Census {
    alive: AtomicUsize,
    peak: AtomicUsize,
}

impl Census {
    fn alive(&self) -> usize {
        self.alive.load(Relaxed)
    }

    /// The most values that were alive at once since the last call.
    fn take_peak(&self) -> usize {
        self.peak.swap(0, Relaxed)
    }
}

struct Value {
    updates: usize,
    census: Arc<Census>,
    panics: bool,
}

impl Value {
    fn new(updates: usize, census: &Arc<Census>) -> Self {
        census.peak.fetch_max(census.alive.fetch_add(1, Relaxed) + 1, Relaxed);
        Self { updates, census: Arc::clone(census), panics: false }
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        self.census.alive.fetch_sub(1, Relaxed);
        assert!(!self.panics, "this destructor is meant to panic");
    }
}

fn counted_cell() -> (CowCell<Value>, Arc<Census>) {
    let census = Arc::default();
    (CowCell::new(Value::new(0, &census)), census)
}

fn update(cell: &CowCell<Value>, times: usize) {
    for _ in 0..times {
        assert!(cell.update(|old| Some(Value::new(old.updates + 1, &old.census))));
    }
}

/// Makes `updates` updates inside a read. The reader then panics, so it reclaims nothing.
fn leave_backlog(cell: &CowCell<Value>, updates: usize) {
    let look = |_: &Value| {
        update(cell, updates);
        panic!("this reader is meant to panic");
    };
    catch_unwind(|| cell.read(look)).unwrap_err();
}

/// Runs `work` while another thread is held where `hold` calls its argument.
fn while_held(hold: impl FnOnce(&dyn Fn()) + Send, work: impl FnOnce()) {
    let step = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| hold(&|| (0..2).for_each(|_| _ = step.wait())));
        step.wait();
        let outcome = catch_unwind(AssertUnwindSafe(work));
        step.wait();
        outcome.unwrap();
    });
}

#[test]
fn every_sixth_update_drops_the_replaced_values() {
    let (cell, census) = counted_cell();
    for updates in 1..=1000 {
        update(&cell, 1);
        assert_eq!(census.alive(), 1 + updates % 6);
    }
    assert_eq!(census.take_peak(), 7);
    drop(cell);
    assert_eq!(census.alive(), 0);
}

#[test]
fn an_idle_writer_keeps_no_value() {
    let (cell, census) = counted_cell();
    let cell = Arc::new(cell);
    let other = Arc::clone(&cell);
    let write_then_idle = move |idle: &dyn Fn()| {
        update(&other, 101);
        drop(other);
        idle();
    };
    while_held(write_then_idle, || {
        update(&cell, 100);
        assert_eq!(census.take_peak(), 7);
        drop(cell);
        assert_eq!(census.alive(), 0);
    });
}

#[test]
fn threads_that_have_ended_delay_nothing() {
    let (cell, census) = counted_cell();
    let (cell, step) = (&cell, &Barrier::new(2));
    thread::scope(|scope| {
        let writers: Vec<_> = (0..200)
            .map(|_| {
                let (end, told) = std::sync::mpsc::channel::<()>();
                let writer = scope.spawn(move || {
                    update(cell, 1);
                    step.wait();
                    told.recv().unwrap_err();
                });
                step.wait();
                (end, writer)
            })
            .collect();
        for (end, writer) in writers {
            drop(end);
            writer.join().unwrap();
        }
    });
    update(cell, 100);
    assert_eq!(census.take_peak(), 7);
}

#[test]
fn readers_of_other_things_delay_nothing() {
    let other = CowCell::new(());
    let read_both = |wait: &dyn Fn()| {
        let _pinned = crossbeam_epoch::pin();
        other.read(|()| wait());
    };
    while_held(read_both, || {
        // More cells than there are collectors, so each must give its collector back.
        for _ in 0..200 {
            let (cell, census) = counted_cell();
            update(&cell, 20);
            assert_eq!(census.take_peak(), 7);
        }
    });
}

#[test]
fn a_slow_reader_keeps_its_value_and_drops_the_backlog_as_it_leaves() {
    for (updates, left) in [(6, 7), (7, 2), (11, 6), (12, 1), (64, 1), (1001, 1)] {
        let (cell, census) = counted_cell();
        let read = |wait: &dyn Fn()| {
            cell.read(|value| {
                wait();
                assert_eq!(value.updates, 0);
            });
        };
        while_held(read, || {
            update(&cell, updates);
            assert_eq!(census.alive(), 1 + updates);
        });
        assert_eq!(census.alive(), left, "after {updates} updates");
    }
}

#[test]
fn a_slow_reader_passes_the_backlog_to_a_reader_that_came_after_the_updates() {
    for updates in [12, 100] {
        let (cell, census) = counted_cell();
        let (came, first_left) = (Barrier::new(2), Barrier::new(2));
        thread::scope(|scope| {
            cell.read(|_| {
                update(&cell, updates);
                scope.spawn(|| cell.read(|_| [&came, &first_left].map(Barrier::wait)));
                came.wait();
            });
            first_left.wait();
        });
        assert_eq!(census.alive(), 1, "after {updates} updates");
    }
}

/// A grace period may start at the reader's first update. Fewer than six values after its boundary
/// would rightly stay, so the reader makes at least six more.
#[test]
fn a_reader_that_joins_a_long_backlog_drops_it_too() {
    for updates in [12, 18, 22] {
        // Every 128th pin of a thread advances the epoch, and a thread may inherit its count.
        for earlier_reads in 0..256 {
            let (cell, census) = counted_cell();
            (0..earlier_reads).for_each(|_| cell.read(|_| ()));
            leave_backlog(&cell, 100);
            assert_eq!(census.alive(), 101);
            cell.read(|_| update(&cell, updates));
            assert_eq!(census.alive(), 1, "{updates} updates after {earlier_reads} reads");
        }
    }
}

#[test]
fn the_next_update_drops_what_a_reader_left() {
    for backlog in [6, 62, 63, 100, 5000] {
        let (cell, census) = counted_cell();
        update(&cell, 6);
        leave_backlog(&cell, backlog);
        assert_eq!(census.alive(), backlog + 1);
        update(&cell, 1);
        assert!(census.alive() <= 2, "{} alive after a backlog of {backlog}", census.alive());
    }
}

#[test]
fn the_cell_drops_a_long_backlog_without_recursion() {
    let (cell, census) = counted_cell();
    leave_backlog(&cell, 100_000);
    assert_eq!(census.alive(), 100_001);
    drop(cell);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_destructor_that_panics_leaks_no_other_value() {
    let (cell, census) = counted_cell();
    cell.update(|old| {
        let mut value = Value::new(1, &old.census);
        value.panics = true;
        Some(value)
    });
    catch_unwind(|| update(&cell, 5)).unwrap_err();
    assert_eq!((census.alive(), cell.read(|value| value.updates)), (1, 6));
}

/// A thread that the kernel suspends while pinned delays reclamation for as long as the kernel
/// likes. The rounds limit that delay, so the result doesn't depend on the load.
#[test]
fn garbage_stays_bounded_under_racing_writers() {
    const THREADS: usize = 4;
    const ROUNDS: usize = 500;
    const UPDATES_PER_ROUND: usize = 100;
    let ((cell, census), round) = (counted_cell(), Barrier::new(THREADS));
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                for _ in 0..ROUNDS {
                    update(&cell, UPDATES_PER_ROUND);
                    round.wait();
                }
            });
        }
    });
    assert_eq!(cell.read(|value| value.updates), THREADS * ROUNDS * UPDATES_PER_ROUND);
    let peak = census.take_peak();
    assert!(peak <= 10 * THREADS * UPDATES_PER_ROUND, "{peak}");
    drop(cell);
    assert_eq!(census.alive(), 0);
}
