//! Drives a transfer from a task's `poll`, which never sleeps, yields the thread or spins for long.

use std::borrow::Borrow;
use std::mem;
use std::task::{Context, Poll, Waker, ready};

use super::flavor::Flavor;
use super::handle::Handle;
use super::transfer::{Steps, Transfer};
use super::turn;
use crate::sync::fifo::{Attempt, Check, Refusal, Role};
use crate::sync::wait::policy;
use crate::sync::wait::signal::Waiter;

/// After this many attempts that settle nothing, the task lets its executor run others first.
const ATTEMPTS_PER_POLL: usize = if cfg!(loom) { 2 } else { 8 };

pub struct AsyncTransfer<T, F: Flavor, H: Borrow<Handle<T, F>>> {
    pub transfer: Transfer<T, F, H>,
    stage: Stage,
}

/// How the present operation's last poll ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    NotPolled,
    TurnWasOver,
    Waiting,
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> AsyncTransfer<T, F, H> {
    #[inline(always)]
    pub fn new(handle: H, item: Option<T>) -> Self {
        Self { transfer: Transfer::new(handle, item), stage: Stage::NotPolled }
    }

    /// It is ready once the transfer has ended. The caller passes the handle's role, and only a
    /// ring's first attempt is inlined into it.
    #[inline(always)]
    pub fn poll(&mut self, role: Role, context: &Context<'_>) -> Poll<()> {
        let mut refusal = None;
        if self.stage == Stage::NotPolled {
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
        if self.stage == Stage::NotPolled {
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
        if turn::is_over(waker) {
            self.stage = Stage::TurnWasOver;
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
        let before = mem::replace(&mut self.stage, Stage::Waiting);
        if before == Stage::TurnWasOver {
            turn::start();
        }
        let mut check = Check::Quick;
        for _ in 0..ATTEMPTS_PER_POLL {
            let outcome = match refusal.take() {
                Some(refusal) => Err(refusal),
                None if self.transfer.unregister() => Ok(()),
                None => attempt(&mut self.transfer, check),
            };
            match outcome {
                Ok(()) => {
                    self.stage = Stage::NotPolled;
                    return Poll::Ready(());
                }
                Err(Refusal::WouldBlock) => {
                    if self.transfer.register(Waiter::Task(waker.clone())) {
                        return self.wait(waker, before == Stage::Waiting);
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
    /// we give it one chance to run, and then wake another.
    fn wait(&self, waker: &Waker, has_waited: bool) -> Poll<()> {
        let partners = &self.transfer.other_end().wakers;
        if !partners.may_have_waiters() {
            return Poll::Pending;
        }
        if has_waited {
            partners.wake(1);
        }
        come_back(waker)
    }
}

fn come_back(waker: &Waker) -> Poll<()> {
    waker.wake_by_ref();
    Poll::Pending
}
