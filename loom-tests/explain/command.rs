//! The command line.

use std::env;
use std::process::ExitCode;

use crate::cases::{self, Case};
use crate::loom_explain::cargo;
use crate::loom_explain::output::{Result, print};
use crate::story::Story;
use crate::{audit, keys, models};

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
        _ if cargo::is_called_by_cargo() => cargo::describe_the_call(),
        [] => print(list()),
        ["-h" | "--help"] => print(USAGE),
        ["--audit"] => audit::check(),
        ["--write"] => audit::write(),
        ["--trace", model] => trace(model, ""),
        ["--trace", model, threads] => trace(model, threads),
        ["--find"] => audit::find(""),
        ["--find", filter] => audit::find(filter),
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

fn show(case: &'static Case) -> Result<()> {
    audit::with_orderings(&[case], |build, orderings| {
        print(Story::record(case, build, &keys::all(orderings))?.text())
    })
}

fn trace(model: &str, threads: &str) -> Result<()> {
    match models::failure(&models::named(&models::build(|_| true)?, model)?, &[])? {
        Some(ended) => print(models::describe(ended, threads, &[], true).table),
        None => print(format!("{model} passes.\n")),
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
