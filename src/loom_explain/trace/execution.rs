//! An execution in words. The table and the explorer both show this.

use std::collections::BTreeSet;

use super::edge::{self, Edge};
use super::failure::{Ending, Mark};
use super::names::Names;
use super::source::{Excerpt, Sources};
use super::{Style, shorten, unusual};
use crate::loom_explain::steps::{Action, Object, Place, Step, Trace, Unusual, Verb};

/// Here a step is referred to by its number, which counts the rows from 1.
pub struct Execution {
    /// The name of each thread that has a row.
    pub lanes: Vec<String>,
    pub rows: Vec<Row>,
    pub left_out: usize,
    pub missing_edge: Option<Edge>,
    /// The step at which the execution goes wrong.
    pub fault: Option<usize>,
    pub conclusion: String,
    /// What the execution assumes, where a test may know better.
    pub caveats: Vec<&'static str>,
    /// The assertion that failed.
    pub check: Option<Place>,
}

pub struct Row {
    pub step: Step,
    pub lane: usize,
    pub source: Option<Excerpt>,
    /// Such as `tail.load(SeqCst)`. It is empty unless the step is an atomic access or a fence.
    pub call: String,
    /// Such as `reads 0`.
    pub effect: String,
    pub saw: Option<Write>,
    pub missed: Vec<usize>,
    pub mark: Option<Mark>,
    pub unusual: Option<Unusual>,
    pub spins: bool,
}

pub enum Write {
    Step(usize),
    /// A write that has no row, such as the word's creation.
    LeftOut {
        word: String,
        value: String,
    },
}

impl Execution {
    pub fn new(trace: &Trace, names: &Names, ending: Ending, style: Style<'_>) -> Self {
        let steps = &trace.steps;
        let edge = edge::missing(steps, &ending);
        let ends: Vec<_> = edge.iter().flat_map(|edge| [edge.from, edge.to]).collect();
        let shown = shorten::rows(trace, &ending, &ends, style);
        let number = |index: usize| shown.binary_search(&index).ok().map(|row| row + 1);
        let essential = |index| number(index).expect("an essential step has a row");
        let threads: BTreeSet<_> = shown.iter().map(|&index| steps[index].thread).collect();

        let mut sources = Sources::default();
        let row = |&index: &usize| {
            let step = steps[index];
            let source = source_of(&step, &mut sources, style);
            let (call, effect) = describe(steps, index, names, source.as_ref(), style);
            let saw = step.action.source().zip(step.object).map(|(write, word)| {
                number(write).map_or_else(|| left_out(&steps[write], word, names), Write::Step)
            });
            let missed = shorten::missed_writes(steps, index).into_iter().map(essential).collect();
            let mark = ending.marks.get(&index).map(|&mark| match mark {
                Mark::RacesWith(other) => Mark::RacesWith(essential(other)),
                Mark::OutOfDateBy(other) => Mark::OutOfDateBy(essential(other)),
                Mark::NeverWoken | Mark::Repeats | Mark::UsesFreedMemory => mark,
            });
            let spins = mark == Some(Mark::Repeats) || shorten::is_spinning(steps, &step);
            let lane = threads.range(..step.thread).count();
            let unusual = trace.unusual.iter().find(|one| one.0 == index).map(|one| one.1);
            Row { step, lane, source, call, effect, saw, missed, mark, unusual, spins }
        };
        let rows: Vec<_> = shown.iter().map(row).collect();

        let missing_edge = edge.map(|edge| {
            let [from, to, earlier, later] =
                [edge.from, edge.to, edge.earlier, edge.later].map(essential);
            Edge { from, to, earlier, later, ..edge }
        });
        let mut caveats = unusual::caveats(trace);
        let races_with_a_creation = ending.marks.values().any(|mark| {
            matches!(*mark, Mark::RacesWith(first) if matches!(steps[first].action, Action::Create(_)))
        });
        if races_with_a_creation && !steps.iter().any(shorten::is_weakened) {
            caveats.push(unusual::UNSEEN_ORDER);
        }
        let is_left_out =
            |&i: &usize| number(i).is_none() && !matches!(steps[i].action, Action::Create(_));
        Self {
            lanes: threads.iter().map(|&thread| names.thread(thread)).collect(),
            left_out: (0..steps.len()).filter(is_left_out).count(),
            fault: missing_edge.map(|edge| edge.later).or_else(|| fault(&rows, &ending)),
            rows,
            missing_edge,
            conclusion: ending.conclusion,
            caveats,
            check: ending.check,
        }
    }
}

