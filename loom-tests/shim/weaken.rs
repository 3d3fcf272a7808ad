//! Gives one call in the source another ordering than it was written with, usually a weaker one.

use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{self, Relaxed};

#[derive(Debug)]
pub struct Weakening {
    /// The call, as `FILE:LINE:COLUMN`.
    pub place: String,
    /// Which of the call's orderings changes, counted from 0.
    pub position: usize,
    /// A Relaxed fence is no fence.
    pub weaker: Ordering,
}

/// Once set, it holds for every model in this process.
pub static WEAKENING: OnceLock<Weakening> = OnceLock::new();

/// The ordering that an access runs with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effective {
    pub ordering: Ordering,
    /// What the source says.
    pub written: Ordering,
}

impl Effective {
    pub fn of(place: &Location<'_>, position: usize, written: Ordering) -> Self {
        let applies = |change: &&Weakening| {
            written != Relaxed && change.position == position && change.place == place.to_string()
        };
        let ordering = WEAKENING.get().filter(applies).map_or(written, |change| change.weaker);
        Self { ordering, written }
    }
}
