//! `loom-explain`. It knows nothing of `sync`, and is no part of the library: serde_json's `PartialEq`
//! impls would then break type inference in the library's users. `cargo explain` includes it whole.
//!
//! | Part | What it does |
//! |---|---|
//! | `engine` | A crate that takes loom's place inside a test. It is carried as text, and built with the user's crate. |
//! | `cargo` | Builds that crate's tests on it, and leaves the crate as it is. |
//! | `run`, `baseline` | Run each test in a process of its own. |
//! | `code` | Finds the orderings in the source, and runs a test as if one had been edited. |
//! | `failures`, `repair` | Explain a test that doesn't pass, and look for an ordering with which it does. |
//! | `audit` | Runs the tests with each ordering weakened. |
//! | `trace`, `page` | Turn an execution into a table, and into a page. |
//!
//! `engine_source` is a link to the engine's sources, because `cargo package` leaves out a folder that has
//! a manifest of its own. `docs/loom-explain.md` is the manual.

pub mod audit;
pub mod baseline;
pub mod cargo;
#[allow(dead_code, reason = "the rest is for `cargo explain`")]
pub mod code;
pub mod command;
mod failures;
pub mod output;
pub mod page;
mod repair;
pub mod run;
#[expect(dead_code, reason = "the rest is for the engine")]
#[path = "engine_source/steps/mod.rs"]
pub mod steps;
#[allow(dead_code, reason = "the rest is for `cargo explain`")]
pub mod trace;

use steps::protocol;
