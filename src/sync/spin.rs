//! What a thread tries before it parks. All of it is advice: no result depends on it, so every
//! access is Relaxed, and a lost update only misjudges one wait.

use std::sync::atomic::Ordering::Relaxed;

use super::shim::{AtomicU32, spin_loop};
use super::yielder::Yielder;

/// The pauses of one spin: about two microseconds.
const PAUSES: usize = 64;
/// The yields that follow them.
const YIELDS: u32 = 8;
/// The most yields while a woken partner is on its way. Parking just before it arrives would make
/// it wake us in turn, and the two could go on like that at a system call a batch.
const YIELDS_FOR_A_PARTNER: u32 = 128;

/// The spinning of the threads on one side of a queue.
#[derive(Debug)]
pub struct Spin {
    /// Pauses between two looks. A look takes cache lines from the partner, so it is best left
    /// alone for as long as it needs for a good part of the queue.
    stride: usize,
    /// It pays when the partner is running on another core.
    pausing: Gamble,
    /// It pays when the partner was preempted, or is a little slow.
    yielding: Gamble,
    /// It pays when the partner is about to run, unless a hypervisor runs it only once we sleep.
    awaiting: Gamble,
    /// Threads that have yielded and not yet run again.
    standing_by: AtomicU32,
}

impl Spin {
    pub fn new(capacity: usize) -> Self {
        let (pausing, yielding, awaiting, standing_by) = Default::default();
        Self { stride: (capacity / 3).clamp(1, PAUSES), pausing, yielding, awaiting, standing_by }
    }

    /// Polls for a bounded time. `None` means that it is time to park.
    pub fn until<T>(
        &self,
        yielder: &Yielder,
        mut poll: impl FnMut() -> Option<T>,
        partner_is_due: impl Fn() -> bool,
    ) -> Option<T> {
        let pause = |_| {
            (0..self.stride).for_each(|_| spin_loop());
            poll()
        };
        if let Some(value) = self.pausing.play(|| (0..PAUSES / self.stride).find_map(pause)) {
            return Some(value);
        }
        let yield_for_a_while = || {
            let mut left = YIELDS;
            for _ in 0..YIELDS_FOR_A_PARTNER {
                left = if partner_is_due() { YIELDS } else { left.checked_sub(1)? };
                self.standing_by.fetch_add(1, Relaxed);
                let yielded = yielder.try_yield();
                self.standing_by.fetch_sub(1, Relaxed);
                if !yielded {
                    break;
                }
                if let Some(value) = poll() {
                    return Some(value);
                }
            }
            None
        };
        if partner_is_due() { &self.awaiting } else { &self.yielding }.play(yield_for_a_while)
    }

    pub fn anyone_standing_by(&self) -> bool {
        self.standing_by.load(Relaxed) > 0
    }
}

/// A way of waiting that is given up while it keeps failing, and then tried only now and then.
#[derive(Debug, Default)]
struct Gamble {
    waits_since_a_win: AtomicU32,
}

impl Gamble {
    const PATIENCE: u32 = 8;
    const RETRY_EVERY: u32 = 64;

    fn play<T>(&self, wait: impl FnOnce() -> Option<T>) -> Option<T> {
        let waits = self.waits_since_a_win.load(Relaxed);
        let worth_it = waits < Self::PATIENCE || waits.is_multiple_of(Self::RETRY_EVERY);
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
    fn a_gamble_that_keeps_failing_is_given_up_until_it_wins_again() {
        let gamble = Gamble::default();
        let tries = |waits, outcome: Option<()>| {
            let mut tries = 0;
            for _ in 0..waits {
                gamble.play(|| {
                    tries += 1;
                    outcome
                });
            }
            tries
        };
        assert_eq!(tries(Gamble::PATIENCE, None), Gamble::PATIENCE);
        assert_eq!(tries(10 * Gamble::RETRY_EVERY, None), 10);
        tries(Gamble::RETRY_EVERY, Some(()));
        assert_eq!(tries(10, Some(())), 10);
    }
}
