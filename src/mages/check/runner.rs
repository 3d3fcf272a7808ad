//! Runs the cases, several at a time, and reports each as it ends.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::cases::{Case, Examiner};
use super::failure::{Failure, Finding};
use super::trial::FIRST_START;

/// The cases mostly sleep, so this doesn't depend on the number of cores.
const AT_ONCE: usize = 6;
const TRIES: usize = 3;
/// No case is tried again after this, to leave time for the first tries of the rest.
const LAST_RETRY: Duration = Duration::from_secs(30);

pub struct Runner<'a> {
    command: &'a [OsString],
    stage: u8,
}

/// The notes of a pass, or why the case failed.
type Verdict = Result<Vec<String>, Box<Finding>>;

impl<'a> Runner<'a> {
    pub fn new(command: &'a [OsString], stage: u8) -> Self {
        Self { command, stage }
    }

    pub fn run(&self, cases: &[&'static Case], report: &mut Report) -> io::Result<()> {
        let next = AtomicUsize::new(0);
        let (finished, results) = mpsc::channel();
        thread::scope(|scope| {
            for finished in vec![finished; AT_ONCE] {
                let next = &next;
                scope.spawn(move || {
                    while let Some(&case) = cases.get(next.fetch_add(1, Ordering::Relaxed))
                        && finished.send((case, self.judge(case))).is_ok()
                    {}
                });
            }
            results.into_iter().try_for_each(|(case, verdict)| report.add(case, verdict?))
        })
    }

    /// A stall of the machine can look like a fault, so a failure must repeat unless it is certain.
    fn judge(&self, case: &Case) -> io::Result<Verdict> {
        let mut missed = Vec::new();
        loop {
            let mut examiner = Examiner { command: self.command, stage: self.stage, notes: vec![] };
            let finding = match (case.run)(&mut examiner) {
                Ok(()) => return Ok(Ok([examiner.notes, missed].concat())),
                Err(Failure::CannotRun(error)) => return Err(error),
                Err(Failure::Server(finding)) => finding,
            };
            if finding.certain || missed.len() + 1 == TRIES || FIRST_START.elapsed() > LAST_RETRY {
                return Ok(Err(finding));
            }
            missed.push(format!("an earlier try failed; it expected {}", finding.expected));
        }
    }
}

pub struct Report {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    /// Each cause that has been named, and the case that named it.
    causes: HashMap<String, &'static str>,
}

impl Report {
    pub fn new(total: usize) -> Self {
        Self { total, passed: 0, failed: 0, causes: HashMap::new() }
    }

    fn add(&mut self, case: &'static Case, verdict: Verdict) -> io::Result<()> {
        let (word, details) = match verdict {
            Ok(notes) => {
                self.passed += 1;
                ("ok", notes.iter().map(|note| format!("      note      {note}\n")).collect())
            }
            Err(finding) => {
                self.failed += 1;
                let first =
                    finding.cause.clone().map(|c| *self.causes.entry(c).or_insert(case.name));
                match first.filter(|&first| first != case.name) {
                    Some(first) => ("FAIL", format!("      cause     the same as in {first}\n")),
                    None => ("FAIL", finding.to_string()),
                }
            }
        };
        let (done, total, Case { name, about, .. }) = (self.passed + self.failed, self.total, case);
        write!(io::stdout(), "[{done:>2}/{total}] {word:<4} {name:<13} {about}\n{details}")
    }
}
