//! What the engine has from std's interface, and loom lacks. Each addition must accept a correct
//! use, and must not hide a bug.

mod exclusive_access;
mod futex;
mod initialization;
mod threads;
#[path = "../verdicts/verdict.rs"]
mod verdict;
mod weak;
