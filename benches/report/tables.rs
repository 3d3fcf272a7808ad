//! The page's tables.

use crate::Fallible;
use crate::results::{PEERS, QUEUES, Results, figure};

const LOCKS: [&str; 3] = ["ours", "mutex-per-field", "mutex"];

/// A group, our contender, the rivals of which the best counts for each shape, and the aims for
/// the geometric mean and the worst shape.
const AIMS: &[(&str, &str, &[&str], [f64; 2])] = &[
    ("queue", "ours", &PEERS, [1.5, 0.9]),
    ("queue", "ours", &["mutex"], [15.0, 5.0]),
    ("queue", "ours-park", &["mutex"], [4.0, 0.8]),
    ("queue-one-core", "ours", &["mutex"], [1.0, 1.0]),
    ("territory", "ours", &["mutex-per-field"], [3.0, 1.5]),
    ("territory", "ours", &["mutex"], [2.0, 1.0]),
    ("board-read", "ours", &["mutex", "rwlock"], [2.0, 1.0]),
    ("pouch", "ours", &["mutex"], [1.5, 1.0]),
    ("server", "ours", &["echo"], [0.7, 0.5]),
];

pub fn all(results: &Results) -> Fallible<String> {
    let times = |groups: &[&str], contenders: &[&str]| times(results, groups, contenders);
    let territories = ["territory", "territory-alone", "territory-small", "territory-slow"];
    let sections = [
        "## Throughput ratios\n\nAbove 1, ours is faster. A figure in bold misses its aim.\n".into(),
        ratios(results)?,
        "## Queues\n\n![Messages a second, by queue and shape](images/queue.svg)\n".into(),
        "Nanoseconds a message:\n".into(),
        times(&["queue", "queue-one-core", "queue-crowded", "queue-one-thread"], &[&QUEUES[..], &["crossfire-spsc"]].concat())?,
        "### When quiet\n\n![CPU and latency at low rates](images/quiet.svg)\n".into(),
        quiet(results)?,
        "### Fairness\n\nEach of eight producers' share at capacity 1, in percent:\n".into(),
        fairness(results)?,
        "## Territory\n\n![Attempts a second](images/territory.svg)\n\nNanoseconds an attempt:\n".into(),
        times(&territories, &LOCKS)?,
        "The share of attempts that were legal, and of our captures that fell back:\n".into(),
        shares(results, &territories)?,
        "### Beside snapshots\n\nOne mover's nanoseconds an attempt beside a thread that takes \
         snapshots without pause, and the share\nof its speed alone that it keeps. The aim is half.\n"
            .into(),
        watched(results)?,
        "## Board, pouches and server\n\nNanoseconds an operation:\n".into(),
        times(&["board-read", "board-alone", "board-write"], &["ours", "mutex", "rwlock"])?,
        times(&["pouch", "pouch-alone"], &["ours", "mutex"])?,
        times(&["server"], &["ours", "echo"])?,
    ];
    Ok(format!("\n{}", sections.join("\n")))
}

fn table(heading: &[&str], rows: Vec<Vec<String>>) -> String {
    let line = |cells: String| format!("| {cells} |\n");
    let rule = line(vec!["---"; heading.len()].join(" | "));
    line(heading.join(" | "))
        + &rule
        + &rows.iter().map(|row| line(row.join(" | "))).collect::<String>()
}

fn ratios(results: &Results) -> Fallible<String> {
    let mut rows = Vec::new();
    for &(group, ours, rivals, aims) in AIMS {
        let mut ratios = Vec::new();
        for shape in results.shapes(group)? {
            let time = |contender: &&str| results.nanoseconds([group, contender, &shape]);
            let best =
                rivals.iter().map(time).try_fold(f64::MAX, |best, t| t.map(|t| t.min(best)))?;
            ratios.push(best / time(&ours)?);
        }
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        let worst = ratios.into_iter().fold(f64::MAX, f64::min);
        let judged = |ratio: f64, aim| {
            let bold = if ratio < aim { "**" } else { "" };
            format!("{bold}{}x{bold} ({aim}x)", figure(ratio))
        };
        let against =
            if rivals.len() > 1 { "the best of " } else { "" }.to_owned() + &rivals.join(", ");
        rows.push(vec![
            group.into(),
            ours.into(),
            against,
            judged(mean, aims[0]),
            judged(worst, aims[1]),
        ]);
    }
    Ok(table(&["Group", "Contender", "Against", "Geometric mean (aim)", "Worst shape (aim)"], rows))
}

