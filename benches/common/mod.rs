//! What the benchmarks share.

pub mod fifos;
pub mod notes;
pub mod threads;
