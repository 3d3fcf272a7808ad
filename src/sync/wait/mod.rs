//! How to wait for the next attempt.

pub mod ablation;
pub mod blocking;
pub mod futex;
pub mod policy;
pub mod signal;
pub mod wakers;
