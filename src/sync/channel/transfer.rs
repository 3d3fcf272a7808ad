//! A send or a receive that keeps its item and its state between steps, for a select or a task.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::sync::mpsc::{RecvError, SendError};
use std::task::{Context, Poll, Waker};

use super::flavor::Flavor;
use super::shared::{Handle, MoveItem};
use crate::sync::attempt::{Check, Refusal, Role};
use crate::sync::wait::wakers::Exclusivity;
use crate::sync::wait::{WaitState, Waiter, task};

/// What a send or a receive keeps while it waits.
pub struct Transfer<T> {
    /// What is still to be sent, or what has been received. Once the transfer has ended, this alone
    /// tells success from "closed".
    pub item: Option<T>,
    pub state: WaitState,
}

impl<T> Default for Transfer<T> {
    #[inline(always)]
    fn default() -> Self {
        Self { item: None, state: WaitState::default() }
    }
}

impl<T> Transfer<T> {
    #[inline(always)]
    pub fn on<'a, F: Flavor>(
        &'a mut self,
        handle: &'a Handle<T, F>,
    ) -> Waiter<'a, MoveItem<'a, T, F>> {
        let Self { item, state } = self;
        Waiter { end: handle.end(handle.role), state, operation: MoveItem { handle, item } }
    }

    /// The result of a receive that has ended.
    #[inline]
    pub fn received(&mut self) -> Result<T, RecvError> {
        self.item.take().ok_or(RecvError)
    }

    /// The result of a send that has ended.
    #[inline]
    pub fn sent(&mut self) -> Result<(), SendError<T>> {
        result_of_send(&mut self.item)
    }
}

/// A send that has ended still has its item only if the channel was closed.
#[inline(always)]
pub fn result_of_send<T>(item: &mut Option<T>) -> Result<(), SendError<T>> {
    match item.take() {
        Some(item) => Err(SendError(item)),
        None => Ok(()),
    }
}

/// A transfer that a task polls. Dropping it cancels it. `H` is a handle, or a reference to one.
pub struct TaskTransfer<T, F: Flavor, H: Borrow<Handle<T, F>>> {
    pub handle: H,
    pub transfer: Transfer<T>,
    flavor: PhantomData<fn() -> F>,
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> TaskTransfer<T, F, H> {
    #[inline(always)]
    pub fn new(handle: H, item: Option<T>) -> Self {
        let transfer = Transfer { item, state: WaitState::default() };
        Self { handle, transfer, flavor: PhantomData }
    }

    /// Returns `Ready` once the transfer has ended. The caller passes the handle's role. Only the
    /// first attempt is inlined into the caller.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll(
        &mut self,
        role: Role,
        exclusivity: Exclusivity,
        context: &Context<'_>,
    ) -> Poll<()> {
        let Transfer { item, state } = &mut self.transfer;
        let mut first = None;
        let handle = self.handle.borrow();
        if state.may_attempt(&handle.end(role).list().wakers) {
            first = handle.push_or_pop(role, item, Check::InTask).err();
            if let None | Some(Refusal::Closed) = first {
                *state = WaitState::ended();
                return Poll::Ready(());
            }
        }
        self.slow_path(context.waker(), exclusivity, first)
    }

    /// A future ends once, and either uses its wake-up or passes it on.
    #[inline(always)]
    pub fn poll_as_future(&mut self, role: Role, context: &Context<'_>) -> Poll<()> {
        assert!(!self.transfer.state.has_ended(), "a future was polled after it was ready");
        self.poll(role, Exclusivity::Exclusive, context)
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

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Drop for TaskTransfer<T, F, H> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.transfer.state.is_waiting() {
            self.cancel();
        }
    }
}

// The item is moved in and out, and never pinned.
impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Unpin for TaskTransfer<T, F, H> {}
