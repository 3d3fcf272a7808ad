//! Waits that the end of a game cuts short.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::sync::EventCount;

/// The game is over.
#[derive(Debug)]
pub struct Stopped;

/// A flag that is raised once, and ends every wait.
#[derive(Debug, Default)]
pub struct Stop {
    /// Ordering: it carries no data, and the event count's fences keep a waiter from missing it.
    raised: AtomicBool,
    changed: EventCount,
}

impl Stop {
    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
        self.notify();
    }

    pub fn check(&self) -> Result<(), Stopped> {
        if self.raised.load(Relaxed) { Err(Stopped) } else { Ok(()) }
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Stopped> {
        if time.is_zero() { self.check() } else { self.wait(time, || false) }
    }

    pub fn sleep_until(&self, deadline: Instant) -> Result<(), Stopped> {
        self.sleep(deadline.saturating_duration_since(Instant::now()))
    }

    /// Sleeps until `is_done` or the timeout. Whoever makes it true must call `notify`.
    pub fn wait(&self, timeout: Duration, is_done: impl Fn() -> bool) -> Result<(), Stopped> {
        self.changed.wait_timeout(timeout, || (self.check().is_err() || is_done()).then_some(()));
        self.check()
    }

    pub fn notify(&self) {
        self.changed.notify_all();
    }
}
