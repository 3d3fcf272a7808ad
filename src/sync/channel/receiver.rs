//! The receiving end, and its iterators.

use std::iter::FusedIterator;
use std::sync::mpsc::{RecvError, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use std::vec;

use super::either_end::either_end;
use super::flavor::{Bounded, Flavor};
use super::shared::Handle;
use crate::sync::attempt::Role;
use crate::sync::fifo::Fifo;
use crate::sync::wait::thread::{Failure, Wait};

/// The receiving end of a channel. Clone it for each thread. Each item goes to exactly one
/// receiver.
///
/// Dropping the last receiver closes the channel and drops every queued item. If an item's
/// destructor panics, the remaining items are dropped before the panic continues.
pub struct Receiver<T, F: Flavor = Bounded>(pub(super) Handle<T, F>);

either_end!(Receiver);

impl<T, F: Flavor> Receiver<T, F> {
    /// Receives the oldest item. If the channel is empty, this blocks the thread until an item
    /// arrives.
    ///
    /// # Errors
    /// If the channel is empty and can get no more items, because it is closed or has no sender
    /// left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, RecvError};
    ///
    /// let (tx, rx) = channel::bounded(1);
    /// std::thread::spawn(move || tx.send(1));
    /// assert_eq!(rx.recv(), Ok(1));
    /// assert_eq!(rx.recv(), Err(RecvError));
    /// ```
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_or(Wait::Forever, RecvError, RecvError)
    }

    /// Receives the oldest item, if there is one now.
    ///
    /// On a [`lock_free`](super::lock_free) channel, this never waits for another thread. On the
    /// other channels, it waits for a thread that is in the middle of an operation, such as a
    /// sender that is still filling the next slot. With a capacity of zero, it may also wait while
    /// a send arm of a [`select!`](super::select!) evaluates its item.
    ///
    /// # Errors
    /// If the channel is empty. The error is `Empty` if the channel is still open, and
    /// `Disconnected` if it is closed or has no sender left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, TryRecvError};
    ///
    /// let (tx, rx) = channel::bounded::<u8>(1);
    /// assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    /// drop(tx);
    /// assert_eq!(rx.try_recv(), Err(TryRecvError::Disconnected));
    /// ```
    #[inline]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.recv_or(Wait::Never, TryRecvError::Empty, TryRecvError::Disconnected)
    }

    /// Receives the oldest item, waiting at most `timeout` for one. A timeout of [`Duration::MAX`]
    /// never expires.
    ///
    /// # Errors
    /// `Timeout` if the time runs out. `Disconnected` in the cases where [`recv`](Self::recv)
    /// fails.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, RecvTimeoutError};
    /// use std::time::Duration;
    ///
    /// let (_tx, rx) = channel::bounded::<u8>(1);
    /// assert_eq!(rx.recv_timeout(Duration::from_millis(1)), Err(RecvTimeoutError::Timeout));
    /// ```
    #[inline]
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.recv_or(Wait::For(timeout), RecvTimeoutError::Timeout, RecvTimeoutError::Disconnected)
    }

    /// Receives the oldest item, waiting for one until `deadline`.
    ///
    /// If there is an item now, the call succeeds even after the deadline. The exception is an item
    /// that is queued behind another thread's half-finished operation. A
    /// [`lock_free`](super::lock_free) channel has no half-finished operations.
    ///
    /// # Errors
    /// `Timeout` if the time runs out. `Disconnected` in the cases where [`recv`](Self::recv)
    /// fails.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, RecvTimeoutError};
    ///
    /// let (tx, rx) = channel::bounded(1);
    /// let deadline = std::time::Instant::now();
    /// tx.send(1).unwrap();
    /// assert_eq!(rx.recv_deadline(deadline), Ok(1));
    /// assert_eq!(rx.recv_deadline(deadline), Err(RecvTimeoutError::Timeout));
    /// ```
    #[inline]
    pub fn recv_deadline(&self, deadline: Instant) -> Result<T, RecvTimeoutError> {
        use RecvTimeoutError::{Disconnected, Timeout};
        self.recv_or(Wait::Until(deadline), Timeout, Disconnected)
    }

    /// Receives a batch of at most `limit` items, appends them to `items`, and returns their
    /// number.
    ///
    /// The call waits only for the first item, and then takes the further items that are ready. If
    /// `limit` is zero, it returns `Ok(0)` at once. It doesn't reallocate `items` if `items` has
    /// spare capacity for `limit` items.
    ///
    /// This call blocks the thread. In a task, use [`recv_many_async`](Self::recv_many_async).
    ///
    /// # Errors
    /// In the same cases as [`recv`](Self::recv).
    ///
    /// # Panics
    /// If `items` can't grow by even one item. The channel is unchanged in that case.
    ///
    /// ```
    /// use lockfree_games::sync::channel;
    ///
    /// let (tx, rx) = channel::bounded(8);
    /// (1..=3).for_each(|n| tx.send(n).unwrap());
    /// let mut batch = Vec::new();
    /// assert_eq!(rx.recv_many(&mut batch, 2), Ok(2));
    /// assert_eq!(rx.recv_many(&mut batch, 2), Ok(1));
    /// assert_eq!(batch, [1, 2, 3]);
    /// ```
    #[inline]
    pub fn recv_many(&self, items: &mut Vec<T>, limit: usize) -> Result<usize, RecvError> {
        if limit == 0 { Ok(0) } else { self.0.receive_many(items, limit).map_err(|_| RecvError) }
    }

    /// Returns an iterator that waits for each item. It ends when [`recv`](Self::recv) fails.
    pub fn iter(&self) -> Iter<'_, T, F> {
        Iter(self)
    }

    /// Returns an iterator that calls [`try_recv`](Self::try_recv) for each item, and ends when
    /// that call fails. It also yields items that arrive during the iteration.
    pub fn try_iter(&self) -> TryIter<'_, T, F> {
        TryIter(self)
    }

    /// Receives the items that are queued now, oldest first.
    ///
    /// Unlike [`try_iter`](Self::try_iter), this removes the items from the channel before it
    /// returns. It takes at most as many items as [`len`](Self::len) reported at the start of the
    /// call.
    ///
    /// ```
    /// let (tx, rx) = lockfree_games::sync::channel::unbounded();
    /// (1..=3).for_each(|n| tx.send(n).unwrap());
    /// let items = rx.drain();
    /// tx.send(4).unwrap();
    /// assert!(items.eq([1, 2, 3]));
    /// ```
    pub fn drain(&self) -> vec::IntoIter<T> {
        Vec::from_iter(self.try_iter().take(self.len())).into_iter()
    }

    #[inline(always)]
    fn recv_or<E>(&self, wait: Wait, not_ready: E, closed: E) -> Result<T, E> {
        let mut item = None;
        let result = self.0.call(Role::Receiver, &mut item, wait);
        item.ok_or(if result == Err(Failure::Closed) { closed } else { not_ready })
    }

    #[inline(always)]
    fn next_item(&self, wait: Wait) -> Option<T> {
        let mut item = None;
        let _ = self.0.call(Role::Receiver, &mut item, wait);
        item
    }
}

