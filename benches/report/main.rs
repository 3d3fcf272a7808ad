//! Turns the results of `cargo bench` into the tables and charts of `docs/performance.md`.

#![cfg_attr(loom, no_main)]
#![cfg(not(loom))]

mod charts;
mod results;
mod tables;

use std::error::Error;
use std::fs;
use std::process::{Command, ExitCode};

use results::Results;

const PAGE: &str = "docs/performance.md";
const BEGIN: &str =
    "<!-- From here to the end, `cargo bench --bench report` writes this page. -->\n";

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    write_page().map_or_else(
        |error| {
            eprintln!("report: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn write_page() -> Fallible<()> {
    let results = Results::in_default_place();
    let tables = tables::all(&results)?;
    let page = fs::read_to_string(PAGE)?;
    let (method, _) = page.split_once(BEGIN).ok_or("the page has lost its marker")?;
    charts::draw_all(&results)?;
    fs::write(PAGE, format!("{method}{BEGIN}\n## Machine\n\n{}\n{tables}", machine()?))?;
    println!("wrote {PAGE} and its charts");
    Ok(())
}

fn machine() -> Fallible<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let field = |name| cpus.lines().find_map(|line| line.strip_prefix(name)?.split_once(": "));
    let model = field("model name").map_or("unknown processor", |(_, model)| model);
    let kind = if cpus.contains("hypervisor") { "virtual cores" } else { "cores" };
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    let kernel = kernel.trim().split('-').next().unwrap_or_default();
    let rustc = String::from_utf8(Command::new("rustc").arg("-V").output()?.stdout)?;
    let rustc = rustc.split(" (").next().unwrap_or_default();
    Ok(format!(
        "{model}, {} {kind}, Linux {kernel}, {rustc}.",
        std::thread::available_parallelism()?
    ))
}
