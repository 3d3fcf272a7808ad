//! A signal ends the server in the usual way, once the count of hidden errors is written.
//!
//! The signals are blocked and awaited, not handled. So one that the parent had set to be ignored,
//! as `nohup` does, stays ignored.

use std::sync::Weak;
use std::time::Duration;
use std::{io, thread};

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};
use nix::sys::signal::{SigSet, raise};

use super::error_log::ErrorLog;

/// How long a paused stderr can delay a signal.
const PATIENCE: Duration = Duration::from_millis(500);

/// Signals that no thread receives until `listen` is called.
pub struct Blocked(SigSet);

impl Blocked {
    /// Call this before any thread starts, so that they all inherit the mask.
    pub fn new() -> Self {
        let signals = SigSet::from_iter([SIGHUP, SIGINT, SIGTERM]);
        signals.thread_block().expect("the signals are valid");
        Self(signals)
    }

    /// Starts the thread that receives the signals. It lasts as long as the process, so they also
    /// end a server that is waiting for its reader.
    pub fn listen(self, errors: Weak<ErrorLog>) -> io::Result<()> {
        let Self(signals) = self;
        let listener = move || {
            while let Ok(signal) = signals.wait() {
                let obey = || {
                    let _ = (raise(signal), signals.thread_unblock(), signals.thread_block());
                };
                match errors.upgrade() {
                    Some(errors) => errors.flush_then(PATIENCE, obey),
                    None => obey(),
                }
            }
        };
        let spawned = thread::Builder::new().name("signals".into()).spawn(listener);
        spawned.map(drop).inspect_err(|_| _ = signals.thread_unblock())
    }
}
