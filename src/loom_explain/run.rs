//! Runs one test in a process of its own, and reads what its models say.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::output::Result;
use super::protocol::Line;
use super::steps::{Ended, Searched, Step};

#[derive(Default)]
pub struct Run {
    /// `None` if it had to be killed.
    pub status: Option<ExitStatus>,
    pub time: Duration,
    /// The bound on preemptions of each model that began.
    pub models: Vec<Option<usize>>,
    /// What each model that passed has searched.
    pub searched: Vec<Searched>,
    /// The first step with each ordering above Relaxed.
    pub reached: Vec<Step>,
    /// The last execution that was handed over.
    pub ended: Option<Ended>,
    /// All else that it printed.
    pub output: String,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

pub fn run(test: &mut Command, time_limit: Option<Duration>) -> Result<Run> {
    run_and_wait(test, |child| match time_limit {
        Some(limit) => child.wait_timeout(limit),
        None => child.wait().map(Some),
    })
}

/// If `wait` gives no status, the test is killed.
pub fn run_and_wait(
    test: &mut Command,
    wait: impl FnOnce(&mut Child) -> io::Result<Option<ExitStatus>>,
) -> Result<Run> {
    let (mut file, start) = (tempfile::tempfile()?, Instant::now());
    // A backtrace is slow.
    test.env("RUST_BACKTRACE", "0").stdin(Stdio::null());
    let mut child = test.stdout(file.try_clone()?).stderr(file.try_clone()?).spawn()?;
    let status = wait(&mut child)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let (mut run, mut bytes) =
        (Run { status, time: start.elapsed(), ..Run::default() }, Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    for line in String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()) {
        match Line::parse(line) {
            Some(Line::Model(bound)) => run.models.push(bound),
            Some(Line::Reached(step)) => run.reached.push(step),
            Some(Line::Searched(searched)) => run.searched.push(searched),
            Some(Line::Ended(ended)) => run.ended = Some(ended),
            None => run.output.extend([line, "\n"]),
        }
    }
    Ok(run)
}

/// Uses every core. The results are in the order of the items.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (jobs, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || jobs.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap().insert(index, result);
                }
            });
        }
    });
    results.into_inner().unwrap().into_values().collect()
}
