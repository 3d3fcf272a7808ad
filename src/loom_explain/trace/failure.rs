//! Works out how an execution ended, and which of its steps are to blame.

use std::collections::BTreeMap;

use super::history::{History, next};
use super::names::Names;
use crate::loom_explain::steps::{Action, Cause, Place, Step, Trace, Verb};

pub struct Ending {
    /// A remark for some of the steps, by their index.
    pub marks: BTreeMap<usize, Mark>,
    pub conclusion: String,
    /// The assertion that failed, if one did.
    pub check: Option<Place>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    RacesWith(usize),
    /// That step overwrote what this one read, before this thread made its own write.
    OutOfDateBy(usize),
    NeverWoken,
    Repeats,
    /// With the step that freed it, if that is known.
    UsesFreedMemory(Option<usize>),
}

impl Mark {
    /// The step that it refers to.
    pub fn other(self) -> Option<usize> {
        match self {
            Self::RacesWith(other) | Self::OutOfDateBy(other) => Some(other),
            Self::UsesFreedMemory(free) => free,
            Self::NeverWoken | Self::Repeats => None,
        }
    }

    pub fn renumbered(self, number: impl Fn(usize) -> usize) -> Self {
        match self {
            Self::RacesWith(other) => Self::RacesWith(number(other)),
            Self::OutOfDateBy(other) => Self::OutOfDateBy(number(other)),
            Self::UsesFreedMemory(free) => Self::UsesFreedMemory(free.map(number)),
            Self::NeverWoken | Self::Repeats => self,
        }
    }
}

impl Ending {
    pub fn unmarked(conclusion: String) -> Self {
        Self { marks: BTreeMap::new(), conclusion, check: None }
    }

    pub fn new(trace: &mut Trace, names: &Names, cause: Cause, message: &str) -> Self {
        let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
        match cause {
            Cause::Panic(place) => Self::failed_check(&trace.steps, &words, place),
            Cause::DataRace(first) => Self::race(&trace.steps, names, first),
            Cause::Deadlock => Self::deadlock(trace, names),
            Cause::UseAfterFree => Self::use_after_free(&trace.steps),
            Cause::TooManySteps { round } => Self::too_long(&trace.steps, round),
            Cause::Described => Self::unmarked(words),
        }
    }

    fn failed_check(steps: &[Step], words: &str, place: Option<Place>) -> Self {
        let check = words.strip_prefix("assertion failed: ").map(|c| format!("`{c}` is false"));
        let check = check
            .unwrap_or(words.replace(" left: ", ", with left ").replace(" right: ", " and right "));
        let marks = out_of_date(&History::new(steps)).into_iter().collect();
        Self { marks, conclusion: format!("A check fails: {check}"), check: place }
    }

    fn use_after_free(steps: &[Step]) -> Self {
        let free = steps.iter().position(|step| step.action == Action::Free);
        let marks = [(steps.len() - 1, Mark::UsesFreedMemory(free))].into();
        Self { marks, ..Self::unmarked("A thread uses an object that has been freed.".into()) }
    }

    fn deadlock(trace: &mut Trace, names: &Names) -> Self {
        let blocked = trace.begun.iter().filter(|step| matches!(step.action, Action::Blocked(_)));
        trace.steps.extend(blocked);
        let mut last: BTreeMap<_, _> =
            trace.steps.iter().map(|step| step.thread).zip(0..).collect();
        let action = |index: usize| trace.steps[index].action;
        // A thread that waits in a join is only stuck because of another.
        last.retain(|_, &mut index| match action(index) {
            Action::Blocked(verb) => !matches!(verb, Verb::Join(_)),
            other => other == Action::Sleep,
        });
        let stuck: Vec<_> = last.keys().map(|&thread| names.subject(thread)).collect();
        let all_sleep = last.values().all(|&index| action(index) == Action::Sleep);
        let conclusion = match (&stuck[..], all_sleep) {
            ([], _) => "deadlock: every thread that has not finished waits for another.".into(),
            ([one], true) => format!("{one} sleeps for ever: no thread is left to wake it."),
            (all, true) => format!("{} sleep for ever.", all.join(" and ")),
            ([one], false) => format!("deadlock: {one} waits for ever."),
            (all, false) => format!("deadlock: {} wait for ever.", all.join(" and ")),
        };
        let marks = last.into_values().map(|index| (index, Mark::NeverWoken)).collect();
        Self { marks, conclusion: capitalised(&conclusion), check: None }
    }

    /// The last step races with the step `first`.
    fn race(steps: &[Step], names: &Names, first: usize) -> Self {
        let second = steps.len() - 1;
        let [a, b] = [first, second].map(|index| names.subject(steps[index].thread));
        let conclusion = if a == b {
            format!("{a} uses a cell while its own earlier access to it is still going on.")
        } else {
            format!("A data race: nothing orders {a}'s access before {b}'s.")
        };
        Self { marks: [(second, Mark::RacesWith(first))].into(), conclusion, check: None }
    }

    /// No trace tells a loop that never ends from one that is only long.
    fn too_long(steps: &[Step], round: Option<usize>) -> Self {
        let advice = "raise the limit by `max_branches` or LOOM_MAX_BRANCHES";
        let Some(round) = round else {
            return Self::unmarked(format!(
                "The execution reaches the limit on steps. Either a loop never ends, or you have to {advice}."
            ));
        };
        let round = steps.len() - round..steps.len();
        let otherwise = match steps[round.clone()]
            .iter()
            .all(|step| step.action == Action::ReadCell)
        {
            true => {
                "If it waits, it needs an atomic: it reads only plain memory, which no other thread may \
                     write meanwhile."
            }
            false => "If it waits, no thread ends the wait in this execution.",
        };
        let conclusion = format!(
            "The last steps repeat until the execution reaches the limit on steps. If this loop is only \
             long, {advice}. {otherwise}"
        );
        Self { marks: round.map(|index| (index, Mark::Repeats)).collect(), conclusion, check: None }
    }
}

/// The first load that its thread went on to rely on, though another thread had written the word. It is
/// looked for only if no ordering can be to blame.
fn out_of_date(history: &History<'_>) -> Option<(usize, Mark)> {
    let steps = history.steps;
    if history.has_a_weakening || (0..steps.len()).any(|i| !history.missed_writes(i).is_empty()) {
        return None;
    }
    let writes = steps.iter().enumerate().filter(|(_, step)| step.action.writes());
    let last_writes: BTreeMap<_, _> =
        writes.map(|(i, step)| ((step.object, step.thread), i)).collect();
    let mut loads = steps.iter().enumerate().filter(|s| matches!(s.1.action, Action::Load { .. }));
    loads.find_map(|(index, load)| {
        let accesses = history.accesses(index);
        let own = next(&accesses.by_thread[&load.thread], index)?;
        let is_checked = matches!(steps[own].action, Action::FailedExchange { .. });
        let write = next(&accesses.writes, index).filter(|&i| steps[i].thread != load.thread)?;
        let writes_later = *last_writes.get(&(load.object, load.thread))? > write;
        (writes_later && !is_checked).then_some((index, Mark::OutOfDateBy(write)))
    })
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
