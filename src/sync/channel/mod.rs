//! Bounded channels for many senders and many receivers: [`bounded`], the faster, and
//! [`lock_free`], whose `try_send` and `try_recv` no suspended thread can stop.
//!
//! Both have crossbeam-channel's methods and `std::sync::mpsc`'s errors.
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
//! **Promise.**
//! - Items come out in the order in which they went in, each exactly once.
//! - Closing is exact: a send that returned `Ok` is received before any receiver is told
//!   "disconnected". Dropping the last sender or the last receiver closes the channel.
//! - Sending and receiving don't allocate.
//! - A waiting thread polls for a few microseconds, yields up to 128 times, and then sleeps on a
//!   futex. No call spins on another thread without bound, so a real-time thread can't starve the
//!   thread that it waits for. A call that loses a race to another tries again, even past its
//!   deadline.
//!
//! Calls that can wait for ever also yield after a lost race, and once in 32,768 calls. Under
//! `SCHED_DEADLINE` a yield gives up the rest of the period, so use `try_send` and `try_recv`
//! there: they never yield.
//!
//! There is no `select`, no `async` and no capacity of zero. For those, use crossbeam-channel,
//! crossfire or flume.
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
//! `close`.
//!
//! # Platforms
//!
//! A timed wait is a futex wait on Linux and Android. Elsewhere it uses `park_timeout`, and the
//! process allocates once for each further 32 threads that are in timed waits at the same time.
//! Where thread-locals are emulated, as on Android, a thread's first waiting call allocates too.
//!
//! `src/sync/ring` has the two algorithms, with their prior work and their central races.
//! `loom-tests/channel` checks them.

mod either_end;
mod error;
mod flavor;
mod handle;
mod receiver;
mod sender;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

use super::blocking::Blocking;
use super::fifo::Fifo;
pub use error::SendTimeoutError;
pub use flavor::{Bounded, Flavor, LockFree};
use handle::Handle;
pub use receiver::{IntoIter, Iter, Receiver, TryIter};
pub use sender::Sender;

/// The faster channel. It holds exactly `capacity` items, and its handles are `Sync`.
///
/// It is not lock-free. A thread that is suspended while it moves an item holds up the threads that
/// reach the same slot, even in `try_send` and `try_recv`. They retry between short sleeps, and a
/// timed call still times out, even if later slots are ready. So don't use it in a signal handler.
///
/// # Panics
/// If `capacity` is zero, or there is no memory for that many items.
#[track_caller]
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = Handle::pair(Fifo::<T>::new(capacity), Blocking::polling(capacity));
    (Sender(sender), Receiver(receiver))
}

/// A channel whose `try_send` and `try_recv` are lock-free: no suspended thread can stop them. It
/// holds exactly `capacity` items.
///
/// `try_send` waits for no lock and doesn't allocate. On Linux and Android its only system call is
/// a futex wake, so a signal handler may call it on a handle that nothing else uses. Elsewhere it
/// may also call `Thread::unpark`, which std doesn't promise to be safe there. Cloning and dropping
/// a handle take a mutex, so do those outside the handler.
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
/// # Panics
/// If `capacity` is zero or above 2²⁷, or there is no memory for that many items. Cloning panics if
/// the capacity and the live handles together would pass 2²⁸.
#[track_caller]
pub fn lock_free<T>(capacity: usize) -> (Sender<T, LockFree>, Receiver<T, LockFree>) {
    let (sender, receiver) = Handle::pair(Fifo::<T>::new(capacity), Blocking::polling(capacity));
    (Sender(sender), Receiver(receiver))
}

/// A channel whose threads sleep without polling first, which keeps a model small.
#[cfg(loom)]
#[doc(hidden)]
pub fn without_polling<T, F: Flavor>(capacity: usize) -> (Sender<T, F>, Receiver<T, F>) {
    let (sender, receiver) = Handle::pair(Fifo::<T>::new(capacity), Blocking::parking());
    (Sender(sender), Receiver(receiver))
}
