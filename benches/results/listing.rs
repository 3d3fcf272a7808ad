//! A race as text for a terminal.

use super::comparisons::outcomes;
use super::ratios::against_aim;
use super::rounds::{Race, machines};
use super::spread::Spread;

/// Prints each shape's medians and ratios, and then each comparison beside its aims.
pub fn print(race: &Race) {
    let (group, rounds, slice) = (&race.group, race.rounds(), race.slice_ms);
    println!("\n== {group}: the median (and range) of {rounds} rounds of {slice} ms");
    println!("{}", machines(&[race]));
    let outcomes = outcomes(race);
    for (shape, entries) in race.shapes() {
        println!("{shape}");
        for entry in entries {
            let mut line = format!("  {:23} ", entry.contender);
            for name in entry.figures.keys() {
                line += &format!("{name} {:22} ", entry.spread(name));
            }
            let own = outcomes.iter().filter(|outcome| outcome.comparison.ours == entry.contender);
            for of_shape in own.flat_map(|outcome| &outcome.shapes).filter(|s| s.shape == shape) {
                line += &format!("{} {};  ", of_shape.ratio.as_ratio(), of_shape.rival);
            }
            println!("{}", line.trim_end_matches([' ', ';']));
        }
    }
    for outcome in &outcomes {
        let (comparison, worst) = (outcome.comparison, outcome.worst());
        let judged = |ratio: Spread, aim: Option<f64>| {
            let against_aim = aim.map(|aim| format!(" [{}]", against_aim(ratio, aim)));
            ratio.as_ratio() + &against_aim.unwrap_or_default()
        };
        println!(
            "=> {} against {} ({}): mean {}; worst {} at {}",
            comparison.ours,
            comparison.against,
            comparison.work,
            judged(outcome.mean, comparison.mean_aim),
            judged(worst.ratio, comparison.worst_aim),
            worst.shape,
        );
    }
}
