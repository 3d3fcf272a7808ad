//! Ties what a test did to its source.

pub mod files;
mod frames;
pub mod orderings;
pub mod origins;
pub mod sites;

pub use frames::Frames;