/// The last old read, race or endless sleep. Failing that, the start of a spin, or the last write
/// before a failed check.
fn fault(rows: &[Row], ending: &Ending) -> Option<usize> {
    let index = (rows.iter().rposition(|row| !row.missed.is_empty() || row.mark.is_some()))
        .or_else(|| rows.iter().position(|row| row.spins))
        .or_else(|| {
            rows.iter().rposition(|row| row.step.action.writes()).filter(|_| ending.check.is_some())
        });
    index.map(|index| index + 1)
}

/// A call through a function pointer, or from inside std, has no place that would help a reader.
fn source_of(step: &Step, sources: &mut Sources, style: Style<'_>) -> Option<Excerpt> {
    let Place { file, line, .. } = step.place;
    let is_internal = file.contains(style.hidden) || file.contains("/library/core/");
    if is_internal { None } else { sources.around(file, line as usize) }
}

fn left_out(write: &Step, word: Object, names: &Names) -> Write {
    let value = match write.action {
        Action::Create(shape) => shape.initial,
        action => action.value().expect("a write has a value"),
    };
    Write::LeftOut { word: names.object(word).into(), value: names.value(word, value) }
}

/// Returns the call and its effect.
fn describe(
    steps: &[Step],
    index: usize,
    names: &Names,
    source: Option<&Excerpt>,
    style: Style<'_>,
) -> (String, String) {
    let step = &steps[index];
    let name = step.object.map_or("(freed)", |object| names.object(object));
    let order = step.ordering.map_or(String::new(), |order| format!("{:?}", order.ordering));
    let value = step.object.zip(step.action.value());
    let value = value.map_or(String::new(), |(object, value)| names.value(object, value));
    let access = |method, verb| (format!("{name}.{method}({order})"), format!("{verb} {value}"));
    let effect = match step.action {
        Action::Load { .. } => return access("load", "reads"),
        Action::Store { .. } => return access("store", "writes"),
        Action::Update { method, .. } => return access(method, "writes"),
        Action::FailedExchange { .. } => return access("CAS", "fails, reads"),
        Action::Fence if order == "Relaxed" => return ("no fence".into(), String::new()),
        Action::Fence => return (format!("fence({order})"), String::new()),
        Action::Create(_) => format!("creates {}", names.object(Object(index))),
        Action::ReadCell => format!("reads {name}"),
        Action::WriteCell => {
            let inside = source.map(|source| format!(", in `{}`", source.function));
            // A step that cites its line needs no function.
            format!(
                "needs {name} to itself{}",
                inside.filter(|_| style.cite.is_some()).unwrap_or_default()
            )
        }
        Action::Call(Verb::Lock) => format!("locks {name}"),
        Action::Call(Verb::ReadLock) => format!("locks {name} for reading"),
        Action::Call(Verb::FailToLock) => format!("fails to lock {name}"),
        Action::Call(Verb::Unlock) => format!("unlocks {name}"),
        Action::Call(Verb::NotifyOne) => format!("notifies {name}"),
        Action::Call(Verb::NotifyAll) => format!("notifies all on {name}"),
        Action::Call(Verb::Send) => format!("sends on {name}"),
        Action::Call(Verb::Receive) => format!("receives from {name}"),
        Action::Call(Verb::FailToReceive) => format!("finds nothing in {name}"),
        Action::Call(Verb::Arrive) => format!("arrives at {name}"),
        Action::Call(Verb::Initialize) => format!("initialises {name}"),
        Action::Call(Verb::Spawn(thread)) => format!("spawns {}", names.subject(thread)),
        Action::Call(Verb::Join(thread)) => format!("joins {}", names.subject(thread)),
        Action::Call(Verb::Unpark(thread)) => format!("unparks {}", names.subject(thread)),
        Action::Blocked(Verb::Join(thread)) => format!("waits to join {}", names.subject(thread)),
        Action::Blocked(Verb::Lock | Verb::ReadLock) => {
            let holder = |hold: usize| format!(", held by {}", names.subject(steps[hold].thread));
            let holders: String = shorten::holds(steps, index).into_iter().map(holder).collect();
            format!("waits to lock {name}{holders}")
        }
        Action::Blocked(_) => format!("waits for {name}"),
        Action::Note(text) => text.into(),
        Action::Sleep if step.object.is_none() => "parks".into(),
        Action::Sleep => format!("sleeps on {name}"),
        Action::TimeOut => "its timeout ends".into(),
        Action::StayAwake => format!("doesn't sleep, because {name} has changed"),
        Action::WakeUp => "wakes up".into(),
        Action::Wake { woken: 0 } => format!("futex wake on {name} finds nobody asleep"),
        Action::Wake { woken } => format!("futex wake on {name} wakes {woken}"),
        Action::Suspend => "SUSPENDED for good, just before this line".into(),
    };
    (String::new(), effect)
}
