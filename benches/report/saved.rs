//! The races that the last full run saved.

use std::error::Error;
use std::fs;

use crate::results::comparisons;
use crate::results::ratios::Outcome;
use crate::results::rounds::{self, Crossing, Entry, Race};

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub struct Saved {
    pub races: Vec<Race>,
}

impl Saved {
    pub fn load() -> Fallible<Self> {
        let mut races: Vec<Race> = Vec::new();
        if rounds::folder().exists() {
            for file in fs::read_dir(rounds::folder())? {
                let path = file?.path();
                let race = serde_json::from_slice(&fs::read(&path)?);
                races.push(race.map_err(|error| format!("{}: {error}", path.display()))?);
            }
        }
        races.sort_by(|a, b| a.group.cmp(&b.group));
        Ok(Self { races })
    }

    pub fn race(&self, group: &str) -> Fallible<&Race> {
        let advice = format!("run `cargo bench --bench race -- '^{group}/' --save`");
        let race = self.races.iter().find(|race| race.group == group);
        Ok(race.ok_or(format!("the group {group} has no saved results; {advice}"))?)
    }

    /// The outcome of every comparison, in their order.
    pub fn outcomes(&self) -> Fallible<Vec<Outcome<'_>>> {
        let mut outcomes = Vec::new();
        for comparison in comparisons::all() {
            let (group, ours, against) = (comparison.group, comparison.ours, comparison.against);
            let outcome = comparison.outcome(self.race(group)?, Crossing::Any);
            outcomes.push(outcome.ok_or(format!("{group} did not race {ours} against {against}"))?);
        }
        Ok(outcomes)
    }
}

pub fn find<'a>(entries: &'a [Entry], contender: &str) -> Option<&'a Entry> {
    entries.iter().find(|entry| entry.contender == contender)
}
