//! `cargo explain`: shows the execution that each ordering in `src/sync` forbids.
//!
//! A case names one site, which is an ordering in the source, and one model. This program runs
//! that model in another process with the site weakened, and prints the trace that it records.
//! The same recordings give `docs/traces.md` and `docs/explorer.html`.

use std::process::ExitCode;

#[cfg(loom)]
mod audit;
#[cfg(loom)]
mod cases;
#[cfg(loom)]
mod command;
#[cfg(loom)]
mod explorer;
#[cfg(loom)]
mod models;
#[cfg(loom)]
mod output;
#[cfg(loom)]
#[path = "../trace/protocol.rs"]
mod protocol;
#[cfg(loom)]
#[path = "../trace/sites.rs"]
mod sites;
#[cfg(loom)]
#[path = "../trace/source.rs"]
mod source;
#[cfg(loom)]
mod story;
#[cfg(loom)]
mod tour;
#[cfg(loom)]
mod traces;

#[cfg(loom)]
fn main() -> ExitCode {
    command::run()
}

#[cfg(not(loom))]
fn main() -> ExitCode {
    eprintln!("error: this program needs `--cfg loom`. Unset RUSTFLAGS, and run `cargo explain`.");
    ExitCode::FAILURE
}
