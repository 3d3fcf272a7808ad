//! The results that follow the marker in `docs/performance.md`.

use crate::results::ratios::{Outcome, ratio_to};
use crate::results::rounds::{Entry, Race, machines};
use crate::results::spread::{Spread, digits};
use crate::saved::{Fallible, Saved};
use crate::table::table;

/// Each column of the policy's table: its heading, its group, and the figure that it compares.
const WORKS: [(&str, &str, &str); 10] = [
    ("Pipelines", "ablation-pipeline", "ns"),
    ("Saturated", "ablation-saturated", "ns"),
    ("Unbounded", "ablation-unbounded", "ns"),
    ("Round trips", "ablation-round-trip", "ns"),
    ("Reply channels", "ablation-reply-channel", "ns"),
    ("One core", "ablation-one-core", "ns"),
    ("Beside busy threads", "ablation-crowded", "ns"),
    ("Latency", "ablation-paced", "median_us"),
    ("CPU when quiet", "ablation-quiet", "cpu_us"),
    ("Timeouts", "ablation-timeouts", "late_us"),
];

/// A ratio this far below 1 is in bold.
const LOSS: f64 = 0.85;

pub fn results(saved: &Saved) -> Fallible<String> {
    let outcomes = saved.outcomes()?;
    let machines = machines(&Vec::from_iter(&saved.races));
    let aims = aims(outcomes.iter().filter(|outcome| outcome.comparison.mean_aim.is_some()));
    let (policy, pauses) = (policy(saved)?, pauses(saved)?);
    Ok(format!(
        "\
## Results

Measured on: {machines}

Above 1x, ours is the better. A missed aim is in bold. [Measurements](measurements.md) has every shape and
rival, the ranges, the noise floor, and the comparisons that have no aim.

{aims}
### What each part of the waiting policy wins

`bounded` (or `unbounded`) with one part of `src/sync/wait/policy.rs` taken out, against the whole policy. Each
cell is a geometric mean, and below 1 the part is missed. The first row changes nothing, and so shows the
noise. In the last row, both sides have 40 µs added to each wake-up.

{policy}
### With another pause

The same, when one pause takes no time, or is five times shorter or longer.

{pauses}"
    ))
}

fn aims<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> String {
    let judged = |ratio: Spread, aim: Option<f64>| match (digits(ratio.median), aim) {
        (shown, Some(aim)) if ratio.median < aim => format!("**{shown}x** (aim {aim})"),
        (shown, Some(aim)) => format!("{shown}x (aim {aim})"),
        (shown, None) => format!("{shown}x"),
    };
    let row = |outcome: &Outcome<'_>| {
        let comparison = outcome.comparison;
        let worst = judged(outcome.worst().ratio, comparison.worst_aim);
        vec![
            format!("`{}`", comparison.ours),
            comparison.work.into(),
            comparison.against.into(),
            judged(outcome.mean, comparison.mean_aim),
            if outcome.shapes.len() > 1 { worst } else { String::new() },
        ]
    };
    table(&["Ours", "Work", "Against", "Geometric mean", "Worst shape"], outcomes.map(row))
}

/// One contender with the suffix `variant`, against the same with the suffix `base`. `bounded`
/// stands for `unbounded` too.
fn cell(race: &Race, figure: &str, contender: &str, [variant, base]: [&str; 2]) -> String {
    let ratios = race.shapes().filter_map(|(_, entries): (_, &[Entry])| {
        let with = |suffix| {
            entries.iter().find(|entry| entry.contender.ends_with(&format!("{contender}{suffix}")))
        };
        Some(ratio_to(with(base)?, with(variant)?, figure).ln())
    });
    let logarithms: Vec<_> = ratios.collect();
    match (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp() {
        _ if logarithms.is_empty() => String::new(),
        mean if mean < LOSS => format!("**{mean:.2}**"),
        mean => format!("{mean:.2}"),
    }
}

fn row(
    saved: &Saved,
    label: String,
    contender: &str,
    suffixes: [&str; 2],
) -> Fallible<Vec<String>> {
    let cells =
        WORKS.map(|(_, group, figure)| Ok(cell(saved.race(group)?, figure, contender, suffixes)));
    [Ok(label)].into_iter().chain(cells).collect()
}

fn policy(saved: &Saved) -> Fallible<String> {
    let mut rows = vec![row(saved, "nothing".into(), "bounded", ["-again", ""])?];
    for entry in &saved.race("ablation-round-trip")?.entries {
        if let Some(suffix) = entry.contender.strip_prefix("bounded")
            && let Some((base, part)) = suffix.split_once("-no-")
        {
            let label = part.replace('-', " ") + if base.is_empty() { "" } else { ", slow" };
            rows.push(row(saved, label, "bounded", [suffix, base])?);
        }
    }
    Ok(table(&[&["Without"], &WORKS.map(|work| work.0)[..]].concat(), rows))
}

fn pauses(saved: &Saved) -> Fallible<String> {
    const PAUSES: [&str; 3] = ["0", "0.2", "5"];
    let mut rows = Vec::new();
    for (contender, pause) in ["bounded", "lock_free"].iter().flat_map(|&c| PAUSES.map(|p| (c, p)))
    {
        let label = format!("`{contender}`, × {pause}");
        rows.push(row(saved, label, contender, [&format!("-pause-{pause}"), ""])?);
    }
    let race = saved.race("ablation-pouches")?;
    let [none, shorter, longer] =
        PAUSES.map(|p| cell(race, "ns", "pouches", [&format!("-pause-{p}"), ""]));
    let channels = table(&[&["Pause"], &WORKS.map(|work| work.0)[..]].concat(), rows);
    Ok(format!("{channels}\nSaturated `Pouches` gives {none}, {shorter} and {longer}.\n"))
}
