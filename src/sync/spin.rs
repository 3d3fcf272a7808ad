//! What a thread tries before it parks. All of it is advice: no result depends on it, so every
//! access is Relaxed, and a lost update only misjudges one wait.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::shim::{AtomicU32, spin_loop, thread_local, yield_now};

/// The pauses of one spin: about two microseconds.
const PAUSES: usize = 64;
/// The yields that follow them.
const YIELDS: u32 = 8;
/// The most yields while a woken partner is on its way. Parking just before it arrives would make
/// it wake us in turn, and the two could go on like that at a system call a batch.
const YIELDS_FOR_A_PARTNER: u32 = 128;
/// Few enough operations to take less than a time slice.
const OPERATIONS_A_TURN: u32 = 1 << 15;

/// The spinning of the threads on one side of a queue.
#[derive(Debug)]
pub struct Spin {
    /// Pauses between two looks. A look takes cache lines from the partner, so it is best left
    /// alone for as long as it needs for a good part of the queue.
    stride: usize,
    /// It pays when the partner is running on another core.
    pausing: Gamble,
    /// It pays when the partner is waiting for this core.
    yielding: Gamble,
    /// Threads that have yielded and not yet run again.
    standing_by: AtomicU32,
}

impl Spin {
    pub fn new(capacity: usize) -> Self {
        let (pausing, yielding, standing_by) = Default::default();
        Self { stride: (capacity / 3).clamp(1, PAUSES), pausing, yielding, standing_by }
    }

    /// Polls for a bounded time. `None` means that it is time to park.
    pub fn until<T>(
        &self,
        mut poll: impl FnMut() -> Option<T>,
        partner_is_due: impl Fn() -> bool,
    ) -> Option<T> {
        let pause = |_| {
            (0..self.stride).for_each(|_| spin_loop());
            poll()
        };
        if let Some(value) = self.pausing.play(|| (0..PAUSES / self.stride).find_map(pause), false)
        {
            return Some(value);
        }
        let yield_for_a_while = || {
            let mut left = YIELDS;
            for _ in 0..YIELDS_FOR_A_PARTNER {
                left = if partner_is_due() { YIELDS } else { left.checked_sub(1)? };
                self.stand_by();
                if let Some(value) = poll() {
                    return Some(value);
                }
            }
            None
        };
        self.yielding.play(yield_for_a_while, partner_is_due())
    }

    pub fn stand_by(&self) {
        self.standing_by.fetch_add(1, Relaxed);
        yield_now();
        self.standing_by.fetch_sub(1, Relaxed);
    }

    pub fn anyone_standing_by(&self) -> bool {
        self.standing_by.load(Relaxed) > 0
    }
}

/// Counts one operation of this thread, and says whether that completes a turn.
#[inline]
pub fn turn_is_over() -> bool {
    thread_local!(static OPERATIONS: Cell<u32> = Cell::default());
    OPERATIONS.with(|count| {
        count.set(count.get().wrapping_add(1));
        count.get().is_multiple_of(OPERATIONS_A_TURN)
    })
}

/// A way of waiting that is given up while it keeps failing, and then tried only now and then.
#[derive(Debug, Default)]
struct Gamble {
    waits_since_a_win: AtomicU32,
}

impl Gamble {
    const PATIENCE: u32 = 8;
    const RETRY_EVERY: u32 = 64;

    fn play<T>(&self, wait: impl FnOnce() -> Option<T>, promising: bool) -> Option<T> {
        let waits = self.waits_since_a_win.load(Relaxed);
        let worth_it =
            promising || waits < Self::PATIENCE || waits.is_multiple_of(Self::RETRY_EVERY);
        let won = if worth_it { wait() } else { None };
        let now = if won.is_some() { 0 } else { waits.wrapping_add(1) };
        if now != waits {
            self.waits_since_a_win.store(now, Relaxed);
        }
        won
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_spin_that_keeps_failing_is_given_up_until_it_wins_again() {
        let spin = Spin::new(1024);
        let polls = |waits, ready: bool| {
            let mut polls = 0;
            for _ in 0..waits {
                spin.until(|| (polls += 1, ready.then_some(())).1, || false);
            }
            polls
        };
        let a_full_spin = 1 + YIELDS;
        assert_eq!(polls(Gamble::PATIENCE, false), Gamble::PATIENCE * a_full_spin);
        assert_eq!(polls(640, false), 10 * a_full_spin);
        polls(Gamble::RETRY_EVERY, true);
        assert_eq!(polls(10, true), 10);
    }
}
