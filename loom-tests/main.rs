//! The models, one file per structure, and the checks of their progress guarantees. They run on loom, and
//! on the engine of `loom-explain`.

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
#[cfg(not(loom_explain))]
mod seq_cst;
mod tasks;
mod territory;
