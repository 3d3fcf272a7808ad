//! The ordering audit: every weakening has a case, and every case shows its execution. The same run
//! gives the page of traces and the explorer.

use std::fs;

use crate::cases::{self, Case, Kind};
use crate::keys::{self, Keyed};
use crate::layouts::KNOWN;
use crate::loom_explain::audit::weakenings::{Orderings, Verdict};
use crate::loom_explain::baseline::Baseline;
use crate::loom_explain::cargo::Build;
use crate::loom_explain::output::{Result, print};
use crate::loom_explain::run::Request;
use crate::loom_explain::run::progress::{in_parallel, with_progress};
use crate::story::Story;
use crate::{explorer, models, tour, traces};

pub fn check() -> Result<()> {
    for (path, page) in pages()? {
        if !fs::read_to_string(path).is_ok_and(|old| old.lines().eq(page.lines())) {
            return Err(format!("{path} is stale. Run `cargo explain --write`.").into());
        }
    }
    Ok(())
}

pub fn write() -> Result<()> {
    Ok(pages()?.into_iter().try_for_each(|(path, page)| fs::write(path, page))?)
}

/// The audit of `loom-explain`, for the weakenings that have no case, on the models whose names contain
/// `filter`.
pub fn find(filter: &str) -> Result<()> {
    let is_correct =
        |name: &str| !name.starts_with("mistakes::") && !name.starts_with("progress::");
    let build = models::build(|name| name.contains(filter) && is_correct(name))?;
    if build.tests.is_empty() {
        return Err(format!("no model's name contains {filter:?}").into());
    }
    let baseline = passing(&build, |_| true)?;
    let orderings = Orderings::new(&build, &baseline, &[])?;
    let sites = keys::all(&orderings);
    let open: Vec<_> = sites.iter().filter(|site| !has_a_case(&site.key)).collect();
    let survivors = with_progress(&open, build.jobs, |Keyed { key, weakening, .. }, progress| {
        let survivor = match progress.during(key.clone(), || weakening.verdict(None))? {
            Verdict::Caught(test, _) => {
                progress.print(format!("{key}\n    caught by {}\n", test.test.title))?;
                None
            }
            Verdict::TimedOut(test) => Some(format!("{key}, but {} timed out", test.test.title)),
            Verdict::Survived => Some(key.clone()),
        };
        progress.count(if survivor.is_some() { "open" } else { "caught" }, key);
        Ok(survivor)
    })?;
    let unreached = keys::unreached(&orderings).into_iter().filter(|key| !has_a_case(key));
    let unreached = unreached.map(|key| format!("{key}, which none of them runs"));
    let left: String = survivors
        .into_iter()
        .flatten()
        .chain(unreached)
        .map(|one| format!("\n    {one}"))
        .collect();
    if left.is_empty() { Ok(()) } else { Err(format!("no model needs:{left}").into()) }
}

/// Builds the models of `cases`, and gives `work` the orderings that they run.
pub fn with_orderings<R>(
    cases: &[&Case],
    work: impl FnOnce(&Build, &Orderings<'_>) -> Result<R>,
) -> Result<R> {
    let has = |case: &Case, name: &str| case.models().iter().any(|model| model.name == name);
    let build = models::build(|name| cases.iter().any(|case| has(case, name)))?;
    let is_weakened = |name: &str| cases.iter().any(|c| c.site().is_some() && has(c, name));
    let baseline = passing(&build, is_weakened)?;
    work(&build, &Orderings::new(&build, &baseline, &[])?)
}

/// Runs the wanted models with no ordering weakened.
fn passing(build: &Build, is_wanted: impl Fn(&str) -> bool) -> Result<Baseline<'_>> {
    let tests: Vec<_> = build.tests.iter().filter(|test| is_wanted(&test.title)).collect();
    let request = Request { wants_callers: true, ..Request::default() };
    let baseline = Baseline::run(&tests, build.jobs, request, |_, _, _| Ok(()))?;
    match baseline.0.iter().find(|(_, run)| !run.outcome().is_fine()) {
        Some((test, _)) => {
            Err(format!("a model fails: cargo explain --trace {}", test.title).into())
        }
        None => Ok(baseline),
    }
}

/// Returns the path and the text of each page.
fn pages() -> Result<[(&'static str, String); 2]> {
    with_orderings(&cases::all().collect::<Vec<_>>(), |build, orderings| {
        let (stops, sites) = (tour::stops()?, keys::all(orderings));
        let cases: Vec<_> = stops.iter().flat_map(|stop| stop.cases.iter().copied()).collect();
        let results = in_parallel(&cases, build.jobs, |case| audit(case, build, &sites));
        let failures = results.iter().filter_map(|result| result.as_ref().err());
        let errors: Vec<_> =
            unexplained(orderings, &sites).chain(failures.map(ToString::to_string)).collect();
        if !errors.is_empty() {
            return Err(errors.join("\nerror: ").into());
        }
        let stories: Vec<_> = results.into_iter().flatten().collect();
        check_layouts()?;
        let score = format!("A model fails for each of the {} weakenings.\n", sites.len());
        print(&score)?;
        Ok([
            (traces::PATH, traces::page(&stops, &stories, &score)),
            (explorer::PATH, explorer::page(&stops, &stories)?),
        ])
    })
}

/// An error for each weakening that has no case.
fn unexplained(orderings: &Orderings<'_>, sites: &[Keyed<'_>]) -> impl Iterator<Item = String> {
    let keys = sites.iter().map(|site| site.key.clone()).chain(keys::unreached(orderings));
    let open = keys.filter(|key| !has_a_case(key));
    open.map(|key| format!("`{key}` has no case. Try `cargo explain --find`."))
}

fn audit<'a>(case: &'static Case, build: &Build, sites: &'a [Keyed<'a>]) -> Result<Story<'a>> {
    let mut story = Story::record(case, build, sites)?;
    story.try_every_ordering(build)?;
    let mut recordings = story.runs.iter().flat_map(|run| &run.recording);
    let is_raw = |table: &str| {
        ["assertion `", "` is false", "called `"].iter().any(|raw| table.contains(raw))
    };
    if let Some(recording) = recordings.find(|recording| is_raw(&recording.table)) {
        let (name, table) = (case.name, &recording.table);
        return Err(format!("{name}: give this check a message of its own:\n{table}").into());
    }
    let result = match &case.kind {
        Kind::Weakening(_, model) => format!("caught by {}", model.name),
        Kind::Mistake(..) | Kind::Progress(..) => "shown".into(),
    };
    print(format!("{}\n    {result}\n", case.name))?;
    Ok(story)
}

/// Layouts find their words by name. After a rename, a trace would show bare numbers.
fn check_layouts() -> Result<()> {
    let used = models::USED_LAYOUTS.lock().unwrap();
    let unused = KNOWN.iter().enumerate().filter(|(entry, _)| !used.contains(entry));
    let unused: String = unused.map(|(_, k)| format!("\n    `{}` in {}", k.name, k.file)).collect();
    if unused.is_empty() {
        return Ok(());
    }
    let advice = "Rename or remove them in loom-tests/explain/layouts.rs";
    Err(format!("no trace has these words. {advice}:{unused}").into())
}

fn has_a_case(key: &str) -> bool {
    cases::all().any(|case| case.site() == Some(key))
}
