//! `cargo explain`: shows the execution that each ordering in `src/sync` forbids.
//!
//! `loom-explain` builds the models, weakens the orderings and draws the traces. This adds a case for each
//! weakening, which names a model that fails, and the layouts of our words. The same recordings give
//! `docs/traces.md` and `docs/explorer.html`.

use std::process::ExitCode;

#[cfg(all(unix, not(loom)))]
mod audit;
#[cfg(all(unix, not(loom)))]
mod cases;
#[cfg(all(unix, not(loom)))]
mod command;
#[cfg(all(unix, not(loom)))]
mod explorer;
#[cfg(all(unix, not(loom)))]
mod keys;
#[cfg(all(unix, not(loom)))]
mod layouts;
#[cfg(all(unix, not(loom)))]
#[expect(dead_code, reason = "its command line is not used here")]
#[path = "../../src/loom_explain/mod.rs"]
mod loom_explain;
#[cfg(all(unix, not(loom)))]
mod models;
#[cfg(all(unix, not(loom)))]
mod story;
#[cfg(all(unix, not(loom)))]
mod tour;
#[cfg(all(unix, not(loom)))]
mod traces;

#[cfg(all(unix, not(loom)))]
fn main() -> ExitCode {
    command::run()
}

/// `RUSTFLAGS` has `--cfg loom`, which is only for the models. This builds the program again without it.
#[cfg(all(unix, loom))]
fn main() -> ExitCode {
    use std::os::unix::process::CommandExt;
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.arg("explain").args(std::env::args_os().skip(1)).env("CARGO_ENCODED_RUSTFLAGS", "");
    eprintln!("error: cargo: {}", cargo.exec());
    ExitCode::FAILURE
}

#[cfg(not(unix))]
fn main() -> ExitCode {
    eprintln!("error: this program needs Unix; on Windows, run it in WSL");
    ExitCode::FAILURE
}
