//! Weakens each ordering that the tests have run, and sees whether one of them then fails.
//!
//! vsyncer (Oberhauser and others, 2021) and AutoMO (Ou and Demsky, 2015) weaken the orderings of C programs.

mod report;
pub mod weakenings;

use std::path::PathBuf;
use std::sync::atomic::Ordering::{self, Relaxed};
use std::time::Duration;

use super::baseline::Baseline;
use super::cargo::Build;
use super::code::orderings::includes;
use super::failures::simplest;
use super::output::Result;
use super::run::progress::{Progress, with_progress};
use super::steps::Access;
use super::trace::Recording;
pub use report::Report;
use weakenings::{Orderings, Verdict, Weakening};

pub struct Audit<'a> {
    /// Canonical paths. With none, all the user's own code is audited.
    pub paths: &'a [PathBuf],
    /// The user's limit for one run of a test.
    pub timeout: Option<Duration>,
    pub wants_traces: bool,
}

struct Tried<'a> {
    weakening: Weakening<'a>,
    verdict: Verdict<'a>,
    recording: Option<Recording>,
}

/// An ordering with a weakening that no test notices.
struct Survivor<'a> {
    /// Its weakenings by one step, and the weaker ones that were tried after them.
    first: &'a [Tried<'a>],
    further: Vec<Tried<'a>>,
}

impl Audit<'_> {
    pub fn run(&self, build: &Build, baseline: &Baseline<'_>) -> Result<Report> {
        let orderings = Orderings::new(build, baseline, self.paths)?;
        if orderings.weakenings.is_empty() && !self.paths.is_empty() {
            return Err("--audit: no test ran an ordering above Relaxed in these paths".into());
        }
        let tried = with_progress(&orderings.weakenings, build.jobs, |weakening, progress| {
            let tried = self.try_one(weakening.clone(), progress)?;
            let word = match tried.verdict {
                Verdict::Caught(..) => "caught",
                Verdict::TimedOut(_) => "TIMED OUT",
                Verdict::Survived => "SURVIVED",
            };
            progress.count(word, &weakening.to_string());
            Ok(tried)
        })?;
        let by_origin = tried.chunk_by(|a, b| a.weakening.origin == b.weakening.origin);
        let open: Vec<_> = by_origin.filter(|all| all.iter().any(Tried::has_survived)).collect();
        let survivors = with_progress(&open, build.jobs, |first, progress| {
            let survivor = self.go_on(first, progress)?;
            let place = first[0].weakening.origin.place;
            progress.count("weakest", &format!("{place}: {}", survivor.need()));
            Ok(survivor)
        })?;
        Ok(Report::new(&orderings, baseline, &tried, &survivors))
    }

    fn try_one<'a>(&self, weakening: Weakening<'a>, progress: &Progress) -> Result<Tried<'a>> {
        progress.during(weakening.to_string(), || {
            let verdict = weakening.verdict(self.timeout)?;
            let found = match &verdict {
                Verdict::Caught(test, failed) if self.wants_traces => {
                    simplest(test, &[weakening.edit()], failed, self.timeout)?
                }
                _ => None,
            };
            Ok(Tried { weakening, verdict, recording: found.map(|found| found.recording) })
        })
    }

    /// Tries each weaker ordering, if the tests pass with all that are stronger.
    fn go_on<'a>(&self, first: &'a [Tried<'a>], progress: &Progress) -> Result<Survivor<'a>> {
        let mut survivor = Survivor { first, further: Vec::new() };
        let order = first[0].weakening.origin.order;
        for &weaker in order.access.choices().iter().rev() {
            let is_settled = |tried: &Tried<'_>| match tried.verdict {
                Verdict::Survived => tried.weakening.weaker == weaker,
                _ => includes(tried.weakening.weaker, weaker),
            };
            if !includes(weaker, order.written)
                && includes(order.written, weaker)
                && !survivor.all().any(is_settled)
            {
                survivor.further.push(self.try_one(first[0].weakening.to(weaker), progress)?);
            }
        }
        Ok(survivor)
    }
}

impl Tried<'_> {
    fn has_survived(&self) -> bool {
        matches!(self.verdict, Verdict::Survived)
    }
}

impl<'a> Survivor<'a> {
    fn all(&self) -> impl Iterator<Item = &Tried<'a>> {
        self.first.iter().chain(&self.further)
    }

    /// The weakest orderings with which the tests pass.
    fn enough(&self) -> Vec<Ordering> {
        let passing =
            || self.all().filter(|one| one.has_survived()).map(|one| one.weakening.weaker);
        passing().filter(|&a| !passing().any(|b| a != b && includes(a, b))).collect()
    }

    /// What the tests need, as a sentence.
    fn need(&self) -> String {
        let order = self.first[0].weakening.origin.order;
        let name = |ordering| match (order.access, ordering) {
            (Access::Fence, Relaxed) => "no fence".into(),
            _ => format!("{ordering:?}"),
        };
        let with = |is_it: fn(&Verdict<'_>) -> bool| -> Vec<_> {
            self.all().filter(|one| is_it(&one.verdict)).map(|one| one.weakening.weaker).collect()
        };
        let clauses = [
            ("pass", self.enough()),
            ("fail", with(|verdict| matches!(verdict, Verdict::Caught(..)))),
            ("time out", with(|verdict| matches!(verdict, Verdict::TimedOut(_)))),
        ];
        let clauses =
            clauses.into_iter().filter(|clause| !clause.1.is_empty()).map(|(verb, all)| {
                format!("{verb} with {}", Vec::from_iter(all.into_iter().map(name)).join(" or "))
            });
        format!("{:?} here; the tests {}.", order.written, Vec::from_iter(clauses).join(", and "))
    }
}
