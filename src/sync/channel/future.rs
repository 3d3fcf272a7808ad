//! `send_async`, `recv_async`, `recv_many_async` and their futures.

use std::fmt;
use std::pin::Pin;
use std::sync::mpsc::{RecvError, SendError};
use std::task::{Context, Poll, ready};

use super::flavor::{Bounded, Flavor, LockFree};
use super::receiver::Receiver;
use super::sender::Sender;
use super::shared::Handle;
use super::transfer::TaskTransfer;
use crate::sync::attempt::{Check, Role};
use crate::sync::wait::WaitState;

impl<T> Sender<T> {
    /// Returns a future that waits for room and sends `item`. It works with any executor.
    ///
    /// If the future is dropped before it is ready, the item is dropped and not sent. The exception
    /// is a channel of capacity zero, where a receiver may already have taken the item.
    /// [`SendFuture::cancel`] returns the item if it was not sent.
    ///
    /// # Errors
    /// In the same cases as [`send`](Self::send).
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// let thread = std::thread::spawn(move || rx.iter().sum::<i32>());
    /// for n in 1..=3 {
    ///     tx.send_async(n).await.unwrap();
    /// }
    /// drop(tx);
    /// assert_eq!(thread.join().unwrap(), 6);
    /// # });
    /// ```
    #[inline]
    pub fn send_async(&self, item: T) -> SendFuture<'_, T> {
        SendFuture(TaskTransfer::new(&self.0, Some(item)))
    }
}

impl<T> Sender<T, LockFree> {
    /// Returns a future that waits for room and sends `item`. If the future is dropped before it is
    /// ready, the item is not sent.
    ///
    /// The future borrows the handle exclusively, so that it is `Send` although the handle isn't
    /// `Sync`.
    ///
    /// # Errors
    /// In the same cases as [`send`](Self::send).
    #[inline]
    pub fn send_async(&mut self, item: T) -> SendFuture<'_, T, LockFree> {
        SendFuture(TaskTransfer::new(&self.0, Some(item)))
    }
}

impl<T> Receiver<T> {
    /// Returns a future that waits for an item and receives the oldest one. It works with any
    /// executor.
    ///
    /// If the future is dropped before it is ready, it has received nothing. So you can use it with
    /// a timeout, or in an async `select!`, without losing an item.
    ///
    /// # Errors
    /// In the same cases as [`recv`](Self::recv).
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// std::thread::spawn(move || tx.send("from a thread"));
    /// assert_eq!(rx.recv_async().await, Ok("from a thread"));
    /// assert!(rx.recv_async().await.is_err());
    /// # });
    /// ```
    #[inline]
    pub fn recv_async(&self) -> RecvFuture<'_, T> {
        RecvFuture(TaskTransfer::new(&self.0, None))
    }

    /// The async form of [`recv_many`](Self::recv_many). If the future is dropped before it is
    /// ready, it has received nothing.
    ///
    /// # Errors
    /// In the same cases as [`recv`](Self::recv).
    ///
    /// ```
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(8);
    /// (1..=3).for_each(|n| tx.send(n).unwrap());
    /// let mut batch = Vec::new();
    /// assert_eq!(rx.recv_many_async(&mut batch, 8).await, Ok(3));
    /// assert_eq!(batch, [1, 2, 3]);
    /// # });
    /// ```
    #[inline]
    pub fn recv_many_async<'a>(
        &'a self,
        items: &'a mut Vec<T>,
        limit: usize,
    ) -> RecvManyFuture<'a, T> {
        RecvManyFuture(TaskTransfer::new(&self.0, None), items, limit)
    }
}

impl<T> Receiver<T, LockFree> {
    /// Returns a future that waits for an item and receives the oldest one. If the future is
    /// dropped before it is ready, it has received nothing.
    ///
    /// The future borrows the handle exclusively, so that it is `Send` although the handle isn't
    /// `Sync`.
    ///
    /// # Errors
    /// In the same cases as [`recv`](Self::recv).
    #[inline]
    pub fn recv_async(&mut self) -> RecvFuture<'_, T, LockFree> {
        RecvFuture(TaskTransfer::new(&self.0, None))
    }

    /// The async form of [`recv_many`](Self::recv_many). If the future is dropped before it is
    /// ready, it has received nothing.
    ///
    /// The future borrows the handle exclusively, so that it is `Send` although the handle isn't
    /// `Sync`.
    ///
    /// # Errors
    /// In the same cases as [`recv`](Self::recv).
    #[inline]
    pub fn recv_many_async<'a>(
        &'a mut self,
        items: &'a mut Vec<T>,
        limit: usize,
    ) -> RecvManyFuture<'a, T, LockFree> {
        RecvManyFuture(TaskTransfer::new(&self.0, None), items, limit)
    }
}

