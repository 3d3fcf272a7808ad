//! The result of an audit, for the terminal and for the page.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::weakenings::{Orderings, Verdict};
use super::{Survivor, Tried};
use crate::loom_explain::baseline::Baseline;
use crate::loom_explain::code::files;
use crate::loom_explain::code::origins::Origin;
use crate::loom_explain::code::sites::Site;
use crate::loom_explain::output::{counted, paragraph};
use crate::loom_explain::page::report::{Section, case};
use crate::loom_explain::run::{Outcome, bound};
use crate::loom_explain::steps::Access;
use crate::loom_explain::trace::source::Sources;

const CAUGHT: &str = "With each of these, a test fails.";
const TIMED_OUT: &str = "With each of these, the search of a test didn't end: it took too long, or its \
                         model's limit cut it short.";
const SURVIVOR: &str = "A survivor means that these tests don't need that ordering, within their bounds. It \
                        does not mean that the ordering is safe to weaken.";
const UNREACHED: &str = "No test ran these orderings.";
const INDIRECT: &str = "No test passed these straight to an atomic. A test may have passed one by way of a \
                        variable or a macro: it was then weakened where it meets the atomic.";

pub struct Report {
    pub is_all_caught: bool,
    /// For the terminal.
    pub text: String,
    pub sections: Vec<Section>,
}

/// Its lines for the terminal, and its case for the page.
type Finding = (String, Value);

impl Report {
    pub(super) fn new(
        orderings: &Orderings<'_>,
        baseline: &Baseline<'_>,
        tried: &[Tried<'_>],
        survivors: &[Survivor<'_>],
    ) -> Self {
        let sources = &mut Sources::default();
        let (mut caught, mut timed_out) = (Vec::new(), Vec::new());
        for one @ Tried { weakening, verdict, .. } in tried {
            let (findings, summary, code) = match verdict {
                Verdict::Caught(by, _) => {
                    (&mut caught, format!("{weakening}, by `{}`", by.test.title), String::new())
                }
                Verdict::TimedOut(by) => {
                    let summary = format!("{weakening}, in `{}`", by.test.title);
                    (&mut timed_out, summary, code(&weakening.origin))
                }
                Verdict::Survived => continue,
            };
            let case = changed(&summary, one, weakening.weaker, sources);
            findings.push((format!("  {summary}\n{code}"), case));
        }
        let score = score(orderings, baseline, caught.len(), timed_out.len());
        let mut report = Self {
            is_all_caught: caught.len() == tried.len(),
            text: String::new(),
            sections: vec![Section::new("none/", "The audit", &score, Vec::new())],
        };
        report.add("caught/", "Caught", CAUGHT, caught);
        report.add("timed-out/", "Timed out", TIMED_OUT, timed_out);
        let survivors = survivors.iter().map(|survivor| survived(survivor, sources)).collect();
        report.add("survived/", "Survivors", SURVIVOR, survivors);
        report.add("unreached/", "Not reached", UNREACHED, unreached(orderings, false));
        report.add("indirect/", "Not reached directly", INDIRECT, unreached(orderings, true));
        report.text += &format!("\n{}", paragraph(&score));
        report
    }

    fn add(&mut self, group: &'static str, title: &'static str, text: &str, all: Vec<Finding>) {
        if !all.is_empty() {
            let (lines, cases): (String, _) = all.into_iter().unzip();
            self.text += &format!("\n{}{lines}", paragraph(&format!("{title}. {text}")));
            self.sections.push(Section::new(group, title, text, cases));
        }
    }
}

fn score(
    orderings: &Orderings<'_>,
    baseline: &Baseline<'_>,
    caught: usize,
    timed_out: usize,
) -> String {
    let all = orderings.weakenings.len();
    let bounds: BTreeSet<_> = baseline.0.iter().flat_map(|(_, run)| &run.models).collect();
    let bounds: Vec<_> = bounds.into_iter().map(|&most| bound(most)).collect();
    let mut score = format!(
        "Of {}, {caught} caught, {} survived and {timed_out} timed out. The models ran with {}.",
        counted(all, "weakening", "weakenings"),
        all - caught - timed_out,
        bounds.join(", or ")
    );
    if baseline.count(Outcome::TimedOut) > 0 {
        score += " A test that had timed out with no weakening counts as not run.";
    }
    if orderings.in_tests > 0 {
        score +=
            &format!(" Orderings in the tests' own code were left alone: {}.", orderings.in_tests);
    }
    score
}

/// Its line of source, for the terminal. That is empty if the file can't be read.
fn code(origin: &Origin) -> String {
    let line = files::file(origin.place.file).line(origin.line()).trim();
    if line.is_empty() { String::new() } else { format!("      {line}\n") }
}

fn survived(survivor: &Survivor<'_>, sources: &mut Sources) -> Finding {
    let (origin, need) = (survivor.first[0].weakening.origin, survivor.need());
    let survived = survivor.first.iter().filter(|one| one.has_survived());
    let lines: String = survived.map(|one| format!("  {}\n", one.weakening)).collect();
    let shown = survivor.all().find(|one| one.recording.is_some()).unwrap_or(&survivor.first[0]);
    let case = changed(&format!("{}: {need}", origin.place), shown, survivor.enough()[0], sources);
    (format!("{lines}{}      {need}\n", code(&origin)), case)
}

/// A case that shows the execution of `tried` if it has one, and otherwise the source with `weaker` in it.
fn changed(summary: &str, tried: &Tried<'_>, weaker: Ordering, sources: &mut Sources) -> Value {
    let origin = tried.weakening.origin;
    let mut case = case(summary, "", tried.recording.as_ref());
    if let Some(run) = case["runs"].get_mut(0) {
        run["ordering"] = format!("{:?}", tried.weakening.weaker).into();
    }
    let Some(source) = sources.around(origin.place.file, origin.line() as usize) else {
        return case;
    };
    case["source"] = source.to_json();
    case["weaker"] = format!("{weaker:?}").into();
    if let Some(site) = origin.site {
        case["site"] = json!({
            "source": source.to_json(),
            "column": source.offset_of(site.word.column),
            "isFence": origin.order.access == Access::Fence,
            "written": format!("{:?}", site.written),
        });
    }
    case
}

/// A count for each file. Only the page lists the lines.
fn unreached(orderings: &Orderings<'_>, is_indirect: bool) -> Vec<Finding> {
    let mut by_file = BTreeMap::<_, Vec<&Site>>::new();
    for (site, _) in orderings.unreached.iter().filter(|one| one.1 == is_indirect) {
        by_file.entry(site.file).or_default().push(site);
    }
    let finding = |(file, sites): (&str, Vec<&Site>)| {
        let line = |site: &&Site| {
            let when = if site.position > 0 { " on failure" } else { "" };
            let code = files::file(file).line(site.word.line as u32).trim();
            format!("{file}:{}: {:?}{when}\n    {code}\n", site.word.line, site.written)
        };
        let summary = format!("{file}: {}", counted(sites.len(), "ordering", "orderings"));
        (format!("  {summary}\n"), case(&summary, &String::from_iter(sites.iter().map(line)), None))
    };
    by_file.into_iter().map(finding).collect()
}
