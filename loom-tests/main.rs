//! The loom models, one file a structure, and the audit that shows that they can fail.

#![cfg(loom)]

mod audit;
mod cow_cell;
mod event_count;
mod explore;
mod pouches;
mod queue;
mod roster;
mod seq_cst;
mod territory;
