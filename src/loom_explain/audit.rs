//! Weakens each ordering that the tests have run, and sees whether one of them then fails.
//!
//! vsyncer (Oberhauser and others, 2021) and AutoMO (Ou and Demsky, 2015) weaken the orderings of C programs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{self, Relaxed};

use serde_json::{Value, json};

use crate::baseline::{
    self, Baseline, Findings, bound, counted, simplest, time_limit, with_progress,
};
use crate::cargo::{Build, Test};
use crate::output::{Result, print};
use crate::protocol::{AS_WRITTEN, SEARCH};
use crate::run::{self, Run};
use crate::sites::{self, Access, Site};
use crate::steps::{Action, Effective, Place};
use crate::trace::Recording;
use crate::trace::source::Sources;

const SURVIVOR: &str = "A survivor means that these tests don't need that ordering, within their bounds. It \
                        does not mean that the ordering is safe to weaken.";
const INDIRECT: &str = "No test passed these straight to an atomic. A test may have passed one through a \
                        wrapper, a macro or a variable: it was then weakened where it meets the atomic.";

/// An ordering that ran.
struct Reached<'a> {
    place: Place,
    order: Effective,
    access: Access,
    /// Its index among the sites, if that call names it.
    site: Option<usize>,
    /// The quickest first.
    tests: Vec<&'a (&'a Test, Run)>,
}

enum Verdict<'a> {
    Caught(&'a Test, Option<Recording>),
    TimedOut(&'a Test),
    Survived,
}

pub fn run(build: &Build, baseline: &Baseline<'_>, wants_traces: bool) -> Result<Findings> {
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
    let weakenings: Vec<_> = (audited.iter())
        .flat_map(|&one| {
            one.access.one_step_weaker(one.order.written).iter().map(move |&to| (one, to))
        })
        .collect();
    let verdicts = with_progress(&weakenings, |&(one, weaker)| {
        let verdict = try_weakening(one, weaker, wants_traces)?;
        let word = match verdict {
            Verdict::Caught(..) => "caught",
            Verdict::TimedOut(_) => "TIMED OUT",
            Verdict::Survived => "SURVIVED",
        };
        Ok((format!("{word:9} {}", change(one, weaker)), verdict))
    })?;

    let mut report = Report::default();
    for (&(one, weaker), verdict) in weakenings.iter().zip(verdicts) {
        let line = one.site.map_or(one.place.line as usize, |site| sites[site].word.line);
        let (group, remark, recording) = match verdict {
            Verdict::Caught(test, found) => ("caught/", format!(", by `{}`", test.title), found),
            Verdict::TimedOut(test) => ("timed-out/", format!(", in `{}`", test.title), None),
            Verdict::Survived => ("survived/", String::new(), None),
        };
        report.add(group, &(change(one, weaker) + &remark), (one.place.file, line), recording);
    }
    for (index, site) in sites.iter().enumerate().filter(|(_, site)| site.call.is_some()) {
        let is_left_out = has_other_code && (site.is_in_a_test || is_in_tests(&site.file));
        if !is_left_out && reached.iter().all(|one| one.site != Some(index)) {
            let is_indirect =
                reached.iter().any(|one| one.site.is_none() && one.order.written == site.written);
            let (file, line) = (site.file.display().to_string(), site.word.line);
            let when = if site.position > 0 { " on failure" } else { "" };
            let summary = format!("{file}:{line}: {:?}{when}", site.written);
            report.add(
                if is_indirect { "indirect/" } else { "unreached/" },
                &summary,
                (&file, line),
                None,
            );
        }
    }
    let bounds: BTreeSet<_> = baseline.0.iter().flat_map(|(_, run)| &run.models).collect();
    let bounds: Vec<_> = bounds.into_iter().map(|&most| bound(most)).collect();
    let mut closing = format!("The models ran with {}.", bounds.join(", or "));
    if !in_tests.is_empty() {
        closing +=
            &format!(" Orderings in the tests' own code were left alone: {}.", in_tests.len());
    }
    report.finish(weakenings.len(), &closing)
}

/// The orderings of the user's code, in the order of the source.
fn reached<'a>(build: &Build, baseline: &'a Baseline<'_>) -> Vec<Reached<'a>> {
    let mut tests: Vec<_> = baseline.0.iter().filter(|(_, run)| run.has_passed()).collect();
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
            || build.packages.iter().filter(is_outside).any(|package| file.starts_with(package))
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
        build.packages.iter().filter(|package| file.starts_with(package)).max()
    };
    let mut packages: BTreeSet<_> = reached.iter().filter_map(package_of).collect();
    packages.extend(build.packages.iter().filter(|_| reached.is_empty()));
    let mut sites: Vec<_> =
        packages.into_iter().flat_map(|package| sites::in_folder(package)).collect();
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

fn try_weakening<'a>(
    one: &Reached<'a>,
    weaker: Ordering,
    wants_a_trace: bool,
) -> Result<Verdict<'a>> {
    let mut verdict = Verdict::Survived;
    for (test, before) in &one.tests {
        let mut command = test.command();
        run::weaken(
            &mut command,
            &one.place.to_string(),
            one.order.position,
            [one.order.written, weaker],
        );
        let run = run::run(command.env(SEARCH, AS_WRITTEN), Some(time_limit(before)))?;
        if run.status.is_none() {
            verdict = Verdict::TimedOut(test);
        } else if !run.has_passed() {
            return Ok(Verdict::Caught(
                test,
                if wants_a_trace { simplest(command, &run)? } else { None },
            ));
        }
    }
    Ok(verdict)
}

