//! Builds the models as `loom-explain` does, and gives their traces our names.

use std::collections::BTreeSet;
use std::env;
use std::sync::Mutex;

use crate::cases::Listing;
use crate::layouts;
use crate::loom_explain::cargo::Build;
use crate::loom_explain::code::origins::{Edit, Surveyed};
use crate::loom_explain::output::Result;
use crate::loom_explain::run::{Outcome, Request, process};
use crate::loom_explain::steps::{Action, Cause, Ended, Place, Step, Trace, Unusual, Verb};
use crate::loom_explain::trace::source::{Excerpt, Sources};
use crate::loom_explain::trace::{self, Recording, Row, Style};

pub const SHIM: &str = "src/sync/shim/";
const SUSPEND: &str = "loom-tests/progress/suspend.rs";
/// With its remarks and the text around it, a table of this many rows fills a screen.
const MOST_ROWS: usize = 16;

/// The entries of `layouts::KNOWN` that have matched a word.
pub static USED_LAYOUTS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Has the models whose names are wanted, even those that fail on purpose.
pub fn build(is_wanted: impl Fn(&str) -> bool) -> Result<Build> {
    env::set_current_dir(env!("CARGO_MANIFEST_DIR"))?;
    process::end_together()?;
    let arguments = "--quiet --profile models --test models -- --include-ignored";
    let mut build = Build::new("loom", arguments.split(' ').map(String::from).collect(), &[])?;
    build.tests.retain(|test| is_wanted(&test.title));
    Ok(build)
}

pub fn named<'a>(build: &'a Build, name: &str) -> Result<Surveyed<'a>> {
    let test = build.tests.iter().find(|test| test.title == name);
    Surveyed::new(test.ok_or(format!("there is no model {name}"))?, &[])
}

/// The simplest execution in which the model fails, or `None` if it passes. No clock limits the search, so
/// the result is always the same. Any other end of the process, such as a crash, proves nothing.
pub fn failure(model: &Surveyed<'_>, edits: &[Edit]) -> Result<Option<Ended>> {
    if model.run(edits, Request::default())?.outcome() == Outcome::Passed {
        return Ok(None);
    }
    let mut run = model.run(edits, Request { wants_the_simplest: true, ..Request::default() })?;
    let error = || format!("a model failed outside an execution:\n{}", run.output);
    let mut ended = run.ended.pop().ok_or_else(error)?;
    // Any other step keeps its `Location`, which is in the structure and not in the stand-ins.
    for (step, callers) in &ended.trace.callers {
        let step = &mut ended.trace.steps[*step];
        if step.action == Action::Free {
            step.place =
                model.test.program.frames.places(callers)?.first().copied().unwrap_or(step.place);
        }
    }
    Ok(Some(ended))
}

/// For each step that is taken inside a call from one of `listings`, the line of that call.
pub fn calls(
    model: &Surveyed<'_>,
    trace: &Trace,
    listings: &[Listing],
) -> Result<Vec<Option<Excerpt>>> {
    let mut sources = Sources::default();
    let mut listed = |place: &Place| {
        let listing = listings.iter().find(|listing| listing.file == place.file)?;
        let excerpt = sources.around(place.file, place.line as usize);
        excerpt.filter(|excerpt| excerpt.function == listing.function)
    };
    let mut calls: Vec<_> = trace.steps.iter().map(|_| None).collect();
    for (step, callers) in &trace.callers {
        if listed(&trace.steps[*step].place).is_none() {
            calls[*step] = model.test.program.frames.places(callers)?.iter().find_map(&mut listed);
        }
    }
    Ok(calls)
}

/// Whether a check of progress has panicked only to hand over this execution.
pub fn is_only_shown(ended: &Ended) -> bool {
    matches!(ended.cause, Some(Cause::Panic(Some(place))) if place.file == SUSPEND)
}

/// Without `cites_lines` the steps cite functions, so that the text outlasts edits.
pub fn describe(
    mut ended: Ended,
    threads: &str,
    calls: &[Option<Excerpt>],
    cites_lines: bool,
) -> Recording {
    for step in &mut ended.trace.steps {
        if step.action == Action::Note("is suspended") {
            step.action = Action::Suspend;
        }
    }
    if is_only_shown(&ended) {
        ended.cause = None;
    }
    // Another order of the SeqCst operations can be followed only with all of them in view.
    let is_out_of_order = ended.trace.unusual.iter().any(|one| one.1 == Unusual::SeqCstOrder);
    let layout = |word: trace::Word<'_>| {
        let (layout, entry) = layouts::of(word);
        USED_LAYOUTS.lock().unwrap().extend(entry);
        layout
    };
    let style = Style {
        roles: threads,
        layout: Some(&layout),
        cite: (!cites_lines).then_some(function_of),
        calls,
        is_dull,
        whole_up_to: 0,
        most_rows: if is_out_of_order { 2 * MOST_ROWS } else { MOST_ROWS },
    };
    trace::describe(ended, &[], style)
}

fn is_dull(step: &Step) -> bool {
    matches!(step.action, Action::Call(Verb::Spawn(_) | Verb::Join(_) | Verb::Initialize))
        || [SHIM, SUSPEND].iter().any(|s| step.place.file.starts_with(s))
}

fn function_of(row: &Row) -> String {
    match &row.source {
        Some(_) if row.step.place.file.starts_with("loom-tests") => "(model)".into(),
        Some(source) => source.function.clone(),
        None => String::new(),
    }
}
