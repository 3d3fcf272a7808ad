//! The whole of `docs/measurements.md`.

use crate::results::ratios::Outcome;
use crate::results::rounds::{Entry, Race, machines};
use crate::results::spread::Spread;
use crate::saved::{Fallible, Saved, find};
use crate::table::{by_contender, medians, table};

/// What each group of cases does, and who takes part. It is written by hand.
const WORKLOADS: &str = include_str!("workloads.md");

pub fn page(saved: &Saved) -> Fallible<String> {
    let outcomes = saved.outcomes()?;
    let those = |keep: fn(&Outcome<'_>) -> bool| outcomes.iter().filter(move |one| keep(one));
    let machines = machines(&Vec::from_iter(&saved.races));
    let ratios = summary(those(|outcome| !outcome.comparison.is_noise()));
    let noise = noise(those(|outcome| outcome.comparison.is_noise()));
    let (paced, suspended, payment) = (paced(saved)?, suspended(saved)?, payment(saved)?);
    let (manners, new_channels) = (manners(saved)?, new_channels(saved)?);
    let times: String = saved.races.iter().filter_map(|race| times(race, &outcomes)).collect();
    Ok(format!(
        "\
# Measurements

`cargo bench --bench report` writes this page. [Performance](performance.md) has the method and a summary.

{WORKLOADS}
## Results

Measured on: {machines}

Above 1x, ours is the better. Brackets hold the range over the rounds.

![Each aim, beside the measured ratios](images/aims.svg)

{ratios}
### The noise floor

Each contender here raced a second copy of itself, so the true ratio is 1. Read a ratio that is no
further from 1 than these as a tie.

{noise}
### Channels, saturated

![Messages a second, by channel and shape](images/channel.svg)

### New channels beside busy threads

The aims are a timeout that is at most 200 µs late in the median, and at most 2% of light requests over 1 ms.

{new_channels}
### CPU time and latency at a steady rate

![CPU time and latency, by the gap between messages](images/paced.svg)

Spinning spends CPU time to save latency. Each cell is the CPU time per message, then the median
latency, in µs:

{paced}
{manners}
### While another thread is suspended

![One thread's progress while another is suspended](images/suspended.svg)

{suspended}
### The latency of a payment

In nanoseconds, including one reading of the clock. Each cell is the median, then the 99th and the
99.9th percentile:

{payment}
### Every shape

Median nanoseconds per operation, and each ratio with the rival that it is against.

{times}"
    ))
}

fn summary<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> String {
    let row = |outcome: &Outcome<'_>| {
        let comparison = outcome.comparison;
        let worst = outcome.worst().ratio.as_ratio();
        vec![
            format!("`{}`", comparison.ours),
            comparison.work.into(),
            comparison.against.into(),
            outcome.mean.as_ratio(),
            if outcome.shapes.len() > 1 { worst } else { String::new() },
        ]
    };
    table(&["Ours", "Work", "Against", "Geometric mean", "Worst shape"], outcomes.map(row))
}

fn noise<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> String {
    let row = |outcome: &Outcome<'_>| {
        let medians = Spread::of(outcome.shapes.iter().map(|shape| shape.ratio.median));
        vec![format!("`{}`", outcome.comparison.group), outcome.mean.as_ratio(), medians.range()]
    };
    table(&["Group", "Geometric mean", "Medians of single shapes"], outcomes.map(row))
}

fn new_channels(saved: &Saved) -> Fallible<String> {
    let timeouts = &saved.race("timeouts")?.entries;
    let rows = saved.race("light-requests")?.entries.iter().filter_map(|entry| {
        let late = find(timeouts, &entry.contender)?.spread("late_us");
        let cells = [late, entry.spread("median_us"), entry.spread("slow_percent")];
        Some(
            [entry.contender.clone()]
                .into_iter()
                .chain(cells.map(|cell| cell.to_string()))
                .collect(),
        )
    });
    let heading = ["Contender", "A timeout is late by, µs", "A request takes, µs", "Over 1 ms, %"];
    Ok(table(&heading, rows))
}