fn change(Reached { place, order, access, .. }: &Reached<'_>, weaker: Ordering) -> String {
    let when = if order.position > 0 { " on failure" } else { "" };
    match (access, weaker) {
        (Access::Fence, Relaxed) => format!("{place}: fence({:?}) removed", order.written),
        _ => format!("{place}: {:?} to {weaker:?}{when}", order.written),
    }
}

/// Each group's lines for the terminal, and its cases for the page.
#[derive(Default)]
struct Report {
    groups: BTreeMap<&'static str, (String, Vec<Value>)>,
    sources: Sources,
}

impl Report {
    fn add(
        &mut self,
        group: &'static str,
        summary: &str,
        (file, line): (&str, usize),
        found: Option<Recording>,
    ) {
        let (lines, cases) = self.groups.entry(group).or_default();
        let source = self.sources.around(file, line);
        let code = source.iter().filter_map(|source| source.text.lines().nth(source.line));
        *lines += &format!("  {summary}\n");
        lines.extend(
            code.filter(|_| group != "caught/").map(|code| format!("      {}\n", code.trim())),
        );
        let mut case = baseline::case(&format!("{group}{}", cases.len() + 1), summary, "", found);
        case["source"] = source.map(|source| source.to_json()).into();
        cases.push(case);
    }

    fn finish(mut self, weakenings: usize, closing: &str) -> Result<Findings> {
        let count = |group| self.groups.get(group).map_or(0, |(_, cases)| cases.len());
        let [caught, survived, timed_out] = ["caught/", "survived/", "timed-out/"].map(count);
        let total = counted(weakenings, "weakening", "weakenings");
        let score = format!(
            "Of {total}, {caught} caught, {survived} survived and {timed_out} timed out. {closing}"
        );
        let sections = vec![json!({ "title": "The audit", "text": score, "group": "none/" })];
        let mut findings =
            Findings { all_is_well: caught == weakenings, sections, cases: Vec::new() };
        for (group, title, text) in [
            ("caught/", "Caught", "With each of these, a test fails."),
            (
                "timed-out/",
                "Timed out",
                "With each of these, a test took over ten times as long, plus 10 s.",
            ),
            ("survived/", "Survivors", SURVIVOR),
            ("unreached/", "Not reached", "No test ran these orderings."),
            ("indirect/", "Not reached directly", INDIRECT),
        ] {
            if let Some((lines, cases)) = self.groups.remove(group) {
                print(format!(
                    "\n{}\n{lines}",
                    textwrap::fill(&format!("{title}. {text}"), crate::trace::WIDTH)
                ))?;
                findings.sections.push(json!({ "title": title, "text": text, "group": group }));
                findings.cases.extend(cases);
            }
        }
        print(format!("\n{}\n", textwrap::fill(&score, crate::trace::WIDTH)))?;
        Ok(findings)
    }
}
