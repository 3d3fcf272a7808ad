//! A program's stdout and stderr. A reader that is slow or paused loses nothing.
//!
//! Such a reader delays the end of the program. It delays play only once the backlog is full.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::ExitCode;
use std::sync::Arc;

use super::console;
use super::spool::Spool;

const BACKLOG_BYTES: usize = 16 << 20;

pub struct Streams {
    pub out: Spool,
    /// A thread that handles signals may share it.
    pub err: Arc<Spool>,
}

impl Streams {
    /// Runs `body` on stdout and stderr, and waits until both are written. It reports any failure
    /// under the name `program`, and returns the exit status.
    pub fn run<E: Display>(program: &str, body: impl FnOnce(&Self) -> Result<(), E>) -> ExitCode {
        let streams = match Self::new(io::stdout().as_fd(), io::stderr().as_fd()) {
            Ok(streams) => streams,
            Err(error) => {
                let failure = format!("cannot start a thread: {error}");
                return console::exit_status(program, Err(failure));
            }
        };
        let result = body(&streams).map_err(|error| error.to_string());
        let written = console::forgive_closed_stdout(streams.out.finish());
        // If stderr is broken, there is nowhere left to say so.
        drop(streams.err);
        console::exit_status(program, result.and(written.map_err(|error| error.to_string())))
    }

    /// Streams that lead nowhere.
    ///
    /// # Errors
    ///
    /// If a thread cannot start.
    pub fn discarding() -> io::Result<Self> {
        let null = File::options().write(true).open("/dev/null")?;
        Self::new(null.as_fd(), null.as_fd())
    }

    fn new(out: BorrowedFd, err: BorrowedFd) -> io::Result<Self> {
        let spool = |stream: BorrowedFd| Spool::new(stream.try_clone_to_owned()?, BACKLOG_BYTES);
        Ok(Self { out: spool(out)?, err: Arc::new(spool(err)?) })
    }
}
