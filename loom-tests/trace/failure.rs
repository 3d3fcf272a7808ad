//! Works out from a panic how an execution ended, and which of its steps are to blame.

use std::collections::BTreeMap;

use lockfree_games::sync::shim::trace::{Action, Step, Trace};

use super::names::Names;

pub struct Ending {
    /// A remark for some of the steps, by their index.
    pub marks: BTreeMap<usize, Mark>,
    pub conclusion: String,
    /// The file and the line of the assertion that failed, if one did.
    pub check: Option<(String, u32)>,
}

#[derive(Clone, Copy)]
pub enum Mark {
    RacesWith(usize),
    NeverWoken,
}

impl Ending {
    pub fn unmarked(conclusion: String) -> Self {
        Self { marks: BTreeMap::new(), conclusion, check: None }
    }

    pub fn of_panic(
        trace: &mut Trace,
        names: &Names,
        message: &str,
        place: Option<(String, u32)>,
    ) -> Self {
        let words = message.split_whitespace().collect::<Vec<_>>().join(" ");
        if words.starts_with("deadlock") {
            Self::deadlock(trace, names)
        } else if words.starts_with("Causality violation") {
            Self::race(trace, names, message).unwrap_or(Self::unmarked(words))
        } else if words.starts_with("Model exceeded maximum number of branches") {
            Self::unmarked("A thread repeats its last steps for ever.".into())
        } else {
            let check = words.strip_prefix("assertion failed: ").map(|c| format!("`{c}` is false"));
            let check = check.unwrap_or(
                words.replace(" left: ", ", with left ").replace(" right: ", " and right "),
            );
            Self { check: place, ..Self::unmarked(format!("A check fails: {check}")) }
        }
    }

    fn deadlock(trace: &Trace, names: &Names) -> Self {
        let last: BTreeMap<_, _> = trace.steps.iter().map(|step| step.thread).zip(0..).collect();
        let asleep = last.iter().filter(|&(_, &index)| trace.steps[index].action == Action::Sleep);
        let sleepers: Vec<_> = asleep.clone().map(|(&thread, _)| names.thread(thread)).collect();
        let conclusion = match &sleepers[..] {
            [] => "Deadlock: every thread that has not finished waits for another.".into(),
            [one] => format!("The {one} sleeps for ever: no thread is left to wake it."),
            all => format!("The {} sleep for ever.", all.join(" and the ")),
        };
        let marks = asleep.map(|(_, &index)| (index, Mark::NeverWoken)).collect();
        Self { marks, conclusion, check: None }
    }

    /// Loom's message has a line `KIND: thread #N @ PLACE` for each of the two accesses.
    fn race(trace: &mut Trace, names: &Names, message: &str) -> Option<Self> {
        let thread_in = |line: &str| line.split_once("thread #")?.1.split(' ').next()?.parse().ok();
        if let Some(line) = message.lines().find(|line| line.trim().starts_with("load:")) {
            // An atomic was loaded before its creation was visible. The load never became a step.
            let thread: usize = thread_in(line)?;
            let (place, object) = trace.begun[thread]?;
            trace.steps.push(Step {
                thread,
                place,
                object,
                action: Action::ReadCell,
                ordering: None,
            });
        }
        let (second, earlier) = trace.steps.split_last()?;
        let object = second.object?;
        let threads: Vec<usize> = message.lines().filter_map(thread_in).collect();
        let conflicts = |step: &Step| {
            let both_read = [step.action, second.action] == [Action::ReadCell; 2];
            let rival = step.thread != second.thread && threads.contains(&step.thread);
            step.object == Some(object) && rival && !both_read
        };
        let first = earlier.iter().rposition(conflicts).unwrap_or(object.0);
        let [a, b] = [earlier[first].thread, second.thread].map(|thread| names.thread(thread));
        Some(Self {
            marks: [(earlier.len(), Mark::RacesWith(first))].into(),
            conclusion: format!("A data race: nothing orders the {a}'s access before the {b}'s."),
            check: None,
        })
    }
}
