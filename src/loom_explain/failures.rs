//! Explains each test that doesn't pass, as soon as that is known.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::cargo::{Build, Test};
use super::output::Result;
use super::page::report::{self, Page};
use super::run::progress::Progress;
use super::run::{self, Outcome, Request, Run, bound};
use super::trace::{self, Recording, Style};

pub struct Failures<'a> {
    pub build: &'a Build,
    pub page: &'a Page,
    /// The user's limit for one run of a test.
    pub timeout: Option<Duration>,
    /// For the page, by the index of the test.
    pub cases: Mutex<BTreeMap<usize, Value>>,
}

impl Failures<'_> {
    pub fn explain(&self, test: &Test, run: &Run, progress: &Progress) -> Result<()> {
        let time_limit = Some(self.timeout.unwrap_or(run.time_for_another()));
        let name = format!("the search for the simplest failure of {}", test.title);
        let request = Request { time_limit, ..Request::default() };
        let recording = progress.during(name, || simplest(test, request, run))?;
        let text = match &recording {
            Some(found) => format!("Found with {}.\n\n{}", bound(found.preemptions), found.table),
            None => run.explanation(),
        };
        progress.print(format!("\n---- {} ----\n{text}", test.title))?;
        let verb = match run.outcome() {
            Outcome::TimedOut => "timed out",
            Outcome::CutShort => "was cut short",
            Outcome::Unchecked => "checks nothing",
            _ => "fails",
        };
        self.show(test, report::case(&format!("`{}` {verb}", test.title), &text, recording))
    }

    fn show(&self, test: &Test, case: Value) -> Result<()> {
        let index = self.build.tests.iter().take_while(|other| !std::ptr::eq(*other, test)).count();
        let mut cases = self.cases.lock().unwrap();
        cases.insert(index, case);
        if self.page.can_be_rewritten() {
            self.write("These are the failures so far. Other tests were still running.", &cases)?;
        }
        Ok(())
    }

    pub fn finish(&self, summary: &str) -> Result<()> {
        self.write(summary, &self.cases.lock().unwrap())
    }

    fn write(&self, text: &str, cases: &BTreeMap<usize, Value>) -> Result<()> {
        let section = json!({ "title": "Failures", "text": text, "group": "failure/" });
        self.page.write(vec![(section, cases.values().cloned().collect())])
    }
}

/// Repeats the run that has `failed`, with rising bounds. If that finds nothing in time, the failure at
/// hand will do. `None` if no model has failed.
pub fn simplest(test: &Test, request: Request<'_>, failed: &Run) -> Result<Option<Recording>> {
    let has_failed = |run: &&Run| run.outcome() == Outcome::Failed && !run.ended.is_empty();
    if !has_failed(&failed) {
        return Ok(None);
    }
    let again = run::run(test, Request { wants_the_simplest: true, ..request })?;
    let ended = Some(&again).filter(has_failed).unwrap_or(failed).ended.last().cloned();
    Ok(ended.map(|ended| trace::describe(ended, Style::default())))
}
