//! Every figure of one group's race, round by round.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::spread::{Spread, digits};

/// The ending of the name of a contender that is a second copy of another.
pub const TWIN: &str = "-again";

/// A cache line that takes longer than this to cross between cores is slow.
pub const SLOW_CROSSING_NS: f64 = 120.0;
/// A shape with fewer rounds of one kind of crossing has no result for that kind.
const FEWEST_ROUNDS: usize = 3;

/// Which rounds count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crossing {
    Any,
    Quick,
    Slow,
}

#[derive(Serialize, Deserialize)]
pub struct Race {
    pub group: String,
    pub machine: String,
    /// One `spin_loop`, measured before each round.
    pub pause_ns: Vec<f64>,
    pub slice_ms: u64,
    /// The entries of one shape are adjacent.
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub contender: String,
    pub shape: String,
    /// Each figure's value in each round.
    pub figures: BTreeMap<String, Vec<f64>>,
    /// A cache line's time between two cores in each round. It is empty on a single core.
    pub crossing_ns: Vec<f64>,
}

/// Where the races are saved, as `GROUP.json`.
pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("race")
}

impl Race {
    /// Each shape's name and entries.
    pub fn shapes(&self) -> impl Iterator<Item = (&str, &[Entry])> {
        self.entries.chunk_by(|a, b| a.shape == b.shape).map(|same| (&*same[0].shape, same))
    }

    pub fn rounds(&self) -> usize {
        self.pause_ns.len()
    }
}

impl Entry {
    pub fn spread(&self, figure: &str) -> Spread {
        Spread::of(self.figures[figure].iter().copied())
    }

    /// The numbers of the rounds with this crossing, if there are enough.
    pub fn rounds_with(&self, crossing: Crossing) -> Option<Vec<usize>> {
        if crossing == Crossing::Any {
            return Some((0..self.figures.values().next()?.len()).collect());
        }
        let counts = |ns: f64| (ns > SLOW_CROSSING_NS) == (crossing == Crossing::Slow);
        let rounds = (0..self.crossing_ns.len()).filter(|&round| counts(self.crossing_ns[round]));
        Some(rounds.collect::<Vec<_>>()).filter(|rounds| rounds.len() >= FEWEST_ROUNDS)
    }
}

/// The machines that these races ran on, with their pause and their cache-line time.
pub fn machines(races: &[&Race]) -> String {
    let names: BTreeSet<_> = races.iter().map(|race| &*race.machine).collect();
    let pause = digits(Spread::of(races.iter().flat_map(|race| &race.pause_ns).copied()).median);
    let mut text = format!("{}. The median spin took {pause} ns", Vec::from_iter(names).join("; "));
    let shapes = races.iter().flat_map(|race| race.shapes());
    let crossings: Vec<_> = shapes.flat_map(|shape| &shape.1[0].crossing_ns).copied().collect();
    if !crossings.is_empty() {
        let slow = crossings.iter().filter(|&&ns| ns > SLOW_CROSSING_NS).count();
        text += &format!(
            ". The median crossing time was {} ns, and {slow} of {} samples were over {SLOW_CROSSING_NS} ns",
            digits(Spread::of(crossings.iter().copied()).median),
            crossings.len(),
        );
    }
    text + "."
}
