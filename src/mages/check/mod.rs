//! `mages-check`: plays against somebody's server, and judges it by the lab's statement.

mod cases;
mod failure;
mod play;
mod process;
mod procfs;
mod record;
mod runner;
mod seat;
mod trial;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Parser, value_parser};

use crate::edge::console;
use cases::CASES;
use runner::{Report, Runner};

/// Checks a server of Mages' Chess against the lab's statement.
#[derive(Debug, Parser)]
#[command(name = "mages-check", version, allow_negative_numbers = true)]
#[command(after_help = "Example: mages-check --stage 3 -- ./sop-mages

Status: 0 when all cases pass, 1 when any fails, 2 when they couldn't be run.")]
pub struct Options {
    /// The stage that the server has reached, 1 to 4
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(1..=4))]
    stage: u8,

    /// Run one case
    #[arg(long, value_name = "CASE", value_parser = case_names())]
    only: Option<String>,

    /// The server and its arguments; a free port is added as the last one
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

fn case_names() -> PossibleValuesParser {
    PossibleValuesParser::new(CASES.iter().map(|c| PossibleValue::new(c.name).help(c.about)))
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("the case {0} is not part of this stage; it begins at stage {1}")]
    WrongStage(&'static str, u8),
    #[error("this needs Linux's /proc: {0}")]
    NoProcfs(io::Error),
    #[error("cannot run {}: {}", .0.display(), .1)]
    Run(OsString, io::Error),
}

pub fn main(options: Options) -> ExitCode {
    match check(&options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(Error::Run(_, error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::from(2),
        Err(error) => {
            console::notice(format_args!("mages-check: {error}"));
            ExitCode::from(2)
        }
    }
}

/// Returns whether every case passed.
fn check(options: &Options) -> Result<bool, Error> {
    std::fs::File::open(procfs::UDP_TABLES[0]).map_err(Error::NoProcfs)?;
    let only = CASES.iter().find(|case| Some(case.name) == options.only.as_deref());
    if let Some(case) = only.filter(|case| !case.stages.contains(&options.stage)) {
        return Err(Error::WrongStage(case.name, *case.stages.start()));
    }
    let cases = match only {
        Some(case) => vec![case],
        None => CASES.iter().filter(|case| case.stages.contains(&options.stage)).collect(),
    };
    run(options, &cases).map_err(|error| Error::Run(options.command[0].clone(), error))
}

fn run(options: &Options, cases: &[&'static cases::Case]) -> io::Result<bool> {
    process::clean_up_on_signals()?;
    let runner = Runner::new(&options.command, options.stage);
    let mut report = Report::new(cases.len());
    let (first, rest) = cases.split_at(1);
    runner.run(first, &mut report)?;
    if report.failed == 0 {
        runner.run(rest, &mut report)?;
    }
    let Report { total, passed, failed, .. } = report;
    let skipped = match total - passed - failed {
        0 => String::new(),
        count => format!(", {count} skipped until {} passes", first[0].name),
    };
    writeln!(io::stdout(), "{passed} passed, {failed} failed{skipped}")?;
    Ok(failed == 0)
}
