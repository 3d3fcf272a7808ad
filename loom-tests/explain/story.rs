//! Runs a case, and puts its recordings together with its text.

use std::sync::atomic::Ordering;

use crate::cases::{Case, Kind, Model};
use crate::models::{Models, Outcome, Settings};
use crate::output::Result;
use crate::sites::Access;
use crate::trace::source::{Excerpt, Sources};
use crate::trace::{Recording, WIDTH};
use crate::weakenings::Weakening;

pub struct Story<'a> {
    pub case: &'a Case,
    /// The ordering in question, and the function around it.
    pub site: Option<(&'a Weakening, Excerpt)>,
    pub runs: Vec<Run>,
}

/// One search of one model.
pub struct Run {
    pub model: &'static Model,
    /// What the site was given.
    pub ordering: Option<Ordering>,
    /// None if the model passed.
    pub recording: Option<Recording>,
}

impl<'a> Story<'a> {
    pub fn record(case: &'static Case, models: &Models, sites: &'a [Weakening]) -> Result<Self> {
        let site = case.site().map(|key| find(case, key, sites)).transpose()?;
        let change = site.as_ref().map(|&(site, _)| (site, site.weaker));
        let mut runs = Vec::new();
        for model @ &Model { name, threads } in case.models() {
            let outcome = models.run(name, Settings { change, threads, ..Settings::default() });
            let recording = match (outcome?, &case.kind) {
                (Outcome::Failed(recording), Kind::Weakening(..) | Kind::Mistake(..))
                | (Outcome::Shown(recording), Kind::Progress(..)) => Some(recording),
                (Outcome::Failed(failure), _) => {
                    return Err(format!("{name}\n{}", failure.table).into());
                }
                _ => return Err(format!("{}: the model {name} doesn't fail", case.name).into()),
            };
            runs.push(Run { model, ordering: change.map(|(_, weaker)| weaker), recording });
        }
        Ok(Self { case, site, runs })
    }

    /// Repeats the search that found the failure with each other ordering, the real one included.
    pub fn try_every_ordering(&mut self, models: &Models) -> Result<()> {
        let (Some((site, _)), [Run { model, recording: Some(failure), .. }]) =
            (&self.site, &self.runs[..])
        else {
            return Ok(());
        };
        let (model, most_preemptions) = (*model, failure.preemptions);
        for &ordering in site.access.choices().iter().filter(|&&ordering| ordering != site.weaker) {
            let change = Some((*site, ordering));
            let settings =
                Settings { change, threads: model.threads, most_preemptions, cites_lines: false };
            let recording = match models.run(model.name, settings)? {
                Outcome::Passed => None,
                // The failure is the weakening's only if the same search finds none without it.
                _ if site.is_kept_by(ordering) => {
                    let (name, key) = (model.name, &site.key);
                    return Err(format!("{name} fails with {ordering:?} for `{key}`").into());
                }
                Outcome::Failed(recording) | Outcome::Shown(recording) => Some(recording),
            };
            self.runs.push(Run { model, ordering: Some(ordering), recording });
        }
        Ok(())
    }

    /// The headings of the case's promise and of its reason.
    pub fn headings(&self) -> [&'static str; 2] {
        match self.case.kind {
            Kind::Weakening(..) => ["Broken promise", "Why the real code is safe"],
            Kind::Argued(_) => ["Promise at risk", "Why there is no trace"],
            Kind::Mistake(..) => ["What went wrong", "The cure"],
            Kind::Progress(..) => ["What this shows", "Why"],
        }
    }

    /// What `cargo explain NAME` prints.
    pub fn text(&self) -> String {
        let Case { name, summary, promise, reason, .. } = self.case;
        let mut parts = vec![wrap(&format!("{name}: {summary}"))];
        parts.extend(self.site.as_ref().map(|(site, function)| weakening(site, function)));
        for run in &self.runs[..self.case.models().len()] {
            let heading = wrap(&format!("Model: {}", run.model.name));
            parts.extend(run.recording.as_ref().map(|found| format!("{heading}\n{}", found.table)));
        }
        let [first, second] = self.headings();
        parts.push(wrap(&format!("{first}: {promise}")) + &wrap(&format!("{second}: {reason}")));
        parts.join("\n")
    }
}

fn find<'a>(case: &Case, key: &str, sites: &'a [Weakening]) -> Result<(&'a Weakening, Excerpt)> {
    let site = sites.iter().find(|site| site.key == key);
    let site = site.ok_or(format!("{} weakens `{key}`, which matches no site", case.name))?;
    let function =
        Sources::default().around(&site.site.file.to_string_lossy(), site.site.word.line);
    Ok((site, function.ok_or(format!("`{key}` is in no function"))?))
}

/// The change, in words and as a diff.
fn weakening(site: &Weakening, function: &Excerpt) -> String {
    let [written, weaker] =
        [site.site.written, site.weaker].map(|ordering| format!("{ordering:?}"));
    let real = function.text.lines().nth(function.line).unwrap_or_default();
    let (before, rest) = real.split_at(site.site.word.column - function.indent);
    let (change, added) = match site.access {
        Access::Fence => ("the fence is removed".into(), String::new()),
        _ => (
            format!("{written} becomes {weaker}"),
            format!("+ {}{weaker}{}\n", before.trim_start(), &rest[written.len()..]),
        ),
    };
    let heading = format!("Weakened: in `{}`, in {}, {change}.", function.function, function.file);
    format!("{}- {}\n{added}", wrap(&heading), real.trim())
}

fn wrap(text: &str) -> String {
    textwrap::fill(text, WIDTH) + "\n"
}
