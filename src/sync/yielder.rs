//! Yields the core, unless that has lately been a gift to strangers. Like the spin, it is advice,
//! so every access is Relaxed.
//!
//! A yield is cheap when the core goes to another of the queue's threads. When it goes to some
//! other busy thread it costs a whole time slice, and parking is a thousand times quicker.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::shim::{AtomicU32, AtomicU64, microseconds, thread_local, yield_now};

/// Few enough operations to take less than a time slice.
const OPERATIONS_A_TURN: u32 = 1 << 15;
/// A yield of this many microseconds was wasted, if nobody finished a turn meanwhile.
const LONG: u64 = 1000;
/// A wasted yield is forgotten after this many good ones.
const STRIKE: u32 = 32;
/// So at worst, wasted yields take about a thirtieth of the time.
const MOST_STRIKES: u32 = 5;

#[derive(Debug, Default)]
pub struct Yielder {
    turns: AtomicU32,
    /// In units of which a strike has [`STRIKE`].
    grudge: AtomicU32,
    barred_until: AtomicU64,
}

impl Yielder {
    /// Counts one operation of this thread, and yields if that completes a turn.
    ///
    /// When threads outnumber cores, the kernel would otherwise preempt us, most likely inside
    /// `ArrayQueue`. Every thread that reached our slot would then spin away its time slice.
    #[inline]
    pub fn between_operations(&self) {
        thread_local!(static OPERATIONS: Cell<u32> = Cell::default());
        let count = OPERATIONS.with(|count| count.replace(count.get().wrapping_add(1)));
        if count % OPERATIONS_A_TURN == OPERATIONS_A_TURN - 1 {
            self.turns.fetch_add(1, Relaxed);
            self.try_yield();
        }
    }

    /// Returns false, without yielding, while yields are barred.
    #[cold]
    pub fn try_yield(&self) -> bool {
        let (start, turns) = (microseconds(), self.turns.load(Relaxed));
        if start < self.barred_until.load(Relaxed) {
            return false;
        }
        yield_now();
        let (end, grudge) = (microseconds(), self.grudge.load(Relaxed));
        if end - start >= LONG && self.turns.load(Relaxed) == turns {
            self.grudge.store((grudge + STRIKE).min(MOST_STRIKES * STRIKE), Relaxed);
            self.barred_until.store(end + bar(end - start, grudge), Relaxed);
        } else if grudge > 0 {
            self.grudge.store(grudge - 1, Relaxed);
        }
        true
    }
}

/// How long to bar yields after wasting this long. One waste may be chance, and goes unpunished.
fn bar(wasted: u64, grudge: u32) -> u64 {
    // A process that was stopped for an hour has learnt no more than one that lost a time slice.
    wasted.min(10 * LONG) * ((1 << grudge.div_ceil(STRIKE)) - 1)
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_bar_doubles_with_each_strike_and_stops_the_yields() {
        assert_eq!(
            [0, 1, 2, MOST_STRIKES].map(|n| bar(4000, n * STRIKE)),
            [0, 4000, 12_000, 124_000]
        );
        let yielder = Yielder::default();
        assert!(yielder.try_yield());
        yielder.barred_until.store(u64::MAX, Relaxed);
        assert!(!yielder.try_yield());
    }
}
