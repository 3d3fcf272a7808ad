//! Runs one test in a process of its own, and reads what its models say.

mod blocked;
mod outcome;
pub mod process;
pub mod progress;

use std::io::{Read, Seek};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::cargo::Test;
use super::output::Result;
use super::protocol::{AS_WRITTEN, CALLERS, CHANGES, Change, Line, Reached, SEARCH, SIMPLEST};
use super::steps::{Ended, Searched};
pub use outcome::{Outcome, bound};
use process::Process;

/// By default, a test runs as it is written.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// Search with rising bounds, so that the first failure is the simplest.
    pub wants_the_simplest: bool,
    /// Report the callers of each step, and the orderings that run. That takes longer.
    pub wants_callers: bool,
    pub changes: &'a [Change],
    pub time_limit: Option<Duration>,
}

pub enum End {
    Exited(ExitStatus),
    /// It was killed, because it could never have gone on.
    Blocked,
    TimedOut,
}

pub struct Run {
    pub end: End,
    pub time: Duration,
    /// The bound on preemptions of each model that began.
    pub models: Vec<Option<usize>>,
    /// What each model that passed has searched.
    pub searched: Vec<Searched>,
    /// An execution of each model that failed. The test may have expected that.
    pub ended: Vec<Ended>,
    pub reached: Vec<Reached>,
    /// Whether it used loom's types while no model had begun.
    is_outside: bool,
    /// All else that it printed.
    pub output: String,
}

pub fn run(test: &Test, request: Request<'_>) -> Result<Run> {
    let (mut command, _only_run) = test.command();
    command.env(SEARCH, if request.wants_the_simplest { SIMPLEST } else { AS_WRITTEN });
    command.env(CHANGES, Change::to_variable(request.changes));
    command.envs(request.wants_callers.then_some((CALLERS, "1")));
    // A backtrace is slow.
    command.env("RUST_BACKTRACE", "0");
    let (mut file, start) = (tempfile::tempfile()?, Instant::now());
    let mut process = Process::start(command.stdout(file.try_clone()?).stderr(file.try_clone()?))?;
    let end = blocked::wait(&mut process.0, &test.program, request.time_limit)?;
    drop(process);
    let (mut run, mut bytes) = (Run::new(end, start.elapsed()), Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    for line in String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()) {
        match Line::parse(line) {
            Some(Line::Outside) => run.is_outside = true,
            Some(Line::Model(bound)) => run.models.push(bound),
            Some(Line::Reached(reached)) => run.reached.push(reached),
            Some(Line::Searched(searched)) => run.searched.push(searched),
            Some(Line::Ended(ended)) => run.ended.push(ended),
            None => run.output.extend([line, "\n"]),
        }
    }
    Ok(run)
}

impl Run {
    fn new(end: End, time: Duration) -> Self {
        let (models, searched, ended, reached) = Default::default();
        let (is_outside, output) = Default::default();
        Self { end, time, models, searched, ended, reached, is_outside, output }
    }

    /// For another run of the same test, if the user has set no limit.
    pub fn time_for_another(&self) -> Duration {
        Duration::from_secs(10) + 10 * self.time
    }
}
