//! Explains each test that doesn't pass, as soon as that is known.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;

use super::cargo::{Build, Test};
use super::code::origins::{self, Edit, Origin, Surveyed};
use super::output::Result;
use super::page::report::{self, Page, Section};
use super::repair;
use super::run::progress::Progress;
use super::run::{Outcome, Request, Run, bound};
use super::trace::{self, Recording, Style};

pub struct Failures<'a> {
    build: &'a Build,
    page: &'a Page,
    /// The user's limit for one run of a test.
    timeout: Option<Duration>,
    /// For the page, by the index of the test.
    cases: Mutex<BTreeMap<usize, Value>>,
}

impl<'a> Failures<'a> {
    pub fn new(build: &'a Build, page: &'a Page, timeout: Option<Duration>) -> Self {
        Self { build, page, timeout, cases: Mutex::default() }
    }

    pub fn explain(&self, test: &Test, run: &Run, progress: &Progress) -> Result<()> {
        let title = &test.title;
        let found = progress
            .during(format!("the search for the simplest failure of {title}"), || {
                simplest(&Surveyed::new(test, &[])?, &[], run, self.timeout)
            })?;
        let recording = found.as_ref().map(|found| &found.recording);
        let text = match recording {
            Some(found) if found.has_steps => {
                format!("Found with {}.\n\n{}", bound(found.preemptions), found.table)
            }
            Some(found) => found.table.clone(),
            None => run.explanation(),
        };
        let verb = match run.outcome() {
            Outcome::TimedOut => "timed out",
            Outcome::CutShort => "was cut short",
            Outcome::Unchecked => "checks nothing",
            _ => "fails",
        };
        let mut case = report::case(&format!("`{title}` {verb}"), &text, recording);
        self.show(test, case.clone())?;
        progress.print(format!("\n---- {title} ----\n{text}"))?;

        let Some(found) = found else { return Ok(()) };
        let time_limit = self.timeout.unwrap_or(run.time_for_another());
        let name = format!("the search for an ordering that makes {title} pass");
        if let Some(text) = progress.during(name, || repair::find(&found, time_limit))? {
            case["repair"] = text.clone().into();
            self.show(test, case)?;
            progress.print(format!("\n{text}"))?;
        }
        Ok(())
    }

    fn show(&self, test: &Test, case: Value) -> Result<()> {
        let index = self.build.tests.iter().take_while(|other| !ptr::eq(*other, test)).count();
        let mut cases = self.cases.lock().unwrap();
        cases.insert(index, case);
        if self.page.can_be_rewritten() {
            let text = "These are the failures so far. The run had not ended.";
            self.page.write(vec![section(text, &cases)])?;
        }
        Ok(())
    }

    pub fn into_section(self, summary: &str) -> Section {
        section(summary, &self.cases.into_inner().unwrap())
    }
}

fn section(text: &str, cases: &BTreeMap<usize, Value>) -> Section {
    Section::new("failure/", "Failures", text, cases.values().cloned().collect())
}

/// A failing execution.
pub struct Found<'a> {
    pub test: Surveyed<'a>,
    pub recording: Recording,
    /// Of each step.
    pub origins: Vec<Option<Origin>>,
}

/// Repeats the run that has `failed`, with rising bounds. If that finds nothing in time, the first failure
/// will do. `None` if no model has failed.
pub fn simplest<'a>(
    test: &Surveyed<'a>,
    edits: &[Edit],
    failed: &Run,
    timeout: Option<Duration>,
) -> Result<Option<Found<'a>>> {
    let has_failed = |run: &Run| run.outcome() == Outcome::Failed && !run.ended.is_empty();
    if !has_failed(failed) {
        return Ok(None);
    }
    let time_limit = Some(timeout.unwrap_or(failed.time_for_another()));
    let request = Request { time_limit, ..Request::default() };
    let mut again = test.run(edits, Request { wants_the_simplest: true, ..request })?;
    if !has_failed(&again) {
        // The run at hand may not have followed the callers.
        again = test.run(edits, request)?;
    }
    let run = if has_failed(&again) { &again } else { failed };
    let mut ended = run.ended.last().expect("a model has failed").clone();
    let calls = origins::locate(test.test, &mut ended)?;
    let recording = trace::describe(ended, &calls.frames, Style::default());
    Ok(Some(Found {
        test: Surveyed::new(test.test, &run.reached)?,
        recording,
        origins: calls.origins,
    }))
}
