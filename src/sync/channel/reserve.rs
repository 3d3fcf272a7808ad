//! `reserve`, `try_reserve` and `reserve_async`.

use std::pin::Pin;
use std::sync::mpsc::{SendError, TrySendError};
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use super::flavor::{Bounded, Flavor};
use super::permit::Permit;
use super::sender::Sender;
use super::shared::Handle;
use crate::sync::attempt::{Attempt, Check, Role};
use crate::sync::fifo::Fifo;
use crate::sync::wait::thread::{Failure, Wait, block_on};
use crate::sync::wait::wakers::Exclusivity;
use crate::sync::wait::{Caller, Offer, Operation, WaitState, Waiter, task};

impl<T, F: Flavor> Sender<T, F> {
    /// Waits for room for one item, and returns a [`Permit`] that holds this room until it is used
    /// or dropped.
    ///
    /// Other senders can't use the reserved room, and [`len`](Self::len) doesn't count it.
    ///
    /// With a capacity of zero, this call waits for a receiver to arrive. The permit doesn't force
    /// that receiver to keep waiting. If no receiver is waiting when the item is sent, the channel
    /// keeps the item for the next receiver.
    ///
    /// This call blocks the thread. In a task, use [`reserve_async`](Self::reserve_async).
    ///
    /// # Errors
    /// If the channel is closed, or has no receiver left.
    ///
    /// ```
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// let permit = tx.reserve().unwrap();
    /// assert!(tx.try_send("no room").is_err());
    /// permit.send("made only once there was room").unwrap();
    /// assert_eq!(rx.len(), 1);
    /// ```
    #[inline]
    pub fn reserve(&self) -> Result<Permit<T, F>, SendError<()>> {
        self.reserve_or(Wait::Forever).map_err(|_| SendError(()))
    }

    /// Like [`reserve`](Self::reserve), but fails instead of waiting for room.
    ///
    /// # Errors
    /// If the channel is full or closed, or has no receiver left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, TrySendError};
    ///
    /// let (tx, _rx) = channel::bounded::<u8>(1);
    /// let permit = tx.try_reserve().unwrap();
    /// assert_eq!(tx.try_reserve().unwrap_err(), TrySendError::Full(()));
    /// drop(permit);
    /// assert!(tx.try_reserve().is_ok());
    /// ```
    #[inline]
    pub fn try_reserve(&self) -> Result<Permit<T, F>, TrySendError<()>> {
        self.reserve_or(Wait::Never).map_err(|failure| match failure {
            Failure::NotReady => TrySendError::Full(()),
            Failure::Closed => TrySendError::Disconnected(()),
        })
    }

    /// The async form of [`reserve`](Self::reserve).
    ///
    /// The future holds no room until it is ready, so dropping it loses nothing. Prefer it to
    /// [`send_async`](Self::send_async) with a timeout or in an async `select!`. A cancelled
    /// `send_async` drops its item, but with this method you keep the item until there is room.
    ///
    /// # Errors
    /// If the channel is closed, or has no receiver left.
    ///
    /// ```
    /// # async fn make_a_report() -> &'static str { "report" }
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// let permit = tx.reserve_async().await.unwrap();
    /// permit.send(make_a_report().await).unwrap();
    /// assert_eq!(rx.recv_async().await, Ok("report"));
    /// # });
    /// ```
    #[inline]
    pub fn reserve_async(&self) -> ReserveFuture<'_, T, F> {
        ReserveFuture { reserve: Reserve::new(&self.0), state: WaitState::default() }
    }

    #[inline]
    fn reserve_or(&self, wait: Wait) -> Result<Permit<T, F>, Failure> {
        let mut reserve = Reserve::new(&self.0);
        if let Err(refusal) = reserve.attempt() {
            block_on(self.0.end(Role::Sender), wait, Some(refusal), &mut reserve)?;
        }
        wait.count_items(Role::Sender, 1);
        reserve.end().ok_or(Failure::Closed)
    }
}

/// The operation that gets a permit. On a closed channel it ends with no permit.
struct Reserve<'a, T, F: Flavor> {
    handle: &'a Handle<T, F>,
    permit: Option<Permit<T, F>>,
    /// Whether a rendezvous has counted this operation as waiting for a permit.
    is_counted: bool,
}

impl<'a, T, F: Flavor> Reserve<'a, T, F> {
    #[inline]
    fn new(handle: &'a Handle<T, F>) -> Self {
        Self { handle, permit: None, is_counted: false }
    }

    #[inline]
    #[allow(unsafe_code)]
    fn attempt(&mut self) -> Attempt {
        let hold = self.handle.fifo().reserve(&self.handle.end(Role::Receiver).list().wakers)?;
        // SAFETY: it is from this channel.
        self.permit = Some(unsafe { Permit::new(self.handle, hold) });
        Ok(())
    }

    #[inline]
    fn end(&mut self) -> Option<Permit<T, F>> {
        if mem::take(&mut self.is_counted) {
            self.handle.rendezvous().cease_to_want_a_permit();
        }
        self.permit.take()
    }
}

impl<T, F: Flavor> Drop for Reserve<'_, T, F> {
    #[inline]
    fn drop(&mut self) {
        self.end();
    }
}

impl<T, F: Flavor> Operation for &mut Reserve<'_, T, F> {
    fn try_once(&mut self, _: Check) -> Attempt {
        self.attempt()
    }

    fn offer(&mut self, caller: Caller) -> Offer {
        if let Some(rendezvous) = self.handle.fifo().rendezvous().filter(|_| !self.is_counted) {
            rendezvous.begin_to_want_a_permit();
            self.is_counted = true;
        }
        Offer::NotAllowed(caller)
    }
}

/// A future that reserves room for one item. [`Sender::reserve_async`] creates it.
#[must_use = "a future does nothing until it is awaited"]
pub struct ReserveFuture<'a, T, F: Flavor = Bounded> {
    reserve: Reserve<'a, T, F>,
    state: WaitState,
}

impl<'a, T, F: Flavor> ReserveFuture<'a, T, F> {
    fn waiter(&mut self) -> Waiter<'_, &mut Reserve<'a, T, F>> {
        let end = self.reserve.handle.end(Role::Sender);
        Waiter { end, state: &mut self.state, operation: &mut self.reserve }
    }
}

impl<T, F: Flavor> Future for ReserveFuture<'_, T, F> {
    type Output = Result<Permit<T, F>, SendError<()>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        assert!(!self.state.has_ended(), "a future was polled after it was ready");
        ready!(task::poll(&mut self.waiter(), context.waker(), Exclusivity::Exclusive, None));
        Poll::Ready(self.reserve.end().ok_or(SendError(())))
    }
}

impl<T, F: Flavor> Drop for ReserveFuture<'_, T, F> {
    fn drop(&mut self) {
        if self.state.is_waiting() {
            Waiter::cancel(&mut self.waiter());
        }
    }
}

// SAFETY: it uses only what the handle shares with all others, and never the handle's own cell.
#[allow(unsafe_code)]
unsafe impl<T: Send, F: Flavor> Send for ReserveFuture<'_, T, F> {}

// No field of the future is ever pinned.
impl<T, F: Flavor> Unpin for ReserveFuture<'_, T, F> {}

#[cfg(feature = "futures")]
impl<T, F: Flavor> futures_core::FusedFuture for ReserveFuture<'_, T, F> {
    fn is_terminated(&self) -> bool {
        self.state.has_ended()
    }
}

impl<T, F: Flavor> fmt::Debug for ReserveFuture<'_, T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reserve.handle.describe("ReserveFuture", f)
    }
}
