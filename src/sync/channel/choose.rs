//! Blocks a thread until exactly one of several transfers has ended.
//!
//! The thread tries the transfers in turn, and stops at the first that ends. To sleep, it registers
//! them all with its one [`Signal`]. It makes no attempt while any of them is registered, and the
//! signal lets at most one rendezvous complete an offer. So two of them never both end.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::transfer::Steps;
use crate::sync::event_count::time_left;
use crate::sync::fifo::Refusal::{HalfFinished, LostRace, WouldBlock};
use crate::sync::fifo::{Attempt, Check, Refusal};
use crate::sync::shim::{now, per_thread};
use crate::sync::wait::blocking::{Operation, Wait, WaitingEnd, retry};
use crate::sync::wait::policy::{self, Misses, Poller};
use crate::sync::wait::signal::{Signal, Waiter};

/// The order in which the transfers are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The first that is ready wins.
    AsGiven,
    /// A random start would not do: it favours a transfer that follows others that aren't ready.
    Shuffled,
}

/// Returns where in `arms` the transfer that has ended now is, or `None` if the time ran out.
/// The others are cancelled. `refusal` is that of an attempt that the caller has made already.
#[inline]
pub fn choose<A: Steps + ?Sized>(
    arms: &mut [&mut A],
    wait: Wait,
    order: Order,
    refusal: Option<Refusal>,
) -> Option<usize> {
    if order == Order::Shuffled {
        (1..arms.len()).for_each(|index| arms.swap(index, random_below(index + 1)));
    }
    let mut choice = Choice { arms, order, is_sure_none_was_ready: refusal.is_some(), ended: None };
    if let Some(refusal) = refusal.or_else(|| choice.attempt(Check::Exact).err()) {
        let outcome = retry(&mut choice, wait, refusal);
        // One arm may have become ready behind us while another stopped being so ahead of us. A
        // call that waits makes a second pass anyway.
        if matches!(wait, Wait::Never) && outcome == Err(WouldBlock) && choice.arms.len() > 1 {
            let _ = choice.attempt(Check::Exact).or_else(|again| retry(&mut choice, wait, again));
        }
        choice.arms.iter_mut().for_each(|arm| _ = arm.cancel());
    }
    choice.ended
}

struct Choice<'a, 'b, A: ?Sized> {
    arms: &'a mut [&'b mut A],
    order: Order,
    /// Until then every attempt is exact. A quick one doesn't notice a close, so it would never
    /// choose a disconnected channel while another is ready.
    is_sure_none_was_ready: bool,
    ended: Option<usize>,
}

impl<A: Steps + ?Sized> Choice<'_, '_, A> {
    fn smallest_capacity(&self) -> Option<usize> {
        self.arms.iter().map(|arm| arm.polled_capacity()).min().flatten()
    }

    /// Registers every transfer, waits for the signal, and unregisters them.
    fn wait_for(&mut self, signal: &Arc<Signal>, timeout: Option<Duration>) {
        let waiter = || Waiter::Thread(Arc::clone(signal));
        if self.arms.iter_mut().all(|arm| arm.register(waiter())) {
            let deadline = timeout.and_then(|timeout| now().checked_add(timeout));
            if self.smallest_capacity() == Some(0) {
                policy::poll(&mut Offering { signal, deadline, misses: self.misses() }, 0);
            }
            signal.sleep(time_left(deadline));
        }
        for (index, arm) in self.arms.iter_mut().enumerate() {
            if arm.unregister() {
                self.ended = Some(index);
            }
        }
    }
}

impl<A: Steps + ?Sized> Operation for Choice<'_, '_, A> {
    #[inline]
    fn attempt(&mut self, check: Check) -> Attempt {
        let check = if self.is_sure_none_was_ready { check } else { Check::Exact };
        let mut refusal = WouldBlock;
        for (index, arm) in self.arms.iter_mut().enumerate() {
            match arm.attempt(check) {
                Ok(()) => {
                    self.ended = Some(index);
                    return Ok(());
                }
                // This arm may well be ready, so the later ones must not take its turn.
                Err(LostRace) => return Err(LostRace),
                Err(HalfFinished) if self.order == Order::AsGiven => return Err(HalfFinished),
                Err(HalfFinished) => refusal = HalfFinished,
                Err(_) => {}
            }
        }
        self.is_sure_none_was_ready |= refusal == WouldBlock;
        Err(refusal)
    }

    fn sleep(&mut self, timeout: Option<Duration>) -> Attempt {
        if timeout == Some(Duration::ZERO) {
            return self.attempt(Check::Exact);
        }
        Signal::with(|signal| self.wait_for(signal, timeout));
        self.ended.map(drop).ok_or(WouldBlock)
    }

    /// Two threads that only polled a rendezvous would never meet. So with one of those the thread
    /// registers at once, and polls its signal instead.
    fn polled_capacity(&self) -> Option<usize> {
        self.smallest_capacity().filter(|&capacity| capacity > 0)
    }

    fn misses(&self) -> &Misses {
        &self.arms[0].own_end().misses
    }

    fn other_ends(&self, visit: &mut dyn FnMut(&WaitingEnd)) {
        self.arms.iter().for_each(|arm| visit(arm.other_end()));
    }
}

/// A thread that has left an offer on a rendezvous.
struct Offering<'a> {
    signal: &'a Signal,
    deadline: Option<Instant>,
    misses: &'a Misses,
}

impl Poller for Offering<'_> {
    fn poll(&mut self) -> bool {
        self.signal.is_set()
    }

    fn time_left(&self) -> Option<Duration> {
        time_left(self.deadline)
    }

    /// A partner sleeps on a signal of its own, which we can't see.
    fn partner_is_waking(&self) -> bool {
        false
    }

    fn misses(&self) -> &Misses {
        self.misses
    }
}

/// A linear congruential generator, with Knuth's MMIX constants. Only its high bits are used.
#[inline]
fn random_below(bound: usize) -> usize {
    per_thread!(static STATE: Cell<u64> = Cell::new(0));
    let state = STATE.with(|state| {
        // Each execution of a model must make the same choices.
        if state.get() == 0 && !cfg!(loom) {
            state.set(RandomState::new().hash_one(()));
        }
        state.update(|x| x.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
        state.get()
    });
    ((u128::from(state) * bound as u128) >> u64::BITS) as usize
}
