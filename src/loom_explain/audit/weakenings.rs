//! Lists the weakenings of the orderings that the tests have run, and tries one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{self, Relaxed};
use std::time::Duration;

use super::baseline::Baseline;
use super::cargo::{Build, Test};
use super::output::Result;
use super::protocol::{self};
use super::run::{self, Outcome, Request, Run};
use super::sites::{self, Access, Site};
use super::steps::{Action, Effective, Place};

/// The orderings above Relaxed in the user's code.
pub struct Orderings<'a> {
    /// In the order of the source.
    pub sites: Vec<Site>,
    pub weakenings: Vec<Weakening<'a>>,
    /// The index of each site that no test has run, and whether it may have run through a wrapper.
    pub unreached: Vec<(usize, bool)>,
    /// How many were left alone, because they are in the tests' own code.
    pub in_tests: usize,
}

/// An ordering that ran.
#[derive(Clone)]
pub struct Reached<'a> {
    pub place: Place,
    pub order: Effective,
    pub access: Access,
    /// Its index among the sites, if that call names it.
    pub site: Option<usize>,
    /// The quickest first.
    tests: Vec<&'a (&'a Test, Run)>,
}

/// An ordering, and one that is a step weaker.
pub struct Weakening<'a> {
    pub of: Reached<'a>,
    pub weaker: Ordering,
}

pub enum Verdict<'a> {
    Caught(&'a Test, Box<Run>),
    TimedOut(&'a Test),
    Survived,
}

impl<'a> Orderings<'a> {
    pub fn new(build: &Build, baseline: &'a Baseline<'_>) -> Self {
        let mut reached = reached(build, baseline);
        let sites = sites_near(build, &reached);
        for one in &mut reached {
            one.site = site_of(one, &sites);
        }
        let is_test_code = |one: &Reached<'_>| {
            is_in_tests(Path::new(one.place.file))
                || one.site.is_some_and(|site| sites[site].is_in_a_test)
        };
        // A learner's whole program may be one test.
        let has_other_code = !reached.iter().all(is_test_code);
        let (in_tests, audited): (Vec<_>, Vec<_>) =
            reached.iter().partition(|one| has_other_code && is_test_code(one));
        let weaken = |one: &Reached<'a>| -> Vec<_> {
            let weaker = one.access.one_step_weaker(one.order.written).iter();
            weaker.map(|&weaker| Weakening { of: one.clone(), weaker }).collect()
        };
        let unreached = sites.iter().enumerate().filter_map(|(index, site)| {
            let is_left_out = has_other_code && (site.is_in_a_test || is_in_tests(&site.file));
            let has_run = reached.iter().any(|one| one.site == Some(index));
            let is_indirect =
                reached.iter().any(|one| one.site.is_none() && one.order.written == site.written);
            (site.call.is_some() && !is_left_out && !has_run).then_some((index, is_indirect))
        });
        Self {
            weakenings: audited.into_iter().flat_map(weaken).collect(),
            unreached: unreached.collect(),
            in_tests: in_tests.len(),
            sites,
        }
    }
}

impl Reached<'_> {
    /// Puts `ordering` in place of the written one.
    pub fn changes(&self, ordering: Ordering) -> Vec<protocol::Weakening> {
        vec![protocol::Weakening { place: self.place, order: Effective { ordering, ..self.order } }]
    }
}

impl<'a> Weakening<'a> {
    /// Runs the tests that reach it, until one fails.
    pub fn verdict(&self, timeout: Option<Duration>) -> Result<Verdict<'a>> {
        let (mut verdict, changes) = (Verdict::Survived, &self.of.changes(self.weaker));
        for (test, before) in &self.of.tests {
            let time_limit = Some(timeout.unwrap_or(before.time_for_another()));
            let run = run::run(test, Request { changes, time_limit, ..Request::default() })?;
            match run.outcome() {
                Outcome::Failed => return Ok(Verdict::Caught(test, Box::new(run))),
                Outcome::TimedOut | Outcome::CutShort => verdict = Verdict::TimedOut(test),
                _ => {}
            }
        }
        Ok(verdict)
    }
}

impl fmt::Display for Weakening<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Reached { place, order, access, .. } = self.of;
        let when = if order.position > 0 { " on failure" } else { "" };
        match (access, self.weaker) {
            (Access::Fence, Relaxed) => write!(f, "{place}: fence({:?}) removed", order.written),
            (_, weaker) => write!(f, "{place}: {:?} to {weaker:?}{when}", order.written),
        }
    }
}

fn packages(build: &Build) -> impl Iterator<Item = &PathBuf> {
    build.folders.iter().filter(|folder| folder.is_own).map(|folder| &folder.path)
}

/// The orderings of the user's code, in the order of the source.
fn reached<'a>(build: &Build, baseline: &'a Baseline<'_>) -> Vec<Reached<'a>> {
    let mut tests: Vec<_> =
        baseline.0.iter().filter(|(_, run)| run.outcome() == Outcome::Passed).collect();
    tests.sort_by_key(|(_, run)| run.time);
    let mut all = BTreeMap::new();
    for (test, step) in
        tests.into_iter().flat_map(|test| test.1.reached.iter().map(move |step| (test, step)))
    {
        let (place, Some(order)) = (step.place, step.ordering) else { continue };
        let file = Path::new(place.file);
        // Cargo gives a member's files a relative path, and so tells them from vendored ones.
        let is_outside = |package: &&PathBuf| !package.starts_with(&build.root);
        if file.is_relative()
            || packages(build).filter(is_outside).any(|package| file.starts_with(package))
        {
            let access = match step.action {
                Action::Load { .. } => Access::Load,
                Action::Store { .. } => Access::Store,
                Action::Fence => Access::Fence,
                _ => Access::of("", order.position),
            };
            let new = || Reached { place, order, access, site: None, tests: Vec::new() };
            all.entry((place.file, place, order.position, order.written as u8))
                .or_insert_with(new)
                .tests
                .push(test);
        }
    }
    all.into_values().collect()
}

/// The sites of each package in which an ordering ran, or of the only package.
fn sites_near(build: &Build, reached: &[Reached<'_>]) -> Vec<Site> {
    let package_of = |one: &Reached<'_>| {
        let file = build.root.join(one.place.file);
        packages(build).filter(|package| file.starts_with(package)).max()
    };
    let mut near: BTreeSet<_> = reached.iter().filter_map(package_of).collect();
    near.extend(packages(build).filter(|_| reached.is_empty()));
    let mut sites: Vec<_> =
        near.into_iter().flat_map(|package| sites::in_folder(package)).collect();
    for site in &mut sites {
        site.file = site.file.strip_prefix(&build.root).unwrap_or(&site.file).into();
    }
    sites
}

/// A call by a path has its place at the start of the path, so the nearest on that line is taken.
fn site_of(one: &Reached<'_>, sites: &[Site]) -> Option<usize> {
    let distance = |site: &Site| {
        let (_, call) = site.call.as_ref()?;
        let is_alike = (site.position, site.written) == (one.order.position, one.order.written);
        let is_here =
            site.file == Path::new(one.place.file) && call.line == one.place.line as usize;
        (is_alike && is_here).then(|| (call.column + 1).abs_diff(one.place.column as usize))
    };
    (0..sites.len())
        .filter_map(|index| Some((distance(&sites[index])?, index)))
        .min()
        .map(|nearest| nearest.1)
}

fn is_in_tests(file: &Path) -> bool {
    let names = ["tests", "tests.rs", "benches", "examples"];
    file.is_relative() && file.iter().any(|part| names.iter().any(|name| part == *name))
}
