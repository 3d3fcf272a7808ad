//! Channels for many senders and many receivers, for threads and tasks alike.
//!
//! | Make it with | It holds | Choose it for |
//! |---|---|---|
//! | [`bounded(n)`](bounded) | exactly `n` items | Most work. A full channel holds its senders back. |
//! | [`bounded(0)`](bounded) | nothing | A send that returns only when a receiver has the item. |
//! | [`unbounded()`](unbounded) | any number | Senders that must never wait for room. |
//! | [`lock_free(n)`](lock_free) | exactly `n` items | Signal handlers and real-time threads: no suspended thread can stop a `try_send` or `try_recv`. |
//!
//! All have timeouts, batches, [permits](Sender::reserve), [futures](Receiver::recv_async) and [`select!`], and there are [timers](after). The names follow
//! crossbeam-channel, and the errors are `std::sync::mpsc`'s. [The migration guide](crate::migration) lists what differs
//! from crossbeam-channel, flume, tokio's mpsc and async-channel.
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
//! # The contract
//!
//! - **Items come out in order, each exactly once.** Closing is exact: a send that returned `Ok` is
//!   received before any receiver is told "disconnected". Dropping the last sender or the last
//!   receiver closes the channel.
//! - **Ready means ready.** A poll is `Pending` only if the operation can't go on, or another thread is
//!   in mid-operation. No clock, budget or counter decides a result. So a task that always finds an
//!   item keeps its thread. On tokio, `task::coop::cooperative` makes it take turns.
//! - **An idle stream or sink, or a cancelled future, never causes a lost wake-up.** A future that is
//!   woken and then kept, but never polled, holds its wake-up. It can delay that one item, or room.
//! - **A blocked call goes on if a live waiter at the other end could serve it,** however many futures
//!   are kept and never polled. It wakes one more waiter at a time, until that end has no work or no
//!   waiter. Meanwhile a task wakes itself, and a thread sleeps for a millisecond at a time. A call
//!   that gives up wakes one more waiter too.
//! - **An idle channel wakes nobody,** and any other step of a call wakes at most two futures. Streams
//!   and sinks are not counted: any number may be woken. Neither are futures that began to wait while a
//!   permit was held, or a send arm was making its item.
//! - **A send arm that has won never waits for a receiver to come,** and holds up no other pair. With a
//!   capacity of zero, a task that makes an arm win may be cancelled, or may take another sender's item.
//!   The arm's item is then kept for the next receiver, and the arm gets `Ok`. A receiver that waits
//!   for one arm's item makes no second arm win.
//! - **A [`Permit`] waits for no room and no receiver either.** A send arm has one. With a capacity of zero,
//!   one from `reserve` differs in one way: no receiver has to wait for its item, not even a thread.
//! - **A waiter keeps its place** when it is polled again, and later waiters can't keep its wake-up
//!   from it for ever. Waiters are not served in order, and a wake-up reserves nothing: a caller that
//!   never has to wait can overtake them all. With a capacity of zero, a send that finds a thread waiting
//!   doesn't have to wait, so it overtakes the receiving tasks.
//! - **Cancelling is exact.** A future that is dropped has moved no item, except as
//!   [`SendFuture::cancel`] says.
//! - **Waiting doesn't allocate,** unless more tasks or selects wait at once than ever before. With a
//!   capacity of zero that includes threads, and the channel keeps room for only about 64 KiB of their
//!   items, or for two. The first wait that meets held room or a kept item may allocate too, and so may
//!   each wait of a task for a timer.
//! - **Waking takes no lock,** apart from the one that all calls take with a capacity of zero.
//!
//! `src/sync/wait` keeps this contract for every kind of channel, and `src/sync/fifo` has the kinds.
//!
//! # Threads
//!
//! A waiting thread spins and yields for a bounded time, and then sleeps on a futex. No blocking call
//! spins on another thread without bound, so a real-time thread can't starve the thread that it waits
//! for. A call that loses a race to another tries again, even past its deadline.
//!
//! Any call that can wait may yield. Under `SCHED_DEADLINE` a yield gives up the rest of the period,
//! so use `try_send`, `force_send` and `try_recv` there: they never yield.
//!
//! # Tasks
//!
//! - `poll` never sleeps or yields the thread, apart from the lock of a rendezvous or a timer. It tries
//!   again only when another thread has made progress.
//! - While another thread has the next slot half written, a task wakes itself. So a real-time executor
//!   should use `lock_free`, which has no such slots.
//! - A waker may use the channel. If it panics in somebody else's call, the panic is discarded, and
//!   that call goes on. If it panics in its own task's `poll`, the panic reaches that task.
//!
//! # A thread that is suspended in its wake call
//!
//! A send puts its item in, and then wakes one sleeping receiver. While the sender is suspended
//! between the two, one wake-up is owed: at most one receiver may stay asleep though an item is
//! there for it. It need not be the same receiver throughout, and later sends may not wake it. It
//! wakes when the sender resumes, at its own timeout, or when the channel is closed.
//!
//! Nothing else is delayed. A `try_recv` finds every item, and no `recv` goes to sleep while there
//! is one. In the same way a suspended receiver can delay one sleeping sender for each item that it
//! took. A thread that is suspended inside `close` can delay all the sleepers, until another calls
//! `close`. In place of a sleeping thread, the one that is delayed may be a task or a select. That
//! waits for the suspended thread even after a close.
//!
//! # Platforms
//!
//! A timed wait is a futex wait on Linux and Android. On the other systems that atomic-wait supports,
//! which are Apple's, Windows and FreeBSD, it uses `park_timeout`, and the
//! process allocates once for each further 32 threads that are in timed waits at the same time.
//! Where thread-locals are emulated, as on Android, a thread's first waiting call allocates too.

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

