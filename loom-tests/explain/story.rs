//! Runs a case, and puts its recordings together with its text.

use std::sync::atomic::Ordering::{self, Relaxed};

use crate::cases::{Case, Kind, Model};
use crate::keys::Keyed;
use crate::loom_explain::cargo::Build;
use crate::loom_explain::code::orderings::includes;
use crate::loom_explain::output::{Result, paragraph};
use crate::loom_explain::steps::Access;
use crate::loom_explain::trace::Recording;
use crate::loom_explain::trace::source::{Excerpt, Sources};
use crate::models;

pub struct Story<'a> {
    pub case: &'static Case,
    /// The ordering in question, and the function around it.
    pub site: Option<(&'a Keyed<'a>, Excerpt)>,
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
    pub fn record(case: &'static Case, build: &Build, sites: &'a [Keyed<'a>]) -> Result<Self> {
        let site = case.site().map(|key| find(case, key, sites)).transpose()?;
        let weaker = site.as_ref().map(|(site, _)| site.weakening.weaker);
        let mut story = Self { case, site, runs: Vec::new() };
        for model in case.models() {
            if !story.fails(build, model, weaker)? {
                return Err(format!("{}: the model {} doesn't fail", case.name, model.name).into());
            }
        }
        Ok(story)
    }

    /// Searches the model with each other ordering. The baseline has passed with the written one.
    pub fn try_every_ordering(&mut self, build: &Build) -> Result<()> {
        let (Some((Keyed { key, weakening, site }, _)), [model]) = (&self.site, self.case.models())
        else {
            return Ok(());
        };
        for &ordering in
            weakening.origin.order.access.choices().iter().filter(|&&o| o != weakening.weaker)
        {
            let is_stronger = includes(ordering, site.written);
            if ordering == site.written {
                self.runs.push(Run { model, ordering: Some(ordering), recording: None });
            } else if self.fails(build, model, Some(ordering))? && is_stronger {
                return Err(format!("{} fails with {ordering:?} for `{key}`", model.name).into());
            }
        }
        Ok(())
    }

    /// Adds a run.
    fn fails(
        &mut self,
        build: &Build,
        model: &'static Model,
        ordering: Option<Ordering>,
    ) -> Result<bool> {
        let mut calls = Vec::new();
        let failure = match self.site.as_ref().zip(ordering) {
            Some(((Keyed { weakening, .. }, _), ordering)) => {
                let test = weakening.tests.iter().find(|test| test.0.test.title == model.name);
                let test = test.ok_or(format!("{} doesn't run {weakening}", model.name))?;
                models::failure(&test.0, &[weakening.to(ordering).edit()])
            }
            None => {
                let test = models::named(build, model.name)?;
                let failure = models::failure(&test, &[]);
                if let (Ok(Some(ended)), Some(lesson)) = (&failure, self.case.lesson()) {
                    calls = models::calls(&test, &ended.trace, lesson.listings)?;
                }
                failure
            }
        };
        let failure = failure.map_err(|error| format!("{}: {error}", self.case.name))?;
        let is_progress = matches!(self.case.kind, Kind::Progress(..));
        if failure.as_ref().is_some_and(|ended| models::is_only_shown(ended) != is_progress) {
            return Err(format!("a model fails: cargo explain --trace {}", model.name).into());
        }
        let recording = failure.map(|ended| models::describe(ended, model.threads, &calls, false));
        let fails = recording.is_some();
        self.runs.push(Run { model, ordering, recording });
        Ok(fails)
    }

    /// The headings of the case's promise and of its reason.
    pub fn headings(&self) -> [&'static str; 2] {
        match self.case.kind {
            Kind::Weakening(..) => ["Broken promise", "Why the real code is safe"],
            Kind::Mistake(..) => ["What went wrong", "The fix"],
            Kind::Progress(..) => ["What this shows", "Why"],
        }
    }

    /// What `cargo explain NAME` prints.
    pub fn text(&self) -> String {
        let Case { name, summary, promise, reason, .. } = self.case;
        let mut parts = vec![paragraph(&format!("{name}: {summary}"))];
        parts.extend(self.site.as_ref().map(|(site, function)| weakening(site, function)));
        for run in &self.runs[..self.case.models().len()] {
            let heading = paragraph(&format!("Model: {}", run.model.name));
            parts.extend(run.recording.as_ref().map(|found| format!("{heading}\n{}", found.table)));
        }
        let [first, second] = self.headings();
        parts.push(
            paragraph(&format!("{first}: {promise}")) + &paragraph(&format!("{second}: {reason}")),
        );
        parts.join("\n")
    }
}

fn find<'a>(case: &Case, key: &str, sites: &'a [Keyed<'a>]) -> Result<(&'a Keyed<'a>, Excerpt)> {
    let found = sites.iter().find(|site| site.key == key);
    let found = found.ok_or(format!("{} weakens `{key}`, which no model has run", case.name))?;
    let function = Sources::default().around(found.site.file, found.site.word.line);
    Ok((found, function.ok_or(format!("`{key}` is in no function"))?))
}

/// The change, in words and as a diff.
fn weakening(Keyed { site, weakening, .. }: &Keyed<'_>, function: &Excerpt) -> String {
    let [written, weaker] =
        [site.written, weakening.weaker].map(|ordering| format!("{ordering:?}"));
    let real = function.text.lines().nth(function.line).unwrap_or_default();
    let (before, rest) = real.split_at(site.word.column - function.indent);
    let (change, added) = match (weakening.origin.order.access, weakening.weaker) {
        (Access::Fence, Relaxed) => ("the fence is removed".into(), String::new()),
        _ => (
            format!("{written} becomes {weaker}"),
            format!("+ {}{weaker}{}\n", before.trim_start(), &rest[written.len()..]),
        ),
    };
    let heading = format!("Weakened: in `{}`, in {}, {change}.", function.function, function.file);
    format!("{}- {}\n{added}", paragraph(&heading), real.trim())
}
