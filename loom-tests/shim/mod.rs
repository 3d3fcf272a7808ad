//! What `src/sync/shim.rs` is under `--cfg loom`.

#![allow(missing_docs, unsafe_code, clippy::missing_safety_doc)]

mod arc_swap;
mod array_queue;
mod atomic;
#[cfg(not(crossbeam_loom))]
pub mod epoch;
pub mod futex;
mod seq_cst;

pub use arc_swap::ArcSwap;
pub use array_queue::ArrayQueue;
pub use atomic::{AtomicBool, AtomicU32, AtomicU64, WEAKEN, fence};
#[cfg(crossbeam_loom)]
pub use crossbeam_epoch as epoch;
pub use loom::thread::yield_now;
pub use loom::thread_local;
pub use seq_cst::begin_execution;

/// A pause is nothing that another thread could see.
pub fn spin_loop() {}

/// Executions must repeat exactly, so time stands still.
pub fn microseconds() -> u64 {
    0
}

/// Loom must be told when a loop waits for another thread.
#[derive(Default)]
pub struct Backoff;

impl Backoff {
    pub fn new() -> Self {
        Self
    }

    pub fn spin(&self) {
        yield_now();
    }

    pub fn snooze(&self) {
        yield_now();
    }
}
