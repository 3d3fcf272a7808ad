//! Drives a transfer from a task's `poll`, which never sleeps, yields the thread or spins for long.

use std::borrow::Borrow;
use std::cell::Cell;
use std::mem;
use std::task::{Context, Poll, Waker};

use super::flavor::Flavor;
use super::handle::Handle;
use super::transfer::{Steps, Transfer};
use crate::sync::fifo::{Attempt, Check, Refusal, Role};
use crate::sync::policy;
use crate::sync::shim::thread_local;
use crate::sync::signal::Waiter;

/// After this many attempts that settle nothing, the task lets its executor run others first.
const ATTEMPTS_PER_POLL: usize = if cfg!(loom) { 2 } else { 8 };
/// Of the operations that a thread's tasks start, one in this many lets the other tasks run first.
const OPERATIONS_PER_TURN: u32 = 256;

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

    /// It is ready once the transfer has ended. The caller passes the handle's role.
    #[inline(always)]
    pub fn poll(&mut self, role: Role, context: &Context<'_>) -> Poll<()> {
        self.poll_with(context, |transfer, check| transfer.attempt_as(role, check))
    }

    /// It is ready once `attempt` succeeds, which it must do when the channel wouldn't block.
    #[inline(always)]
    pub fn poll_with(
        &mut self,
        context: &Context<'_>,
        attempt: impl Fn(&mut Transfer<T, F, H>, Check) -> Attempt,
    ) -> Poll<()> {
        if !self.has_waited {
            if turn_is_over(context.waker()) {
                self.has_waited = true;
                return come_back(context.waker());
            } else if attempt(&mut self.transfer, Check::Quick).is_ok() {
                return Poll::Ready(());
            }
        }
        let poll = self.poll_again(context.waker(), attempt);
        self.has_waited = poll.is_pending();
        poll
    }

    /// Each poll registers afresh, so the latest waker is the one that is woken.
    #[inline(never)]
    fn poll_again(
        &mut self,
        waker: &Waker,
        attempt: impl Fn(&mut Transfer<T, F, H>, Check) -> Attempt,
    ) -> Poll<()> {
        let mut check = Check::Quick;
        for _ in 0..ATTEMPTS_PER_POLL {
            if self.transfer.unregister() {
                return Poll::Ready(());
            }
            match attempt(&mut self.transfer, mem::replace(&mut check, Check::Exact)) {
                Ok(()) => return Poll::Ready(()),
                Err(Refusal::WouldBlock) => {
                    if self.transfer.register(Waiter::Task(waker.clone())) {
                        return self.wait(waker);
                    }
                }
                Err(_) => policy::pause_briefly(),
            }
        }
        // No notify says when a half-finished operation has ended.
        come_back(waker)
    }

    /// If the channel is empty while senders wait for room, or the other way round, one of those
    /// was woken and has not come. It may be a future that is kept alive but no longer polled. So
    /// we give it one turn, and then wake another.
    fn wait(&self, waker: &Waker) -> Poll<()> {
        let partners = &self.transfer.other_end().wakers;
        if !partners.may_have_waiters() || self.transfer.handle().rendezvous().is_some() {
            return Poll::Pending;
        }
        partners.wake(usize::from(self.has_waited));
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
    thread_local!(static OPERATIONS: Cell<u32> = Cell::new(0));
    let count = OPERATIONS.with(|count| {
        count.update(|count| count.wrapping_add(1));
        count.get()
    });
    count.is_multiple_of(OPERATIONS_PER_TURN) && !waker.data().is_null()
}