/// An iterator that waits for each item. [`Receiver::iter`] creates it.
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'a, T, F: Flavor = Bounded>(&'a Receiver<T, F>);

/// An iterator that ends when the channel is empty. [`Receiver::try_iter`] creates it.
#[must_use = "an iterator does nothing until it is used"]
pub struct TryIter<'a, T, F: Flavor = Bounded>(&'a Receiver<T, F>);

/// Like [`Iter`], but it owns its receiver.
#[must_use = "an iterator does nothing until it is used"]
pub struct IntoIter<T, F: Flavor = Bounded>(Receiver<T, F>);

macro_rules! iterator {
    ($name:ident$(<$lifetime:lifetime>)?, $wait:expr) => {
        impl<T, F: Flavor> Iterator for $name<$($lifetime,)? T, F> {
            type Item = T;

            #[inline]
            fn next(&mut self) -> Option<T> {
                self.0.next_item($wait)
            }
        }

        impl<T, F: Flavor> std::fmt::Debug for $name<$($lifetime,)? T, F> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    };
}

iterator!(Iter<'_>, Wait::Forever);
iterator!(TryIter<'_>, Wait::Never);
iterator!(IntoIter, Wait::Forever);

impl<T, F: Flavor> FusedIterator for Iter<'_, T, F> {}
impl<T, F: Flavor> FusedIterator for IntoIter<T, F> {}

impl<T, F: Flavor> IntoIterator for Receiver<T, F> {
    type Item = T;
    type IntoIter = IntoIter<T, F>;

    fn into_iter(self) -> Self::IntoIter {
        IntoIter(self)
    }
}

impl<'a, T, F: Flavor> IntoIterator for &'a Receiver<T, F> {
    type Item = T;
    type IntoIter = Iter<'a, T, F>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
