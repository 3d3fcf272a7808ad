//! The command line.

use std::env;
use std::process::ExitCode;

use crate::audit;
use crate::cases::{self, Case};
use crate::models::{Models, Outcome, Settings};
use crate::output::{Result, print};
use crate::story::Story;
use crate::weakenings::{self, Weakening};

const USAGE: &str = "\
cargo explain            list the cases
cargo explain NAME       show one case
cargo explain --audit    run every case, and check that each ordering has one and that
                         docs/traces.md and docs/explorer.html are up to date
cargo explain --write    the same, but rewrite those two pages
cargo explain --trace MODEL [THREAD,THREAD...]
                         show the simplest execution in which a model fails
cargo explain --find [FILTER]
                         for each ordering that has no case, look for a model that needs it
";

pub fn run() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).map(|a| a.display().to_string()).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => print(list()),
        ["-h" | "--help"] => print(USAGE),
        ["--audit"] => prepare().and_then(|(models, sites)| audit::check(&models, &sites)),
        ["--write"] => prepare().and_then(|(models, sites)| audit::write(&models, &sites)),
        ["--trace", model] => trace(model, ""),
        ["--trace", model, threads] => trace(model, threads),
        ["--find"] => prepare().and_then(|(models, sites)| audit::find(&models, &sites, "")),
        ["--find", filter] => prepare().and_then(|(m, sites)| audit::find(&m, &sites, filter)),
        [name] if !name.starts_with('-') => match cases::all().find(|case| case.name == name) {
            Some(case) => show(case),
            None => return wrong_call(unknown(name)),
        },
        _ => return wrong_call(format!("these are the ways to call it:\n{USAGE}")),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn wrong_call(message: String) -> ExitCode {
    eprint!("error: {message}");
    ExitCode::from(2)
}

fn prepare() -> Result<(Models, Vec<Weakening>)> {
    env::set_current_dir(env!("CARGO_MANIFEST_DIR"))?;
    Ok((Models::build()?, weakenings::all()?))
}

fn show(case: &'static Case) -> Result<()> {
    let (models, sites) = prepare()?;
    print(Story::record(case, &models, &sites)?.text())
}

fn trace(model: &str, threads: &str) -> Result<()> {
    match prepare()?.0.run(model, Settings { threads, cites_lines: true, ..Settings::default() })? {
        Outcome::Passed => print(format!("{model} passes.\n")),
        Outcome::Failed(recording) | Outcome::Shown(recording) => print(recording.table),
    }
}

fn list() -> String {
    let width = cases::all().map(|case| case.name.len()).max().unwrap_or(0);
    cases::all().map(|case| format!("{:width$}  {}\n", case.name, case.summary)).collect()
}

fn unknown(name: &str) -> String {
    let wanted = name.to_lowercase().replace('_', "-");
    let mut names: Vec<_> = cases::all().map(|case| case.name).collect();
    names.sort_by_key(|name| (!name.contains(&wanted), strsim::levenshtein(name, &wanted)));
    let count = names.iter().filter(|name| name.contains(&wanted)).count().max(3);
    let nearest: String = names.iter().take(count).map(|name| format!("    {name}\n")).collect();
    format!("there is no case {name:?}. The nearest are:\n{nearest}`cargo explain` lists all.\n")
}
