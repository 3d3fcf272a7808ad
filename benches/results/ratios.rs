//! Ratios between contenders, each taken within one round.

use super::rounds::{Entry, Race, SLOW_CROSSING_NS};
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
    pub mean_aim: Option<f64>,
    pub worst_aim: Option<f64>,
    /// The two aims where a cache line is slow to cross, if they are lower there.
    pub aims_on_slow_lines: Option<[f64; 2]>,
}

pub struct ShapeRatio<'a> {
    pub shape: &'a str,
    pub rival: &'a str,
    pub ratio: Spread,
}

pub struct Outcome<'a> {
    pub comparison: Comparison,
    pub shapes: Vec<ShapeRatio<'a>>,
    /// The geometric mean of the shapes' medians. The range is that of each round's own mean.
    pub mean: Spread,
}

impl Comparison {
    /// `None` if no shape of the race has both ours and a rival.
    pub fn outcome(mut self, race: &Race) -> Option<Outcome<'_>> {
        let slow_rounds = race.crossing_ns.iter().filter(|&&ns| ns > SLOW_CROSSING_NS).count();
        if let Some(aims) = self.aims_on_slow_lines.filter(|_| 2 * slow_rounds > race.rounds()) {
            [self.mean_aim, self.worst_aim] = aims.map(Some);
        }
        let (mut shapes, mut by_shape) = (Vec::new(), Vec::new());
        for (shape, entries) in race.shapes() {
            let is_covered = self.shapes.iter().any(|part| shape.contains(part));
            if race.group == self.group
                && is_covered
                && let Some(ours) = entries.iter().find(|entry| entry.contender == self.ours)
                && let Some(rival) = self.best_rival(entries)
            {
                let ratios = ratios_by_round(rival, ours, self.figure);
                let ratio = Spread::of(ratios.iter().copied());
                shapes.push(ShapeRatio { shape, rival: &rival.contender, ratio });
                by_shape.push(ratios);
            }
        }
        let of_round = |round: usize| geometric_mean(by_shape.iter().map(|ratios| ratios[round]));
        let rounds = Spread::of((0..by_shape.first()?.len()).map(of_round));
        let median = geometric_mean(shapes.iter().map(|shape| shape.ratio.median));
        Some(Outcome { comparison: self, shapes, mean: Spread { median, ..rounds } })
    }

    /// Chosen once per shape, by its median. Taking the best of each round would race ours against
    /// the luckiest of many.
    fn best_rival(self, entries: &[Entry]) -> Option<&Entry> {
        let median = |entry: &Entry| entry.spread(self.figure).median;
        let rivals = entries.iter().filter(|entry| self.rivals.contains(&&*entry.contender));
        rivals.min_by(|a, b| median(a).total_cmp(&median(b)))
    }
}

impl Outcome<'_> {
    pub fn worst(&self) -> &ShapeRatio<'_> {
        self.shapes.iter().min_by(|a, b| a.ratio.median.total_cmp(&b.ratio.median)).unwrap()
    }
}

fn ratios_by_round(rival: &Entry, ours: &Entry, figure: &str) -> Vec<f64> {
    let rounds = rival.figures[figure].iter().zip(&ours.figures[figure]);
    rounds.map(|(rival, ours)| rival / ours).collect()
}

/// The median of the rounds' ratios.
pub fn ratio_to(rival: &Entry, ours: &Entry, figure: &str) -> f64 {
    Spread::of(ratios_by_round(rival, ours, figure)).median
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// "aim 2x: met", or "aim 2x: missed".
pub fn against_aim(ratio: Spread, aim: f64) -> String {
    format!("aim {aim}x: {}", if ratio.median >= aim { "met" } else { "missed" })
}
