//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, io};

use clap::Parser;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::audit::Audit;
use super::baseline::Baseline;
use super::cargo::{self, Build, Test};
use super::failures::Failures;
use super::output::{Result, note, print};
use super::page::report::Page;
use super::protocol::NO_SPURIOUS;
use super::run::progress::Progress;
use super::run::{Outcome, Request, Run, process};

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
    /// Weaken each ordering that the tests run, or each in these files and folders, and say what they need
    #[arg(long, value_name = "PATH", num_args = 0.., value_parser = existing_path)]
    audit: Option<Vec<PathBuf>>,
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

fn existing_path(path: &str) -> io::Result<PathBuf> {
    fs::canonicalize(path)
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

    let failures = Failures::new(&build, &page, timeout);
    let wants_callers = options.audit.is_some();
    let request = Request { wants_callers, time_limit: timeout, ..Request::default() };
    let explain =
        |test: &Test, run: &Run, progress: &Progress| failures.explain(test, run, progress);
    let baseline = Baseline::run(&Vec::from_iter(&build.tests), build.jobs, request, explain)?;
    baseline.require_a_model(&options.cfg)?;
    print(format!("\n{}\n", baseline.summary()))?;
    let mut all_is_well = baseline.is_fine();
    let mut sections = vec![failures.into_section(&baseline.summary())];

    match options.audit {
        Some(_) if baseline.count(Outcome::Failed) > 0 => {
            note(
                "loom-explain: nothing was audited, because a test fails with no ordering weakened",
            );
        }
        Some(paths) => {
            let audit = Audit { paths: &paths, timeout, wants_traces: page.is_wanted() };
            let report = audit.run(&build, &baseline)?;
            print(report.text)?;
            sections.retain(|_| !all_is_well);
            sections.extend(report.sections);
            all_is_well &= report.is_all_caught;
        }
        None => {}
    }
    page.write(sections)?;
    Ok(all_is_well)
}
