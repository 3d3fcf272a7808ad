//! The ordering audit: every site has a case, and every case shows its execution. The same run
//! gives the page of traces and the explorer.

use std::fs;

use lockfree_games::sync::shim::layouts::KNOWN;

use crate::cases::{self, Case, Kind};
use crate::models::{Models, Outcome, Settings};
use crate::output::{Result, print};
use crate::run::in_parallel;
use crate::story::Story;
use crate::weakenings::Weakening;
use crate::{explorer, tour, traces};

pub fn check(models: &Models, sites: &[Weakening]) -> Result<()> {
    for (path, page) in run(models, sites)? {
        if !fs::read_to_string(path).is_ok_and(|old| old.lines().eq(page.lines())) {
            return Err(format!("{path} is stale. Run `cargo explain --write`.").into());
        }
    }
    Ok(())
}

pub fn write(models: &Models, sites: &[Weakening]) -> Result<()> {
    Ok(run(models, sites)?.into_iter().try_for_each(|(path, page)| fs::write(path, page))?)
}

/// Tries the models whose names contain `filter`, with few preemptions first.
pub fn find(models: &Models, sites: &[Weakening], filter: &str) -> Result<()> {
    let mut names = models.names()?;
    names.retain(|name| name.contains(filter) && !name.starts_with("mistakes::"));
    names.retain(|name| !name.starts_with("progress::") && !name.starts_with("seq_cst::"));
    let mut open: Vec<_> = without_a_case(sites).collect();
    for most_preemptions in [Some(1), Some(2), Some(3), None] {
        let search = |site: &&Weakening| -> Result<bool> {
            let change = Some((*site, site.weaker));
            let settings = Settings { change, most_preemptions, ..Settings::default() };
            let mut caught = false;
            for name in &names {
                if let Outcome::Failed(_) = models.run(name, settings)? {
                    print(format!("{}\n    caught by {name}\n", site.key))?;
                    caught = true;
                }
            }
            Ok(caught)
        };
        let mut caught = in_parallel(&open, search).into_iter().collect::<Result<Vec<_>>>()?;
        open.retain(|_| !caught.remove(0));
    }
    let survivors: String = open.iter().map(|site| format!("\n    {}", site.key)).collect();
    if open.is_empty() { Ok(()) } else { Err(format!("no model needs:{survivors}").into()) }
}

/// Returns the path and the text of each page.
fn run(models: &Models, sites: &[Weakening]) -> Result<[(&'static str, String); 2]> {
    let stops = tour::stops()?;
    let cases: Vec<_> = stops.iter().flat_map(|stop| stop.cases.iter().copied()).collect();
    let results = in_parallel(&cases, |case| audit(case, models, sites));
    let unexplained = without_a_case(sites).map(|site| {
        format!("{}: `{}` has no case. Try `cargo explain --find`.", site.place, site.key)
    });
    let failures = results.iter().filter_map(|result| result.as_ref().err());
    let errors: Vec<_> = unexplained.chain(failures.map(ToString::to_string)).collect();
    if !errors.is_empty() {
        return Err(errors.join("\nerror: ").into());
    }
    let stories: Vec<_> = results.into_iter().flatten().collect();
    check_layouts(models)?;

    let argued = cases.iter().filter(|case| matches!(case.kind, Kind::Argued(_))).count();
    let total = sites.len();
    let score = format!("A model fails for {} of the {total} weakenings.\n", total - argued);
    print(&score)?;
    if argued * 10 > total {
        return Err("more than a tenth of the orderings are only argued".into());
    }
    Ok([
        (traces::PATH, traces::page(&stops, &stories, &score)),
        (explorer::PATH, explorer::page(&stops, &stories)?),
    ])
}

fn audit<'a>(case: &'static Case, models: &Models, sites: &'a [Weakening]) -> Result<Story<'a>> {
    let mut story = Story::record(case, models, sites)?;
    story.try_every_ordering(models)?;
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
        Kind::Argued(_) => "argued: no model can fail".into(),
        Kind::Mistake(..) | Kind::Progress(..) => "shown".into(),
    };
    print(format!("{}\n    {result}\n", case.name))?;
    Ok(story)
}

/// Layouts find their words by name. After a rename, a trace would show bare numbers.
fn check_layouts(models: &Models) -> Result<()> {
    let used = models.used_layouts.lock().unwrap();
    let unused = KNOWN.iter().enumerate().filter(|(entry, _)| !used.contains(entry));
    let unused: String = unused.map(|(_, k)| format!("\n    `{}` in {}", k.name, k.file)).collect();
    if unused.is_empty() {
        return Ok(());
    }
    let advice = "Rename or remove them in loom-tests/shim/layouts.rs";
    Err(format!("no trace has these words. {advice}:{unused}").into())
}

fn without_a_case(sites: &[Weakening]) -> impl Iterator<Item = &Weakening> {
    sites.iter().filter(|site| cases::all().all(|case| case.site() != Some(&site.key)))
}
