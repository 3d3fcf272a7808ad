//! Works out how an execution ended, and which of its steps are to blame.

use std::collections::BTreeMap;

use super::names::Names;
use super::shorten::{is_weakened, missed_writes};
use crate::loom_explain::steps::{Action, Cause, Place, Step, Trace, Verb};

/// No loop that is worth showing has more steps in one round.
const LONGEST_ROUND: usize = 64;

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
    UsesFreedMemory,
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
            Cause::TooManySteps => Self::endless(&mut trace.steps),
            Cause::Described => Self::unmarked(words),
        }
    }

    fn failed_check(steps: &[Step], words: &str, place: Option<Place>) -> Self {
        let check = words.strip_prefix("assertion failed: ").map(|c| format!("`{c}` is false"));
        let check = check
            .unwrap_or(words.replace(" left: ", ", with left ").replace(" right: ", " and right "));
        let marks = out_of_date(steps).into_iter().collect();
        Self { marks, conclusion: format!("A check fails: {check}"), check: place }
    }

    fn use_after_free(steps: &[Step]) -> Self {
        let marks = steps.len().checked_sub(1).map(|last| (last, Mark::UsesFreedMemory));
        let conclusion = "A thread uses an object that has been freed.";
        Self { marks: marks.into_iter().collect(), conclusion: conclusion.into(), check: None }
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

    /// Cuts the steps off after the first round of the loop that they end in.
    fn endless(steps: &mut Vec<Step>) -> Self {
        let repeats = |index: usize, round: usize| {
            let [a, b] = [steps[index], steps[index - round]];
            (a.thread, a.place, a.object) == (b.thread, b.place, b.object)
        };
        let run = |round| (round..steps.len()).rev().take_while(|&i| repeats(i, round)).count();
        let Some(round) = (1..=LONGEST_ROUND).find(|&round| run(round) > 2 * LONGEST_ROUND) else {
            return Self::unmarked(
                "The execution has more steps than `max_branches` allows.".into(),
            );
        };
        steps.truncate(steps.len() - run(round));
        let conclusion = "The last steps repeat for ever. Either nothing ends this loop, or it waits \
                          without loom's `yield_now` or `spin_loop`, so no other thread can end it.";
        let marks =
            (steps.len() - round..steps.len()).map(|index| (index, Mark::Repeats)).collect();
        Self { marks, conclusion: conclusion.into(), check: None }
    }
}

/// The first load that its thread went on to rely on, though another thread had written the word. It is
/// looked for only if no ordering can be to blame.
fn out_of_date(steps: &[Step]) -> Option<(usize, Mark)> {
    if (0..steps.len()).any(|i| is_weakened(&steps[i]) || !missed_writes(steps, i).is_empty()) {
        return None;
    }
    let mut loads = steps.iter().enumerate().filter(|s| matches!(s.1.action, Action::Load { .. }));
    loads.find_map(|(index, load)| {
        let later = || (index + 1..steps.len()).filter(|&i| steps[i].object == load.object);
        let own = || later().filter(|&i| steps[i].thread == load.thread);
        let is_checked = matches!(steps[own().next()?].action, Action::FailedExchange { .. });
        let own_write = own().find(|&i| steps[i].action.writes())?;
        let write = later().find(|&i| steps[i].action.writes())?;
        (write < own_write && !is_checked).then_some((index, Mark::OutOfDateBy(write)))
    })
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
