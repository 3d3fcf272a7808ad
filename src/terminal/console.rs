//! What every program does the same way at the console.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub use super::escaped::Escaped;

/// Writes one whole line to stderr. Unlike `eprintln!`, it survives a closed stderr.
pub fn notice(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Status 0 for success. A failure is reported under the program's name, with status 1.
pub fn exit_status(program: &str, result: Result<(), impl Display>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            notice(format_args!("{program}: {error}"));
            ExitCode::FAILURE
        }
    }
}

/// Stdout failed for a reason other than its reader going away.
#[derive(Debug, thiserror::Error)]
#[error("cannot write to stdout: {0}")]
pub struct StdoutError(io::Error);

/// A closed stdout ends a program quietly, so it is no failure.
pub fn forgive_closed_stdout(result: io::Result<()>) -> Result<(), StdoutError> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(StdoutError(error)),
        _ => Ok(()),
    }
}
