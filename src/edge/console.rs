//! What every program does the same way at the console.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

/// Whether stdout may carry colour: only on a terminal, and never with `NO_COLOR`.
pub fn wants_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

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
