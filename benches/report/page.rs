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

const HOW_TO_READ: &str = "\
## How to read this page

- A **contender** is one implementation that is measured. It is either ours or an **alternative**: another crate, or a
  version that uses ordinary locks. Our channels are `bounded`, `lock_free` and `unbounded`. `queue` is our `Queue`.
- A **configuration** is one choice of a workload's parameters. For example, `cap16-1to3-8B` means a capacity of 16, one
  sender, three receivers and 8-byte items. The benchmarks name each case `group/contender/shape`, where `group` is the
  workload and `shape` is the configuration.
- In a **round**, every contender runs once in every configuration that it supports. Unless the text says otherwise, a figure is the median
  over the rounds.
- A **ratio** is our speed divided by the alternative's speed. **Above 1x, ours is faster.** At 2x, ours takes half the
  time, and at 0.5x it takes twice the time. A ratio is computed within each round, and the page shows the median. So it
  can differ from the ratio of the two median times beside it.
- **Two numbers in brackets** are the lowest and the highest value of any round. For example, 0.78x (0.53–0.97) is a
  median of 0.78x, from rounds that gave between 0.53x and 0.97x.
- **The alternative in a ratio** is the fastest one for that configuration, by its median over the rounds. So it can be
  a different crate in each configuration. A column named “Fastest alternative” gives its result and then its name. In
  the summary, the column “Compared with” says which alternatives are candidates.
";

/// Explains the labels that `results/comparisons.rs` gives to the rows of the summary.
const SUMMARY_NAMES: &str = "\
### The workloads in the summary

