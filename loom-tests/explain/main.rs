//! `cargo explain`: shows the execution that each ordering in `src/sync` forbids.
//!
//! A case names one site, which is an ordering in the source, and one model. This program runs
//! that model in another process with the site weakened, and prints the trace that it records.
//! The same recordings give `docs/traces.md` and `docs/explorer.html`. The recorder, the traces and the
//! stepper are those of `loom-explain`.

use std::process::ExitCode;

#[cfg(loom)]
use lockfree_games::sync::shim::recorder::{protocol, steps};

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
#[path = "../../src/loom_explain/output.rs"]
mod output;
#[cfg(loom)]
#[path = "../../src/loom_explain/page/mod.rs"]
mod page;
#[cfg(loom)]
#[expect(dead_code, reason = "the rest is for `loom-explain`")]
#[path = "../../src/loom_explain/run.rs"]
mod run;
#[cfg(loom)]
#[path = "../../src/loom_explain/sites.rs"]
mod sites;
#[cfg(loom)]
mod story;
#[cfg(loom)]
mod tour;
#[cfg(loom)]
#[path = "../../src/loom_explain/trace/mod.rs"]
mod trace;
#[cfg(loom)]
mod traces;
#[cfg(loom)]
mod weakenings;

#[cfg(loom)]
fn main() -> ExitCode {
    command::run()
}

#[cfg(not(loom))]
fn main() -> ExitCode {
    eprintln!("error: this program needs `--cfg loom`. Unset RUSTFLAGS, and run `cargo explain`.");
    ExitCode::FAILURE
}
