//! The waiting policy: what a refused thread does before it sleeps.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::shim::{current_core, nanoseconds, now, spin_loop, thread_local, yield_now};

const CREDIT_PER_ITEM: u64 = 50;
const MOST_CREDIT: u64 = 20_000;
const LONGEST_SPIN: u64 = 4_000;
const GAP_PER_ITEM: u64 = 200;
const GAP_PER_SLOT: u64 = 8;
const YIELDS: u32 = 8;
const WAKE_UP_TIME: u64 = 200_000;
const MISSES_ALLOWED: u32 = 8;
const RETRY_EVERY: u32 = 256;
const LONG_YIELD: u64 = 1_000_000;
const PENALTY_PER_WASTE: u32 = 32;

#[derive(Default)]
struct History {
    items: Cell<u64>,
    credit: Cell<u64>,
    misses: Cell<u32>,
}

thread_local!(static HISTORY: History = History::default());

static LAST_RELEASED: [CachePadded<AtomicU64>; 64] =
    [const { CachePadded::new(AtomicU64::new(0)) }; 64];
static PENALTY: AtomicU32 = AtomicU32::new(0);
static RESUME_AT: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Spin,
    Yield,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Result,
    Nothing,
    WakingPartner,
    Deadline,
}

/// A pause that reads no clock, for a call that a signal handler may make.
pub fn pause_briefly() {
    (0..8).for_each(|_| spin_loop());
}

/// Spins for `time`.
pub fn pause(time: Duration) {
    let end = now() + time;
    while now() < end {
        spin_loop();
    }
}

/// Call this when a call that may wait has moved items.
#[inline]
pub fn count_items(items: usize) {
    HISTORY.with(|history| history.items.update(|count| count.wrapping_add(items as u64)));
}

/// After a race that was lost to a thread at the same end.
pub fn give_way() {
    if try_yield().is_none() {
        pause(Duration::from_micros(2));
    }
}

/// Calls `poll` a bounded number of times, until it returns true.
pub fn poll(capacity: usize, mut poll: impl FnMut(Step) -> Found) {
    HISTORY.with(|history| {
        let (items, misses) = (history.items.take(), history.misses.get());
        history.misses.set(misses.wrapping_add(1));
        if misses >= MISSES_ALLOWED && !misses.is_multiple_of(RETRY_EVERY) {
            return;
        }
        let earned = items.saturating_mul(CREDIT_PER_ITEM);
        let credit = history.credit.get().saturating_add(earned).min(MOST_CREDIT);
        let gap = (items.saturating_sub(2).saturating_mul(GAP_PER_ITEM))
            .min((capacity as u64).saturating_mul(GAP_PER_SLOT));
        let (start, budget) = (nanoseconds(), credit.min(LONGEST_SPIN));
        let (mut spent, mut done) = (0, false);
        while !done && spent < budget {
            pause(Duration::from_nanos(gap.min(budget - spent)));
            spin_loop();
            done = poll(Step::Spin) == Found::Result;
            spent = nanoseconds() - start;
        }
        history.credit.set(credit.saturating_sub(spent));
        let (mut yields, mut found) = (0, Found::Nothing);
        while !done
            && found != Found::Deadline
            && (yields < YIELDS
                || found == Found::WakingPartner && nanoseconds() - start < WAKE_UP_TIME)
            && let Some(core_is_free) = try_yield()
        {
            if core_is_free {
                history.credit.set(MOST_CREDIT);
            }
            found = poll(Step::Yield);
            (done, yields) = (found == Found::Result, yields + 1);
        }
        if done {
            history.misses.set(0);
        }
    });
}

/// Call this just before the thread sleeps.
pub fn note_release() {
    last_released().inspect(|note| note.store(nanoseconds(), Relaxed));
}

fn last_released() -> Option<&'static AtomicU64> {
    current_core().map(|core| &*LAST_RELEASED[core % LAST_RELEASED.len()])
}

fn try_yield() -> Option<bool> {
    let start = nanoseconds();
    if start < RESUME_AT.load(Relaxed) {
        return None;
    }
    let note = last_released();
    note.inspect(|note| note.store(start, Relaxed));
    yield_now();
    let released = note.map_or(start, |note| note.load(Relaxed));
    let (end, penalty) = (nanoseconds(), PENALTY.load(Relaxed));
    let lost = end.saturating_sub(released);
    if lost >= LONG_YIELD {
        PENALTY.store((penalty + PENALTY_PER_WASTE).min(5 * PENALTY_PER_WASTE), Relaxed);
        let factor = (1 << penalty.div_ceil(PENALTY_PER_WASTE)) - 1;
        RESUME_AT.store(end + lost.min(10 * LONG_YIELD) * factor, Relaxed);
    } else if penalty > 0 {
        PENALTY.store(penalty - 1, Relaxed);
    }
    Some(released == start && lost < LONG_YIELD)
}
