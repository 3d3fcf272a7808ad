//! The Markdown that follows the page's marker.

use std::collections::BTreeSet;

use crate::results::ratios::{Outcome, against_aim};
use crate::results::rounds::{Entry, Race, TWIN};
use crate::results::spread::{Spread, digits};
use crate::saved::{Fallible, Saved, find};

pub fn results(saved: &Saved) -> Fallible<String> {
    let outcomes = saved.outcomes()?;
    let those = |keep: fn(&Outcome<'_>) -> bool| outcomes.iter().filter(move |one| keep(one));
    let machines: BTreeSet<_> = saved.races.iter().map(|race| &*race.machine).collect();
    let machine = Vec::from_iter(machines).join("; ");
    let aims = summary(those(|outcome| outcome.comparison.mean_aim.is_some()));
    let others = summary(those(|o| o.comparison.mean_aim.is_none() && !o.comparison.is_noise()));
    let noise = noise(those(|outcome| outcome.comparison.is_noise()));
    let channel = ratios_by_shape(saved.race("channel")?, &outcomes);
    let crossing = saved.race("cache-line")?.entries[0].spread("ns");
    let (paced, suspended, payment) = (paced(saved)?, suspended(saved)?, payment(saved)?);
    let manners = manners(saved)?;
    let times: String = saved.races.iter().filter_map(|race| times(race, &outcomes)).collect();
    Ok(format!(
        "\
## Results

Measured on: {machine}.

Above 1x, ours is the better. Brackets hold the range over the rounds, and a missed aim is in bold.

![Each aim, beside the measured ratios](images/aims.svg)

{aims}
These have no aim:

{others}
### The noise floor

Each contender here raced a second copy of itself, so the true ratio is 1. Read a ratio that is no
further from 1 than these as a tie.

{noise}
### Channels, saturated

![Messages a second, by channel and shape](images/channel.svg)

{channel}
A cache line took {crossing} ns to cross between two cores.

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

fn table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let lines = [heading.join(" | "), vec!["---"; heading.len()].join(" | ")];
    let lines = lines.into_iter().chain(rows.into_iter().map(|row| row.join(" | ")));
    lines.map(|line| format!("| {line} |\n")).collect()
}

fn judged(ratio: Spread, aim: Option<f64>) -> String {
    match aim {
        Some(aim) if ratio.median < aim => {
            format!("**{}; {}**", ratio.as_ratio(), against_aim(ratio, aim))
        }
        Some(aim) => format!("{}; {}", ratio.as_ratio(), against_aim(ratio, aim)),
        None => ratio.as_ratio(),
    }
}

fn summary<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> String {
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

fn noise<'a>(outcomes: impl Iterator<Item = &'a Outcome<'a>>) -> String {
    let row = |outcome: &Outcome<'_>| {
        let medians = Spread::of(outcome.shapes.iter().map(|shape| shape.ratio.median));
        vec![format!("`{}`", outcome.comparison.group), outcome.mean.as_ratio(), medians.range()]
    };
    table(&["Group", "Geometric mean", "Medians of single shapes"], outcomes.map(row))
}

/// Our two channels against the best rival of each shape.
fn ratios_by_shape(race: &Race, outcomes: &[Outcome<'_>]) -> String {
    let first_of = |ours| outcomes.iter().find(|o| o.comparison.ours == ours).unwrap();
    let (bounded, lock_free) = (first_of("bounded"), first_of("lock_free"));
    let ratios = bounded.shapes.iter().zip(&lock_free.shapes);
    let rows = race.shapes().zip(ratios).map(|((shape, entries), (bounded, lock_free))| {
        let ns = |name| find(entries, name).map(|entry| digits(entry.spread("ns").median));
        vec![
            shape.into(),
            format!("{}, {} ns", bounded.rival, ns(bounded.rival).unwrap_or_default()),
            bounded.ratio.as_ratio(),
            lock_free.ratio.as_ratio(),
            ns("rtrb").map(|ns| ns + " ns").unwrap_or_default(),
        ]
    });
    table(&["Shape", "Best rival", "`bounded`", "`lock_free`", "The limit: rtrb"], rows)
}

/// A row for each contender, and a column for each shape.
fn by_contender(shapes: &[(&str, &[Entry])], cell: impl Fn(&Entry) -> String) -> String {
    let mut contenders: Vec<&str> = Vec::new();
    for entry in shapes.iter().flat_map(|shape| shape.1) {
        if !contenders.contains(&&*entry.contender) && !entry.contender.ends_with(TWIN) {
            contenders.push(&entry.contender);
        }
    }
    let row = |contender: &str| {
        let cells = shapes.iter().map(|shape| find(shape.1, contender).map(&cell));
        [contender.into()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let heading: Vec<_> = ["Contender"].into_iter().chain(shapes.iter().map(|s| s.0)).collect();
    table(&heading, contenders.into_iter().map(row))
}

fn medians(entry: &Entry, figures: &[&str]) -> Vec<String> {
    figures.iter().map(|figure| digits(entry.spread(figure).median)).collect()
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
    let title = format!("{group}: {rounds} rounds of {slice} ms");
    Some(format!("<details><summary>{title}</summary>\n\n{tables}\n</details>\n"))
}
