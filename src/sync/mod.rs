//! The concurrent data structures. They know nothing of the games or of I/O.
//!
//! # Choosing a type
//!
//! | You need | Use | Choose something else when |
//! |---|---|---|
//! | To pass items between threads or tasks | [`channel::bounded`], [`channel::unbounded`] | One sender and one receiver that never wait: rtrb. All of them are tasks on one thread: kanal. |
//! | The same, from a signal handler, or a real-time thread that must never sleep | [`channel::lock_free`] | No thread minds a short wait: `bounded` has more uses, and smaller slots. |
//! | A FIFO that is shared by reference, with no handles | [`Queue`] | It must close when a thread ends, or a task must wait: a channel. |
//! | To sleep until a condition on atomics holds | [`EventCount`] | A mutex guards the state already: `Condvar`. |
//! | To change one vertex of a graph while reading its neighbours | [`GraphLock`] | There is one thread, or most vertices are adjacent: one `Mutex`. |
//! | Owners of a graph's vertices, with atomic snapshots | [`Territory`] | You don't need the capture rule or the snapshots: `GraphLock`. |
//! | A small value that is read often and replaced whole | [`CowCell`] | Writes are common or the value is large: `RwLock`. Readers keep the value after the call: arc-swap. |
//! | A short list that fills once, and is then read | [`Roster`] | Members leave, or there are many: a `RwLock` around a map. |
//! | Two balances and a winner that change in one step | [`Pouches`] | The state doesn't fit in 64 bits: `Mutex`. |
//!
//! Not all of these are lock-free. Each module states its progress guarantee.
//!
//! # Reading the source
//!
//! `docs/tour.md` goes through it in order. There are three layers, and none uses one above it.
//!
//! | Layer | Modules |
//! |---|---|
//! | What users hold | `channel`, `queue`, `graph_lock`, `territory`, `cow_cell`, `roster`, `pouches` |
//! | Mechanisms | `fifo` (one attempt to move an item, never a wait), `claims` (a vertex and its neighbours) |
//! | Waiting | `wait` (how to wait for the next attempt), `event_count`, `futex` |
//!
//! Atomics, cells and the futex come from `shim`, so that loom can replace them. A comment that
//! starts with `Ordering:` says why a memory ordering is needed, and `cargo explain` shows what
//! goes wrong without it.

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