/// A future that sends one item. [`Sender::send_async`] creates it.
#[must_use = "a future does nothing until it is awaited"]
pub struct SendFuture<'a, T, F: Flavor = Bounded>(TaskTransfer<T, F, &'a Handle<T, F>>);

/// A future that receives one item. [`Receiver::recv_async`] creates it.
#[must_use = "a future does nothing until it is awaited"]
pub struct RecvFuture<'a, T, F: Flavor = Bounded>(TaskTransfer<T, F, &'a Handle<T, F>>);

/// A future that receives a batch of items. [`Receiver::recv_many_async`] creates it.
#[must_use = "a future does nothing until it is awaited"]
pub struct RecvManyFuture<'a, T, F: Flavor = Bounded>(
    /// The transfer that receives the first item.
    TaskTransfer<T, F, &'a Handle<T, F>>,
    &'a mut Vec<T>,
    /// The limit.
    usize,
);

impl<T, F: Flavor> SendFuture<'_, T, F> {
    /// Cancels the send, and returns the item if it has not been sent.
    ///
    /// A future that has not yet returned `Ready` still has its item, except on a channel of
    /// capacity zero. On such a channel, a receiver may have taken the item since the last poll,
    /// and `cancel` then returns `None`.
    ///
    /// To use this with a timeout or an async `select!`, pass a mutable reference to the future,
    /// and call `cancel` afterwards.
    ///
    /// ```
    /// # use futures::FutureExt;
    /// let (tx, _rx) = lockfree_games::sync::channel::bounded(1);
    /// tx.send("fills it").unwrap();
    /// let mut sending = tx.send_async("waits");
    /// assert!((&mut sending).now_or_never().is_none());
    /// assert_eq!(sending.cancel(), Some("waits"));
    /// ```
    pub fn cancel(mut self) -> Option<T> {
        self.0.cancel();
        self.0.transfer.item.take()
    }
}

impl<T, F: Flavor> Future for SendFuture<'_, T, F> {
    type Output = Result<(), SendError<T>>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(self.0.poll_as_future(Role::Sender, context));
        Poll::Ready(self.0.transfer.sent())
    }
}

impl<T, F: Flavor> Future for RecvFuture<'_, T, F> {
    type Output = Result<T, RecvError>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(self.0.poll_as_future(Role::Receiver, context));
        Poll::Ready(self.0.transfer.received())
    }
}

impl<T, F: Flavor> Future for RecvManyFuture<'_, T, F> {
    type Output = Result<usize, RecvError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self(first, items, limit) = &mut *self;
        if *limit == 0 {
            first.transfer.state = WaitState::ended();
            return Poll::Ready(Ok(0));
        }
        // `reserve` may panic, so it must run before an item is taken.
        items.reserve(1);
        ready!(first.poll_as_future(Role::Receiver, context));
        Poll::Ready(match &mut first.transfer.item {
            None => Err(RecvError),
            item => Ok(first.handle.finish_a_batch(item, items, *limit, Check::InTask)),
        })
    }
}

macro_rules! either_future {
    ($name:ident) => {
        // SAFETY: the handle is `Sync`, or else the future was made from an exclusive borrow of it.
        #[allow(unsafe_code)]
        unsafe impl<T: Send, F: Flavor> Send for $name<'_, T, F> {}

        #[cfg(feature = "futures")]
        impl<T, F: Flavor> futures_core::FusedFuture for $name<'_, T, F> {
            fn is_terminated(&self) -> bool {
                self.0.transfer.state.has_ended()
            }
        }

        impl<T, F: Flavor> fmt::Debug for $name<'_, T, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.handle.describe(stringify!($name), f)
            }
        }
    };
}

either_future!(SendFuture);
either_future!(RecvFuture);
either_future!(RecvManyFuture);
