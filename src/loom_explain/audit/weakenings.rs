//! Lists the weakenings of the orderings that the tests have run, and tries one.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Relaxed};
use std::time::Duration;

use crate::loom_explain::baseline::Baseline;
use crate::loom_explain::cargo::{Build, Folder};
use crate::loom_explain::code::origins::{Edit, Origin, Surveyed};
use crate::loom_explain::code::sites::{self, Site};
use crate::loom_explain::output::Result;
use crate::loom_explain::run::{Outcome, Request, Run};

/// The orderings above Relaxed that are to be audited, in the order of the source.
pub struct Orderings<'a> {
    pub weakenings: Vec<Weakening<'a>>,
    /// Each site that no test has run, and whether it may have run by way of a variable.
    pub unreached: Vec<(&'static Site, bool)>,
    /// How many were left alone, because they are in the tests' own code.
    pub in_tests: usize,
}

/// An ordering that ran, and a weaker one.
#[derive(Clone)]
pub struct Weakening<'a> {
    pub origin: Origin,
    pub weaker: Ordering,
    /// Those that run it, with the smallest search first, and how each ended with no weakening.
    pub tests: Vec<(Arc<Surveyed<'a>>, &'a Run)>,
}

pub enum Verdict<'a> {
    Caught(Arc<Surveyed<'a>>, Box<Run>),
    /// The search of this test didn't end.
    TimedOut(Arc<Surveyed<'a>>),
    Survived,
}

impl<'a> Orderings<'a> {
    /// The baseline must have followed the callers. `paths` are canonical. With none, all the user's own
    /// code is audited.
    pub fn new(build: &Build, baseline: &'a Baseline<'_>, paths: &[PathBuf]) -> Result<Self> {
        let scope = Scope { build, paths };
        let mut ran = ran(baseline)?;
        ran.retain(|one| scope.has(one.origin.place.file));
        // A learner's whole program may be one test.
        let is_a_tests =
            |one: &Weakening<'_>| scope.is_a_tests(one.origin.place.file, one.origin.site);
        let has_other_code = !ran.iter().all(is_a_tests);
        let unreached = scope.sites_near(&ran).filter_map(|site| {
            let is_left_out = has_other_code && scope.is_a_tests(site.file, Some(site));
            let origins = || ran.iter().map(|one| one.origin);
            let has_run = origins().any(|origin| origin.site == Some(site));
            let is_indirect =
                origins().any(|o| o.site.is_none() && o.order.written == site.written);
            (!is_left_out && !has_run).then_some((site, is_indirect))
        });
        let unreached = unreached.collect();
        let in_tests = ran.extract_if(.., |one| has_other_code && is_a_tests(one)).count();
        let weaken = |one: &Weakening<'a>| -> Vec<_> {
            let weaker = one.origin.order.access.one_step_weaker(one.origin.order.written);
            weaker.iter().map(|&weaker| one.to(weaker)).collect()
        };
        Ok(Self { weakenings: ran.iter().flat_map(weaken).collect(), unreached, in_tests })
    }
}

/// Each ordering above Relaxed that a test has run, not yet weakened.
fn ran<'a>(baseline: &'a Baseline<'_>) -> Result<Vec<Weakening<'a>>> {
    let has_ended = |run: &Run| matches!(run.outcome(), Outcome::Passed | Outcome::CutShort);
    let mut tests: Vec<_> = baseline.0.iter().filter(|(_, run)| has_ended(run)).collect();
    tests.sort_by_key(|(_, run)| run.executions());
    let mut all = BTreeMap::new();
    for (test, run) in tests {
        let test = Arc::new(Surveyed::new(test, &run.reached)?);
        let origins: HashSet<_> = test.origins().filter(|o| o.order.written != Relaxed).collect();
        for origin in origins {
            let new = || Weakening { origin, weaker: origin.order.written, tests: Vec::new() };
            all.entry(origin.key()).or_insert_with(new).tests.push((test.clone(), run));
        }
    }
    Ok(all.into_values().collect())
}

impl<'a> Weakening<'a> {
    pub fn to(&self, weaker: Ordering) -> Self {
        Self { weaker, ..self.clone() }
    }

    pub fn edit(&self) -> Edit {
        Edit(self.origin, self.weaker)
    }

    /// Runs the tests that reach it, until one fails.
    pub fn verdict(&self, timeout: Option<Duration>) -> Result<Verdict<'a>> {
        let mut verdict = Verdict::Survived;
        for (test, before) in &self.tests {
            let time_limit = Some(timeout.unwrap_or(before.time_for_another()));
            let run = test.run(&[self.edit()], Request { time_limit, ..Request::default() })?;
            match run.outcome() {
                Outcome::Failed => return Ok(Verdict::Caught(test.clone(), Box::new(run))),
                Outcome::TimedOut | Outcome::CutShort => verdict = Verdict::TimedOut(test.clone()),
                _ => {}
            }
        }
        Ok(verdict)
    }
}

impl fmt::Display for Weakening<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.edit().fmt(f)
    }
}

/// The files that are audited.
struct Scope<'a> {
    build: &'a Build,
    paths: &'a [PathBuf],
}

impl Scope<'_> {
    /// The innermost package, or output of a build script, that holds the file.
    fn folder_of(&self, file: &str) -> Option<&Folder> {
        let file = self.build.root.join(file);
        let around = self.build.folders.iter().filter(|folder| file.starts_with(&folder.path));
        around.max_by_key(|folder| &folder.path)
    }

    fn has(&self, file: &str) -> bool {
        if self.paths.is_empty() {
            return self.folder_of(file).is_none_or(|folder| folder.is_own);
        }
        let file = Path::new(file).canonicalize().unwrap_or_default();
        self.paths.iter().any(|path| file.starts_with(path))
    }

    fn is_a_tests(&self, file: &str, site: Option<&Site>) -> bool {
        let whole = self.build.root.join(file);
        let inside = self.folder_of(file).and_then(|folder| whole.strip_prefix(&folder.path).ok());
        let names = ["tests", "tests.rs", "benches", "examples"];
        site.is_some_and(|site| site.is_in_a_test)
            || inside.into_iter().flatten().any(|part| names.iter().any(|name| part == *name))
    }

    /// The orderings above Relaxed that are passed to a call: in the paths, or else in each package in which
    /// an ordering ran.
    fn sites_near(&self, ran: &[Weakening<'_>]) -> impl Iterator<Item = &'static Site> + use<> {
        let files = || ran.iter().map(|one| one.origin.place.file);
        let around = |file| self.folder_of(file).map_or(Path::new(file), |folder| &folder.path);
        let own = self.build.folders.iter().filter(|folder| folder.is_own);
        let near: BTreeSet<_> = match (self.paths, ran) {
            ([], []) => own.map(|folder| &*folder.path).collect(),
            ([], _) => files().map(around).collect(),
            (paths, _) => paths.iter().map(PathBuf::as_path).collect(),
        };
        // A link may give a file a second path. The one by which it ran comes last, and is kept.
        let all = near.into_iter().flat_map(sites::files_in).chain(files());
        let all: BTreeMap<_, _> =
            all.map(|file| (Path::new(file).canonicalize().ok(), file)).collect();
        let all = all.into_values().flat_map(sites::in_file);
        all.filter(|site| site.call.is_some() && site.written != Relaxed)
    }
}
