//! How long a `CowCell` keeps its replaced values. These tests run in parallel on purpose: no cell
//! may delay another. None of them races a read with an update, so every count is exact.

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

/// Runs `work` inside `depth` nested reads, each of a later value.
fn while_reading(cell: &CowCell<Value>, depth: usize, work: &dyn Fn()) {
    let Some(deeper) = depth.checked_sub(1) else { return work() };
    cell.read(|value| {
        let updates = value.updates;
        update(cell, 1);
        while_reading(cell, deeper, work);
        assert_eq!(std::hint::black_box(value).updates, updates);
    });
}

fn install_a_value_that_panics(cell: &CowCell<Value>) {
    cell.update(|old| {
        let mut value = Value::new(old.updates + 1, &old.census);
        value.panics = true;
        Some(value)
    });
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
        let (cell, census) = counted_cell();
        update(&cell, 100);
        assert_eq!(census.take_peak(), 7);
    });
}

#[test]
fn a_blocked_reader_keeps_only_its_own_value_and_drops_it_after_two_batches() {
    for (updates, peak, left) in [(6, 7, 2), (11, 7, 7), (12, 8, 1), (100_000, 8, 5)] {
        let (cell, census) = counted_cell();
        let read = |wait: &dyn Fn()| {
            cell.read(|value| {
                wait();
                assert_eq!(value.updates, 0);
            });
        };
        while_held(read, || {
            update(&cell, updates);
            assert_eq!(census.alive(), 2 + updates % 6);
        });
        assert_eq!((census.take_peak(), census.alive()), (peak, left), "after {updates} updates");
    }
}

#[test]
fn a_blocked_update_keeps_only_the_value_that_it_saw() {
    let (cell, census) = counted_cell();
    let give_up = |wait: &dyn Fn()| {
        cell.update(|_| {
            wait();
            None
        });
    };
    while_held(give_up, || update(&cell, 600));
    assert_eq!((census.take_peak(), census.alive()), (8, 1));
}

#[test]
fn each_nested_read_keeps_its_own_value() {
    let (cell, census) = counted_cell();
    while_reading(&cell, 60, &|| {
        update(&cell, 600);
        assert_eq!(census.alive(), 61);
    });
    assert_eq!((census.take_peak(), census.alive()), (67, 1));
}

#[test]
fn an_idle_cell_holds_at_most_12_values_until_the_next_scan_or_its_drop() {
    let with_12_values = || {
        let (cell, census) = counted_cell();
        while_reading(&cell, 6, &|| update(&cell, 5));
        assert_eq!(census.alive(), 12);
        (cell, census)
    };
    let (cell, census) = with_12_values();
    update(&cell, 1);
    assert_eq!(census.alive(), 1);
    let (cell, census) = with_12_values();
    drop(cell);
    assert_eq!(census.alive(), 0);
}

/// The second case has two panics at once, which must not abort the process.
#[test]
fn a_slow_reader_that_panics_drops_its_value_too() {
    for prepare in [|cell: &_| update(cell, 1), install_a_value_that_panics] {
        let (cell, census) = counted_cell();
        prepare(&cell);
        let look = |_: &Value| {
            update(&cell, 11);
            panic!("this reader is meant to panic");
        };
        let panic = catch_unwind(|| cell.read(look)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"this reader is meant to panic"));
        assert_eq!(census.alive(), 1);
    }
}

#[test]
fn a_destructor_that_panics_leaks_no_other_value_and_drops_none_in_use() {
    let (cell, census) = counted_cell();
    cell.read(|_| {
        install_a_value_that_panics(&cell);
        catch_unwind(|| update(&cell, 5)).unwrap_err();
        assert_eq!((census.alive(), cell.read(|value| value.updates)), (2, 6));
    });
    install_a_value_that_panics(&cell);
    catch_unwind(|| drop(cell)).unwrap_err();
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_destructor_that_panics_after_a_read_does_not_leak_its_result() {
    let (cell, census) = counted_cell();
    install_a_value_that_panics(&cell);
    let look = |value: &Value| {
        update(&cell, 11);
        Value::new(0, &value.census)
    };
    assert!(catch_unwind(|| cell.read(look)).is_err());
    assert_eq!(census.alive(), 1);
}

#[test]
fn a_blocked_destructor_delays_only_its_own_batch() {
    /// Only the first value has a barrier.
    struct Slow(Value, Option<Arc<Barrier>>);

    impl Drop for Slow {
        fn drop(&mut self) {
            self.1.iter().for_each(|step| (0..2).for_each(|_| _ = step.wait()));
        }
    }

    let (census, step) = (Arc::default(), Arc::new(Barrier::new(2)));
    let cell = CowCell::new(Slow(Value::new(0, &census), Some(Arc::clone(&step))));
    let next = |old: &Slow| Some(Slow(Value::new(0, &old.0.census), None));
    let update = |times| (0..times).for_each(|_| _ = cell.update(next));
    thread::scope(|scope| {
        scope.spawn(|| update(6));
        step.wait();
        update(600);
        step.wait();
    });
    assert!(census.take_peak() <= 7 + 6);
    assert_eq!(census.alive(), 1);
}
