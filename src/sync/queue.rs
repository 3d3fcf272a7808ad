//! A bounded FIFO queue built on crossbeam's `ArrayQueue`, with blocking, timeouts and closing.
//!
//! `ArrayQueue` is Dmitry Vyukov's bounded MPMC queue. This module adds waiting and closing. For
//! new code, a [`channel`](super::channel) is usually the better choice, because of the limits that
//! are listed under [`Queue`].
//!
//! **Promise.** Items are popped in order, and each at most once. An item that is never popped is
//! dropped with the queue. A push that fails returns its item to the caller. Closing is *exact*: if
//! a push returns `Ok`, its item is popped before any pop reports "closed".
//!
//! **Invariant.** Each successful push notifies the waiting consumers, and each successful pop
//! notifies the waiting producers. An operation takes effect at `ArrayQueue`'s CAS on its tail or
//! head.
//!
//! **A push races a close.** `ArrayQueue`'s tail has no room for a closed flag, so the flag must be
//! in a separate atomic. A separate flag alone is not enough:
//!
//! 1. A producer reads the flag, and finds the queue open.
//! 2. Another thread closes the queue.
//! 3. A consumer finds the queue closed and empty, and stops.
//! 4. The producer pushes, and returns `Ok`. No consumer pops that item.
//!
//! To prevent this, the flag shares a word with a count of the pushes in progress. In step 1, the
//! producer increments the count. In step 3, the consumer waits until the count is zero, and then
//! tries to pop once more.
//!
//! **Progress.** The queue is not lock-free. In `ArrayQueue`, a thread reserves a slot with a CAS,
//! moves the item, and then marks the slot as ready. If the thread is suspended between the CAS and
//! the last step, other threads that reach the same slot spin. Also, a thread that is suspended
//! while it notifies delays the thread that it was about to wake.
//!
//! The models in `loom-tests/queue.rs` check this module with the real source code of `ArrayQueue`.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::attempt::{Check, Refusal, Role};
use super::shim::{ArrayQueue, AtomicU64};
use super::wait::thread::{Failure, Wait, block_on};
use super::wait::{End, Readiness, WaitLists, policy};

/// Each of `ArrayQueue`'s polls reads the other end's position. So even a small one is faster with
/// the gaps between polls that the policy leaves for this capacity.
const SMALLEST_POLLED: usize = 32;

/// In a queue's `state`. The other bits count the pushes in flight.
pub(super) const CLOSED: u64 = 1 << 63;

/// A bounded, closable FIFO. Share it by reference or in an `Arc`.
///
/// The queue has three limits. The [channels](super::channel) don't have the first two, and
/// [`channel::lock_free`](super::channel::lock_free) has none of them.
///
/// - **It never closes automatically.** Nothing closes the queue when a thread returns early or
///   panics.
/// - **It doesn't suit real-time threads.** A push or pop spins without a time limit on a slot that
///   another thread is still writing or reading, even if the call has a timeout. A spinning
///   real-time thread can prevent that other thread from ever running again on the same core.
/// - **It doesn't suit signal handlers.** For the same reason, `try_push` in a signal handler can
///   hang if the signal interrupted an operation on the queue.
///
/// ```
/// use lockfree_games::sync::Queue;
/// use std::num::NonZeroUsize;
///
/// let queue = Queue::new(NonZeroUsize::new(2).unwrap());
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         (1..=5).for_each(|n| queue.push(n).unwrap());
///         queue.close();
///     });
///     let received: Vec<_> = queue.iter().collect();
///     assert_eq!(received, [1, 2, 3, 4, 5]);
/// });
/// ```
pub struct Queue<T> {
    items: ArrayQueue<T>,
    state: CachePadded<AtomicU64>,
    waiting: Waiting,
    lists: WaitLists,
}

/// What [`Queue::push`] and [`Queue::pop`] do when the queue is full or empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// Sleep on a futex immediately. `ArrayQueue` itself still spins on a slot that another thread
    /// is writing or reading.
    Park,
    /// Spin and yield for a bounded time, and then sleep, as the [channels](super::channel) do.
    SpinThenPark,
}

impl<T> Queue<T> {
    /// Creates an empty queue that uses [`Waiting::SpinThenPark`].
    ///
    /// # Panics
    /// If `capacity` items would take more than `isize::MAX` bytes.
    pub fn new(capacity: NonZeroUsize) -> Self {
        Self::with_waiting(capacity, Waiting::SpinThenPark)
    }

    /// Creates an empty queue that waits in the given way. This call allocates all the memory that
    /// the queue needs.
    ///
    /// # Panics
    /// If `capacity` items would take more than `isize::MAX` bytes.
    pub fn with_waiting(capacity: NonZeroUsize, waiting: Waiting) -> Self {
        let polls = waiting == Waiting::SpinThenPark;
        let lists = WaitLists::new(capacity.get().max(SMALLEST_POLLED), polls);
        let (items, state) = (ArrayQueue::new(capacity.get()), AtomicU64::new(0).into());
        Self { items, state, waiting, lists }
    }

