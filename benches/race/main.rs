//! Races the contenders against each other in short, interleaved rounds, so that a change in the
//! machine's speed falls on all of them. `docs/performance.md` gives the method.

#![cfg_attr(any(loom, not(unix)), no_main)]
#![cfg(all(unix, not(loom)))]

mod machine;
#[path = "../results/mod.rs"]
#[expect(dead_code, reason = "some of it is for the report")]
mod results;
#[path = "../suite/mod.rs"]
mod suite;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs};

use clap::{Parser, value_parser};
use results::rounds::{self, Entry, Race, TWIN};
use results::selection::Selection;
use suite::case::{Case, Group, Kind};

/// With criterion's share and the setting up, this keeps `cargo bench` within 15 minutes.
const BUDGET: Duration = Duration::from_secs(12 * 60);
const TEST_SLICE: Duration = Duration::from_millis(2);

/// Races the contenders in interleaved rounds. A run with no arguments is saved for the report.
#[derive(Parser)]
#[command(name = "race")]
struct Options {
    #[command(flatten)]
    selection: Selection,
    /// How many rounds to run, in place of each group's own number
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000))]
    rounds: Option<u32>,
    /// How long each case runs in each round, in place of each group's own time
    #[arg(long, value_parser = value_parser!(u64).range(1..=600_000))]
    slice_ms: Option<u64>,
    /// Save this run although it is filtered or resized. The filter must select whole groups
    #[arg(long, conflicts_with = "test")]
    save: bool,
    /// Run this group, in this process
    #[arg(long, hide = true)]
    child: Option<String>,
}

impl Options {
    fn saves(&self) -> bool {
        let is_standard =
            self.selection.filter.is_none() && self.rounds.is_none() && self.slice_ms.is_none();
        !self.selection.is_test() && (is_standard || self.save)
    }
}

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("race: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Fallible<()> {
    let groups = select(options)?;
    if options.selection.list {
        let cases = groups.iter().flat_map(|group| &group.cases);
        cases.for_each(|case| println!("{}: benchmark", case.name()));
        return Ok(());
    }
    if let Some(name) = &options.child {
        let group = groups.iter().find(|group| group.name == name).ok_or("no such group")?;
        return run_group(group, options);
    }

    let (start, mut failed) = (Instant::now(), Vec::new());
    let cases: usize = groups.iter().map(|group| group.cases.len()).sum();
    println!("{cases} cases, for about {} s", planned_time(&groups).as_secs());
    // Each group has a process of its own. Some channels count the cores once per process, and a
    // group that fails must not take the others with it.
    for group in &groups {
        let mut child = Command::new(env::current_exe()?);
        if !child.args(["--child", group.name]).args(env::args_os().skip(1)).status()?.success() {
            failed.push(group.name);
            // The report must not take an older run of this group for part of this one.
            if options.saves() && file_of(group).exists() {
                fs::remove_file(file_of(group))?;
            }
        }
    }
    println!("\nThat took {} s.", start.elapsed().as_secs());
    match &failed[..] {
        [] => Ok(()),
        _ => Err(format!("these groups failed: {}", failed.join(", ")).into()),
    }
}

fn file_of(group: &Group) -> PathBuf {
    rounds::folder().join(format!("{}.json", group.name))
}

fn planned_time(groups: &[Group]) -> Duration {
    groups.iter().map(|group| group.slice * group.rounds * group.cases.len() as u32).sum()
}

/// The groups, cut down and resized as the options ask.
fn select(options: &Options) -> Fallible<Vec<Group>> {
    let mut groups = suite::groups();
    groups.iter_mut().filter(|group| group.kind == Kind::Throughput).for_each(add_twins);
    assert!(planned_time(&groups) <= BUDGET, "{:?} is too long", planned_time(&groups));
    let pattern = options.selection.pattern()?;
    for group in &mut groups {
        let all = group.cases.len();
        group.cases.retain(|case| pattern.is_match(&case.name()));
        if options.save && ![0, all].contains(&group.cases.len()) {
            let name = group.name;
            return Err(format!("--save needs whole groups, such as '^{name}/'").into());
        }
        if options.selection.is_test() {
            (group.rounds, group.slice) = (1, TEST_SLICE);
        }
        group.rounds = options.rounds.unwrap_or(group.rounds);
        group.slice = options.slice_ms.map_or(group.slice, Duration::from_millis);
    }
    groups.retain(|group| !group.cases.is_empty());
    Ok(groups)
}

/// Enters each shape's first contender a second time, half the list away from itself.
fn add_twins(group: &mut Group) {
    let with_twin = |cases: &[Case]| {
        let mut twin = cases[0].clone();
        twin.contender += TWIN;
        let (front, back) = cases.split_at(cases.len().div_ceil(2));
        [front, &[twin], back].concat()
    };
    group.cases = group.cases.chunk_by(|a, b| a.shape == b.shape).flat_map(with_twin).collect();
}

fn run_group(group: &Group, options: &Options) -> Fallible<()> {
    let mut pause_ns = Vec::new();
    let mut entries = entries(group);
    for round in 0..group.rounds as usize {
        pause_ns.push(suite::processor::pause());
        match group.kind {
            Kind::OneCore => suite::cores::on_core(0, || run_round(group, round, &mut entries)),
            Kind::Throughput | Kind::Behaviour => run_round(group, round, &mut entries),
        }
    }
    if options.selection.is_test() {
        println!("{}: {} cases passed", group.name, entries.len());
        return Ok(());
    }
    let (machine, slice_ms) = (machine::describe(), group.slice.as_millis() as u64);
    let race = Race { group: group.name.into(), machine, pause_ns, slice_ms, entries };
    if options.saves() {
        fs::create_dir_all(rounds::folder())?;
        fs::write(file_of(group), serde_json::to_string(&race)?)?;
    }
    results::listing::print(&race);
    Ok(())
}

/// An empty entry for each case.
fn entries(group: &Group) -> Vec<Entry> {
    let entry = |case: &Case| Entry {
        contender: case.contender.clone(),
        shape: case.shape.clone(),
        figures: BTreeMap::new(),
        crossing_ns: Vec::new(),
    };
    group.cases.iter().map(entry).collect()
}

/// A round visits every shape, and runs its contenders one straight after another. Each round
/// starts further along their list, and every second round goes backwards.
fn run_round(group: &Group, round: usize, entries: &mut [Entry]) {
    let mut lanes: Vec<_> = group.cases.iter().zip(entries).collect();
    for shape in lanes.chunk_by_mut(|a, b| a.0.shape == b.0.shape) {
        shape.rotate_left(round * shape.len() / group.rounds as usize);
        if round % 2 == 1 {
            shape.reverse();
        }
        // The host may move a virtual core at any time, so this is measured beside each shape.
        let crossing = suite::processor::crossing();
        for (case, entry) in shape {
            entry.crossing_ns.extend(crossing);
            for (name, value) in case.run(group.slice).0 {
                entry.figures.entry(name).or_default().push(value);
            }
        }
    }
}
