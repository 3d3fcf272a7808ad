//! Ratios between contenders, each taken within one round.

use super::rounds::{Crossing, Entry, Race};
use super::spread::Spread;

/// One of our contenders against the best of some rivals. Above 1, ours is the better.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub group: &'static str,
    pub ours: &'static str,
    pub rivals: &'static [&'static str],
    /// The rivals, in words.
    pub against: &'static str,
    /// What is compared. Less is better.
    pub figure: &'static str,
    /// Only the shapes whose names contain one of these.
    pub shapes: &'static [&'static str],
    /// The work and the shapes, in words.
    pub work: &'static str,
}

pub struct ShapeRatio<'a> {
    pub ours: &'a Entry,
    pub rival: &'a Entry,
    pub ratio: Spread,
}

pub struct Outcome<'a> {
    pub comparison: Comparison,
    /// Never empty.
    pub shapes: Vec<ShapeRatio<'a>>,
}

impl Comparison {
    /// `None` if no shape of the race has ours, a rival, and enough rounds with this crossing.
    pub fn outcome(self, race: &Race, crossing: Crossing) -> Option<Outcome<'_>> {
        let is_covered = |shape: &str| self.shapes.iter().any(|part| shape.contains(part));
        let covered = race.shapes().filter(|shape| race.group == self.group && is_covered(shape.0));
        let shapes: Vec<_> = covered.filter_map(|shape| self.ratio(shape.1, crossing)).collect();
        (!shapes.is_empty()).then_some(Outcome { comparison: self, shapes })
    }

    fn ratio(self, entries: &[Entry], crossing: Crossing) -> Option<ShapeRatio<'_>> {
        let ours = entries.iter().find(|entry| entry.contender == self.ours)?;
        let rounds = ours.rounds_with(crossing)?;
        let value = |entry: &Entry, round: usize| entry.figures[self.figure][round];
        let median = |entry| Spread::of(rounds.iter().map(|&round| value(entry, round))).median;
        // The best of each round would be the luckiest of many, so the rival is chosen once.
        let rivals = entries.iter().filter(|entry| self.rivals.contains(&&*entry.contender));
        let rival = rivals.min_by(|a, b| median(a).total_cmp(&median(b)))?;
        let ratios = rounds.iter().map(|&round| value(rival, round) / value(ours, round));
        Some(ShapeRatio { ours, rival, ratio: Spread::of(ratios) })
    }
}

impl Outcome<'_> {
    /// The geometric mean of the shapes' medians.
    pub fn mean(&self) -> f64 {
        let logarithms = self.shapes.iter().map(|shape| shape.ratio.median.ln());
        (logarithms.sum::<f64>() / self.shapes.len() as f64).exp()
    }

    pub fn worst(&self) -> &ShapeRatio<'_> {
        self.shapes.iter().min_by(|a, b| a.ratio.median.total_cmp(&b.ratio.median)).unwrap()
    }
}
