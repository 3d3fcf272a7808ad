//! Turns the cases' findings into a report in which one fault gives one failure.
//!
//! Each finding has an *owner*, the case that reports it. A case that owns a finding fails. A case
//! whose findings all have other owners is blocked, or passes if they were tolerated.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::{fmt, io};

use super::attempt::CaseResult;
use super::cases::Case;
use super::failure::{Finding, detail};
use Verdict::{Blocked, Failed, Passed, Skipped, Untried};

/// The cases of a run in their order, each with a place that its thread fills.
pub struct Results(pub Vec<(&'static Case, OnceLock<io::Result<CaseResult>>)>);

impl Results {
    /// Waits for a case's result, if the case is part of this run.
    fn of(&self, name: &str) -> Option<(&'static Case, &CaseResult)> {
        let (case, result) = self.0.iter().find(|(case, _)| case.name == name)?;
        Some((case, result.wait().as_ref().ok()?))
    }

    /// A finding with a known cause is owned by the first case that found that cause. Any other is
    /// put down to the failure of a case that this one relies on, if there is one.
    fn owner(&self, case: &'static Case, finding: &Finding) -> &'static str {
        let owner = if finding.key().is_some() {
            let mut names =
                finding.home.into_iter().chain(self.0.iter().map(|(case, _)| case.name));
            let is_same = |other: &Finding| other.key() == finding.key();
            names.find(|name| self.of(name).is_some_and(|(_, r)| r.all_findings().any(is_same)))
        } else {
            let mut needed = case.needs.iter().filter_map(|name| self.of(name));
            needed.find_map(|(case, result)| {
                let fatal = result.fatal.as_ref().filter(|fatal| !fatal.is_after_the_game)?;
                Some(self.owner(case, fatal))
            })
        };
        owner.unwrap_or(case.name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    Blocked,
    Untried,
    /// The case has not run.
    Skipped,
}

/// How one server did.
#[derive(Default)]
pub struct Summary {
    pub stage: Option<u8>,
    pub verdicts: Vec<(&'static Case, Verdict)>,
    pub first_cause: Option<String>,
    pub shown_causes: HashSet<String>,
}

impl Summary {
    pub fn cases(&self, verdict: Verdict) -> Vec<&'static str> {
        self.verdicts.iter().filter(|(_, v)| *v == verdict).map(|(case, _)| case.name).collect()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases(verdict).len()
    }

    /// Of the cases that begin at this stage, how many passed, and how many the run had.
    pub fn of_stage(&self, stage: u8) -> [usize; 2] {
        let cases = self.verdicts.iter().filter(|(case, _)| *case.stages.start() == stage);
        [cases.clone().filter(|(_, verdict)| *verdict == Passed).count(), cases.count()]
    }

    /// Counts the next case, and returns its part of the report.
    pub fn add(&mut self, case: &'static Case, result: &CaseResult, results: &Results) -> String {
        let (mut owned, mut blocker, mut also) = (Vec::new(), None, String::new());
        let mut keys = HashSet::new();
        for finding in result.all_findings() {
            let owner = results.owner(case, finding);
            let is_new = finding.cause.clone().is_some_and(|c| self.shown_causes.insert(c));
            if owner == case.name && keys.insert(finding.key()) {
                owned.push(finding);
                continue;
            }
            if !finding.tolerated {
                blocker = Some(match finding.key() {
                    Some(_) => format!("the same as in {owner}"),
                    None => format!("this case relies on {owner}, which fails"),
                });
            }
            // Another sign of a fault that is reported already, such as another line of a race.
            if is_new && finding.group.is_some() {
                also += &detail("also", finding.summary());
            }
        }
        let notes = result.notes.iter().map(|note| detail("note", note));
        // A fault that the checker could not work around matters more than one that it could.
        let (verdict, word, details) = match (owned.iter().min_by_key(|f| f.tolerated), blocker) {
            (Some(worst), _) => {
                self.first_cause.get_or_insert(format!("{}: {}", case.name, worst.summary()));
                (Failed, "FAIL", owned.iter().map(ToString::to_string).collect())
            }
            (None, Some(blocker)) => (Blocked, "blocked", detail("cause", blocker)),
            (None, None) if result.untried => (Untried, "untried", notes.collect()),
            (None, None) => (Passed, "ok", notes.collect()),
        };
        let total = self.verdicts.len();
        let done = total - self.count(Skipped) + 1;
        self.verdicts[done - 1].1 = verdict;
        let heading = format!("{word:<4} {}", case.name);
        format!("[{done:>2}/{total}] {heading:<18} {}\n{details}{also}", case.about)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.count(Passed), self.count(Failed))?;
        [(Blocked, "blocked"), (Skipped, "skipped until basics passes"), (Untried, "untried")]
            .into_iter()
            .filter(|&(verdict, _)| self.count(verdict) > 0)
            .try_for_each(|(verdict, words)| write!(f, ", {} {words}", self.count(verdict)))
    }
}
