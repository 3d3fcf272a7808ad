//! The copy-on-write cell, holding a board of two squares. With `--cfg crossbeam_loom` these
//! models run on the real crossbeam-epoch.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::CowCell;
use loom::sync::atomic::AtomicU8;

use crate::explore::{Preemptions, explore, reach, reach_if, spawn};

const BOUND: Preemptions =
    if cfg!(crossbeam_loom) { Preemptions::UpTo(2) } else { Preemptions::Any };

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
    explore(BOUND, &["retried"], || {
        let cell = Arc::new(CowCell::new(Board::new([0, 0])));
        let other = spawn(&cell, |cell| summon(cell, 1, 2));
        assert!(summon(&cell, 0, 1) & other.join().unwrap());
        assert_eq!(cell.read(Board::squares), [1, 2]);
    });
}

#[test]
fn one_of_two_summons_onto_a_square_wins() {
    explore(BOUND, &["main won", "main lost", "retried"], || {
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
    explore(BOUND, &["before", "after"], || {
        let cell = Arc::new(CowCell::new(Board::new([1, 2])));
        let reader = spawn(&cell, |cell| cell.read(Board::squares));
        assert!(cell.update(|_| Some(Board::new([0, 0]))));
        match reader.join().unwrap() {
            [1, 2] => reach("before"),
            [0, 0] => reach("after"),
            torn => panic!("{torn:?}"),
        }
    });
}

#[cfg(crossbeam_loom)]
#[test]
fn a_replaced_board_is_freed_but_never_under_a_reader() {
    struct Mortal(AtomicU8, Arc<()>);

    impl Drop for Mortal {
        fn drop(&mut self) {
            // The collector's own drop runs after the model, where loom can't be called.
            if Arc::strong_count(&self.1) > 1 {
                self.0.with_mut(|value| *value = 0);
            }
        }
    }

    explore(BOUND, &["freed", "kept for the reader"], || {
        let old = Arc::new(());
        let cell = Arc::new(CowCell::new(Mortal(AtomicU8::new(1), Arc::clone(&old))));
        let reader = spawn(&cell, |cell| cell.read(|mortal| mortal.0.load(Relaxed)));
        cell.update(|_| Some(Mortal(AtomicU8::new(2), Arc::new(()))));
        (0..3).for_each(|_| crossbeam_epoch::pin().flush());
        reach(if Arc::strong_count(&old) == 1 { "freed" } else { "kept for the reader" });
        assert_ne!(reader.join().unwrap(), 0);
    });
}
