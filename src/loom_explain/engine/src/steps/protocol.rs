//! How a driver talks to the process that runs a test: by variables one way, and by a [`Line`] on
//! stdout the other.

use std::io::{self, Write};

use super::encoding::Encode;
use super::{Callers, Effective, Ended, Place, Searched};

/// Asks for a search: [`AS_WRITTEN`] or [`SIMPLEST`]. Without it no line is sent.
pub const SEARCH: &str = "LOOM_EXPLAIN_SEARCH";
/// The search that the model asks for.
pub const AS_WRITTEN: &str = "as written";
/// Searches with rising bounds, so that the first failure is the simplest.
pub const SIMPLEST: &str = "simplest";
/// Gives some calls another ordering. Its value is an encoded list of [`Change`]s.
pub const CHANGES: &str = "LOOM_EXPLAIN_CHANGES";
/// If it is set, the steps come with their callers, and [`Line::Reached`] is sent.
pub const CALLERS: &str = "LOOM_EXPLAIN_CALLERS";
/// If it is set, no weak CAS fails and no wait ends without a reason.
pub const NO_SPURIOUS: &str = "LOOM_EXPLAIN_NO_SPURIOUS";

/// The symbol of a function in the engine. Unlike an address, an offset from it is the same in every run.
pub const ANCHOR: &str = "loom_explain_anchor";

/// Tells a [`Line`] from the test's own output.
const PREFIX: &str = "@loom-explain";

#[derive(Debug, PartialEq)]
pub enum Line {
    /// The test uses loom's types, and no model has begun.
    Outside,
    /// A model has begun, with this bound on preemptions.
    Model(Option<usize>),
    Reached(Reached),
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

/// An ordering has run for the first time with these callers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reached {
    pub place: Place,
    pub order: Effective,
    pub callers: Callers,
}

/// The call at `place` is to run with `order`. A Relaxed fence is no fence.
#[derive(Clone)]
pub struct Change {
    pub place: Place,
    pub order: Effective,
    /// Several orderings of the source may share that place. These begin the callers of the others.
    pub except: Vec<Callers>,
}

impl Change {
    pub fn applies(&self, place: Place, as_written: Effective, callers: &[i32]) -> bool {
        (self.place, self.order.as_written()) == (place, as_written)
            && !self.except.iter().any(|other| callers.starts_with(other))
    }

    pub fn to_variable(changes: &[Self]) -> String {
        changes.to_vec().to_text()
    }

    /// Those that the driver has asked for.
    pub fn from_variable() -> Vec<Self> {
        let Ok(text) = std::env::var(CHANGES) else { return Vec::new() };
        Vec::from_text(&text).unwrap_or_else(|| panic!("{CHANGES}={text:?} makes no sense"))
    }
}
