//! Runs the tests as they are.

use super::cargo::Test;
use super::output::{FIRST_TEST, Result, counted};
use super::run::progress::{Progress, with_progress};
use super::run::{self, Outcome, Request, Run};
use super::steps::Coverage;

/// How each test ended with no ordering changed.
pub struct Baseline<'a>(pub Vec<(&'a Test, Run)>);

impl<'a> Baseline<'a> {
    /// Calls `explain` as soon as a test's outcome is not fine.
    pub fn run(
        tests: &[&'a Test],
        jobs: usize,
        request: Request<'_>,
        explain: impl Fn(&'a Test, &Run, &Progress) -> Result<()> + Sync,
    ) -> Result<Self> {
        let runs = with_progress(tests, jobs, |&test, progress| {
            let run = progress.during(test.title.clone(), || run::run(test, request))?;
            progress.count(run.outcome().word(), &(test.title.clone() + &run.extent()));
            if !run.outcome().is_fine() {
                explain(test, &run, progress)?;
            }
            Ok((test, run))
        });
        runs.map(Self)
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.0.iter().map(|(_, run)| run)
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.runs().filter(|run| run.outcome() == outcome).count()
    }

    pub fn is_fine(&self) -> bool {
        self.runs().all(|run| run.outcome().is_fine())
    }

    /// If no model has run, the error says why.
    pub fn require_a_model(&self, cfg: &str) -> Result<()> {
        let has = |outcome| self.count(outcome) > 0;
        let cause = if self.runs().any(|run| !run.models.is_empty()) {
            return Ok(());
        } else if has(Outcome::Failed) {
            "A test failed before any began.".into()
        } else if has(Outcome::TimedOut) {
            "A test timed out before any began.".into()
        } else if has(Outcome::LeftOut) {
            format!("A test uses loom's types outside `loom::model`.\n{FIRST_TEST}")
        } else if has(Outcome::Ignored) {
            "Some tests are ignored. `-- -- --ignored` runs them.".into()
        } else {
            let count = counted(self.0.len(), "test is", "tests are");
            format!(
                "With `--cfg {cfg}`, {count} selected, and none calls `loom::model`. If the crate has \
                 loom tests, try --cfg NAME, or `-- --features NAME`.\n{FIRST_TEST}"
            )
        };
        Err(format!("no model ran. {cause}").into())
    }

    pub fn summary(&self) -> String {
        let passed = counted(self.count(Outcome::Passed), "loom test", "loom tests");
        let complete = self.runs().filter(|run| run.coverage() == Some(Coverage::Complete));
        let counts = [
            ("Timed out", self.count(Outcome::TimedOut)),
            ("Cut short", self.count(Outcome::CutShort)),
            ("Unchecked, for using none of loom's types", self.count(Outcome::Unchecked)),
            ("Left out, for using loom's types outside a model", self.count(Outcome::LeftOut)),
            ("Ignored", self.count(Outcome::Ignored)),
            ("Searched completely", complete.count()),
        ];
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        let rest: String = counts.map(|(what, count)| format!(" {what}: {count}.")).collect();
        format!("{passed} passed, and {} failed.{rest}", self.count(Outcome::Failed))
    }
}
