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

/// The sending end of a channel. Clone it for each thread. Dropping the last sender closes the
/// channel.
pub struct Sender<T, F: Flavor = Bounded>(pub(super) Handle<T, F>);

either_end!(Sender);

impl<T, F: Flavor> Sender<T, F> {
    /// Sends `item`. If the channel is full, this blocks the thread until there is room.
    ///
    /// # Errors
    /// Returns the item in the error if the channel is closed or has no receiver left.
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
    /// On a [`lock_free`](super::lock_free) channel, this never waits for another thread. On a
    /// [`bounded`](super::bounded) channel, it waits for a thread that is in the middle of an
    /// operation, such as a receiver that is still emptying the next slot.
    ///
    /// # Errors
    /// Returns the item in the error if the channel is full, is closed or has no receiver left.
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

    /// Sends `item`, waiting at most `timeout` for room. A timeout of [`Duration::MAX`] never
    /// expires.
    ///
    /// # Errors
    /// Returns the item in the error if the time runs out, or if the channel is closed or has no
    /// receiver left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, SendTimeoutError};
    /// use std::time::Duration;
    ///
    /// let (tx, _rx) = channel::bounded(1);
    /// let timeout = Duration::from_millis(1);
    /// assert_eq!(tx.send_timeout(1, timeout), Ok(()));
    /// assert_eq!(tx.send_timeout(2, timeout), Err(SendTimeoutError::Timeout(2)));
    /// ```
    #[inline]
    pub fn send_timeout(&self, item: T, timeout: Duration) -> Result<(), SendTimeoutError<T>> {
        use SendTimeoutError::{Disconnected, Timeout};
        self.send_or(&mut Some(item), Wait::For(timeout), Timeout, Disconnected)
    }

    /// Sends `item`, waiting for room until `deadline`.
    ///
    /// If there is room now, the send succeeds even after the deadline. The exception is a
    /// [`bounded`](super::bounded) channel on which another thread is in the middle of an
    /// operation, such as a receiver that is still emptying the next slot.
    ///
    /// # Errors
    /// Returns the item in the error if the time runs out, or if the channel is closed or has no
    /// receiver left.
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

    /// Sends `item` without waiting for room. If the channel is full, this removes the oldest item
    /// in the same step, and returns it. Use it when only the latest values matter, such as the
    /// readings of a sensor.
    ///
    /// This call waits for other threads in the same cases as [`try_send`](Self::try_send). So it
    /// is lock-free on a [`lock_free`](super::lock_free) channel. On a [`bounded`](super::bounded)
    /// channel, [`len`](Self::len) may be lower by one while the call runs.
    ///
    /// If the call finds no room and can't remove an item, it sends nothing and returns
    /// `Ok(Some(item))`. This happens in three cases:
    ///
    /// - The capacity is zero, and no thread is waiting to receive.
    /// - Permits and send arms hold the whole capacity.
    /// - On a `lock_free` channel, permits and send arms hold all the room that items don't occupy.
    ///
    /// # Errors
    /// Returns `item` in the error if the channel is closed or has no receiver left. No queued item
    /// is removed in that case.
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
