//! No allocation in a push, a pop, a payment or a move, on the waiting paths too.

#![cfg(not(loom))]

use std::num::NonZeroUsize;
use std::thread;

use lockfree_games::sync::pouches::{Pouches, Side};
use lockfree_games::sync::queue::{Queue, Waiting};
use lockfree_games::sync::territory::{Field, Graph, Path, PlayerId, Territory};

/// The allocations that this thread makes in `work`.
fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
}

#[test]
fn pushes_and_pops() {
    for waiting in [Waiting::Park, Waiting::SpinThenPark] {
        let queue = Queue::with_waiting(NonZeroUsize::MIN, waiting);
        thread::scope(|scope| {
            let pushing =
                scope.spawn(|| allocations(|| (0..2000).for_each(|n| queue.push(n).unwrap())));
            let popping = allocations(|| (0..2000).for_each(|n| assert_eq!(queue.pop(), Some(n))));
            assert_eq!((pushing.join().unwrap(), popping), (0, 0));
        });
    }
}

#[test]
fn payments() {
    let pouches = Pouches::new([10, 10]);
    assert_eq!(allocations(|| assert_eq!(pouches.pay(Side::First, 4), Ok(6))), 0);
}

#[test]
fn moves_on_both_paths_and_snapshots() {
    let row = Graph::new([vec![1], vec![0, 2], vec![1]]).unwrap();
    let start = [(Field(0), PlayerId::new(0))];
    let Territory { mut players, mut thief, mut scanner, .. } = Territory::new(row, 1, start);
    assert_eq!(allocations(|| assert_eq!(players[0].capture(Field(1)), Ok(None))), 0);
    assert_eq!(allocations(|| assert_eq!(scanner.snapshot().flatten().count(), 2)), 0);
    // Each try holds the field for a while, until the move has found it held.
    while scanner.counts().fallback == 0 {
        thief.steal(Field(2));
        let theft = thief.begin(Field(2));
        thread::scope(|scope| {
            let mover =
                scope.spawn(|| allocations(|| assert!(players[0].capture(Field(2)).is_ok())));
            (0..1000).for_each(|_| thread::yield_now());
            assert_eq!(theft.path(), Path::Fast);
            drop(theft);
            assert_eq!(mover.join().unwrap(), 0);
        });
    }
}
