//! A race as text for a terminal.

use super::comparisons::outcomes;
use super::rounds::{Race, machines};
use super::spread::digits;

/// Prints each shape's medians and ratios, and then each comparison.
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
            for of_shape in
                own.flat_map(|outcome| &outcome.shapes).filter(|s| s.ours.shape == shape)
            {
                line += &format!("{} {};  ", of_shape.ratio.as_ratio(), of_shape.rival.contender);
            }
            println!("{}", line.trim_end_matches([' ', ';']));
        }
    }
    for outcome in &outcomes {
        let (comparison, worst) = (outcome.comparison, outcome.worst());
        println!(
            "=> {} against {} ({}): mean {}x; worst {} at {}",
            comparison.ours,
            comparison.against,
            comparison.work,
            digits(outcome.mean()),
            worst.ratio.as_ratio(),
            worst.ours.shape,
        );
    }
}
