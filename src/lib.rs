//! Channels and other concurrent data structures, each checked by loom models. Most of them run two
//! games, and the examples use the rest.
//!
//! - [`sync::channel`] has channels for threads and tasks, with `select!` and timers. Programs often
//!   switch from crossbeam-channel or flume by changing an import: see [the migration guide](migration).
//! - [`sync`] has a table for choosing among all the structures.
//!
//! The feature `futures` adds `Stream` and `Sink`, and `games` builds the programs. Both are on by
//! default, so a user of the library wants `default-features = false, features = ["futures"]`.

// Doc examples would run loom's atomics outside a model, so they are left out under loom.
#![cfg(not(all(doctest, loom)))]

// For the tests that run both inside and outside the library.
#[cfg(all(test, not(loom)))]
extern crate self as lockfree_games;

pub mod sync;

#[cfg(doc)]
#[doc = include_str!("../docs/migration.md")]
pub mod migration {}

/// Runs the README's example.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

// The programs' code is public only so that the binaries, tests and benchmarks can reach it.
// It is not part of the library's API and may change in any release.
#[cfg(all(feature = "games", unix, not(loom)))]
#[doc(hidden)]
pub mod mages;
#[cfg(all(feature = "games", unix, not(loom)))]
#[doc(hidden)]
pub mod risk;

#[cfg(all(feature = "games", unix, not(loom)))]
mod stop;
#[cfg(all(feature = "games", unix, not(loom)))]
mod terminal;
