//! Multi-producer, multi-consumer channels for threads and async tasks.
//!
//! Every channel makes three promises. Their few [exceptions](#exceptions) are listed below.
//!
//! 1. **Closing loses no item.** Items are received in order, each exactly once. If a send returned
//!    `Ok`, its item is received before any receiver gets a "disconnected" error.
//! 2. **Cancelling is safe.** A future that is dropped before it is ready has neither sent nor
//!    received an item.
//! 3. **No wake-up is lost.** A cancelled future passes its wake-up to another waiter. An idle
//!    stream or sink never takes a wake-up away from another waiter.
//!
//! ```
//! use lockfree_games::sync::channel;
//!
//! let (tx, rx) = channel::bounded(16);
//! for worker in 0..4 {
//!     let tx = tx.clone();
//!     std::thread::spawn(move || tx.send(worker * 10));
//! }
//! drop(tx);
//! assert_eq!(rx.iter().sum::<i32>(), 60);
//! ```
//!
//! # Choosing a channel
//!
//! | Constructor | Capacity | Choose it when |
//! |---|---|---|
//! | [`bounded(n)`](bounded) | exactly `n` | Senders should wait while the channel is full. |
//! | [`bounded(0)`](bounded) | zero | A send must wait until a receiver has the item. |
//! | [`unbounded()`](unbounded) | no limit | Senders must never wait for room. |
//! | [`lock_free(n)`](lock_free) | exactly `n` | A signal handler or a real-time thread uses it. |
//!
//! `bounded(n)` suits most programs. On a `lock_free` channel, a suspended thread can't block
//! another thread's `try_send` or `try_recv`.
//!
//! Any channel closes when its last sender or its last receiver is dropped, or when
//! [`close`](Sender::close) is called.
//!
//! All channels support timeouts, [batches](Receiver::recv_many), [permits](Sender::reserve),
//! [futures](Receiver::recv_async) and [`select!`]. The module also has [timers](after). The method
//! names follow crossbeam-channel, and the error types are those of `std::sync::mpsc`.
//! [The migration guide](crate::migration) lists the differences from crossbeam-channel, flume,
//! tokio's mpsc and async-channel.
//!
//! # Terms
//!
//! - A *handle* is a [`Sender`] or a [`Receiver`]. The senders form one *end* of the channel, and
//!   the receivers form the other end.
//! - *Room* is free capacity. A [`Permit`] holds room for one item that will be sent later.
//! - A *waiter* is a thread, select, future, stream or sink that waits for an item or for room.
//! - A *rendezvous* is a channel whose capacity is zero.
//! - A *send arm* is a `send` arm of [`select!`], or an arm added by [`Selector::send_with`]. The
//!   arm *wins* when the select chooses it. It then has a permit, and evaluates its item.
//! - A thread is *suspended* while it doesn't run, for example because it was preempted.
//!
//! # Exceptions
//!
//! ## Items that no receiver gets
//!
//! - Dropping the last receiver drops the items that are still queued.
//! - On a full channel, [`force_send`](Sender::force_send) removes the oldest item and returns it
//!   to the caller.
//!
//! ## Cancelling a send on a rendezvous
//!
//! A receiver can take the item of a pending send future between two polls. So a send future that
//! is dropped before it is ready may have delivered its item. [`SendFuture::cancel`] tells you
//! whether it has.
//!
//! ## A future that is woken but never polled
//!
//! A future that is woken, and then neither polled nor dropped, keeps its wake-up. This can delay
//! the receipt of one item, or the use of room for one item.
//!
//! Such futures can't block a call at the other end, as long as another waiter is a thread, or a
//! future that is still polled. The blocked call wakes the other end's waiters one at a time, until
//! no waiter is left there or none can proceed. Between these wake-ups, a blocked task wakes
//! itself, and a blocked thread sleeps for one millisecond. A call that gives up, such as a failed
//! `try_send`, also wakes one more waiter.
//!
//! ## A thread that is suspended before its wake call
//!
//! A send first adds its item, and then wakes one sleeping receiver. If the sender is suspended
//! between these two steps, at most one receiver stays asleep although an item is available for it.
//! The delayed receiver need not be the same one all the time, and later sends may not wake it. It
//! wakes when the sender resumes, when its own timeout expires, or when the channel is closed.
//!
//! The suspended sender delays nothing else. `try_recv` finds every item, and `recv` doesn't go to
//! sleep while there is an item. In the same way, a suspended receiver can delay one sleeping
//! sender per item that it took. A thread that is suspended inside `close` can delay all the
//! sleeping threads, until another thread calls `close`.
//!
//! The delayed waiter may also be a task or a select. A close doesn't wake such a waiter: it waits
//! until the suspended thread resumes.
//!
//! # Further guarantees
//!
//! These guarantees and the three promises form the channel's *contract*. `src/sync/wait`
//! implements the rules about waiting, and `src/sync/fifo` stores the items.
//!
//! ## Wake-ups and fairness
//!
//! - An idle channel wakes nobody.
//! - One step of a call, such as an attempt, a poll or a drop, wakes at most two futures. But a
//!   batch receive may wake one future per item, and a close wakes all waiters. The limit doesn't
//!   apply to streams and sinks. It also doesn't apply to futures that began to wait while a permit
//!   was held, or while a send arm was evaluating its item.
//! - A waiter keeps its place among the waiters when it is polled again. Later waiters may be woken
//!   first, but not for ever.
//! - Waiters are not served in order, and a wake-up reserves no item and no room. So a caller that
//!   never has to wait can overtake all the waiters.
//! - On a rendezvous, a send that finds a waiting thread gives its item to that thread at once. So
//!   receiving threads can overtake receiving tasks.
//! - The channel takes no lock to wake a waiter, except on a rendezvous or a timer. Those use a
//!   mutex in every operation. A task's waker may take locks of its own.
//!
//! ## Permits and send arms
//!
//! - A permit, or a send arm that has won, never waits for room or for a receiver to arrive.
//! - On a rendezvous, a send arm that has won doesn't stop other senders and receivers from
//!   meeting. Each waiting receiver lets only one send arm win at a time.
//! - On a rendezvous, a receiving *thread* that makes a send arm win waits for the arm's item, even
//!   in `try_recv` or after its deadline. No receiver has to wait for the item of a permit from
//!   [`reserve`](Sender::reserve).
//! - On a rendezvous, a receiving *task* that makes a send arm win may be cancelled, or may take
//!   another sender's item. The channel then keeps the arm's item for the next receiver, and the
//!   arm gets `Ok`.
//!
//! ## Allocation
//!
//! A wait allocates memory only in these cases:
//!
//! - A task waits for a timer. Every such wait may allocate.
//! - More tasks or selects wait at the same time than ever before on this channel. For example, the
//!   first one allocates a table of wakers. On a rendezvous, waiting threads count too.
//! - More threads of the process wait in a select or on a rendezvous than ever before.
//! - The waiters of a rendezvous need more memory for items than the channel keeps for reuse. It
//!   keeps about 64 KiB, or enough for two items if that is more.
//! - It is the first wait on this channel that finds room held by a permit.
//! - It is the first time that a rendezvous keeps an item for the next receiver.
//! - A permit or a send arm on `lock_free` clones the handle, and more handles exist than before.
//! - The call uses a [`Selector`], which allocates for each arm.
//! - The platform needs it: see [Platforms](#platforms).
//!
//! # Threads
//!
//! A waiting thread spins and yields for a bounded time, and then sleeps on a futex. No blocking
//! call spins without a limit while it waits for another thread. So a real-time thread can't starve
//! the thread that it waits for. A call that loses a race against another call tries again, even
//! after its deadline.
//!
//! Any call that can wait may yield. Under Linux's `SCHED_DEADLINE`, a yield gives up the rest of
//! the thread's period. So such a thread should use `try_send`, `force_send` and `try_recv`, which
//! never yield.
//!
//! # Tasks
//!
//! - `poll` returns `Pending` only if the operation can't proceed, or if another thread is in the
//!   middle of an operation. The channel has no time limit or budget that forces a task to yield.
//!   So a task that always finds an item never lets other tasks run on its thread. On tokio, wrap
//!   the future in `task::coop::cooperative` to prevent this.
//! - `poll` never yields the thread, and it retries only when another thread has made progress.
//! - `poll` blocks the thread only to take a mutex. A rendezvous and a timer each use one. A
//!   `lock_free` channel uses one to create or drop a handle, which happens when `reserve_async`
//!   completes or a sink is closed.
//! - While another thread has half written the next slot, a waiting task wakes itself to try again.
//!   So a real-time executor should use `lock_free`, whose slots are never half written.
//! - A waker may use the channel. If a waker panics inside another thread's or task's call, the
//!   panic is discarded and that call continues. If it panics inside its own task's `poll`, the
//!   panic reaches that task.
//!
//! # Platforms
//!
//! On Linux and Android, a timed wait is a futex wait. The other supported systems are those of the
//! atomic-wait crate: Apple's systems, Windows and FreeBSD. On these, a timed wait uses
//! `park_timeout`, and the process allocates once for every 32 additional threads that are in timed
//! waits at the same time.
//!
//! Where thread-locals are emulated, as on Android, each thread also allocates in its first call
//! that can wait.

