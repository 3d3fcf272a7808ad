//! A receiver as a `Stream`, and a sender as a `Sink`.

use std::fmt;
use std::pin::Pin;
use std::sync::mpsc::SendError;
use std::task::{Context, Poll, ready};

use futures_core::{FusedStream, Stream};
use futures_sink::Sink;

use super::flavor::{Bounded, Flavor};
use super::receiver::Receiver;
use super::sender::Sender;
use super::shared::Handle;
use super::transfer::TaskTransfer;
use crate::sync::attempt::{Check, Refusal, Role};
use crate::sync::fifo::Fifo;
use crate::sync::wait::wakers::Exclusivity::NonExclusive;
use crate::sync::wait::{Waiter, task};

impl<T, F: Flavor> Receiver<T, F> {
    /// Converts the receiver into a `Stream` of its items. The stream ends when
    /// [`recv`](Self::recv) would fail. This method needs the feature `futures`.
    ///
    /// The channel can't tell whether a waiting stream will be polled again, so one send may wake
    /// every waiting stream. For a large pool of workers, [`recv_async`](Self::recv_async) is
    /// cheaper.
    ///
    /// ```
    /// # use futures::StreamExt;
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// std::thread::spawn(move || (1..=3).try_for_each(|n| tx.send(n)));
    /// assert_eq!(rx.into_stream().collect::<Vec<_>>().await, [1, 2, 3]);
    /// # });
    /// ```
    pub fn into_stream(self) -> RecvStream<T, F> {
        RecvStream { inner: TaskTransfer::new(self.0, None), has_ended: false }
    }
}

impl<T, F: Flavor> Sender<T, F> {
    /// Converts the sender into a `Sink`. This method needs the feature `futures`.
    ///
    /// `poll_ready` waits until the channel has room, but doesn't reserve that room. Otherwise an
    /// idle sink would keep the room from other senders. So several sinks can be ready for one free
    /// slot. With a capacity of zero, `poll_ready` doesn't wait for a receiver.
    ///
    /// If `start_send` can't send its item at once, the sink stores that one item. `poll_ready` and
    /// `poll_flush` then wait until the channel has taken the item. So sinks never overfill the
    /// channel, but each sink may hold one extra item. For a strict limit, use
    /// [`reserve_async`](Self::reserve_async).
    ///
    /// Closing the sink flushes it and drops its sender. The channel stays open if it has other
    /// senders.
    ///
    /// ```
    /// # use futures::SinkExt;
    /// # futures::executor::block_on(async {
    /// let (tx, rx) = lockfree_games::sync::channel::bounded(1);
    /// tx.into_sink().send(1).await.unwrap();
    /// assert!(rx.iter().eq([1]));
    /// # });
    /// ```
    pub fn into_sink(self) -> SendSink<T, F> {
        SendSink { inner: Some(TaskTransfer::new(self.0, None)), is_sending: false }
    }
}

/// A receiver as a `Stream`. [`Receiver::into_stream`] creates it.
#[must_use = "a stream does nothing until it is polled"]
pub struct RecvStream<T, F: Flavor = Bounded> {
    inner: TaskTransfer<T, F, Handle<T, F>>,
    has_ended: bool,
}

impl<T, F: Flavor> Stream for RecvStream<T, F> {
    type Item = T;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
        ready!(self.inner.poll(Role::Receiver, NonExclusive, context));
        self.has_ended = self.inner.transfer.item.is_none();
        Poll::Ready(self.inner.transfer.item.take())
    }
}

impl<T, F: Flavor> FusedStream for RecvStream<T, F> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

/// A sender as a `Sink`. [`Sender::into_sink`] creates it.
#[must_use = "a sink does nothing until it is polled"]
pub struct SendSink<T, F: Flavor = Bounded> {
    /// `None` once the sink is closed.
    inner: Option<TaskTransfer<T, F, Handle<T, F>>>,
    /// Whether the sink has accepted an item that is not yet known to be sent.
    is_sending: bool,
}

impl<T, F: Flavor> Sink<T> for SendSink<T, F> {
    type Error = SendError<T>;

    /// A closed channel counts as ready, so that `start_send` can return its item in the error.
    fn poll_ready(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        ready!(self.as_mut().poll_flush(context))?;
        // With a capacity of zero there is no room to wait for.
        if let Some(TaskTransfer { handle, transfer, .. }) = &mut self.inner
            && handle.fifo().capacity() > 0
        {
            let end = handle.end(Role::Sender);
            let operation = |_| if end.would_block() { Err(Refusal::WouldBlock) } else { Ok(()) };
            let mut waiter = Waiter { end, state: &mut transfer.state, operation };
            ready!(task::poll(&mut waiter, context.waker(), NonExclusive, None));
        }
        Poll::Ready(Ok(()))
    }

    fn start_send(mut self: Pin<&mut Self>, item: T) -> Result<(), Self::Error> {
        let Self { inner: Some(TaskTransfer { handle, transfer, .. }), is_sending } = &mut *self
        else {
            return Err(SendError(item));
        };
        assert!(!*is_sending, "`start_send` was called before `poll_ready` was ready");
        transfer.item = Some(item);
        let attempt = handle.push_or_pop(Role::Sender, &mut transfer.item, Check::InTask);
        *is_sending = !matches!(attempt, Ok(_) | Err(Refusal::Closed));
        if *is_sending {
            return Ok(());
        }
        transfer.sent()
    }

    fn poll_flush(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        let Self { inner: Some(inner), is_sending: is_sending @ true } = &mut *self else {
            return Poll::Ready(Ok(()));
        };
        ready!(inner.poll(Role::Sender, NonExclusive, context));
        *is_sending = false;
        Poll::Ready(inner.transfer.sent())
    }

    fn poll_close(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Result<(), Self::Error>> {
        let flushed = ready!(self.as_mut().poll_flush(context));
        self.inner = None;
        Poll::Ready(flushed)
    }
}

impl<T, F: Flavor> fmt::Debug for RecvStream<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.handle.describe("RecvStream", f)
    }
}

impl<T, F: Flavor> fmt::Debug for SendSink<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendSink").field("is_sending", &self.is_sending).finish_non_exhaustive()
    }
}
