//! `loom-explain`. It knows nothing of `sync`, and is no part of the library.
//!
//! | Part | What it does |
//! |---|---|
//! | `recorder`, `stand_in` | Take loom's place inside a test, and record its executions. They are carried as text, and built with the user's crate. |
//! | `mirror`, `crates`, `cargo` | Build that crate's tests on them, and leave the crate as it is. |
//! | `run`, `baseline`, `audit` | Run each test in a process of its own, as it is or with one ordering weakened. |
//! | `trace`, `page` | Turn an execution into a table, and into a page. |
//!
//! `docs/loom-explain.md` is its manual.

pub mod audit;
pub mod baseline;
pub mod cargo;
pub mod command;
pub mod crates;
pub mod mirror;
pub mod output;
pub mod page;
#[expect(dead_code, reason = "the rest is for the recorder")]
#[path = "recorder/protocol.rs"]
pub mod protocol;
pub mod run;
#[allow(dead_code, reason = "the rest is for `cargo explain`")]
pub mod sites;
#[expect(dead_code, reason = "the rest is for the recorder")]
#[path = "recorder/steps.rs"]
pub mod steps;
#[allow(dead_code, unused_imports, reason = "the rest is for `cargo explain`")]
pub mod trace;