mod closed;
mod either_end;
mod error;
mod flavor;
mod future;
mod macros;
mod permit;
mod receiver;
mod reserve;
mod select;
mod sender;
mod shared;
#[cfg(feature = "futures")]
mod stream;
mod timers;
mod transfer;
mod weak;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

use super::fifo::Fifo;
use super::fifo::Kind;
#[doc(inline)]
pub use crate::{__select as select, __select_biased as select_biased};
pub use closed::ClosedFuture;
pub use error::SendTimeoutError;
pub use flavor::{Bounded, Flavor, LockFree};
pub use future::{RecvFuture, RecvManyFuture, SendFuture};
pub use permit::Permit;
pub use receiver::{IntoIter, Iter, Receiver, TryIter};
pub use reserve::ReserveFuture;
pub use select::Selector;
pub use sender::Sender;
use shared::Handle;
#[cfg(feature = "futures")]
pub use stream::{RecvStream, SendSink};
pub use timers::{after, at, never, tick};
pub use weak::WeakSender;

/// What the macros call.
#[doc(hidden)]
pub mod __private {
    pub use super::select::{Order, RecvArm, SendArm, Wait, run};
}

/// Creates a channel that holds exactly `capacity` items. Its handles are `Sync`.
///
/// This channel is not lock-free, so don't use it in a signal handler. A thread that is suspended
/// while it moves an item blocks the threads that reach the same slot, even in `try_send` and
/// `try_recv`. The blocked threads sleep briefly and retry. A timed call that is blocked in this
/// way still times out, even if later slots are ready.
///
/// A capacity of `usize::MAX` creates an [`unbounded`] channel.
///
/// # A capacity of zero
///
/// A capacity of zero creates a *rendezvous*, in which an item passes directly from a sender to a
/// receiver. Each operation holds a mutex for a short time.
///
/// - A send returns `Ok` once a receiver has the item. An error means that no receiver has it.
/// - A receiving task takes an item only while it is being polled. So `try_send` can deliver to a
///   waiting thread, but not to a waiting task.
/// - A receiver can take a sending task's item between two polls: see [`SendFuture::cancel`].
/// - If a [`Permit`] sends, or a [`select!`] sends to a task, `Ok` means only that the channel has
///   accepted the item.
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::bounded(0);
/// assert!(tx.try_send("nobody is waiting").is_err());
/// std::thread::spawn(move || tx.send("hello"));
/// assert_eq!(rx.recv(), Ok("hello"));
/// ```
///
/// # Panics
/// If there is not enough memory for `capacity` items.
#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    pair(Kind::new(capacity), true)
}