fn paced(saved: &Saved) -> Fallible<String> {
    let shapes = saved.race("paced")?.shapes().chain(saved.race("quiet")?.shapes());
    let shown = ["gap-0.5us", "gap-2us", "gap-5us", "gap-20us", "gap-1000us"];
    let shapes: Vec<_> = shapes.filter(|shape| shown.contains(&shape.0)).collect();
    Ok(by_contender(&shapes, |entry| medians(entry, &["cpu_us", "median_us"]).join(" / ")))
}

/// The CPU time when idle, and the fairness.
fn manners(saved: &Saved) -> Fallible<String> {
    let idle = &saved.race("idle")?.entries;
    let rows = saved.race("fairness")?.entries.iter().filter_map(|entry| {
        let idle = medians(find(idle, &entry.contender)?, &["cpu_percent"]);
        let shares = medians(entry, &["least_percent", "most_percent"]);
        Some([vec![entry.contender.clone()], idle, shares].concat())
    });
    let heading = ["Contender", "CPU when idle, %", "Least share, %", "Greatest share, %"];
    let about = "The aim when idle is no CPU time at all. The shares are those of eight senders at \
                 capacity 1,\nwhere 12.5% is fair.";
    Ok(format!("### Idleness and fairness\n\n{about}\n\n{}", table(&heading, rows)))
}

fn suspended(saved: &Saved) -> Fallible<String> {
    let row = |entry: &Entry| {
        let figures = ["millions_per_s", "stalled_percent", "worst_us"];
        let cells = figures.map(|figure| entry.spread(figure).to_string());
        [entry.contender.clone()].into_iter().chain(cells).collect()
    };
    let heading = [
        "Contender",
        "Millions of messages a second",
        "Suspensions that stopped it, %",
        "Worst latency in a round, µs",
    ];
    Ok(table(&heading, saved.race("suspended")?.entries.iter().map(row)))
}

fn payment(saved: &Saved) -> Fallible<String> {
    let shapes: Vec<_> = saved.race("payment")?.shapes().collect();
    let cell = |entry: &Entry| medians(entry, &["median_ns", "p99_ns", "p999_ns"]).join(" / ");
    Ok(by_contender(&shapes, cell))
}

/// A folded section with one group's times and ratios, unless the group is shown elsewhere.
fn times(race: &Race, outcomes: &[Outcome<'_>]) -> Option<String> {
    let of_race = |outcome: &&Outcome<'_>| {
        let comparison = outcome.comparison;
        comparison.group == race.group && comparison.figure == "ns" && !comparison.is_noise()
    };
    let outcomes: Vec<_> = outcomes.iter().filter(of_race).collect();
    outcomes.first()?;
    let shapes: Vec<_> = race.shapes().collect();
    let cell = |entry: &Entry| {
        let own = outcomes.iter().filter(|outcome| outcome.comparison.ours == entry.contender);
        let ratios = own.flat_map(|outcome| &outcome.shapes).filter(|s| s.shape == entry.shape);
        let mut lines = medians(entry, &["ns"]);
        if entry.figures.contains_key("snapshots_per_s") {
            lines.push(medians(entry, &["snapshots_per_s"]).concat() + " snapshots a second");
        }
        lines.extend(ratios.map(|shape| format!("{} {}", shape.ratio.as_ratio(), shape.rival)));
        lines.join("<br>")
    };
    let tables: Vec<_> = shapes.chunks(6).map(|shapes| by_contender(shapes, cell)).collect();
    let (group, rounds, slice, tables) =
        (&race.group, race.rounds(), race.slice_ms, tables.join("\n"));
    let (title, machine) = (format!("{group}: {rounds} rounds of {slice} ms"), machines(&[race]));
    Some(format!("<details><summary>{title}</summary>\n\n{machine}\n\n{tables}\n</details>\n"))
}
