//! The concurrent data structures. They don't depend on the games, and they do no I/O.
//!
//! # Choosing a type
//!
//! | You need | Use |
//! |---|---|
//! | To pass items between threads or tasks | [`channel::bounded`], [`channel::unbounded`] |
//! | To pass items from a signal handler or a real-time thread | [`channel::lock_free`] |
//! | A FIFO queue that is shared by reference, with no handles | [`Queue`] |
//! | To sleep until a condition on atomics is true | [`EventCount`] |
//! | To change one vertex of a graph while reading its neighbours | [`GraphLock`] |
//! | To record who owns each vertex of a graph, with atomic snapshots | [`Territory`] |
//! | A small value that is read often and replaced as a whole | [`CowCell`] |
//! | A short list that is filled once and then only read | [`Roster`] |
//! | Two balances and a winner that change in one atomic step | [`Pouches`] |
//!
//! Not all of these types are lock-free. Each module states its progress guarantee.
//!
//! In some cases another type is the better choice:
//!
//! | Instead of | Use | If |
//! |---|---|---|
//! | `bounded`, `unbounded` | rtrb | There is one sender and one receiver, and neither waits. |
//! | `bounded`, `unbounded` | kanal | All senders and receivers are tasks on one thread. |
//! | `lock_free` | `bounded` | Every thread may sleep briefly. `bounded` has smaller slots. |
//! | `lock_free` | `bounded` | You need handles that are `Sync`, or a capacity of zero. |
//! | `Queue` | a channel | A task must wait, or the queue must close when a thread ends. |
//! | `EventCount` | `Condvar` | A mutex already guards the state. |
//! | `GraphLock` | one `Mutex` | There is only one thread, or most vertices are adjacent. |
//! | `Territory` | `GraphLock` | You need neither the game's capture rule nor snapshots. |
//! | `CowCell` | `RwLock` | Writes are frequent, or the value is large. |
//! | `CowCell` | arc-swap | Readers must keep the value after the read call returns. |
//! | `Roster` | a map in an `RwLock` | Members can leave, or there are many members. |
//! | `Pouches` | `Mutex` | The state doesn't fit in 64 bits. |
//!
//! # Reading the source
//!
//! `docs/tour.md` is a guided tour of the source. The modules form three layers, and no module uses
//! a layer above its own. From the top, the layers are:
//!
//! 1. **The public structures:** `channel`, `queue`, `graph_lock`, `territory`, `cow_cell`,
//!    `roster` and `pouches`.
//! 2. **Their mechanisms.** `fifo` stores a channel's items, and makes single attempts to add or
//!    remove them. Some attempts take a lock, and one kind can wait for another thread. `claims`
//!    locks a vertex together with its neighbours.
//! 3. **Waiting.** `wait` makes a thread or a task wait between two attempts. It is built on
//!    `event_count`, which is built on `futex`.
//!
//! The algorithms import their atomics, cells and futex from `shim`, so that loom can replace them.
//! A comment that starts with `Ordering:` says why a memory ordering is needed. `cargo explain`
//! shows what goes wrong with a weaker ordering.

pub mod channel;
pub mod cow_cell;
pub mod event_count;
pub mod graph_lock;
pub mod pouches;
pub mod queue;
pub mod roster;
pub mod territory;

mod attempt;
mod claims;
mod fifo;
mod futex;
mod once_box;
mod panics;
mod segments;
mod wait;

#[cfg(not(loom))]
mod shim;
#[cfg(loom)]
#[doc(hidden)]
pub mod shim;

#[cfg(all(feature = "loom-explain", not(loom)))]
#[doc(hidden)]
pub mod words;

pub use cow_cell::CowCell;
pub use event_count::EventCount;
#[cfg(loom)]
#[doc(hidden)]
pub use futex::TimedSleepers;
pub use graph_lock::GraphLock;
pub use pouches::Pouches;
pub use queue::Queue;
pub use roster::Roster;
pub use territory::Territory;