/// One row for each shape of each group.
fn by_shape(
    results: &Results,
    groups: &[&str],
    columns: &[&str],
    cells: impl Fn(&str, &str) -> Fallible<Vec<String>>,
) -> Fallible<String> {
    let mut rows = Vec::new();
    for group in groups {
        for shape in results.shapes(group)? {
            rows.push([vec![group.to_string(), shape.clone()], cells(group, &shape)?].concat());
        }
    }
    Ok(table(&[&["Group", "Shape"], columns].concat(), rows))
}

fn times(results: &Results, groups: &[&str], contenders: &[&str]) -> Fallible<String> {
    by_shape(results, groups, contenders, |group, shape| {
        let time = |&contender| match results.nanoseconds([group, contender, shape]) {
            Err(_) if contender == "crossfire-spsc" => Ok(String::new()),
            time => time.map(figure),
        };
        contenders.iter().map(time).collect()
    })
}

fn percent(share: f64) -> String {
    format!("{}%", figure(100.0 * share))
}

fn shares(results: &Results, groups: &[&str]) -> Fallible<String> {
    let columns = ["Legal: ours", "mutex-per-field", "mutex", "Fell back"];
    by_shape(results, groups, &columns, |group, shape| {
        let notes = LOCKS.map(|who| (who, "legal")).into_iter().chain([("ours", "fallback")]);
        notes.map(|(who, name)| results.note([group, who, shape], name).map(percent)).collect()
    })
}

fn watched(results: &Results) -> Fallible<String> {
    by_shape(results, &["territory-watched"], &LOCKS, |group, shape| {
        let kept = |who| {
            let watched = results.nanoseconds([group, who, shape])?;
            let alone = results.nanoseconds(["territory-alone", who, shape])?;
            Ok(format!("{} ({})", figure(watched), percent(alone / watched)))
        };
        LOCKS.into_iter().map(kept).collect()
    })
}

fn quiet(results: &Results) -> Fallible<String> {
    let mut rows = Vec::new();
    for rate in ["1000", "100000"] {
        for queue in QUEUES {
            let mut row = vec![rate.into(), queue.into()];
            for name in ["cpu_us", "wake_calls", "median_us", "p999_us"] {
                row.push(figure(results.note(["quiet", queue, rate], name)?));
            }
            rows.push(row);
        }
    }
    let heading = [
        "Messages a second",
        "Queue",
        "CPU a message, µs",
        "Wake calls a message",
        "Median latency, µs",
        "99.9th percentile, µs",
    ];
    let cpu = |queue| results.note(["quiet", queue, "1000"], "cpu_us");
    let idle = |queue| results.note(["quiet", queue, "idle"], "cpu_ms").map(figure);
    Ok(format!(
        "{}\nAt 1,000 a second `ours` uses {}x the CPU of `mutex`; the aim is at most 1.25x. In an idle \
         second it\nuses {} ms, and `ours-park` {} ms.\n",
        table(&heading, rows),
        figure(cpu("ours")? / cpu("mutex")?),
        idle("ours")?,
        idle("ours-park")?,
    ))
}

fn fairness(results: &Results) -> Fallible<String> {
    let row = |queue: &str| {
        let share = |rank: u8| results.note(["fairness", queue, "cap1-8to1"], &rank.to_string());
        let shares: Fallible<Vec<_>> =
            (1..=8).map(|n| Ok(format!("{:.1}", 100.0 * share(n)?))).collect();
        Ok(vec![queue.into(), shares?.join(", ")])
    };
    Ok(table(
        &["Queue", "Shares, smallest first"],
        QUEUES.into_iter().map(row).collect::<Fallible<_>>()?,
    ))
}
