//! Weakens each ordering that the tests have run, and sees whether one of them then fails.
//!
//! vsyncer (Oberhauser and others, 2021) and AutoMO (Ou and Demsky, 2015) weaken the orderings of C programs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::baseline::Baseline;
use super::cargo::Build;
use super::failures::simplest;
use super::output::{Result, counted, paragraph, print};
use super::page::report::{self, Page};
use super::run::progress::with_progress;
use super::run::{Request, bound};
use super::trace::Recording;
use super::trace::source::Sources;
use super::weakenings::{Orderings, Verdict};

const SURVIVOR: &str = "A survivor means that these tests don't need that ordering, within their bounds. It \
                        does not mean that the ordering is safe to weaken.";
const INDIRECT: &str = "No test passed these straight to an atomic. A test may have passed one through a \
                        wrapper, a macro or a variable: it was then weakened where it meets the atomic.";

/// Returns whether every weakening was caught.
pub fn run(
    build: &Build,
    baseline: &Baseline<'_>,
    page: &Page,
    timeout: Option<Duration>,
) -> Result<bool> {
    let Orderings { sites, weakenings, unreached, in_tests } = Orderings::new(build, baseline);
    let verdicts = with_progress(&weakenings, build.jobs, |weakening, progress| {
        let verdict = progress.during(weakening.to_string(), || weakening.verdict(timeout))?;
        let (word, found) = match &verdict {
            Verdict::Caught(test, failed) if page.is_wanted() => {
                let (changes, time_limit) =
                    (&weakening.of.changes(weakening.weaker), Some(failed.time_for_another()));
                (
                    "caught",
                    simplest(test, Request { changes, time_limit, ..Request::default() }, failed)?,
                )
            }
            Verdict::Caught(..) => ("caught", None),
            Verdict::TimedOut(_) => ("TIMED OUT", None),
            Verdict::Survived => ("SURVIVED", None),
        };
        progress.count(word, &weakening.to_string());
        Ok((verdict, found))
    })?;

    let mut report = Report::default();
    for (weakening, (verdict, found)) in weakenings.iter().zip(verdicts) {
        let one = &weakening.of;
        let line = one.site.map_or(one.place.line as usize, |site| sites[site].word.line);
        let (group, remark) = match verdict {
            Verdict::Caught(test, _) => ("caught/", format!(", by `{}`", test.title)),
            Verdict::TimedOut(test) => ("timed-out/", format!(", in `{}`", test.title)),
            Verdict::Survived => ("survived/", String::new()),
        };
        report.add(group, &format!("{weakening}{remark}"), (one.place.file, line), found);
    }
    for (index, is_indirect) in unreached {
        let site = &sites[index];
        let (file, line) = (site.file.display().to_string(), site.word.line);
        let when = if site.position > 0 { " on failure" } else { "" };
        let summary = format!("{file}:{line}: {:?}{when}", site.written);
        let group = if is_indirect { "indirect/" } else { "unreached/" };
        report.add(group, &summary, (&file, line), None);
    }
    let bounds: BTreeSet<_> = baseline.0.iter().flat_map(|(_, run)| &run.models).collect();
    let bounds: Vec<_> = bounds.into_iter().map(|&most| bound(most)).collect();
    let mut closing = format!("The models ran with {}.", bounds.join(", or "));
    if in_tests > 0 {
        closing += &format!(" Orderings in the tests' own code were left alone: {in_tests}.");
    }
    report.finish(weakenings.len(), &closing, page)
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
        let mut case = report::case(summary, "", found);
        case["source"] = source.map(|source| source.to_json()).into();
        cases.push(case);
    }

    fn finish(mut self, weakenings: usize, closing: &str, page: &Page) -> Result<bool> {
        let count = |group| self.groups.get(group).map_or(0, |(_, cases)| cases.len());
        let [caught, survived, timed_out] = ["caught/", "survived/", "timed-out/"].map(count);
        let total = counted(weakenings, "weakening", "weakenings");
        let score = format!(
            "Of {total}, {caught} caught, {survived} survived and {timed_out} timed out. {closing}"
        );
        let mut parts =
            vec![(json!({ "title": "The audit", "text": score, "group": "none/" }), vec![])];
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
                print(format!("\n{}{lines}", paragraph(&format!("{title}. {text}"))))?;
                parts.push((json!({ "title": title, "text": text, "group": group }), cases));
            }
        }
        print(format!("\n{}", paragraph(&score)))?;
        page.write(parts)?;
        Ok(caught == weakenings)
    }
}
