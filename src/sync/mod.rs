//! The structures. They know nothing of the games or of I/O.
//!
//! | Structure | What it is |
//! |---|---|
//! | [`EventCount`] | Sleep until a condition on atomics holds, with no lost wake-up. |
//! | [`Queue`] | A bounded FIFO for many producers and consumers, with blocking and close. |
//! | [`Pouches`] | Two balances and a verdict that change in one step. |
//! | [`CowCell`] | A value that readers see whole, without waiting, while writers replace it. |
//! | [`Roster`] | A fixed number of seats, filled in order and read without a lock. |
//! | [`Territory`] | Ownership of a graph's fields, with parallel moves and atomic snapshots. |

pub mod cow_cell;
pub mod event_count;
pub mod pouches;
pub mod queue;
pub mod roster;
pub mod territory;

mod spin;
mod yielder;

#[cfg(not(loom))]
mod shim;
#[cfg(loom)]
#[doc(hidden)]
#[path = "../../loom-tests/shim/mod.rs"]
pub mod shim;

pub use cow_cell::CowCell;
pub use event_count::EventCount;
pub use pouches::Pouches;
pub use queue::Queue;
pub use roster::Roster;
pub use territory::Territory;