The performance page describes [every workload](performance.md#workloads) in full. These are the short names that the
summary uses:

| Name in the summary | Meaning |
| --- | --- |
| pipelines and fan-in | Threads compute between their sends and receives. See [Pipelines](#pipelines). |
| round trips on open channels | A client sends a request and waits for the reply, over two channels that stay open. |
| saturated | Threads use the structure as fast as they can, with no other work. |
| beside busy threads | A saturated channel runs while one unrelated busy thread runs on each core. |
| on one core | A saturated channel runs with all its threads on one core. |
| one thread | A single thread does all the operations, so there is no contention. |
| CPU time at 1,000 messages per second | These ratios compare CPU time per message: above 1x, ours uses less. |
| a pool of idle streams | Idle tasks each read one shared channel as a `Stream`. See [Tasks](#tasks). |
| a capacity of zero, no limit | The channel is a rendezvous channel, or an unbounded one. |
| a torus, hubs | Threads update the vertices of a grid that wraps around, or of a graph where a few vertices have many neighbours. |
| per capture, per attempt | Threads try to capture fields of a board. Every attempt succeeds, or one attempt in four does. |
| a small board | Threads capture fields of a 24 by 24 board. |
| moves that sleep | Each capture sleeps for 100 µs before it completes. |
| beside snapshots | One thread captures fields while another takes snapshots of the whole board continuously. |
| 95% reads, only spells | Threads share the board of Mages' Chess. 95% of the operations are reads, or all are updates (spells). |
| reads | Several threads look up a member of a list of two. |
| work between payments | Two threads compute for 100 steps after each payment. |
| answered casts | A client sends spells to the Mages' Chess server over UDP, and receives the replies. |

### The contenders in the summary

The performance page also describes [every alternative](performance.md#alternatives). Each lock is measured in std's
version and in parking_lot's, and the faster version counts.

| Name in the summary | Meaning |
| --- | --- |
| the best channel | The fastest of crossfire, kanal, crossbeam-channel, fibre, parkring, flume and std. |
| the best async channel | The fastest of crossfire, kanal, flume, async-channel, rapidfire, tokio's mpsc and tachyonix. |
| the best lock | The fastest of the workload's alternatives that use a mutex or an `RwLock`. |
| a mutex queue, a spinning mutex queue | A queue made of a mutex and two condition variables. The spinning version spins and yields before it sleeps. |
| `queue`, `queue-park` | Our `Queue`. `queue` spins before it sleeps, and `queue-park` sleeps at once. |
| `bounded-batch`, single receives | Our `bounded`, read with `recv_many` (up to 32 items per call) or with `recv`. |
| rtrb | A ring buffer for only one sender and one receiver. In this benchmark it spins and never sleeps. |
| ScqQueue | parkring's lock-free queue. |
| a mutex with no pause | A plain mutex. For `pouches`, “the best lock” also includes mutexes that spin for 1 µs after a failed attempt to lock. |
| an echo loop | A server with one thread, which only receives each request and replies. |
| one hand-off | A server that passes each request to a second thread, which prints one line and replies. |
";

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

This page compares the project's structures with other crates and with ordinary locks. `cargo bench --bench report`
generates it from saved results. [The performance page](performance.md) describes the method, the workloads and the
alternatives, and explains why ours is slower in some cases.

{HOW_TO_READ}
## The machine

Measured on: {machines}

A spin is one call of `std::hint::spin_loop`. The time that a cache line takes to move from one core to the other is
the **crossing time**. It varies because the host moves the virtual cores between physical cores.

## Summary

Each row compares one of our structures with an alternative, on all the configurations of one workload. The last two
columns give the geometric mean of those configurations' ratios, and the lowest ratio with the name of its
configuration. The last column is empty if the workload has only one configuration.

To measure the noise, some benchmarks also compare our structure with a second copy of itself. Those comparisons gave
geometric means of {means}x, and ratios of {shapes}x for single configurations. Read a result within those
ranges as a tie.

{summary}
{SUMMARY_NAMES}
## Quick and slow crossings

This table splits the rounds of four workloads by their crossing time. A crossing is quick if it takes at most {SLOW_CROSSING_NS} ns,
and slow otherwise. The alternative is the fastest other channel in the selected rounds.

Each cell gives the geometric mean of the ratios, and then the lowest ratio. A configuration counts only if at least
three of its rounds had that kind of crossing. The brackets say how many of the workload's configurations count.

{crossings}
## Pipelines

Threads pass items through channels, and some of the threads compute for 100 or 1,000 steps per item. A step is a shift,
an XOR and a multiplication. There are four layouts:

- `workers` has one source, two threads that compute, and one sink.
- `stages` has four threads in a row, and all of them compute.
- `fan-in` has eight senders, and one receiver that computes.
- `gather` has four senders that compute, and one receiver.

Each time is in nanoseconds per item, so lower is better. `limit` is not a channel. It is the time of the computation
alone, divided by the number of cores that the computing threads can use.

{pipelines}
## A reply channel per request

Each client thread creates a new reply channel for every request, and one server thread answers all the clients. Each
contender's cell has two numbers. The first is the time per request in nanoseconds, so lower is better. The second is
the number of replies that the least served client got, as a percentage of an equal share, so 100 is fair. The ratio
compares only the times.

{requests}
## Tasks

These workloads use the channels from async tasks on tokio:

- In the `cap` configurations, tasks send and receive as fast as they can.
- In `round-trip`, one task sends a request and waits for another task's reply.
- In `mesh`, 64 tasks pass 16 or 256 tokens to each other at random.
- In the `thread` configurations, an ordinary thread sends requests to a task and receives the replies. Up to 1 or 256
  requests are in flight at once.

Each time is in nanoseconds per message, or per request with its reply, so lower is better. tokio's mpsc channel has
only one receiver, so its cell is empty where a configuration needs several.

The first table is for tokio's single-threaded runtime:

{one_thread}
The second table is for tokio's multi-threaded runtime:

{many_threads}
In the third table, a pool of idle worker tasks shares one channel on the single-threaded runtime. Each worker reads the
channel as a `Stream`, and the pool gets one job at a time. Each time is in nanoseconds per job.

{streams}
## Channels, saturated

A channel is saturated when its threads send and receive as fast as they can, with no other work. Each panel of the
chart is one configuration. Its title gives the capacity, and then the numbers of senders and receivers.

![Messages per second, for each channel and configuration](images/channel.svg)

## New channels beside busy threads

One unrelated busy thread runs on each core, so a thread that yields can lose its core for a whole scheduler time slice.
The table shows two workloads:

- A thread calls `recv_timeout` with 200 µs on a new, empty channel. The table shows how late the call returns.
- A client sends a request with a new reply channel, waits for the reply, and then sleeps for 500 µs. The table shows
  how long a request takes, and how many requests take more than 1 ms.

Each cell is the median over the rounds, with the range in brackets. Lower is better.

{new_channels}
## CPU time and latency at a steady rate

One thread sends messages at a fixed interval, called the gap, and a thread on another core receives them. A receiver
that spins gets each message sooner than one that sleeps, but it uses more CPU time.

![CPU time and latency, by the gap between messages](images/paced.svg)

Each column of the table is one gap, from 0.5 µs to 1,000 µs. Each cell gives the CPU time per message, and then the
median latency. Both are in µs, and lower is better.

{paced}
## Idleness and fairness

The first column of figures is the CPU time that a receiver uses while it waits on an empty channel, as a percentage of
one core. For the other two columns, eight senders compete for a channel of capacity 1. A sender's share is the
percentage of all the messages that it sent, so a fair channel gives each sender 12.5%.

{manners}
## While another thread is suspended

Two threads share one channel, and each repeatedly sends a message and then receives one. At random moments, a signal
suspends one thread for 10 ms. All the figures describe the other thread, which is free to run. A suspension counts as
stopping the free thread if that thread passes no message in the last 5 ms of the suspension.

![One thread's progress while another is suspended](images/suspended.svg)

Each cell is the median over the rounds, with the range in brackets. The message rate covers only the suspensions. The
worst latency is the longest time that one send and one receive took together in a round.

{suspended}
## The latency of a payment

`Pouches` keeps two players' balances in one atomic word, and a payment subtracts from one balance. The alternatives
keep the balances under a mutex. In the `-pause` versions, a thread that finds the mutex locked spins for 1 µs before it
tries again, as a thread does after a failed CAS in `Pouches`.

Two threads make payments, with 0 or 100 steps of computation after each payment. Each cell gives three latencies of one
payment: the median, the 99th percentile and the 99.9th percentile. They are in nanoseconds, and include one reading of
the clock.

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
    let heading = [
        "Contender",
        "Median lateness of a timeout, µs",
        "Median time per request, µs",
        "Requests over 1 ms, %",
    ];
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
    let heading = ["Contender", "CPU use when idle, %", "Smallest share, %", "Largest share, %"];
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
        "Millions of messages per second",
        "Suspensions that stopped the free thread, %",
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
