//! Runs the cases on one server, several at a time, and repeats those that a busy machine may have
//! spoilt.

use std::ffi::OsString;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, thread};

use super::attempt::{Attempt, CaseResult, Server};
use super::cases::{BASICS, CASES, Case};
use super::failure::{Error, Explain, Failure};
use super::report::{Results, Summary, Verdict};
use super::sanitizer::Reports;
use super::stage::{self, Choice};

/// The cases mostly sleep, so this doesn't depend on the number of cores.
const AT_ONCE: usize = 6;

/// A stall of this length can spoil a measurement of the familiars' 100 ms delay.
const SHORT_STALL: Duration = Duration::from_millis(25);
/// Only a stall of this length can explain why a wait timed out.
const LONG_STALL: Duration = Duration::from_millis(250);

/// A try has this many votes for its result, or only one if the machine stalled during it.
const VOTES: u32 = 3;
/// The votes that pass a case, and those that fail it. One pass is enough, because a stall can only
/// make a right server look wrong.
const NEEDED: (u32, u32) = (1, 3 * VOTES);
/// The same for a case that measures time, where a stall can also make a wrong server look right.
const NEEDED_WHEN_TIMED: (u32, u32) = (2 * VOTES, 4 * VOTES);

/// What the command line asks to be done with each server.
pub struct Plan {
    pub stage: Choice,
    pub only: Option<&'static Case>,
    pub start_timeout: Duration,
}

impl Plan {
    pub fn cases(&self, stage: u8) -> Result<Vec<&'static Case>, Error> {
        match self.only {
            Some(case) if case.stages.contains(&stage) => Ok(vec![case]),
            Some(case) => {
                Err(Error::WrongStage { case: case.name, first: *case.stages.start(), stage })
            }
            None => Ok(CASES.iter().filter(|case| case.stages.contains(&stage)).collect()),
        }
    }
}

/// Checks one server, and writes its report to `out`.
pub fn check(command: Vec<OsString>, plan: &Plan, out: &mut dyn Write) -> Result<Summary, Error> {
    let server = &Server { command, start_timeout: plan.start_timeout, ..Server::default() };
    let cannot_run = |error| Error::Run(server.command[0].clone(), error);
    let known_stage = match plan.stage {
        Choice::Given(stage) => Some(stage),
        Choice::Auto => {
            let found = stage::find(server).map_err(cannot_run)?;
            let unknown = "unknown, since no cast was printed; trying stage 1";
            let name = found.map_or(unknown.into(), |stage| stage.to_string());
            writeln!(out, "stage {name}").map_err(Error::Stdout)?;
            found
        }
    };
    let stage = known_stage.or(plan.only.map(|case| *case.stages.start())).unwrap_or(1);
    let cases = plan.cases(stage)?;

    // This runs even under `--only`, because it learns the habits that the other cases tolerate.
    let basics = judge(server, stage, BASICS).map_err(cannot_run)?;
    let runnable = if basics.fatal.is_some() { &cases[..1] } else { &cases };
    let results = Results(runnable.iter().map(|&case| (case, OnceLock::new())).collect());
    if runnable[0].name == BASICS.name {
        results.0[0].1.get_or_init(|| Ok(basics));
    }

    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((case, result)) = results.0.get(next.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| judge(server, stage, case));
        }
    };
    let verdicts = cases.iter().map(|&case| (case, Verdict::Skipped)).collect();
    let mut summary = Summary { stage: known_stage, verdicts, ..Summary::default() };
    thread::scope(|scope| {
        let mut run = || {
            for _ in 0..AT_ONCE.min(runnable.len()) {
                thread::Builder::new().spawn_scoped(scope, work).map_err(Error::Thread)?;
            }
            results.0.iter().try_for_each(|(case, result)| {
                let result = result.wait().as_ref();
                let result = result.map_err(|e| cannot_run(io::Error::other(e.to_string())))?;
                write!(out, "{}", summary.add(case, result, &results)).map_err(Error::Stdout)
            })
        };
        // After an error, no further case is started.
        run().inspect_err(|_| next.store(runnable.len(), Ordering::Relaxed))
    })?;
    writeln!(out, "{summary}").map_err(Error::Stdout)?;
    Ok(summary)
}

/// Runs a case. A sanitizer's report holds the server up, which can both fake a fault and hide one.
/// So after a report the case is decided without the slow reports.
fn judge(server: &Server, stage: u8, case: &Case) -> io::Result<CaseResult> {
    let first = vote(server, stage, case, Reports::All)?;
    if !first.has_report() || first.fatal.as_ref().is_some_and(|fatal| fatal.is_report) {
        return Ok(first);
    }
    let mut result = vote(server, stage, case, Reports::Quick)?;
    result.findings.retain(|finding| !finding.is_report);
    result.findings.splice(..0, first.findings.into_iter().filter(|finding| finding.is_report));
    Ok(result)
}

/// Tries a case until its result can be trusted, or until a slow report comes.
fn vote(server: &Server, stage: u8, case: &Case, reports: Reports) -> io::Result<CaseResult> {
    let (mut for_pass, mut for_failure, mut for_untried, mut earlier_failure) = (0, 0, 0, None);
    loop {
        let attempt = Attempt { reports, ..Attempt::new(server, stage) };
        let failure = match (case.run)(&attempt).hint(case.hint) {
            Ok(()) => None,
            Err(Failure::CannotRun(error)) => return Err(error),
            Err(Failure::Restart) => continue,
            Err(Failure::Untried) => {
                // A busy machine can also make a print unreadable.
                for_untried += if attempt.longest_stall.get() < LONG_STALL { VOTES } else { 1 };
                let result = attempt.result.take();
                if for_untried < NEEDED.1 && !result.has_report() {
                    continue;
                }
                return Ok(CaseResult { untried: true, ..result });
            }
            Err(Failure::Server(finding)) => Some(*finding),
        };
        let mut result = attempt.result.take();
        let is_disturbed = reports == Reports::All && result.has_report();
        if is_disturbed || failure.as_ref().is_some_and(|finding| finding.certain) {
            return Ok(CaseResult { fatal: failure, ..result });
        }
        let timed_out = failure.as_ref().is_some_and(|finding| finding.threads.is_some());
        let harmful_stall = if timed_out { LONG_STALL } else { SHORT_STALL };
        let votes = if attempt.longest_stall.get() < harmful_stall { VOTES } else { 1 };
        let (to_pass, to_fail) =
            if attempt.measures_time.get() { NEEDED_WHEN_TIMED } else { NEEDED };
        if let Some(finding) = &failure {
            for_failure += votes;
            earlier_failure =
                Some(format!("an earlier try failed; it expected {}", finding.expected));
        } else {
            for_pass += votes;
            result.notes.extend(earlier_failure.clone());
        }
        if for_pass >= to_pass || for_failure >= to_fail {
            return Ok(CaseResult { fatal: failure, ..result });
        }
    }
}
