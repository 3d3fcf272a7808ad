//! Loom's types, with each step recorded, SeqCst's total order, and orderings that can be weakened.
//!
//! This is compiled into the program under test: into this library under `--cfg loom`, and into the
//! crate that stands in for loom elsewhere. So it depends on nothing but loom. Another dependency
//! could add trait implementations, and with them break the user's type inference.

#![allow(missing_docs, unsafe_code, clippy::missing_safety_doc)]

pub mod atomic;
pub mod cell;
pub mod execution;
pub mod locks;
pub mod log;
pub mod protocol;
pub mod search;
mod seq_cst;
pub mod statics;
pub mod steps;
mod weaken;
mod word;
