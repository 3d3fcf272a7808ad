//! Finds the order that an execution lacks: that which would have ruled out an old read or a data race.
//!
//! If an ordering has been weakened, this is the edge that the written one gives. If not, it is the
//! pairs of a write and a read that would give it with stronger orderings.

use std::iter;
use std::sync::atomic::Ordering::{self, Acquire, Release, SeqCst};

use super::chain::{self, Link};
use super::failure::{Ending, Mark};
use super::history::{History, is_weakened};
use crate::loom_explain::code::orderings::join;
use crate::loom_explain::steps::{Action, Step};

#[derive(Clone, Copy)]
pub enum Kind {
    /// A release synchronises with an acquire.
    ReleaseAcquire,
    /// Two operations have places in the order of all SeqCst operations.
    SeqCst,
}

/// An edge from `from` to `to`, with which `later` would have come after `earlier`.
#[derive(Clone, Copy)]
pub struct Edge {
    pub kind: Kind,
    pub from: usize,
    pub to: usize,
    pub earlier: usize,
    pub later: usize,
}

/// Two steps of which the first doesn't happen before the second, though it should. The last comes first.
fn faults(history: &History<'_>, ending: &Ending) -> impl Iterator<Item = (usize, usize)> {
    (0..history.steps.len()).rev().flat_map(|later| {
        let earlier = match ending.marks.get(&later) {
            Some(&Mark::RacesWith(earlier)) => vec![earlier],
            _ => history.missed_writes(later).to_vec(),
        };
        earlier.into_iter().rev().map(move |earlier| (earlier, later))
    })
}

/// The edge that a weakening has taken out, for the last fault that has one.
pub fn missing(history: &History<'_>, ending: &Ending) -> Option<Edge> {
    let steps = history.steps;
    faults(history, ending).take_while(|_| history.has_a_weakening).find_map(|(earlier, later)| {
        let is_a_race = matches!(ending.marks.get(&later), Some(Mark::RacesWith(_)));
        by_seq_cst(steps, earlier, later).filter(|_| !is_a_race).or_else(|| {
            let links =
                chain::between(steps, (earlier, later), |step| Some(step.ordering?.written))?;
            let &Link { from, to, .. } = links.last()?;
            Some(Edge { kind: Kind::ReleaseAcquire, from, to, earlier, later })
        })
    })
}

/// With no weakening, the pairs of a write and a read that fail to rule out the last fault.
pub fn unordered_pairs(history: &History<'_>, ending: &Ending) -> Vec<Link> {
    let potential = |step: &Step| (step.action != Action::Fence).then_some(SeqCst);
    let faults = faults(history, ending).take_while(|_| !history.has_a_weakening);
    let mut chains = faults.filter_map(|fault| chain::between(history.steps, fault, potential));
    chains.find(|links| !links.is_empty()).unwrap_or_default()
}

/// Each step of these pairs that lacks an ordering, with the one that it needs.
pub fn needs(steps: &[Step], pairs: &[Link]) -> Vec<(usize, Ordering)> {
    let ends = |pair: &Link| {
        [(pair.from, pair.lacks_release, Release), (pair.to, pair.lacks_acquire, Acquire)]
    };
    let need = |(step, lacks, needed): (usize, bool, _)| {
        Some((step, join(steps[step].ordering.filter(|_| lacks)?.ordering, needed)))
    };
    pairs.iter().flat_map(ends).filter_map(need).collect()
}

/// A SeqCst write, or one before a SeqCst fence, is seen by a later SeqCst load, or by one after a fence.
fn by_seq_cst(steps: &[Step], write: usize, read: usize) -> Option<Edge> {
    let is_seq_cst = |&index: &usize| steps[index].ordering.is_some_and(|o| o.written == SeqCst);
    let from = with_fences(steps, write, write..read).find(is_seq_cst)?;
    let to = with_fences(steps, read, (from..read).rev()).find(is_seq_cst)?;
    let edge = Edge { kind: Kind::SeqCst, from, to, earlier: write, later: read };
    (is_weakened(&steps[from]) || is_weakened(&steps[to])).then_some(edge)
}

/// `access` itself, and then its thread's fences among `others`.
fn with_fences(
    steps: &[Step],
    access: usize,
    others: impl Iterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let thread = steps[access].thread;
    let fences =
        others.filter(move |&i| steps[i].thread == thread && steps[i].action == Action::Fence);
    iter::once(access).chain(fences)
}