/// A channel that holds exactly `capacity` items. Its handles are `Sync`.
///
/// It is not lock-free. A thread that is suspended while it moves an item holds up the threads that
/// reach the same slot, even in `try_send` and `try_recv`. They retry between short sleeps, and a
/// timed call still times out, even if later slots are ready. So don't use it in a signal handler.
///
/// A capacity of zero makes a *rendezvous*, which uses a short lock. A send returns `Ok` once a
/// receiver has the item, and an error means that none has. A receiving task takes its item only
/// when it is polled, so `try_send` can meet a waiting thread, but not a waiting task. A sending
/// task's item can be taken between two polls: see [`SendFuture::cancel`]. If a [`select!`] sends to a
/// task, or a [`Permit`] sends, `Ok` means only that the channel has accepted the item.
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::bounded(0);
/// assert!(tx.try_send("nobody is waiting").is_err());
/// std::thread::spawn(move || tx.send("hand to hand"));
/// assert_eq!(rx.recv(), Ok("hand to hand"));
/// ```
///
/// # Panics
/// If there is no memory for that many items. `usize::MAX` means [no limit](unbounded).
#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    pair(Kind::new(capacity), true)
}

/// A channel with no limit, so a send never waits for room. Its handles are [`bounded`]'s.
///
/// Its memory follows the items in it, and it doesn't allocate while their number is steady. Like
/// `bounded`, it is not lock-free: a receive, even `try_recv`, may sleep until a suspended thread has
/// finished with a slot or a block. A send waits for no other thread.
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::unbounded();
/// (0..10_000).for_each(|n| tx.send(n).unwrap());
/// assert_eq!((rx.len(), rx.capacity()), (10_000, usize::MAX));
/// ```
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    bounded(usize::MAX)
}

/// A channel whose `try_send` and `try_recv` are lock-free: no suspended thread can stop them. It
/// holds exactly `capacity` items.
///
/// `try_send` waits for no lock and doesn't allocate. On Linux and Android its only system call is
/// a futex wake, so a signal handler may call it on a handle that nothing else uses. Elsewhere it
/// may also call `Thread::unpark`, which std doesn't promise to be safe there. Cloning and dropping
/// a handle take a mutex, so do those outside the handler.
///
/// If a *task* is waiting at the other end, a `try_` call also runs its waker, even when it fails. That
/// may lock or allocate: tokio's does. So let a handler send only to threads. They may wait in `recv`
/// or in [`select!`].
///
/// Room that a [`Permit`] or a select's send arm holds counts as taken. Neither is lock-free, because each
/// clones its handle.
///
/// Each handle owns room for one more item, so it is `Send` but not `Sync`. Give each thread a
/// clone:
///
/// ```
/// let (tx, rx) = lockfree_games::sync::channel::lock_free(4);
/// let theirs = tx.clone();
/// std::thread::spawn(move || theirs.try_send("hello"));
/// assert_eq!(rx.recv(), Ok("hello"));
/// ```
///
/// ```compile_fail,E0277
/// let (tx, rx) = lockfree_games::sync::channel::lock_free(4);
/// std::thread::scope(|scope| {
///     scope.spawn(|| tx.try_send("a shared handle"));
/// });
/// ```
///
/// For the same reason, a future borrows its handle exclusively:
///
/// ```compile_fail,E0596
/// let (tx, _rx) = lockfree_games::sync::channel::lock_free(1);
/// let _ = tx.send_async("needs `mut tx`");
/// ```
///
/// # Panics
/// If `capacity` is zero or above 2²⁷, or there is no memory for that many items. Cloning panics if
/// the capacity and the live handles together would pass 2²⁸.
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

/// The same, with no limit.
#[cfg(loom)]
#[doc(hidden)]
pub fn unbounded_without_polling<T>() -> (Sender<T>, Receiver<T>) {
    without_polling(usize::MAX)
}

fn pair<T, F: Flavor>(fifo: F::Fifo<T>, polls: bool) -> (Sender<T, F>, Receiver<T, F>) {
    let (sender, receiver) = Handle::pair(fifo, polls);
    (Sender(sender), Receiver(receiver))
}
