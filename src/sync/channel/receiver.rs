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

/// The receiving end of a channel. Clone it for each thread; each item goes to one of them.
///
/// Dropping the last one closes the channel and drops every queued item. If an item's destructor
/// panics, the rest are dropped before the panic goes on.
pub struct Receiver<T, F: Flavor = Bounded>(pub(super) Handle<T, F>);

either_end!(Receiver);

impl<T, F: Flavor> Receiver<T, F> {
    /// Takes the oldest item, waiting for one.
    ///
    /// # Errors
    /// If the channel is empty, and is closed or has no sender left.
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

    /// Takes the oldest item, if there is one now.
    ///
    /// On a [`lock_free`](super::lock_free) channel this waits for no other thread. On a
    /// [`bounded`](super::bounded) one it waits for a sender that is filling the next slot.
    ///
    /// # Errors
    /// If the channel is empty. The error says whether more items can come.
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

    /// Takes the oldest item, waiting at most `timeout` for one. [`Duration::MAX`] waits for ever.
    ///
    /// # Errors
    /// If the time runs out, or as [`recv`](Self::recv) does.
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

    /// Takes the oldest item, waiting for one until `deadline`. If there is one now, it succeeds
    /// even after the deadline, unless it is behind another thread's half-finished operation. A
    /// [`lock_free`](super::lock_free) channel has none of those.
    ///
    /// # Errors
    /// If the time runs out, or as [`recv`](Self::recv) does.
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

    /// Waits for one item, and appends it and those that are ready behind it to `items`, at most
    /// `limit` in all. Returns how many it appended. A limit of zero returns `Ok(0)` at once.
    ///
    /// It blocks the thread. In a task, use [`recv_many_async`](Self::recv_many_async).
    ///
    /// It doesn't allocate if `items` has room for `limit` more.
    ///
    /// # Errors
    /// As [`recv`](Self::recv).
    ///
    /// # Panics
    /// If `items` can't grow by even one item. The channel is then unchanged.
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

    /// An iterator that waits for each item, and ends when [`recv`](Self::recv) fails.
    pub fn iter(&self) -> Iter<'_, T, F> {
        Iter(self)
    }

    /// An iterator over the items that are there now. It ends when [`try_recv`](Self::try_recv)
    /// fails.
    pub fn try_iter(&self) -> TryIter<'_, T, F> {
        TryIter(self)
    }

    /// Takes the items that are queued now, oldest first. Unlike [`try_iter`](Self::try_iter), it
    /// takes them all before it returns, and no more than [`len`](Self::len) was at the start.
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

/// See [`Receiver::iter`].
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'a, T, F: Flavor = Bounded>(&'a Receiver<T, F>);

/// See [`Receiver::try_iter`].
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