    /// Appends `item` if there is room now.
    ///
    /// # Errors
    /// Returns the item if the queue is full or closed.
    #[inline]
    pub fn try_push(&self, item: T) -> Result<(), TryPushError<T>> {
        if !self.begin_push() {
            return Err(TryPushError::Closed(item));
        }
        let pushed = self.items.push(item);
        // Ordering: this releases the push to whoever reads the state. `ArrayQueue` doesn't promise
        // that its CAS is SeqCst, so this one stands in for the fence before the notify.
        self.state.fetch_sub(1, SeqCst);
        pushed.map_err(TryPushError::Full)?;
        self.end(Role::Receiver).notify(1);
        Ok(())
    }

    /// Appends `item`, waiting for room.
    ///
    /// # Errors
    /// Returns the item if the queue is closed.
    #[inline]
    pub fn push(&self, item: T) -> Result<(), Closed<T>> {
        self.push_within(item, Wait::Forever).map_err(|error| Closed(error.into_inner()))
    }

    /// Appends `item`, waiting at most `timeout` for room. [`Duration::MAX`] waits for ever.
    ///
    /// # Errors
    /// Returns the item if the queue is closed, or is still full when the timeout expires.
    pub fn push_timeout(&self, item: T, timeout: Duration) -> Result<(), TryPushError<T>> {
        self.push_within(item, Wait::For(timeout))
    }

    /// Appends `item`, waiting for room until `deadline`.
    ///
    /// # Errors
    /// Returns the item if the queue is closed, or is still full at the deadline.
    pub fn push_deadline(&self, item: T, deadline: Instant) -> Result<(), TryPushError<T>> {
        self.push_within(item, Wait::Until(deadline))
    }

    /// Takes the oldest item, if there is one now.
    ///
    /// # Errors
    /// [`TryPopError::Empty`] if the queue is empty and open, or [`TryPopError::Closed`] if it is
    /// empty and closed.
    #[inline]
    pub fn try_pop(&self) -> Result<T, TryPopError> {
        self.pop_within(Wait::Never)
    }

    /// Takes the oldest item, waiting for one. Returns `None` if the queue is closed and empty.
    #[inline]
    pub fn pop(&self) -> Option<T> {
        self.pop_within(Wait::Forever).ok()
    }

    /// Takes the oldest item, waiting at most `timeout` for one. [`Duration::MAX`] waits for ever.
    ///
    /// # Errors
    /// If the queue is closed and empty, or is still empty when the timeout expires.
    ///
    /// ```
    /// use lockfree_games::sync::queue::{Queue, TryPopError};
    /// use std::{num::NonZeroUsize, time::Duration};
    ///
    /// let queue = Queue::<u8>::new(NonZeroUsize::MIN);
    /// assert_eq!(queue.pop_timeout(Duration::from_millis(1)), Err(TryPopError::Empty));
    /// ```
    pub fn pop_timeout(&self, timeout: Duration) -> Result<T, TryPopError> {
        self.pop_within(Wait::For(timeout))
    }

    /// Takes the oldest item, waiting for one until `deadline`.
    ///
    /// # Errors
    /// If the queue is closed and empty, or is still empty at the deadline.
    pub fn pop_deadline(&self, deadline: Instant) -> Result<T, TryPopError> {
        self.pop_within(Wait::Until(deadline))
    }

    /// An iterator that waits for each item, and ends when the queue is closed and empty.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// Makes later pushes fail, and wakes every waiting thread. Queued items can still be popped.
    ///
    /// Consumers receive every item whose push returns `Ok` before any pop reports "closed". A
    /// thread whose push or pop reports "closed" also sees everything that the closing thread wrote
    /// before it closed the queue.
    pub fn close(&self) {
        // Ordering: Release pairs with `state`.
        self.state.fetch_or(CLOSED, Release);
        self.lists.wake_everyone();
    }

