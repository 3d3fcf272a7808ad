//! A future that waits until the channel is closed.
//!
//! These futures have their own table of wakers, which only `close` reads. So they take no wake-up
//! from a sender or a receiver, and they add no cost to a send or a receive.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::flavor::{Bounded, Flavor};
use super::shared::{Handle, Shared};
use crate::sync::fifo::Fifo;
use crate::sync::wait::wakers::{Exclusivity, Ticket};

/// A future that is ready once the channel is closed. [`Sender::closed`](super::Sender::closed) and
/// [`Receiver::closed`](super::Receiver::closed) create it.
#[must_use = "a future does nothing until it is awaited"]
pub struct ClosedFuture<T, F: Flavor = Bounded> {
    shared: Arc<Shared<F::Fifo<T>>>,
    ticket: Option<Ticket>,
    has_ended: bool,
}

impl<T, F: Flavor> ClosedFuture<T, F> {
    pub(super) fn new(handle: &Handle<T, F>) -> Self {
        Self { shared: Arc::clone(handle.shared()), ticket: None, has_ended: false }
    }

    fn unregister(&mut self) {
        self.ticket.take().map(|ticket| self.shared.closing.disarm(ticket));
    }
}

impl<T, F: Flavor> Future for ClosedFuture<T, F> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let (Self { shared, ticket, .. }, waker) = (&mut *self, context.waker());
        if !shared.fifo.is_closed() {
            if !ticket.as_mut().is_some_and(|ticket| shared.closing.renew(ticket, waker)) {
                *ticket = Some(shared.closing.arm(waker.clone(), Exclusivity::NonExclusive, 0));
            }
            // Either this second check sees the close, or `close` sees the waker.
            if !shared.fifo.is_closed() {
                return Poll::Pending;
            }
        }
        self.unregister();
        self.has_ended = true;
        Poll::Ready(())
    }
}

impl<T, F: Flavor> Drop for ClosedFuture<T, F> {
    fn drop(&mut self) {
        self.unregister();
    }
}

// SAFETY: every FIFO is `Send` and `Sync` when `T` is `Send`.
#[allow(unsafe_code)]
unsafe impl<T: Send, F: Flavor> Send for ClosedFuture<T, F> {}

#[cfg(feature = "futures")]
impl<T, F: Flavor> futures_core::FusedFuture for ClosedFuture<T, F> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

impl<T, F: Flavor> fmt::Debug for ClosedFuture<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClosedFuture").field("has_ended", &self.has_ended).finish_non_exhaustive()
    }
}