/// Creates a channel with no limit on its length, so a send never waits for room. Its handles have
/// the same types as those of [`bounded`].
///
/// The channel's memory grows and shrinks with the number of queued items. It reuses its memory
/// while that number is steady.
///
/// Receiving is not lock-free. A receive, even `try_recv`, may sleep until a suspended thread has
/// finished with a slot or with a block of slots. Sending is lock-free, apart from the allocator,
/// while fewer than 4,095 senders are suspended between two blocks.
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::unbounded();
/// (0..10_000).for_each(|n| tx.send(n).unwrap());
/// assert_eq!((rx.len(), rx.capacity()), (10_000, usize::MAX));
/// ```
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    bounded(usize::MAX)
}

/// Creates a channel that holds exactly `capacity` items, and whose `try_send` and `try_recv` are
/// lock-free. A suspended thread can't block these two calls.
///
/// Room that a [`Permit`] or a select's send arm holds counts as occupied. Permits and send arms
/// are not lock-free, because each clones a handle, and cloning takes a mutex.
///
/// # Signal handlers
///
/// `try_send` waits for no lock and doesn't allocate. On Linux and Android its only system call is
/// a futex wake. So a signal handler may call it, or `force_send`, on a handle that no other code
/// uses. On other systems `try_send` may also call `Thread::unpark`, and std doesn't promise that
/// `unpark` is safe in a signal handler.
///
/// Cloning or dropping a handle takes a mutex, so do both outside the handler.
///
/// If a *task* is waiting at the other end, a `try_` call may run the task's waker, even when the
/// call fails. A waker may lock or allocate, as tokio's does. So a handler should send only to
/// threads. These threads may wait in `recv` or in [`select!`].
///
/// # Handles are not `Sync`
///
/// Each handle owns a spare cell for one item, which only one thread may use at a time. So a handle
/// is `Send` but not `Sync`. Give each thread its own clone:
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::lock_free(4);
/// let theirs = tx.clone();
/// std::thread::spawn(move || theirs.try_send("hello"));
/// assert_eq!(rx.recv(), Ok("hello"));
/// ```
///
/// Sharing one handle between threads doesn't compile:
///
/// ```compile_fail,E0277
/// let (tx, rx) = lockfree_games::sync::channel::lock_free(4);
/// std::thread::scope(|scope| {
///     scope.spawn(|| tx.try_send("a shared handle"));
/// });
/// ```
///
/// Because a handle is not `Sync`, a future borrows its handle exclusively:
///
/// ```compile_fail,E0596
/// let (tx, _rx) = lockfree_games::sync::channel::lock_free(1);
/// let _ = tx.send_async("needs `mut tx`");
/// ```
///
/// # Panics
/// If `capacity` is zero or above 2²⁷, or if there is not enough memory for `capacity` items.
/// Cloning a handle panics if the capacity plus the number of live handles would exceed 2²⁸.
#[track_caller]
pub fn lock_free<T>(capacity: usize) -> (Sender<T, LockFree>, Receiver<T, LockFree>) {
    assert!(capacity > 0, "a lock-free channel's capacity must not be zero: use `bounded(0)`");
    pair(Fifo::<T>::new(capacity), true)
}

/// A channel whose threads sleep without polling first, which keeps a model small.
#[cfg(loom)]
#[doc(hidden)]
pub fn without_polling<T, F: Flavor>(capacity: usize) -> (Sender<T, F>, Receiver<T, F>) {
    pair(Fifo::<T>::new(capacity), false)
}

/// Like [`without_polling`], with no limit on the length.
#[cfg(loom)]
#[doc(hidden)]
pub fn unbounded_without_polling<T>() -> (Sender<T>, Receiver<T>) {
    without_polling(usize::MAX)
}

fn pair<T, F: Flavor>(fifo: F::Fifo<T>, polls: bool) -> (Sender<T, F>, Receiver<T, F>) {
    let (sender, receiver) = Handle::pair(fifo, polls);
    (Sender(sender), Receiver(receiver))
}
