//! Finds the edge that a weakening took out of an execution.
//!
//! Each step has the ordering that it ran with and the one in the source. An edge is missing if
//! only the second gives it. It matters if it would have ruled out an old read or a data race.

use std::collections::BTreeMap;
use std::iter;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use super::failure::{Ending, Mark};
use super::shorten::{is_weakened, missed_writes};
use crate::loom_explain::steps::{Action, Effective, Step, Verb};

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

/// Which of a step's two orderings counts.
type View = fn(Effective) -> Ordering;
const AS_RUN: View = |order| order.ordering;
const AS_WRITTEN: View = |order| order.written;

/// The edge for the last fault that has one. One that matters only together with an `Arc`, a channel or
/// a wake-up is not found.
pub fn missing(steps: &[Step], ending: &Ending) -> Option<Edge> {
    steps.iter().find(|step| is_weakened(step))?;
    let (written, run) = (synchronisations(steps, AS_WRITTEN), synchronisations(steps, AS_RUN));
    let by_release = |earlier, later| {
        let &(from, to) = written.iter().rfind(|&&(from, to)| {
            !run.contains(&(from, to))
                && happens_before(steps, &written, earlier, from)
                && happens_before(steps, &written, to, later)
        })?;
        Some(Edge { kind: Kind::ReleaseAcquire, from, to, earlier, later })
    };
    (0..steps.len()).rev().find_map(|later| match ending.marks.get(&later) {
        Some(&Mark::RacesWith(earlier)) => by_release(earlier, later),
        _ => missed_writes(steps, later).into_iter().rev().find_map(|earlier| {
            by_seq_cst(steps, earlier, later).or_else(|| by_release(earlier, later))
        }),
    })
}

/// A SeqCst write, or one before a SeqCst fence, is seen by a later SeqCst load, or by one after a fence.
fn by_seq_cst(steps: &[Step], write: usize, read: usize) -> Option<Edge> {
    let is_seq_cst = |&index: &usize| has(&steps[index], AS_WRITTEN, &[SeqCst]);
    let from = with_fences(steps, write, write..read).find(is_seq_cst)?;
    let to = with_fences(steps, read, (from..read).rev()).find(is_seq_cst)?;
    let edge = Edge { kind: Kind::SeqCst, from, to, earlier: write, later: read };
    (is_weakened(&steps[from]) || is_weakened(&steps[to])).then_some(edge)
}

/// Each release and the acquire in another thread that it synchronises with, by the acquire's index.
fn synchronisations(steps: &[Step], view: View) -> Vec<(usize, usize)> {
    let acquires = |&index: &usize| has(&steps[index], view, &[Acquire, AcqRel, SeqCst]);
    let releases = |&index: &usize| has(&steps[index], view, &[Release, AcqRel, SeqCst]);
    let mut edges = Vec::new();
    for (read, step) in steps.iter().enumerate() {
        let last = |is_it: &dyn Fn(&Step) -> bool| steps[..read].iter().rposition(is_it);
        let from = match step.action {
            Action::Call(Verb::Join(thread)) => last(&|other| other.thread == thread),
            Action::Call(Verb::Lock | Verb::ReadLock) => last(&|other| {
                (other.object, other.action) == (step.object, Action::Call(Verb::Unlock))
            }),
            _ => None,
        };
        let is_first = || last(&|other| other.thread == step.thread).is_none();
        let spawn = last(&|other| other.action == Action::Call(Verb::Spawn(step.thread)));
        edges.extend(from.into_iter().chain(spawn.filter(|_| is_first())).map(|from| (from, read)));
        // A release sequence goes on through read-modify-writes.
        let writes = iter::successors(step.action.source(), |&write| steps[write].action.source());
        for write in writes.filter(|&write| steps[write].thread != step.thread) {
            let from = with_fences(steps, write, (0..write).rev()).find(releases);
            edges.extend(from.zip(with_fences(steps, read, read..steps.len()).find(acquires)));
        }
    }
    edges.sort_unstable_by_key(|&(from, to)| (to, from));
    edges.dedup();
    edges
}

fn happens_before(steps: &[Step], edges: &[(usize, usize)], first: usize, second: usize) -> bool {
    // For each thread, its first step that is known to come after `first`.
    let mut after = BTreeMap::from([(steps[first].thread, first)]);
    for &(from, to) in edges {
        if after.get(&steps[from].thread).is_some_and(|&known| known <= from) {
            after.entry(steps[to].thread).or_insert(to);
        }
    }
    after.get(&steps[second].thread).is_some_and(|&known| known <= second)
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

fn has(step: &Step, view: View, orderings: &[Ordering]) -> bool {
    step.ordering.is_some_and(|order| orderings.contains(&view(order)))
}
