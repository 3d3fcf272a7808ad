//! Looks for a stronger ordering with which a failing test passes.

use std::collections::HashSet;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::code::orderings::{includes, join};
use super::code::origins::{Edit, Origin};
use super::failures::Found;
use super::output::{Result, paragraph};
use super::run::{Outcome, Request};

/// Says what it has found. `None` if the failure has nothing to do with orderings.
pub fn find(found: &Found<'_>, time_limit: Duration) -> Result<Option<String>> {
    let Some(suspects) = &found.recording.suspects else { return Ok(None) };
    let search = Search { found, time_limit };
    // The trace has shown that these orderings would rule its execution out.
    let edit = |&(step, stronger): &(usize, _)| Some(Edit(found.origins[step]?, stronger));
    let suspects = merged(suspects.iter().filter_map(edit));
    if !suspects.is_empty()
        && let Some(text) = search.attempt(&suspects)?
    {
        return Ok(Some(text));
    }
    let mut origins: Vec<Origin> = Vec::new();
    for origin in found.origins.iter().rev().flatten().filter(|o| o.order.written != SeqCst) {
        origins.extend((!origins.contains(origin)).then_some(origin));
    }
    for &origin in &origins {
        if let Some(text) = search.weakest_at(origin)? {
            return Ok(Some(text));
        }
    }
    let title = &found.test.test.title;
    let text =
        format!("`{title}` still fails if any one ordering in this execution is made SeqCst.");
    Ok((!origins.is_empty()).then(|| paragraph(&text)))
}

/// One call may have to both acquire and release.
fn merged(edits: impl Iterator<Item = Edit>) -> Vec<Edit> {
    let mut all: Vec<Edit> = Vec::new();
    for edit in edits {
        match all.iter_mut().find(|other| other.0 == edit.0) {
            Some(other) => other.1 = join(other.1, edit.1),
            None => all.push(edit),
        }
    }
    all
}

struct Search<'a> {
    found: &'a Found<'a>,
    time_limit: Duration,
}

impl Search<'_> {
    /// If SeqCst doesn't help, no weaker ordering does.
    fn weakest_at(&self, origin: Origin) -> Result<Option<String>> {
        let Some(strongest) = self.attempt(&[Edit(origin, SeqCst)])? else { return Ok(None) };
        let written = origin.order.written;
        for &ordering in origin.order.access.choices() {
            if ![written, SeqCst].contains(&ordering)
                && includes(ordering, written)
                && let Some(text) = self.attempt(&[Edit(origin, ordering)])?
            {
                return Ok(Some(text));
            }
        }
        Ok(Some(strongest))
    }

    /// A wrapper may give one ordering to both a load and a store. Returns an edit that all its accesses
    /// allow, and that edit for each of them.
    fn as_written(&self, Edit(origin, wanted): Edit) -> (Edit, Vec<Edit>) {
        let others =
            self.found.test.origins().filter(|o| o.site.is_some() && o.site == origin.site);
        let all: HashSet<_> = others.chain([origin]).collect();
        let is_allowed = all.iter().all(|origin| origin.order.access.choices().contains(&wanted));
        let ordering = if is_allowed { wanted } else { SeqCst };
        (Edit(origin, ordering), all.into_iter().map(|origin| Edit(origin, ordering)).collect())
    }

    /// `None` if the test still fails.
    fn attempt(&self, edits: &[Edit]) -> Result<Option<String>> {
        let (shown, edits): (Vec<_>, Vec<_>) = edits.iter().map(|&e| self.as_written(e)).unzip();
        let request = Request { time_limit: Some(self.time_limit), ..Request::default() };
        let (run, title) =
            (self.found.test.run(&edits.concat(), request)?, &self.found.test.test.title);
        let changes = if shown.len() == 1 { "this change" } else { "these changes" };
        let heading = match run.outcome() {
            Outcome::Passed => format!("`{title}` passes with {changes}:"),
            Outcome::TimedOut | Outcome::CutShort => format!(
                "`{title}` ran for {:.0} s without a failure, though its search didn't end, with {changes}:",
                run.time.as_secs_f64()
            ),
            _ => return Ok(None),
        };
        Ok(Some(shown.iter().fold(paragraph(&heading), |text, edit| format!("{text}  {edit}\n"))))
    }
}
