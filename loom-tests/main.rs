//! The loom models, one file per structure, and the checks of their progress guarantees.

#![cfg(loom)]

mod channel;
mod cow_cell;
mod cures;
mod event_count;
mod explore;
mod graph_lock;
mod mistakes;
mod orderings;
mod paths;
mod pouches;
mod progress;
mod queue;
mod roster;
mod seq_cst;
// Only so that the lints see it. `tests/loom_explain` runs it.
#[allow(dead_code, unused_imports)]
#[path = "../src/loom_explain/stand_in/lib.rs"]
mod stand_in;
mod tasks;
mod territory;
