//! The command line.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;

use clap::Parser;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::audit;
use super::baseline::Baseline;
use super::cargo::{self, Build};
use super::failures::Failures;
use super::output::{Result, note, print};
use super::page::report::Page;
use super::protocol::NO_SPURIOUS;
use super::run::{Outcome, Request, process};

/// Runs the loom tests of the crate in this folder, and shows the simplest execution in which each
/// fails. The crate is left as it is.
#[derive(Parser)]
#[command(name = "loom-explain", version)]
#[command(
    after_help = "The status is 0 if every selected test passed a search that ran to its end. It is 1 \
    for a failure, a survivor, a time-out, a search that was cut short, or a model that checks nothing. It \
    is 2 for a wrong call, a crate that doesn't build, or no model that ran."
)]
struct Options {
    /// The cfg that turns the crate's loom tests on
    #[arg(long, value_name = "NAME", default_value = "loom", value_parser = cfg_name)]
    cfg: String,
    /// Weaken each ordering that the tests run, and say whether they notice
    #[arg(long)]
    audit: bool,
    /// Let no weak CAS fail, and no wait end, without a reason
    #[arg(long)]
    no_spurious: bool,
    /// Stop a test that has run for this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,
    /// Also write the failures, or the audit, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Such as `--release --test loom NAME`
    #[arg(last = true, value_name = "ARGUMENTS FOR cargo test")]
    cargo: Vec<String>,
}

fn cfg_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_a_name = name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_a_name.then(|| name.into()).ok_or("it must be an identifier, such as `my_crate_loom`")
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it must be a number above zero, such as 60 or 0.5")
}

pub fn main() -> ExitCode {
    let result = if cargo::is_called_by_cargo() {
        cargo::describe_the_call().map(|()| true)
    } else {
        run(Options::parse())
    };
    result.map_or_else(
        |error| {
            note(format!("loom-explain: {error}"));
            ExitCode::from(2)
        },
        |all_is_well| ExitCode::from(u8::from(!all_is_well)),
    )
}

/// Returns whether all is well.
fn run(options: Options) -> Result<bool> {
    let (page, timeout) = (Page::new(options.html)?, options.timeout);
    // A failing model may crash, and must leave no core file in the crate.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    process::end_together()?;
    let variables = options.no_spurious.then_some((NO_SPURIOUS, "1"));
    let build = Build::new(&options.cfg, options.cargo, variables.as_slice())?;
    // The places in a trace are relative to it.
    env::set_current_dir(&build.root)?;

    let failures = Failures { build: &build, page: &page, timeout, cases: Mutex::default() };
    let request = Request { time_limit: timeout, ..Request::default() };
    let baseline =
        Baseline::run(&Vec::from_iter(&build.tests), build.jobs, request, |test, run, p| {
            failures.explain(test, run, p)
        })?;
    baseline.require_a_model(&options.cfg)?;
    print(format!("\n{}\n", baseline.summary()))?;
    if options.audit && baseline.count(Outcome::Failed) == 0 {
        return Ok(audit::run(&build, &baseline, &page, timeout)? && baseline.is_fine());
    } else if options.audit {
        note("loom-explain: nothing was audited, because a test fails with no ordering weakened");
    }
    failures.finish(&baseline.summary())?;
    Ok(baseline.is_fine())
}
