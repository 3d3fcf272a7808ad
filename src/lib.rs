// Doc examples would run loom's atomics outside a model, so they are left out under loom. This must
// come before the crate's own example, because `cfg` removes only what follows it.
#![cfg(not(all(doctest, loom)))]

//! Channels and other concurrent data structures, each checked by loom models.
//!
//! ```
//! use lockfree_games::sync::channel;
//!
//! let (tx, rx) = channel::bounded(16);
//! std::thread::spawn(move || {
//!     for n in 1..=3 {
//!         tx.send(n).unwrap();
//!     }
//! });
//! // The iterator ends when the thread has dropped `tx` and the channel is empty.
//! assert_eq!(rx.iter().sum::<i32>(), 6);
//! ```
//!
//! - [`sync::channel`] has channels for threads and async tasks, with `select!` and timers. A
//!   program can often switch from crossbeam-channel or flume by changing an import: see
//!   [the migration guide](migration).
//! - [`sync`] has a table that helps you choose among all the structures.
//!
//! The package also contains two games and some examples, which show the structures in use.
//!
//! # Features
//!
//! | Feature | What it adds |
//! |---|---|
//! | `futures` | `Stream` and `Sink` for the channels. The async methods need no feature. |
//! | `games` | The programs of the two games. |
//! | `loom-explain` | The `loom-explain` program, which checks loom tests and explains failures. |
//!
//! All three features are on by default. If you need only the library, depend on it with
//! `default-features = false, features = ["futures"]`.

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
