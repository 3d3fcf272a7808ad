//! The sending end.

use std::sync::mpsc::{SendError, TrySendError};
use std::time::{Duration, Instant};

use super::either_end::either_end;
use super::error::SendTimeoutError;
use super::flavor::{Bounded, Flavor};
use super::shared::Handle;
use crate::sync::attempt::Role;
use crate::sync::fifo::Fifo;
use crate::sync::wait::thread::{Failure, Wait};

/// The sending end of a channel. Clone it for each thread. Dropping the last one closes the
/// channel.
pub struct Sender<T, F: Flavor = Bounded>(pub(super) Handle<T, F>);

either_end!(Sender);

impl<T, F: Flavor> Sender<T, F> {
    /// Sends `item`, waiting for room.
    ///
    /// # Errors
    /// Hands the item back if the channel is closed, or has no receiver left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, SendError};
    ///
    /// let (tx, rx) = channel::bounded(1);
    /// assert_eq!(tx.send(1), Ok(()));
    /// drop(rx);
    /// assert_eq!(tx.send(2), Err(SendError(2)));
    /// ```
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn send(&self, item: T) -> Result<(), SendError<T>> {
        self.send_or(&mut Some(item), Wait::Forever, SendError, SendError)
    }

    /// Sends `item` if there is room now.
    ///
    /// On a [`lock_free`](super::lock_free) channel this waits for no other thread. On a
    /// [`bounded`](super::bounded) one it waits for a receiver that is emptying the next slot.
    ///
    /// # Errors
    /// Hands the item back if the channel is full or closed, or has no receiver left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, TrySendError};
    ///
    /// let (tx, _rx) = channel::lock_free(1);
    /// assert_eq!(tx.try_send(1), Ok(()));
    /// assert_eq!(tx.try_send(2), Err(TrySendError::Full(2)));
    /// ```
    #[inline]
    pub fn try_send(&self, item: T) -> Result<(), TrySendError<T>> {
        self.send_or(&mut Some(item), Wait::Never, TrySendError::Full, TrySendError::Disconnected)
    }

    /// Sends `item`, waiting at most `timeout` for room. [`Duration::MAX`] waits for ever.
    ///
    /// # Errors
    /// Hands the item back if the time runs out, or as [`send`](Self::send) does.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, SendTimeoutError};
    /// use std::time::Duration;
    ///
    /// let (tx, _rx) = channel::bounded(1);
    /// let patience = Duration::from_millis(1);
    /// assert_eq!(tx.send_timeout(1, patience), Ok(()));
    /// assert_eq!(tx.send_timeout(2, patience), Err(SendTimeoutError::Timeout(2)));
    /// ```
    #[inline]
    pub fn send_timeout(&self, item: T, timeout: Duration) -> Result<(), SendTimeoutError<T>> {
        use SendTimeoutError::{Disconnected, Timeout};
        self.send_or(&mut Some(item), Wait::For(timeout), Timeout, Disconnected)
    }

    /// Sends `item`, waiting for room until `deadline`. If there is room now, it succeeds even
    /// after the deadline, unless a [`bounded`](super::bounded) channel's receiver is still
    /// emptying that slot.
    ///
    /// # Errors
    /// Hands the item back if the time runs out, or as [`send`](Self::send) does.
    ///
    /// ```
    /// let (tx, _rx) = lockfree_games::sync::channel::bounded(1);
    /// let deadline = std::time::Instant::now();
    /// assert!(tx.send_deadline(1, deadline).is_ok());
    /// assert!(tx.send_deadline(2, deadline).unwrap_err().is_timeout());
    /// ```
    #[inline]
    pub fn send_deadline(&self, item: T, deadline: Instant) -> Result<(), SendTimeoutError<T>> {
        use SendTimeoutError::{Disconnected, Timeout};
        self.send_or(&mut Some(item), Wait::Until(deadline), Timeout, Disconnected)
    }

    /// Sends `item` without waiting for room. If the channel is full, this takes out the oldest item
    /// in the same step, and returns it. It suits a meter, where only the latest values matter.
    ///
    /// It waits for other threads just as [`try_send`](Self::try_send) does, so on a
    /// [`lock_free`](super::lock_free) channel it is lock-free. On a [`bounded`](super::bounded) one,
    /// [`len`](Self::len) may be one less while it runs.
    ///
    /// Where no item can be displaced, the one that comes back is `item` itself. That is so if the
    /// capacity is zero and no thread waits to receive, or if permits and send arms hold all the
    /// room. On a `lock_free` channel it is enough that they hold all the free room.
    ///
    /// # Errors
    /// As [`send`](Self::send). The channel then keeps its items.
    ///
    /// ```
    /// let (tx, rx) = lockfree_games::sync::channel::lock_free(2);
    /// assert_eq!([1, 2, 3].map(|n| tx.force_send(n)), [Ok(None), Ok(None), Ok(Some(1))]);
    /// assert!(rx.try_iter().eq([2, 3]));
    /// ```
    pub fn force_send(&self, item: T) -> Result<Option<T>, SendError<T>> {
        let mut item = Some(item);
        match (self.0.send_by_force(&mut item), item) {
            (Err(_), Some(refused)) => Err(SendError(refused)),
            (_, displaced) => Ok(displaced),
        }
    }

    #[inline(always)]
    fn send_or<E>(
        &self,
        item: &mut Option<T>,
        wait: Wait,
        not_ready: fn(T) -> E,
        closed: fn(T) -> E,
    ) -> Result<(), E> {
        let error = match self.0.call(Role::Sender, item, wait) {
            Ok(()) => return Ok(()),
            Err(Failure::NotReady) => not_ready,
            Err(Failure::Closed) => closed,
        };
        Err(error(item.take().expect("a refused item is left in place")))
    }
}
