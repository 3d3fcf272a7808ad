//! A bounded FIFO for many producers and many consumers, with blocking and close.
//!
//! **Promise.** Every accepted item is popped at most once, in order, and is otherwise dropped
//! with the queue. A refused item is handed back. A push that finished before [`Queue::close`] is
//! delivered before any pop reports "closed". A push that races `close` may be accepted after a
//! consumer has seen "closed"; a later pop still returns that item.
//!
//! **Invariant.** Each push is followed by a notify to the consumers, and each pop by one to the
//! producers. An operation takes effect at `ArrayQueue`'s CAS on its tail or head. That CAS is
//! SeqCst, so the notify needs no fence of its own.
//!
//! **Progress.** Not formally lock-free: inside `ArrayQueue`, a thread that is suspended between
//! its CAS and its stamp makes the threads that reach the same slot spin. One that is suspended
//! in its notify delays the sleeper that it was waking.
//!
//! Checked by `loom-tests/queue.rs`, on the real source of `ArrayQueue`.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use crossbeam_utils::CachePadded;

use super::EventCount;
use super::shim::{ArrayQueue, AtomicBool};
use super::spin::Spin;
use super::yielder::Yielder;

/// A bounded, closable FIFO. Share it by reference or in an `Arc`.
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
///     let received: Vec<_> = std::iter::from_fn(|| queue.pop()).collect();
///     assert_eq!(received, [1, 2, 3, 4, 5]);
/// });
/// ```
pub struct Queue<T> {
    items: ArrayQueue<T>,
    closed: AtomicBool,
    waiting: Waiting,
    consumers: CachePadded<Side>,
    producers: CachePadded<Side>,
    yielder: CachePadded<Yielder>,
}

/// What [`Queue::push`] and [`Queue::pop`] do when they can't go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// Sleep on a futex at once.
    Park,
    /// First spin for about two microseconds and yield up to 8 times, or 128 while the other side
    /// is waiting for a core. Each step is skipped while it keeps failing. One call in 32,768
    /// yields even if it needn't wait. No call yields while yields keep losing the core to others.
    SpinThenPark,
}

/// The threads that wait for one thing: an item, or room.
struct Side {
    event: EventCount,
    spin: Spin,
}

impl Side {
    fn wants_a_core(&self) -> bool {
        self.spin.anyone_standing_by() || self.event.is_waking()
    }
}

impl<T> Queue<T> {
    /// An empty queue that waits by [`Waiting::SpinThenPark`].
    pub fn new(capacity: NonZeroUsize) -> Self {
        Self::with_waiting(capacity, Waiting::SpinThenPark)
    }

    /// An empty queue that waits in the given way. All its memory is allocated here.
    pub fn with_waiting(capacity: NonZeroUsize, waiting: Waiting) -> Self {
        let side =
            || CachePadded::new(Side { event: EventCount::new(), spin: Spin::new(capacity.get()) });
        Self {
            items: ArrayQueue::new(capacity.get()),
            closed: AtomicBool::new(false),
            waiting,
            consumers: side(),
            producers: side(),
            yielder: CachePadded::default(),
        }
    }

    /// Appends `item`, or hands it back if the queue is full or closed.
    #[inline]
    pub fn try_push(&self, item: T) -> Result<(), TryPushError<T>> {
        if self.is_closed() {
            return Err(TryPushError::Closed(item));
        }
        self.items.push(item).map_err(TryPushError::Full)?;
        self.consumers.event.notify_one_after_seq_cst();
        Ok(())
    }

    /// Appends `item`, waiting for room. Hands it back if the queue is closed.
    #[inline]
    pub fn push(&self, item: T) -> Result<(), Closed<T>> {
        let mut pending = Some(item);
        self.wait(&self.producers, &self.consumers, || match self.try_push(pending.take()?) {
            Ok(()) => Some(Ok(())),
            Err(TryPushError::Closed(item)) => Some(Err(Closed(item))),
            Err(TryPushError::Full(item)) => {
                pending = Some(item);
                None
            }
        })
    }

    /// Takes the oldest item, if there is one.
    #[inline]
    pub fn try_pop(&self) -> Result<T, TryPopError> {
        let item = match self.items.pop() {
            Some(item) => item,
            // A push and then a close may have come since the first look.
            None if self.is_closed() => self.items.pop().ok_or(TryPopError::Closed)?,
            None => return Err(TryPopError::Empty),
        };
        self.producers.event.notify_one_after_seq_cst();
        Ok(item)
    }

    /// Takes the oldest item, waiting for one. `None` means closed and empty.
    #[inline]
    pub fn pop(&self) -> Option<T> {
        self.wait(&self.consumers, &self.producers, || match self.try_pop() {
            Ok(item) => Some(Some(item)),
            Err(TryPopError::Closed) => Some(None),
            Err(TryPopError::Empty) => None,
        })
    }

    /// Refuses further pushes and wakes every waiter. Queued items can still be popped.
    ///
    /// A thread that is told "closed" also sees whatever the closer wrote before.
    pub fn close(&self) {
        // Ordering: Release pairs with `is_closed`.
        self.closed.store(true, Release);
        self.consumers.event.notify_all();
        self.producers.event.notify_all();
    }

    #[inline]
    fn is_closed(&self) -> bool {
        // Ordering: Acquire pairs with `close`, so we see every push and write that came before it.
        self.closed.load(Acquire)
    }

    #[inline]
    fn wait<R>(&self, side: &Side, partners: &Side, mut poll: impl FnMut() -> Option<R>) -> R {
        if self.waiting == Waiting::SpinThenPark {
            self.yielder.between_operations();
        }
        poll().unwrap_or_else(|| self.wait_longer(side, partners, poll))
    }

    #[cold]
    fn wait_longer<R>(
        &self,
        side: &Side,
        partners: &Side,
        mut poll: impl FnMut() -> Option<R>,
    ) -> R {
        let spun = match self.waiting {
            Waiting::Park => None,
            Waiting::SpinThenPark => {
                side.spin.until(&self.yielder, &mut poll, || partners.wants_a_core())
            }
        };
        spun.unwrap_or_else(|| side.event.wait_until(poll))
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

/// [`Queue::push`] found the queue closed. This is the item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the queue is closed")]
pub struct Closed<T>(pub T);

/// Why [`Queue::try_push`] handed its item back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TryPushError<T> {
    /// There is no room now.
    #[error("the queue is full")]
    Full(T),
    /// No push that starts later will succeed.
    #[error("the queue is closed")]
    Closed(T),
}

/// Why [`Queue::try_pop`] returned no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TryPopError {
    /// There is no item now.
    #[error("the queue is empty")]
    Empty,
    /// The queue is closed and empty.
    #[error("the queue is closed")]
    Closed,
}
