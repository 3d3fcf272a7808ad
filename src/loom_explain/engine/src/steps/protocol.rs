//! How a driver talks to the process that runs a test: by variables one way, and by a [`Line`] on
//! stdout the other.

use std::io::{self, Write};

use super::encoding::Encode;
use super::{Effective, Ended, Place, Searched, Step};

/// Asks for a search: [`AS_WRITTEN`] or [`SIMPLEST`]. Without it no line is sent.
pub const SEARCH: &str = "LOOM_EXPLAIN_SEARCH";
/// The search that the model asks for.
pub const AS_WRITTEN: &str = "as written";
/// Searches with rising bounds, so that the first failure is the simplest.
pub const SIMPLEST: &str = "simplest";
/// Gives one call another ordering. Its value is an encoded [`Weakening`].
pub const WEAKEN: &str = "LOOM_EXPLAIN_WEAKEN";
/// If it is set, no weak CAS fails and no wait ends without a reason.
pub const NO_SPURIOUS: &str = "LOOM_EXPLAIN_NO_SPURIOUS";

/// Tells a [`Line`] from the test's own output.
const PREFIX: &str = "@loom-explain";

#[derive(Debug, PartialEq)]
pub enum Line {
    /// The test uses loom's types, and no model has begun.
    Outside,
    /// A model has begun, with this bound on preemptions.
    Model(Option<usize>),
    /// An ordering above Relaxed has run for the first time.
    Reached(Step),
    Searched(Searched),
    Ended(Ended),
}

impl Line {
    pub fn send(&self) {
        // Unlike `println!`, this gets past the test harness. An error means that nobody is reading.
        let _ = writeln!(io::stdout(), "\n{PREFIX}{}", self.to_text());
    }

    pub fn parse(line: &str) -> Option<Self> {
        Self::from_text(line.strip_prefix(PREFIX)?)
    }
}

/// The call at `place` is to run with `order`. A Relaxed fence is no fence.
#[derive(Clone, Copy)]
pub struct Weakening {
    pub place: Place,
    pub order: Effective,
}

impl Weakening {
    pub fn to_variable(self) -> String {
        self.to_text()
    }

    /// The one that the driver has asked for.
    pub fn from_variable() -> Option<Self> {
        let text = std::env::var(WEAKEN).ok()?;
        Some(Self::from_text(&text).unwrap_or_else(|| panic!("{WEAKEN}={text:?} makes no sense")))
    }
}
