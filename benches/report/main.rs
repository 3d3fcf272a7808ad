//! Turns the saved races into `docs/measurements.md` and its charts. With a filter, it prints those
//! results and writes nothing.

#![cfg_attr(any(loom, not(unix)), no_main)]
#![cfg(all(unix, not(loom)))]

mod canvas;
mod charts;
mod comparisons;
mod page;
#[path = "../results/mod.rs"]
mod results;
mod saved;
mod table;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use results::selection::Selection;
use saved::{Fallible, Saved};

/// Writes the page of measurements from the saved races. With a filter, prints those results instead.
#[derive(Parser)]
#[command(name = "report")]
struct Options {
    #[command(flatten)]
    selection: Selection,
}

fn main() -> ExitCode {
    run(&Options::parse().selection).map_or_else(
        |error| {
            eprintln!("report: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(selection: &Selection) -> Fallible<()> {
    let mut saved = Saved::load()?;
    if selection.list || selection.filter.is_some() {
        return show(&mut saved, selection);
    }
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    if saved.races.is_empty() {
        let advice = "there are no saved results; run `cargo bench --bench race` first";
        if !selection.is_test() {
            return Err(advice.into());
        }
        println!("Nothing to test: {advice}.");
        return Ok(());
    }
    let (page, charts) = (page::text(&saved)?, charts::all(&saved)?);
    if selection.is_test() {
        println!("The page and its {} charts can be made. Nothing was written.", charts.len());
        return Ok(());
    }
    for (name, svg) in charts {
        fs::write(docs.join(format!("images/{name}.svg")), svg)?;
    }
    fs::write(docs.join("measurements.md"), page)?;
    println!("Wrote docs/measurements.md and its charts.");
    Ok(())
}

/// Lists or prints the selected results.
fn show(saved: &mut Saved, selection: &Selection) -> Fallible<()> {
    let pattern = selection.pattern()?;
    for race in &mut saved.races {
        race.entries.retain(|entry| {
            let name = format!("{}/{}/{}", race.group, entry.contender, entry.shape);
            let is_selected = pattern.is_match(&name);
            if is_selected && selection.list {
                println!("{name}: benchmark");
            }
            is_selected
        });
        if !selection.list && !race.entries.is_empty() {
            results::listing::print(race);
        }
    }
    Ok(())
}
