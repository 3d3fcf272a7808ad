//! Epoch garbage. This is a program of its own, because the collector is global.

#![cfg(not(loom))]

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use lockfree_games::sync::CowCell;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Board {
    spells: usize,
}

impl Board {
    fn new(spells: usize) -> Self {
        PEAK.fetch_max(LIVE.fetch_add(1, Relaxed) + 1, Relaxed);
        Self { spells }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        LIVE.fetch_sub(1, Relaxed);
    }
}

/// A thread that the kernel suspends while pinned holds up reclamation for as long as the kernel
/// likes. The rounds bound that to one round's spells, so the result doesn't depend on the load.
#[test]
fn garbage_stays_bounded_over_a_million_spells() {
    const THREADS: usize = 4;
    const ROUNDS: usize = 500;
    const SPELLS_A_ROUND: usize = 500;
    let (cell, round) = (CowCell::new(Board::new(0)), Barrier::new(THREADS));
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                for _ in 0..ROUNDS {
                    for _ in 0..SPELLS_A_ROUND {
                        cell.update(|board| Some(Board::new(board.spells + 1)));
                    }
                    round.wait();
                }
            });
        }
    });
    assert_eq!(cell.read(|board| board.spells), 1_000_000);
    println!("at most {PEAK:?} boards were alive");
    assert!(PEAK.load(Relaxed) <= 10 * THREADS * SPELLS_A_ROUND, "{PEAK:?}");
}
