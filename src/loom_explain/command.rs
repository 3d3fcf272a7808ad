//! The command line.

use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use clap::Parser;
use rustix::process::{Resource, Rlimit, setrlimit};

use super::baseline::Baseline;
use super::cargo::{self, Build};
use super::output::{Result, printable};
use super::protocol::NO_SPURIOUS;
use super::{audit, page};

/// Runs the loom tests of the crate in this folder, and shows the simplest execution in which each
/// fails. The crate is left as it is.
#[derive(Parser)]
#[command(name = "loom-explain", version)]
#[command(
    after_help = "The status is 0 if all is well, 1 for a failure, a survivor or a time-out, and 2 \
    for a wrong call or a crate that doesn't build."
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

pub fn main() -> ExitCode {
    let result = if cargo::is_called_by_cargo() {
        cargo::describe_the_call().map(|()| true)
    } else {
        run(Options::parse())
    };
    result.map_or_else(
        |error| {
            eprintln!("loom-explain: {}", printable(&error.to_string()));
            ExitCode::from(2)
        },
        |all_is_well| ExitCode::from(u8::from(!all_is_well)),
    )
}

/// Returns whether all is well.
fn run(options: Options) -> Result<bool> {
    let html = options.html.map(path::absolute).transpose()?;
    if let Some(file) =
        html.as_ref().filter(|f| f.is_dir() || !f.parent().is_some_and(|p| p.is_dir()))
    {
        return Err(
            format!("--html {}: this names no file in an existing folder", file.display()).into()
        );
    }
    // A failing model may crash, and must leave no core file in the crate.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    let mut build = Build::new(&options.cfg, options.cargo)?;
    if options.no_spurious {
        build.tests.iter_mut().for_each(|test| test.set_variable(NO_SPURIOUS, "1"));
    }
    // The places in a trace are relative to it.
    env::set_current_dir(&build.root)?;
    let baseline = Baseline::run(&build.tests)?;
    baseline.require_a_model(&options.cfg)?;
    let mut findings = baseline.explain()?;
    if options.audit && findings.all_is_well {
        findings = audit::run(&build, &baseline, html.is_some())?;
    } else if options.audit {
        eprintln!(
            "loom-explain: nothing was audited, because a test fails with no ordering weakened"
        );
    }
    if let Some(file) = html {
        let front = [include_str!("page/report.html"), "", include_str!("page/report.js")];
        let text = page::text(front, &[("sections", findings.sections), ("cases", findings.cases)]);
        fs::write(&file, text).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    Ok(findings.all_is_well)
}
