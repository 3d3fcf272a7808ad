//! What a run of a test has shown, and the words for that.

use super::{End, Run, blocked};
use crate::loom_explain::output::{FIRST_TEST, counted, paragraph};
use crate::loom_explain::steps::Coverage;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// Each of its models was searched to the end.
    Passed,
    Failed,
    TimedOut,
    /// A search was stopped before its end, and no failure was found until then.
    CutShort,
    /// Its models used nothing that the engine checks.
    Unchecked,
    /// It passed, and is no loom test.
    NoModel,
    Ignored,
    /// It uses loom's types and has no model, so it is not meant to be run with loom's cfg.
    LeftOut,
}

impl Outcome {
    /// Whether the program may still end with status 0.
    pub fn is_fine(self) -> bool {
        matches!(self, Self::Passed | Self::NoModel | Self::Ignored | Self::LeftOut)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::TimedOut => "TIMED OUT",
            Self::CutShort => "CUT SHORT",
            Self::Unchecked => "UNCHECKED",
            Self::NoModel => "no model",
            Self::Ignored => "ignored",
            Self::LeftOut => "left out",
        }
    }
}

impl Run {
    pub fn outcome(&self) -> Outcome {
        let has_succeeded = matches!(self.end, End::Exited(status) if status.success());
        match self.models.len() {
            _ if matches!(self.end, End::TimedOut) => Outcome::TimedOut,
            _ if !has_succeeded => Outcome::Failed,
            0 if self.is_outside => Outcome::LeftOut,
            0 if self.output.contains(" 0 failed; 1 ignored;") => Outcome::Ignored,
            0 => Outcome::NoModel,
            _ if self.has_left_a_model() || self.least_coverage() == Some(Coverage::CutShort) => {
                Outcome::CutShort
            }
            _ if self.ended.is_empty() && !self.searched.iter().any(|one| one.has_checked) => {
                Outcome::Unchecked
            }
            _ => Outcome::Passed,
        }
    }

    /// Whether the process ended in the middle of a model.
    fn has_left_a_model(&self) -> bool {
        self.searched.len() + self.ended.len() < self.models.len()
    }

    fn least_coverage(&self) -> Option<Coverage> {
        self.searched.iter().map(|searched| searched.coverage).max()
    }

    /// The least of the test's models. `None` if one of them has failed, even if the test expects that.
    pub fn coverage(&self) -> Option<Coverage> {
        let has_passed = matches!(self.outcome(), Outcome::Passed | Outcome::CutShort);
        self.least_coverage().filter(|_| has_passed && self.searched.len() == self.models.len())
    }

    /// The sum over its models.
    pub fn executions(&self) -> usize {
        self.searched.iter().map(|searched| searched.executions).sum()
    }

    /// How far it was searched, to follow the test's name.
    pub fn extent(&self) -> String {
        let least_bound = self.models.iter().flatten().min().copied();
        let within = bound(least_bound);
        let how = match self.coverage() {
            Some(Coverage::Complete) => "complete".into(),
            Some(Coverage::ExceptLoops) => "complete, except for repeated rounds of loops".into(),
            Some(Coverage::Bounded) if least_bound.is_none() => {
                "not complete: the model stops exploring".into()
            }
            Some(Coverage::Bounded) => format!("not complete: {within}"),
            Some(Coverage::Unrepeatable) => {
                format!("not complete: addresses differ between executions; {within}")
            }
            Some(Coverage::CutShort) => {
                format!("not complete: cut short by the model's limit; {within}")
            }
            None if self.outcome() == Outcome::TimedOut && !self.models.is_empty() => {
                return format!(" ({within})");
            }
            None => return String::new(),
        };
        format!(" ({how}; {})", counted(self.executions(), "execution", "executions"))
    }

    /// What is wrong, where there is no execution to show.
    pub fn explanation(&self) -> String {
        let with_output = |cause: &str| format!("{}\n{}", paragraph(cause), self.output);
        match (self.outcome(), &self.end) {
            (Outcome::TimedOut, _) => paragraph(&format!(
                "It was stopped after {:.0} s, with no failure so far. Give it a longer --timeout, or \
                 a smaller search by LOOM_MAX_PREEMPTIONS.",
                self.time.as_secs_f64()
            )),
            (Outcome::CutShort, _) if self.has_left_a_model() => with_output(
                "Its process exited in the middle of a model, so the search didn't end.",
            ),
            (Outcome::CutShort, _) => paragraph(
                "Its search was cut short by `max_duration` or `max_permutations` (LOOM_MAX_DURATION, \
                 LOOM_MAX_PERMUTATIONS), with no failure so far. Raise that limit, or make the search \
                 smaller by LOOM_MAX_PREEMPTIONS.",
            ),
            (Outcome::Unchecked, _) => paragraph(&format!(
                "Its model used none of loom's atomics, cells, locks or channels, so nothing was checked. \
                 A model can't see std's. Is an import missing, in the test or in the code that it calls? \
                 {FIRST_TEST}"
            )),
            (_, End::Exited(status)) => format!(
                "It failed with no panic in a model, so there is no execution to show. It ended with \
                 {status}.\n\n{}",
                self.output
            ),
            _ => with_output(blocked::EXPLANATION),
        }
    }
}

pub fn bound(preemptions: Option<usize>) -> String {
    preemptions.map_or("any number of preemptions".into(), |most| match most {
        0 => "no preemption".into(),
        _ => format!("up to {}", counted(most, "preemption", "preemptions")),
    })
}
