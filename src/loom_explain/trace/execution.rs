//! An execution in words. The table and the explorer both show this.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use super::chain::Link;
use super::edge::{self, Edge};
use super::failure::{Ending, Mark};
use super::history::History;
use super::names::Names;
use super::source::{Excerpt, Sources};
use super::{Style, shorten, unusual};
use crate::loom_explain::code::files;
use crate::loom_explain::steps::{Action, Object, Place, Step, Trace, Unusual, Verb};

/// What a trace calls an object whose name is not known.
const FREED: &str = "an object";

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
    /// See [`Recording`](super::Recording). These steps have their index, not their number.
    pub suspects: Option<Vec<(usize, Ordering)>>,
}

pub struct Row {
    /// The step's index in the trace.
    pub index: usize,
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
    /// Why this step, and the write that it has read, fail to order their threads.
    pub unordered: Option<String>,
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
        let (steps, history) = (&trace.steps, &History::new(&trace.steps));
        let (edge, pairs) =
            (edge::missing(history, &ending), edge::unordered_pairs(history, &ending));
        let ends = edge.iter().flat_map(|edge| [edge.from, edge.to]);
        let ends: Vec<_> = ends.chain(pairs.iter().flat_map(|pair| [pair.from, pair.to])).collect();
        let shown = shorten::rows(trace, history, &ending, &ends, style);
        let number = |index: usize| shown.binary_search(&index).ok().map(|row| row + 1);
        let essential = |index| number(index).expect("an essential step has a row");
        let threads: BTreeSet<_> = shown.iter().map(|&index| steps[index].thread).collect();

        let mut sources = Sources::default();
        let row = |&index: &usize| {
            let step = steps[index];
            let source = source_of(&step, &mut sources);
            let mark = ending.marks.get(&index).map(|mark| mark.renumbered(essential));
            let (call, effect) = match (mark, step.object) {
                (Some(Mark::UsesFreedMemory(_)), object) => {
                    (String::new(), format!("uses {}", object.map_or(FREED, |o| names.object(o))))
                }
                _ => describe(history, index, names, source.as_ref(), style),
            };
            let saw = step.action.source().zip(step.object).map(|(write, word)| {
                number(write).map_or_else(|| left_out(&steps[write], word, names), Write::Step)
            });
            let missed = history.missed_writes(index).iter().copied().map(essential).collect();
            let spins = mark == Some(Mark::Repeats) || history.is_spinning(&step);
            let lane = threads.range(..step.thread).count();
            let unusual = trace.unusual.iter().find(|one| one.0 == index).map(|one| one.1);
            let pair = pairs.iter().find(|pair| pair.to == index);
            let unordered = pair.map(|pair| unordered(steps, pair, essential));
            Row {
                index,
                step,
                lane,
                source,
                call,
                effect,
                saw,
                missed,
                mark,
                unordered,
                unusual,
                spins,
            }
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
        if races_with_a_creation && !history.has_a_weakening && pairs.is_empty() {
            caveats.push(unusual::UNSEEN_ORDER);
        }
        let is_left_out =
            |&i: &usize| number(i).is_none() && !matches!(steps[i].action, Action::Create(_));
        let is_a_race = ending.marks.values().any(|mark| matches!(mark, Mark::RacesWith(_)));
        let is_weak = is_a_race || history.has_an_old_value() || unusual::has_a_weak_choice(trace);
        Self {
            suspects: is_weak.then(|| edge::needs(steps, &pairs)),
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
fn source_of(step: &Step, sources: &mut Sources) -> Option<Excerpt> {
    let Place { file, line, .. } = step.place;
    if files::is_internal(file) { None } else { sources.around(file, line as usize) }
}

fn left_out(write: &Step, word: Object, names: &Names) -> Write {
    let value = match write.action {
        Action::Create(shape) => shape.initial,
        action => action.value().expect("a write has a value"),
    };
    Write::LeftOut { word: names.object(word).into(), value: names.value(word, value) }
}

fn unordered(steps: &[Step], pair: &Link, number: impl Fn(usize) -> usize) -> String {
    let weak = |which, index: usize| {
        let kind = match steps[index].action {
            Action::Update { method, .. } => method,
            Action::FailedExchange { .. } => "failed CAS",
            Action::Store { .. } => "store",
            _ => "load",
        };
        steps[index].ordering.map(|order| format!("{which} {kind} is {:?}", order.ordering))
    };
    let release = weak("that", pair.from).filter(|_| pair.lacks_release);
    let acquire = weak("this", pair.to).filter(|_| pair.lacks_acquire);
    let causes: Vec<_> = release.into_iter().chain(acquire).collect();
    let is_direct = steps[pair.to].action.source() == Some(pair.from);
    let verb = if is_direct { "read" } else { "comes after" };
    format!(
        "step {} {verb} step {}, but {}",
        number(pair.to),
        number(pair.from),
        causes.join(", and ")
    )
}

/// Returns the call and its effect.
fn describe(
    history: &History<'_>,
    index: usize,
    names: &Names,
    source: Option<&Excerpt>,
    style: Style<'_>,
) -> (String, String) {
    let (steps, step) = (history.steps, &history.steps[index]);
    let name = step.object.map_or(FREED, |object| names.object(object));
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
                "may write {name}{}",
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
        Action::Call(Verb::WakeTask(thread)) => {
            format!("wakes the task of {}", names.subject(thread))
        }
        Action::Call(Verb::KeepWaker) => format!("puts a waker into {name}"),
        Action::Call(Verb::TakeWaker) => format!("takes the waker from {name}"),
        Action::Call(Verb::FindNoWaker) => format!("finds no waker in {name}"),
        Action::Free => format!("frees {name}"),
        Action::Blocked(Verb::Join(thread)) => format!("waits to join {}", names.subject(thread)),
        Action::Blocked(Verb::Lock | Verb::ReadLock) => {
            let holder = |hold: usize| format!(", held by {}", names.subject(steps[hold].thread));
            let holders: String = history.holds(index).into_iter().map(holder).collect();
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
        Action::Suspend => "SUSPENDED for ever, before its next step".into(),
    };
    (String::new(), effect)
}
