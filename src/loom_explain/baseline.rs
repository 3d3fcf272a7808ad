//! Runs the tests as they are, and explains those that fail.

use std::io::{self, Write};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::blocked;
use super::cargo::Test;
use super::output::{Result, print, printable};
use super::protocol::{AS_WRITTEN, OUTSIDE_A_MODEL, SEARCH, SIMPLEST};
use super::run::{self, Run, in_parallel};
use super::steps::{Coverage, Ended};
use super::trace::{self, Recording, Style};

/// How each test ended with no ordering weakened.
pub struct Baseline<'a>(pub Vec<(&'a Test, Run)>);

/// What the page shows.
pub struct Findings {
    pub all_is_well: bool,
    pub sections: Vec<Value>,
    pub cases: Vec<Value>,
}

impl<'a> Baseline<'a> {
    pub fn run(tests: impl IntoIterator<Item = &'a Test>) -> Result<Self> {
        let tests = Vec::from_iter(tests);
        let runs = with_progress(&tests, |test| {
            let run = run::run_and_wait(test.command().env(SEARCH, AS_WRITTEN), blocked::wait)?;
            let verdict = match (run.has_passed(), run.models.is_empty()) {
                _ if is_for_real_threads(&run) => "left out",
                _ if is_ignored(&run) => "ignored",
                (true, true) => "no model",
                (true, false) => "passed",
                (false, _) => "FAILED",
            };
            Ok((format!("{verdict:9} {}{}", test.title, extent(&run)), run))
        })?;
        Ok(Self(tests.into_iter().zip(runs).collect()))
    }

    /// If no model has run, the error says why.
    pub fn require_a_model(&self, cfg: &str) -> Result<()> {
        let runs = || self.0.iter().map(|(_, run)| run);
        if runs().all(|run| run.models.is_empty()) {
            let failed = runs().find(|run| !run.has_passed() && !is_for_real_threads(run));
            let cause = if let Some(run) = failed {
                format!("A test failed before any began:\n{}", run.output)
            } else if runs().any(is_for_real_threads) {
                "A test uses loom's types outside `loom::model`.".into()
            } else if runs().any(is_ignored) {
                "Some tests are ignored. `-- -- --ignored` runs them.".into()
            } else {
                let count = counted(self.0.len(), "test is", "tests are");
                format!(
                    "With `--cfg {cfg}`, {count} selected, and none calls `loom::model`. Try --cfg NAME, \
                     or `-- --features NAME`."
                )
            };
            return Err(format!("no model ran. {cause}").into());
        }
        Ok(())
    }

    pub fn explain(&self) -> Result<Findings> {
        let left_out = self.0.iter().filter(|(_, run)| is_for_real_threads(run)).count();
        let failed: Vec<_> = self
            .0
            .iter()
            .filter(|(_, run)| !run.has_passed() && !is_for_real_threads(run))
            .collect();
        let recordings = in_parallel(&failed, |(test, run)| simplest(test.command(), run));
        let mut cases = Vec::new();
        for ((test, run), recording) in failed.iter().zip(recordings) {
            let recording = recording?;
            let text = match &recording {
                Some(found) => {
                    format!("Found with {}.\n\n{}", bound(found.preemptions), found.table)
                }
                None => without_a_trace(run),
            };
            print(format!("\n---- {} ----\n{text}", test.title))?;
            let name = format!("failure/{}", cases.len() + 1);
            cases.push(case(&name, &format!("`{}` fails", test.title), &text, recording));
        }
        let models = self.0.iter().filter(|(_, run)| run.has_passed() && !run.models.is_empty());
        let complete = models.clone().filter(|(_, run)| coverage(run) == Some(Coverage::Complete));
        let complete = complete.count();
        let mut summary = format!(
            "{} passed, and {} failed.",
            counted(models.count(), "loom test", "loom tests"),
            failed.len()
        );
        if left_out > 0 {
            summary += &format!(" Left out, for using loom's types outside a model: {left_out}.");
        }
        if complete > 0 {
            summary += &format!(" Searched completely: {complete}.");
        }
        print(format!("\n{summary}\n"))?;
        let sections = vec![json!({ "title": "Failures", "text": summary, "group": "failure/" })];
        Ok(Findings { all_is_well: failed.is_empty(), sections, cases })
    }
}

