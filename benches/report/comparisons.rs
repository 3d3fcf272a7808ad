//! The tables of ratios.

use crate::results::comparisons;
use crate::results::ratios::{Comparison, Outcome};
use crate::results::rounds::Crossing;
use crate::results::spread::{Spread, digits};
use crate::saved::{Fallible, Saved, find};
use crate::table::{medians, table};

/// The groups whose ratios move most with the time that a cache line takes to cross.
const BY_CROSSING: [&str; 4] = ["pipeline", "round-trip", "reply-channel", "channel"];

fn times(ratio: f64) -> String {
    digits(ratio) + "x"
}

pub fn summary(outcomes: &[Outcome<'_>]) -> String {
    let row = |outcome: &Outcome<'_>| {
        let (comparison, worst) = (outcome.comparison, outcome.worst());
        let worst = format!("{}, `{}`", times(worst.ratio.median), worst.ours.shape);
        vec![
            format!("`{}`", comparison.ours),
            comparison.work.into(),
            comparison.against.into(),
            times(outcome.mean()),
            if outcome.shapes.len() > 1 { worst } else { String::new() },
        ]
    };
    let rows = outcomes.iter().filter(|outcome| !outcome.comparison.is_noise()).map(row);
    table(&["Our structure", "Workload", "Compared with", "Mean ratio", "Lowest ratio"], rows)
}

/// How far from 1 the means and the single shapes were, where a contender raced itself.
pub fn noise(outcomes: &[Outcome<'_>]) -> [String; 2] {
    let twins = || outcomes.iter().filter(|outcome| outcome.comparison.is_noise());
    let shapes = twins().flat_map(|outcome| &outcome.shapes).map(|shape| shape.ratio.median);
    [Spread::of(twins().map(Outcome::mean)), Spread::of(shapes)].map(Spread::range)
}

pub fn by_crossing(saved: &Saved) -> Fallible<String> {
    let mut rows = Vec::new();
    for group in BY_CROSSING {
        let race = saved.race(group)?;
        for ours in ["bounded", "lock_free"] {
            let comparison = first(group, ours)?;
            let cell = |crossing| match comparison.outcome(race, crossing) {
                None => "too few rounds".into(),
                Some(outcome) => format!(
                    "{}, lowest {} ({} of {})",
                    times(outcome.mean()),
                    times(outcome.worst().ratio.median),
                    outcome.shapes.len(),
                    race.shapes().count(),
                ),
            };
            let work = comparison.work.into();
            rows.push(vec![format!("`{ours}`"), work, cell(Crossing::Quick), cell(Crossing::Slow)]);
        }
    }
    Ok(table(&["Our channel", "Workload", "With quick crossings", "With slow crossings"], rows))
}

/// The comparison with the strongest rivals.
fn first(group: &str, ours: &str) -> Fallible<Comparison> {
    let found = comparisons::all().into_iter().find(|one| (one.group, one.ours) == (group, ours));
    Ok(found.ok_or(format!("nothing compares {ours} in {group}"))?)
}

/// A row for each shape of a group: the medians of `ours`, of `others` and of the best rival.
pub fn by_shape(
    saved: &Saved,
    group: &str,
    [ours, others @ ..]: &[&str; 3],
    figures: &[&str],
) -> Fallible<String> {
    let race = saved.race(group)?;
    let outcome = first(group, ours)?.outcome(race, Crossing::Any).ok_or("no rival has raced")?;
    let row = |(shape, entries)| {
        let ratio = outcome.shapes.iter().find(|ratio| ratio.ours.shape == shape)?;
        let cell = |entry| medians(entry, figures).join(" / ");
        let mut row = vec![format!("`{shape}`"), cell(ratio.ours)];
        row.extend(others.map(|other| find(entries, other).map(cell).unwrap_or_default()));
        row.push(format!("{} {}", cell(ratio.rival), ratio.rival.contender));
        row.push(ratio.ratio.as_ratio());
        Some(row)
    };
    let ratio = format!("Ratio for {ours} (range)");
    let heading = ["Configuration", ours, others[0], others[1], "Fastest alternative", &ratio];
    Ok(table(&heading, race.shapes().filter_map(row)))
}
