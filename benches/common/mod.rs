//! What the benchmarks share.

pub mod fifos;
mod folder;
pub mod notes;
pub mod threads;
