//! What the structures need, and loom lacks. The engine of `loom-explain` has all of this itself.
//!
//! Loom takes SeqCst accesses for Acquire and Release, so correct code fails on it. These atomics add the
//! single total order. They rule out some executions that the language allows: `docs/verification.md`
//! lists them.

pub mod atomic;
pub mod futex;
mod seq_cst;
pub mod thread_local;
mod word;
