//! Drives a transfer from a task's `poll`, which never sleeps, yields the thread or spins for long.

use std::borrow::Borrow;
use std::cell::Cell;
use std::mem;
use std::task::{Context, Poll, Waker, ready};

use super::flavor::Flavor;
use super::handle::Handle;
use super::transfer::{Steps, Transfer};
use crate::sync::fifo::{Attempt, Check, Refusal, Role};
use crate::sync::policy;
use crate::sync::shim::{nanoseconds, per_thread};
use crate::sync::signal::Waiter;

/// After this many attempts that settle nothing, the task lets its executor run others first.
const ATTEMPTS_PER_POLL: usize = if cfg!(loom) { 2 } else { 8 };
/// How long, in nanoseconds, a thread's tasks may go on before one lets the others run first. On a
/// runtime with several threads that wakes another worker, so it shouldn't happen often.
const TURN: u64 = 250_000;
const OPERATIONS_PER_LOOK_AT_THE_CLOCK: u32 = 64;

pub struct Polled<T, F: Flavor, H: Borrow<Handle<T, F>>> {
    pub transfer: Transfer<T, F, H>,
    /// Whether the present operation has returned `Pending`.
    has_waited: bool,
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Polled<T, F, H> {
    #[inline(always)]
    pub fn new(handle: H, item: Option<T>) -> Self {
        Self { transfer: Transfer::new(handle, item), has_waited: false }
    }

    /// It is ready once the transfer has ended. The caller passes the handle's role, and only a
    /// ring's first attempt is inlined into it.
    #[inline(always)]
    pub fn poll(&mut self, role: Role, context: &Context<'_>) -> Poll<()> {
        let mut refusal = None;
        if !self.has_waited {
            ready!(self.take_turns(context.waker()));
            if F::is_ring(self.transfer.handle().fifo()) {
                match self.transfer.attempt_as(role, Check::Quick) {
                    Ok(()) => return Poll::Ready(()),
                    Err(first) => refusal = Some(first),
                }
            }
        }
        self.poll_again(context.waker(), refusal, Transfer::attempt)
    }

    /// It is ready once a send wouldn't have to wait. It sends nothing.
    #[cfg(feature = "futures")]
    pub fn poll_for_room(&mut self, context: &Context<'_>) -> Poll<()> {
        use crate::sync::fifo::Fifo;
        if !self.has_waited {
            ready!(self.take_turns(context.waker()));
        }
        self.poll_again(context.waker(), None, |transfer, _| {
            let handle = transfer.handle();
            // A rendezvous has no room to wait for: a send must leave its offer.
            let is_full = handle.rendezvous().is_none() && handle.fifo().would_block(Role::Sender);
            if is_full { Err(Refusal::WouldBlock) } else { Ok(()) }
        })
    }

    #[inline(always)]
    fn take_turns(&mut self, waker: &Waker) -> Poll<()> {
        if turn_is_over(waker) {
            self.has_waited = true;
            return come_back(waker);
        }
        Poll::Ready(())
    }

    /// Each poll registers afresh, so the latest waker is the one that is woken. `refusal` is that
    /// of an attempt that this poll has made already.
    #[inline(never)]
    fn poll_again(
        &mut self,
        waker: &Waker,
        mut refusal: Option<Refusal>,
        attempt: impl Fn(&mut Transfer<T, F, H>, Check) -> Attempt,
    ) -> Poll<()> {
        let has_waited = mem::replace(&mut self.has_waited, true);
        let mut check = Check::Quick;
        for _ in 0..ATTEMPTS_PER_POLL {
            let outcome = match refusal.take() {
                Some(refusal) => Err(refusal),
                None if self.transfer.unregister() => Ok(()),
                None => attempt(&mut self.transfer, check),
            };
            match outcome {
                Ok(()) => {
                    self.has_waited = false;
                    return Poll::Ready(());
                }
                Err(Refusal::WouldBlock) => {
                    if self.transfer.register(Waiter::Task(waker.clone())) {
                        return self.wait(waker, has_waited);
                    }
                }
                Err(_) => policy::pause_briefly(),
            }
            check = Check::Exact;
        }
        // No notify says when a half-finished operation has ended.
        come_back(waker)
    }

    /// If the channel is empty while senders wait for room, or the other way round, one of those
    /// was woken and has not come. It may be a future that is kept alive but no longer polled. So
    /// we give it one turn, and then wake another.
    fn wait(&self, waker: &Waker, has_waited: bool) -> Poll<()> {
        let partners = &self.transfer.other_end().wakers;
        if !partners.may_have_waiters() || self.transfer.handle().rendezvous().is_some() {
            return Poll::Pending;
        }
        partners.wake(usize::from(has_waited));
        come_back(waker)
    }
}

fn come_back(waker: &Waker) -> Poll<()> {
    waker.wake_by_ref();
    Poll::Pending
}

/// Without this, a task that always finds an item would never let its siblings run. A waker with no
/// data, such as the one of `now_or_never`, has no siblings.
#[inline]
fn turn_is_over(waker: &Waker) -> bool {
    per_thread!(static OPERATIONS: Cell<u32> = Cell::new(0));
    let count = OPERATIONS.with(|count| {
        count.update(|count| count.wrapping_add(1));
        count.get()
    });
    count.is_multiple_of(OPERATIONS_PER_LOOK_AT_THE_CLOCK)
        && !waker.data().is_null()
        && end_a_turn()
}

#[cold]
fn end_a_turn() -> bool {
    per_thread!(static TURN_ENDS_AT: Cell<u64> = Cell::new(0));
    let time = nanoseconds();
    TURN_ENDS_AT.with(|end| (time >= end.get()).then(|| end.set(time + TURN)).is_some())
}
