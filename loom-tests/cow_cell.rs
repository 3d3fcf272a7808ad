//! The copy-on-write cell, holding a board of two squares. With `--cfg crossbeam_loom` these
//! models run on the real crossbeam-epoch.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::CowCell;
use lockfree_games::sync::shim::{AtomicU8, UnsafeCell};

use crate::explore::{Preemptions, explore, reach, reach_if, spawn};

/// The real crossbeam-epoch adds many steps of its own, so it gets the second bound.
fn up_to(on_the_stand_in: usize, on_the_real_crate: usize) -> Preemptions {
    match cfg!(crossbeam_loom) {
        true => Preemptions::UpTo(on_the_real_crate, on_the_real_crate),
        false => Preemptions::LoomUpTo(on_the_stand_in),
    }
}

/// Loom reports a read of these squares that isn't ordered after their creation, or before their
/// destruction.
struct Board([AtomicU8; 2]);

impl Board {
    fn new(squares: [u8; 2]) -> Self {
        Self(squares.map(AtomicU8::new))
    }

    fn squares(&self) -> [u8; 2] {
        self.0.each_ref().map(|square| square.load(Relaxed))
    }
}

/// Returns whether the elemental was placed.
fn summon(cell: &CowCell<Board>, square: usize, owner: u8) -> bool {
    let mut tries = 0;
    cell.update(|board| {
        tries += 1;
        reach_if(tries > 1, "retried");
        let mut squares = board.squares();
        (std::mem::replace(&mut squares[square], owner) == 0).then(|| Board::new(squares))
    })
}

#[test]
fn racing_summons_are_both_kept() {
    explore(up_to(2, 2), &["retried"], || {
        let cell = Arc::new(CowCell::new(Board::new([0, 0])));
        let other = spawn(&cell, |cell| summon(cell, 1, 2));
        assert!(summon(&cell, 0, 1) & other.join().unwrap());
        assert_eq!(cell.read(Board::squares), [1, 2]);
    });
}

#[test]
fn one_of_two_summons_onto_a_square_wins() {
    explore(up_to(2, 1), &["main won", "main lost", "retried"], || {
        let cell = Arc::new(CowCell::new(Board::new([0, 0])));
        let other = spawn(&cell, |cell| summon(cell, 0, 2));
        match (summon(&cell, 0, 1), other.join().unwrap(), cell.read(Board::squares)) {
            (true, false, [1, 0]) => reach("main won"),
            (false, true, [2, 0]) => reach("main lost"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_reader_never_sees_half_a_fireball() {
    explore(up_to(3, 2), &["before", "after"], || {
        let cell = Arc::new(CowCell::new(Board::new([1, 2])));
        assert_eq!(cell.read(Board::squares), [1, 2]);
        let reader = spawn(&cell, |cell| cell.read(Board::squares));
        assert!(cell.update(|_| Some(Board::new([0, 0]))));
        match reader.join().unwrap() {
            [1, 2] => reach("before"),
            [0, 0] => reach("after"),
            torn => panic!("{torn:?}"),
        }
    });
}

/// Loom reports a read of this value that isn't ordered before its destruction. The `Arc` counts
/// the values that are alive.
struct Counted(UnsafeCell<()>, Arc<()>);

// SAFETY: the cell holds no data. It exists so that loom checks the accesses.
#[allow(unsafe_code)]
unsafe impl Sync for Counted {}

impl Counted {
    fn new(count: &Arc<()>) -> Self {
        Self(UnsafeCell::new(()), Arc::clone(count))
    }

    fn look(&self) {
        self.0.with(|_| ());
    }

    fn successor(&self) -> Option<Self> {
        self.look();
        Some(Self::new(&self.1))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.0.with_mut(|_| ());
        }
    }
}

fn update(cell: &CowCell<Counted>, times: usize) {
    (0..times).for_each(|_| assert!(cell.update(Counted::successor)));
}

/// A cell whose next update scans, and a function that counts its values.
fn nearly_due() -> (Arc<CowCell<Counted>>, impl Fn() -> usize) {
    let count = Arc::new(());
    let cell = CowCell::new(Counted::new(&count));
    update(&cell, 5);
    (Arc::new(cell), move || Arc::strong_count(&count) - 1)
}

/// The reader adds its slot, reads and ends, all while the writer scans.
#[test]
fn a_replaced_value_is_dropped_but_never_under_a_reader() {
    explore(up_to(2, 2), &["dropped", "kept"], || {
        let (cell, alive) = nearly_due();
        let reader = spawn(&cell, |cell| cell.read(Counted::look));
        update(&cell, 1);
        match alive() {
            1 => reach("dropped"),
            2 => reach("kept"),
            more => panic!("one reader keeps {more} values alive"),
        }
        reader.join().unwrap();
        drop(cell);
        assert_eq!(alive(), 0);
    });
}

/// The reader has its slot before the writer starts, and keeps it.
#[test]
fn a_scan_sees_an_announcement_or_the_reader_sees_the_update() {
    explore(up_to(2, 2), &["dropped", "kept"], || {
        let (cell, alive) = nearly_due();
        let writer = spawn(&cell, |cell| update(cell, 1));
        cell.read(Counted::look);
        writer.join().unwrap();
        reach(if alive() == 1 { "dropped" } else { "kept" });
    });
}

/// The nested read adds a slot, and so unlinks the reader's. The writer's scan may then never meet
/// that slot, or may be at it. The outer read starts first, so that it passes on no order itself.
#[test]
fn an_ended_slot_is_unlinked_beside_a_scan() {
    // With no preemption, the writer can't get ahead of the nested read.
    let outcomes = &["scanned first", "scanned later"][usize::from(cfg!(crossbeam_loom))..];
    explore(up_to(1, 0), outcomes, || {
        let ((cell, alive), other_cell) = (nearly_due(), CowCell::new(()));
        other_cell.read(|()| {
            loom::stop_exploring();
            let reader = spawn(&cell, |cell| cell.read(Counted::look));
            let writer = spawn(&cell, |cell| update(cell, 1));
            reader.join().unwrap();
            loom::explore();
            other_cell.read(|()| ());
            reach(if alive() == 1 { "scanned first" } else { "scanned later" });
            writer.join().unwrap();
        });
    });
}

/// The read outlasts two batches, so it scans as it ends. The writer may hold the kept list then.
#[test]
fn a_slow_readers_value_is_dropped_though_it_leaves_during_a_scan() {
    explore(up_to(2, 2), &["by the reader", "by the writer"], || {
        let (slow, others) = (Arc::new(()), Arc::new(()));
        let cell = Arc::new(CowCell::new(Counted::new(&slow)));
        let writer = cell.read(|value| {
            assert!(cell.update(|_| Some(Counted::new(&others))));
            update(&cell, 16);
            let writer = spawn(&cell, |cell| update(cell, 1));
            value.look();
            writer
        });
        reach(if Arc::strong_count(&slow) == 1 { "by the reader" } else { "by the writer" });
        writer.join().unwrap();
        let alive = [slow, others].map(|count| Arc::strong_count(&count) - 1);
        assert_eq!(alive, [0, 1]);
    });
}

#[test]
fn racing_writers_drop_each_value_once() {
    explore(up_to(2, 1), &["dropped", "kept"], || {
        let (cell, alive) = nearly_due();
        let other = spawn(&cell, |cell| update(cell, 1));
        update(&cell, 1);
        other.join().unwrap();
        match alive() {
            2 => reach("dropped"),
            3 => reach("kept"),
            other => panic!("{other} values are alive"),
        }
        drop(cell);
        assert_eq!(alive(), 0);
    });
}
