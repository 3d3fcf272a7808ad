//! What the race and the report share: the saved rounds, and the ratios drawn from them.

pub mod comparisons;
pub mod listing;
pub mod ratios;
pub mod rounds;
pub mod selection;
pub mod spread;
