//! `mages-check`: plays against somebody's server, and judges it by the lab's statement.
//!
//! From the bottom up: a `trial` is one start of the server, an `attempt` is one try of one of the
//! `cases`, the `runner` repeats and schedules the attempts, the `report` names each fault once,
//! and `class` does all that for many programs.

#![cfg(target_os = "linux")]

mod attempt;
mod cases;
mod class;
mod failure;
mod lines;
mod play;
mod print;
mod process;
mod record;
mod report;
mod runner;
mod sanitizer;
mod seat;
mod session;
mod stage;
mod trial;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Parser, value_parser};

use crate::terminal::console;
use cases::CASES;
use failure::Error;
use stage::Choice;

/// Checks a server of Mages' Chess against the lab's statement.
#[derive(Debug, Parser)]
#[command(name = "mages-check", version, allow_negative_numbers = true)]
#[command(override_usage = "mages-check [OPTIONS] -- <COMMAND>...
       mages-check [OPTIONS] [--csv <FILE>] --each <PROGRAM>...")]
#[command(after_help = "Example: mages-check --stage 3 -- ./sop-mages

Status: 0 when no case fails, 1 when any does, 2 when they couldn't be run.")]
pub struct Options {
    /// The stage that the server has reached: 1 to 4, or auto [default: 4; with --each, auto]
    #[arg(long, value_name = "N")]
    stage: Option<Choice>,

    /// Run one case
    #[arg(long, value_name = "CASE", value_parser = case_names())]
    only: Option<String>,

    /// How long the server may take to bind its port, 1 to 3600
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u64).range(1..=3600))]
    start_timeout: u64,

    /// Check each of these programs, and end with one table
    #[arg(long, value_name = "PROGRAM", num_args = 1.., conflicts_with = "command")]
    each: Vec<PathBuf>,

    /// With --each, also write the table to this file
    #[arg(long, value_name = "FILE", requires = "each", conflicts_with = "command")]
    csv: Option<PathBuf>,

    /// The server and its arguments; a free port is added as the last one
    #[arg(last = true, required_unless_present = "each")]
    command: Vec<OsString>,
}

fn case_names() -> PossibleValuesParser {
    PossibleValuesParser::new(CASES.iter().map(|c| PossibleValue::new(c.name).help(c.about)))
}

/// Runs the checker, and returns its exit status.
pub fn main(options: Options) -> ExitCode {
    match check(options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(Error::Stdout(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::from(2),
        Err(error) => {
            console::notice(format_args!("mages-check: {error}"));
            ExitCode::from(2)
        }
    }
}

/// Returns whether no case failed.
fn check(options: Options) -> Result<bool, Error> {
    let default_stage = if options.each.is_empty() { Choice::Given(4) } else { Choice::Auto };
    let plan = runner::Plan {
        stage: options.stage.unwrap_or(default_stage),
        only: options.only.as_deref().and_then(cases::named),
        start_timeout: Duration::from_secs(options.start_timeout),
    };
    if let Choice::Given(stage) = plan.stage {
        plan.cases(stage)?;
    }
    process::prepare_clean_up()?;
    if options.each.is_empty() {
        Ok(runner::check(options.command, &plan, &mut io::stdout())?.first_cause.is_none())
    } else {
        class::check(&options.each, options.csv.as_deref(), &plan)
    }
}
