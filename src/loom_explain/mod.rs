//! `loom-explain`. It knows nothing of `sync`, and is no part of the library: serde_json's `PartialEq`
//! impls would then break type inference in the library's users. `cargo explain` includes it whole.
//!
//! | Part | What it does |
//! |---|---|
//! | `engine` | A crate that takes loom's place inside a test. It is carried as text, and built with the user's crate. |
//! | `cargo` | Builds that crate's tests on it, and leaves the crate as it is. |
//! | `run`, `baseline`, `failures` | Run each test in a process of its own, and explain those that don't pass. |
//! | `sites`, `weakenings`, `audit` | Find the orderings, and run the tests with each one weakened. |
//! | `trace`, `page` | Turn an execution into a table, and into a page. |
//!
//! `engine_source` is a link to the engine's sources, because `cargo package` leaves out a folder that has
//! a manifest of its own. `docs/loom-explain.md` is the manual.

mod audit;
pub mod baseline;
pub mod cargo;
pub mod command;
mod failures;
pub mod output;
pub mod page;
pub mod run;
#[allow(dead_code, reason = "the rest is for `cargo explain`")]
pub mod sites;
#[expect(dead_code, reason = "the rest is for the engine")]
#[path = "engine_source/steps/mod.rs"]
pub mod steps;
#[allow(dead_code, reason = "the rest is for `cargo explain`")]
pub mod trace;
pub mod weakenings;

use steps::protocol;
