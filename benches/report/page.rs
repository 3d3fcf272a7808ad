//! The whole of `docs/measurements.md`.

use crate::comparisons::{by_crossing, by_shape, noise, summary};
use crate::results::rounds::{Entry, SLOW_CROSSING_NS, machines};
use crate::saved::{Fallible, Saved, find};
use crate::table::{by_contender, medians, table};

/// The tables of behaviour show ours and the rivals that most people know.
const SHOWN: [&str; 9] = [
    "bounded",
    "lock_free",
    "queue",
    "crossbeam",
    "crossfire",
    "flume",
    "kanal",
    "std",
    "mutex-std",
];

pub fn text(saved: &Saved) -> Fallible<String> {
    let outcomes = saved.outcomes()?;
    let machines = machines(&Vec::from_iter(&saved.races));
    let (summary, [means, shapes]) = (summary(&outcomes), noise(&outcomes));
    let crossings = by_crossing(saved)?;
    let times = |group, contenders| by_shape(saved, group, contenders, &["ns"]);
    let pipelines = times("pipeline", &["bounded", "lock_free", "limit"])?;
    let requests = &["bounded", "lock_free", "std"];
    let requests = by_shape(saved, "reply-channel", requests, &["ns", "least_percent"])?;
    let one_thread = times("tasks-one-thread", &["bounded", "flume", "tokio"])?;
    let many_threads = times("tasks-many-threads", &["bounded", "flume", "tokio"])?;
    let streams = times("streams", &["bounded", "flume", "async-channel"])?;
    let (paced, suspended, payment) = (paced(saved)?, suspended(saved)?, payment(saved)?);
    let (manners, new_channels) = (manners(saved)?, new_channels(saved)?);
    let real_program = include_str!("real_program.md");
    Ok(format!(
        "\
# Measurements

`cargo bench --bench report` writes this page. [Performance](performance.md) has the method, the workloads and
the rivals, and says why we lose where we do.

Measured on: {machines}

## Summary

Above 1x, ours is the better. Where a contender raced a copy of itself, the means were {means}x and single
shapes {shapes}x. Read a ratio within those as a tie.

{summary}
## Quick and slow crossings

The same rounds against the best channel, split by whether a cache line crossed between the cores within
{SLOW_CROSSING_NS} ns. In brackets are the shapes that had at least three such rounds.

{crossings}
## Pipelines

Nanoseconds per item. `limit` is the work alone, divided by the cores that the working threads can use.

{pipelines}
## A reply channel per request

Nanoseconds per request, then the percentage of an equal share that the least served client got.

{requests}
## Tasks

Nanoseconds per message or round trip. On one thread:

{one_thread}
On many threads:

{many_threads}
One job at a time for a pool of idle streams, on one thread:

{streams}
## Channels, saturated

![Messages a second, by channel and shape](images/channel.svg)

## New channels beside busy threads

{new_channels}
## CPU time and latency at a steady rate

![CPU time and latency, by the gap between messages](images/paced.svg)

Spinning spends CPU time to save latency. Each cell is the CPU time per message, then the median
latency, in µs:

{paced}
## Idleness and fairness

The shares are those of eight senders at capacity 1, where 12.5% is fair.

{manners}
## While another thread is suspended

![One thread's progress while another is suspended](images/suspended.svg)

{suspended}
## The latency of a payment

In nanoseconds, including one reading of the clock. Each cell is the median, then the 99th and the
99.9th percentile:

{payment}
{real_program}"
    ))
}

fn shown<'a>(saved: &'a Saved, group: &str) -> Fallible<impl Iterator<Item = &'a Entry>> {
    Ok(saved.race(group)?.entries.iter().filter(|entry| SHOWN.contains(&&*entry.contender)))
}

fn new_channels(saved: &Saved) -> Fallible<String> {
    let timeouts = &saved.race("timeouts")?.entries;
    let rows = shown(saved, "light-requests")?.filter_map(|entry| {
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
    let gaps = ["gap-0.5us", "gap-2us", "gap-5us", "gap-20us", "gap-1000us"];
    let shapes: Vec<_> = shapes.filter(|shape| gaps.contains(&shape.0)).collect();
    Ok(by_contender(&SHOWN, &shapes, |entry| medians(entry, &["cpu_us", "median_us"]).join(" / ")))
}

/// The CPU time when idle, and the fairness.
fn manners(saved: &Saved) -> Fallible<String> {
    let idle = &saved.race("idle")?.entries;
    let rows = shown(saved, "fairness")?.filter_map(|entry| {
        let idle = medians(find(idle, &entry.contender)?, &["cpu_percent"]);
        let shares = medians(entry, &["least_percent", "most_percent"]);
        Some([vec![entry.contender.clone()], idle, shares].concat())
    });
    let heading = ["Contender", "CPU when idle, %", "Least share, %", "Greatest share, %"];
    Ok(table(&heading, rows))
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
    Ok(table(&heading, shown(saved, "suspended")?.map(row)))
}

fn payment(saved: &Saved) -> Fallible<String> {
    let shapes: Vec<_> = saved.race("payment")?.shapes().collect();
    let cell = |entry: &Entry| medians(entry, &["median_ns", "p99_ns", "p999_ns"]).join(" / ");
    let contenders: Vec<_> = shapes[0].1.iter().map(|entry| &*entry.contender).collect();
    Ok(by_contender(&contenders, &shapes, cell))
}
