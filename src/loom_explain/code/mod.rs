//! Ties what a test did to its source.

pub mod expressions;
pub mod files;
mod frames;
pub mod orderings;
pub mod origins;
pub mod sites;

pub use frames::Frames;