    /// Whether [`close`](Self::close) has been called. The queue may still hold items.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.state() & CLOSED != 0
    }

    /// The number of queued items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether [`len`](Self::len) is zero.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The maximum number of items that the queue can hold.
    pub fn capacity(&self) -> usize {
        self.items.capacity()
    }

    #[inline]
    fn state(&self) -> u64 {
        // Ordering: Acquire pairs with `close` and with the end of each push, so we see all that came
        // before them.
        self.state.load(Acquire)
    }

    /// Counts a push as in flight, unless the queue is closed.
    #[inline]
    fn begin_push(&self) -> bool {
        // Ordering: only the order of this and the close matters, and they change one word.
        let count = |state| self.state.compare_exchange(state, state + 1, Relaxed, Relaxed);
        let mut counted = count(0);
        while let Err(state) = counted {
            if state & CLOSED != 0 {
                // Asking again acquires the closer's work.
                return !self.is_closed();
            }
            counted = count(state).inspect_err(|_| policy::pause_for_a_batch(self.capacity()));
        }
        true
    }

    #[inline]
    fn pop_and_notify(&self) -> Option<T> {
        self.items.pop().inspect(|_| self.lists.of(Role::Sender).threads.notify_one())
    }

    #[inline]
    fn end(&self, role: Role) -> End<'_> {
        End { fifo: self, lists: &self.lists, role }
    }

    #[inline(always)]
    fn push_within(&self, item: T, wait: Wait) -> Result<(), TryPushError<T>> {
        wait.count_items(Role::Sender, 1);
        match self.try_push(item) {
            Err(TryPushError::Full(item)) => self.push_again(&mut Some(item), wait),
            other => other,
        }
    }

    #[cold]
    fn push_again(&self, pending: &mut Option<T>, wait: Wait) -> Result<(), TryPushError<T>> {
        let result = block_on(self.end(Role::Sender), wait, Some(Refusal::WouldBlock), |_| {
            let (item, refusal) = match self.try_push(pending.take().expect("an item to push")) {
                Ok(()) => return Ok(()),
                Err(TryPushError::Full(item)) => (item, Refusal::WouldBlock),
                Err(TryPushError::Closed(item)) => (item, Refusal::Closed),
            };
            *pending = Some(item);
            Err(refusal)
        });
        let error = match result {
            Err(Failure::Closed) => TryPushError::Closed,
            _ => TryPushError::Full,
        };
        pending.take().map_or(Ok(()), |item| Err(error(item)))
    }

    #[inline(always)]
    fn pop_within(&self, wait: Wait) -> Result<T, TryPopError> {
        wait.count_items(Role::Receiver, 1);
        match self.pop_and_notify() {
            Some(item) => Ok(item),
            None if matches!(wait, Wait::Never) && !self.is_closed() => Err(TryPopError::Empty),
            None => self.pop_again(wait),
        }
    }

    #[cold]
    fn pop_again(&self, wait: Wait) -> Result<T, TryPopError> {
        let (mut item, first) = (None, Some(Refusal::WouldBlock).filter(|_| !self.is_closed()));
        let result = block_on(self.end(Role::Receiver), wait, first, |check| {
            // The state comes first, so that the pop sees each push that has left the count.
            let state = if check == Check::Quick { 0 } else { self.state() };
            item = self.pop_and_notify();
            match state {
                _ if item.is_some() => Ok(()),
                ..CLOSED => Err(Refusal::WouldBlock),
                CLOSED => Err(Refusal::Closed),
                _ => Err(Refusal::HalfFinished),
            }
        });
        item.ok_or(if result == Err(Failure::Closed) {
            TryPopError::Closed
        } else {
            TryPopError::Empty
        })
    }
}

impl<T> Readiness for Queue<T> {
    fn would_block(&self, role: Role) -> bool {
        let is_stuck = if role == Role::Sender { self.items.is_full() } else { self.is_empty() };
        is_stuck && !self.is_closed()
    }
}

/// An iterator that pops items, waiting for each one. [`Queue::iter`] creates it.
#[derive(Debug)]
#[must_use = "an iterator does nothing until it is used"]
pub struct Iter<'a, T>(&'a Queue<T>);

impl<T> Iterator for Iter<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.pop()
    }
}

impl<'a, T> IntoIterator for &'a Queue<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> fmt::Debug for Queue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("capacity", &self.items.capacity())
            .field("waiting", &self.waiting)
            .finish_non_exhaustive()
    }
}

/// The error of [`Queue::push`] on a closed queue. It contains the item that was not pushed.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the queue is closed")]
pub struct Closed<T>(pub T);

impl<T> Closed<T> {
    /// The item that was not pushed.
    pub fn into_inner(self) -> T {
        self.0
    }
}

/// The output omits the item, so that `unwrap` compiles even if `T` is not `Debug`.
impl<T> fmt::Debug for Closed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Closed(..)")
    }
}

/// Why [`Queue::try_push`] or a timed push failed. Each variant contains the item that was not
/// pushed.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum TryPushError<T> {
    /// The queue is full.
    #[error("the queue is full")]
    Full(T),
    /// The queue is closed, so no push that starts later will succeed.
    #[error("the queue is closed")]
    Closed(T),
}

impl<T> TryPushError<T> {
    /// The item that was not pushed.
    pub fn into_inner(self) -> T {
        let (Self::Full(item) | Self::Closed(item)) = self;
        item
    }
}

/// The output omits the item, so that `unwrap` compiles even if `T` is not `Debug`.
impl<T> fmt::Debug for TryPushError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full(_) => "Full(..)",
            Self::Closed(_) => "Closed(..)",
        })
    }
}

/// Why [`Queue::try_pop`] or a timed pop returned no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TryPopError {
    /// The queue is empty, but an item may still arrive.
    #[error("the queue is empty")]
    Empty,
    /// The queue is closed and empty.
    #[error("the queue is closed")]
    Closed,
}
