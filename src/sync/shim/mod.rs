//! What the structures run on. They take their atomics, cells, locks, clock and futex from here. (`Arc`
//! and `OnceLock` are always std's.)
//!
//! Under `--cfg loom` these come from the model checker that is linked, so a model runs the structures'
//! own code. Only some sizes and counts of retries are smaller there.

#[cfg(loom)]
mod model;
#[cfg(not(loom))]
mod on_std;

#[cfg(loom)]
pub use model::*;
#[cfg(not(loom))]
pub use on_std::*;
