//! One send or receive, in the form that `wait` can repeat. Threads, futures and selects all use it.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::mpsc::{RecvError, SendError};
use std::task::{Context, Poll, Waker};

use super::flavor::Flavor;
use super::shared::Handle;
use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal, Role};
use crate::sync::fifo::{Fifo, Turn};
use crate::sync::wait::wakers::Exclusivity;
use crate::sync::wait::{Caller, Offer, Operation, Progress, Waiter, task};

/// Moves `item` into the channel, or the oldest item out of it.
pub struct Move<'a, T, F: Flavor> {
    pub handle: &'a Handle<T, F>,
    pub item: &'a mut Option<T>,
}

impl<T, F: Flavor> Operation for Move<'_, T, F> {
    fn attempt(&mut self, check: Check) -> Attempt {
        self.handle.attempt(self.handle.role, self.item, check).map(drop)
    }

    #[inline]
    fn offer(&mut self, caller: Caller) -> Offer {
        self.handle.fifo().offer(self.handle.role, self.item, caller, Turn::Last)
    }

    fn renew_offer(&mut self, key: OfferKey, waker: &Waker) -> bool {
        self.handle.fifo().renew_offer(key, waker)
    }

    fn withdraw_offer(&mut self, key: OfferKey) -> Attempt {
        self.handle.fifo().withdraw_offer(self.handle.role, key, self.item)
    }

    fn wait_for_promise(&mut self, key: OfferKey) {
        self.handle.fifo().wait_for_promise(key);
    }
}

/// What a send or a receive keeps while it waits.
pub struct Transfer<T> {
    /// What is still to be sent, or what has been received. Once the transfer has ended, this alone
    /// tells success from "closed".
    pub item: Option<T>,
    pub progress: Progress,
}

impl<T> Default for Transfer<T> {
    #[inline(always)]
    fn default() -> Self {
        Self { item: None, progress: Progress::default() }
    }
}

impl<T> Transfer<T> {
    #[inline(always)]
    pub fn on<'a, F: Flavor>(&'a mut self, handle: &'a Handle<T, F>) -> Waiter<'a, Move<'a, T, F>> {
        let Self { item, progress } = self;
        Waiter { end: handle.end(handle.role), progress, operation: Move { handle, item } }
    }

    /// The result of a receive that has ended.
    #[inline]
    pub fn received(&mut self) -> Result<T, RecvError> {
        self.item.take().ok_or(RecvError)
    }

    /// The result of a send that has ended.
    #[inline]
    pub fn sent(&mut self) -> Result<(), SendError<T>> {
        match self.item.take() {
            Some(item) => Err(SendError(item)),
            None => Ok(()),
        }
    }
}

/// A transfer that a task polls. Dropping it cancels it. `H` is a handle, or a reference to one.
pub struct Polled<T, F: Flavor, H: Borrow<Handle<T, F>>> {
    pub handle: H,
    pub transfer: Transfer<T>,
    flavor: PhantomData<fn() -> F>,
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Polled<T, F, H> {
    #[inline(always)]
    pub fn new(handle: H, item: Option<T>) -> Self {
        let transfer = Transfer { item, progress: Progress::default() };
        Self { handle, transfer, flavor: PhantomData }
    }

    /// It is ready once the transfer has ended. The caller passes the handle's role, and only the
    /// first attempt is inlined into it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll(
        &mut self,
        role: Role,
        exclusivity: Exclusivity,
        context: &Context<'_>,
    ) -> Poll<()> {
        let Transfer { item, progress } = &mut self.transfer;
        let mut first = None;
        let handle = self.handle.borrow();
        if progress.may_attempt(&handle.end(role).list().wakers) {
            first = handle.attempt(role, item, Check::InTask).err();
            if let None | Some(Refusal::Closed) = first {
                *progress = Progress::ended();
                return Poll::Ready(());
            }
        }
        self.slow_path(context.waker(), exclusivity, first)
    }

    #[inline(never)]
    fn slow_path(
        &mut self,
        waker: &Waker,
        exclusivity: Exclusivity,
        first: Option<Refusal>,
    ) -> Poll<()> {
        task::poll(&mut self.transfer.on(self.handle.borrow()), waker, exclusivity, first)
    }

    #[inline(never)]
    pub fn cancel(&mut self) {
        Waiter::cancel(&mut self.transfer.on(self.handle.borrow()));
    }
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Drop for Polled<T, F, H> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.transfer.progress.is_waiting() {
            self.cancel();
        }
    }
}

// The item is moved in and out, and never pinned.
impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Unpin for Polled<T, F, H> {}