/// The least of the test's models. `None` if one of them has failed, even if the test expects that.
fn coverage(run: &Run) -> Option<Coverage> {
    let least = run.searched.iter().map(|searched| searched.coverage).max();
    least.filter(|_| run.has_passed() && run.searched.len() == run.models.len())
}

/// How far a test that has passed was searched.
fn extent(run: &Run) -> String {
    let Some(coverage) = coverage(run) else { return String::new() };
    let least_bound = run.models.iter().flatten().min().copied();
    let how = match coverage {
        Coverage::Complete => "complete".into(),
        Coverage::ExceptLoops => "complete, except for repeated rounds of loops".into(),
        Coverage::Bounded if least_bound.is_none() => {
            "not complete: the model stops exploring".into()
        }
        Coverage::Bounded => format!("not complete: {}", bound(least_bound)),
        Coverage::Unrepeatable => "not complete: addresses differ between executions".into(),
        Coverage::CutShort => "not complete: cut short by the model's limit".into(),
    };
    let executions = run.searched.iter().map(|searched| searched.executions).sum();
    format!(" ({how}; {})", counted(executions, "execution", "executions"))
}

fn is_ignored(run: &Run) -> bool {
    run.output.contains(" 0 failed; 1 ignored;")
}

/// Such a test is not meant to be run with loom's cfg.
fn is_for_real_threads(run: &Run) -> bool {
    !run.has_passed() && run.models.is_empty() && run.output.contains(OUTSIDE_A_MODEL)
}

pub fn without_a_trace(run: &Run) -> String {
    let Some(status) = run.status else {
        return format!("{}\n\n{}", blocked::EXPLANATION, run.output);
    };
    format!(
        "It failed with no panic in a model, so there is no execution to show. It ended with {status}.\n\n{}",
        run.output
    )
}

/// Runs `test` again, with rising bounds. If that finds nothing in time, the failure at hand will do.
pub fn simplest(mut test: Command, failed: &Run) -> Result<Option<Recording>> {
    let Some(at_hand) = &failed.ended else { return Ok(None) };
    let again = run::run(test.env(SEARCH, SIMPLEST), Some(time_limit(failed)))?;
    let ended: Ended =
        again.ended.clone().filter(|_| !again.has_passed()).unwrap_or(at_hand.clone());
    Ok(Some(trace::describe(ended, Style::default())))
}

/// For another run of the same test.
pub fn time_limit(run: &Run) -> Duration {
    Duration::from_secs(10) + 10 * run.time
}

/// A case of the page. It shows `text` where there is no recording.
pub fn case(name: &str, summary: &str, text: &str, recording: Option<Recording>) -> Value {
    let text = recording.is_none().then_some(text);
    let runs: Vec<_> =
        recording.map(|found| json!({ "recording": found.data })).into_iter().collect();
    json!({ "name": name, "summary": summary, "output": text, "runs": runs })
}

pub fn bound(preemptions: Option<usize>) -> String {
    preemptions.map_or("any number of preemptions".into(), |most| match most {
        0 => "no preemption".into(),
        _ => format!("up to {}", counted(most, "preemption", "preemptions")),
    })
}

pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// Works on every core. `work` also returns a line, which goes to stderr at once.
pub fn with_progress<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(String, R)> + Sync,
) -> Result<Vec<R>> {
    let style = ProgressStyle::with_template("{bar:40} {pos} of {len}, {elapsed}")?;
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_secs(1));
    let done = AtomicUsize::new(0);
    let results = in_parallel(items, |item| {
        let (line, result) = work(item)?;
        bar.inc(1);
        // A bar is hidden where stderr is no terminal, so each item has a line too.
        bar.suspend(|| {
            let position = done.fetch_add(1, Relaxed) + 1;
            let _ = writeln!(io::stderr(), "[{position}/{}] {}", items.len(), printable(&line));
        });
        Ok(result)
    });
    bar.finish_and_clear();
    results.into_iter().collect()
}
