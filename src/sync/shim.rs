//! Everything that the structures share between threads comes from here. Under `--cfg loom`,
//! `loom-tests/shim` takes this file's place, so the models run the structures unchanged.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
pub use std::thread::yield_now;
pub use std::thread_local;

pub use arc_swap::ArcSwap;
pub use atomic_wait as futex;
pub use crossbeam_epoch as epoch;
pub use crossbeam_queue::ArrayQueue;

/// A clock that never goes back.
pub fn microseconds() -> u64 {
    static ORIGIN: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    ORIGIN.get_or_init(std::time::Instant::now).elapsed().as_micros() as u64
}
