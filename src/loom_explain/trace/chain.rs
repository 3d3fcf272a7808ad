//! Finds the reads by which one step would happen before another, if some orderings were stronger.
//!
//! A read of another thread's write orders the two threads if the write releases and the read acquires,
//! by itself or by a fence. This looks for the chain of such reads in which the fewest of those are
//! lacking: a shortest path, in one pass over the steps. `Arc`'s counts are no steps, so a chain that needs
//! one is not found.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{self, Acquire, Release};

use crate::loom_explain::code::orderings::includes;
use crate::loom_explain::steps::{Action, Object, Step, Verb};

/// The step `from` should release, and `to` should acquire. One of them doesn't, or both.
#[derive(Clone, Copy)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub lacks_release: bool,
    pub lacks_acquire: bool,
}

/// The strongest ordering that a step could be given.
pub type Potential = fn(&Step) -> Option<Ordering>;

/// The links that are lacking between `earlier` and `later`. `None` if no orderings would do.
pub fn between(
    steps: &[Step],
    (earlier, later): (usize, usize),
    potential: Potential,
) -> Option<Vec<Link>> {
    let mut search = Search { steps, potential, known: Known::default() };
    search.known.threads.insert(steps[earlier].thread, Chain::default());
    for index in earlier..=later {
        search.acquire(index);
        search.release(index);
    }
    search.known.threads.remove(&steps[later].thread).map(|chain| chain.links)
}

/// A way from the earlier step. If it ends in a release, its last link is not complete.
#[derive(Clone, Default)]
struct Chain {
    links: Vec<Link>,
    /// The step that releases, and whether it lacks the ordering for that.
    release: Option<(usize, bool)>,
}

impl Chain {
    fn cost(&self) -> usize {
        let lacks = self.links.iter().flat_map(|link| [link.lacks_release, link.lacks_acquire]);
        lacks.chain(self.release.map(|release| release.1)).filter(|&lacks| lacks).count()
    }

    fn is_like(&self, other: &Self) -> bool {
        let last_release = |chain: &Self| chain.links.last().map(|link| link.from);
        (self.cost(), last_release(self)) == (other.cost(), last_release(other))
    }

    fn acquired_by(&self, to: usize, lacks_acquire: bool) -> Self {
        let (from, lacks_release) = self.release.expect("it ends in a release");
        let link = Link { from, to, lacks_release, lacks_acquire };
        let new = (lacks_release || lacks_acquire).then_some(link);
        Self { links: self.links.iter().copied().chain(new).collect(), release: None }
    }
}

/// What orders threads whatever the orderings are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Handover {
    Object(Option<Object>),
    /// For waking this thread.
    Token(usize),
}

/// The cheapest chain to each place so far.
#[derive(Default)]
struct Known {
    threads: BTreeMap<usize, Chain>,
    writes: BTreeMap<usize, Chain>,
    /// By thread: to its fences, which any of its later writes publishes.
    fences: BTreeMap<usize, Chain>,
    /// By thread: to the writes that it has read, which any of its later fences may acquire.
    reads: BTreeMap<usize, Chain>,
    handovers: BTreeMap<Handover, Chain>,
}

/// Of two that cost the same, the later is nearer to the fault.
fn offer<K: Ord>(known: &mut BTreeMap<K, Chain>, key: K, chain: Option<Chain>) {
    let is_better = |new: &Chain| known.get(&key).is_none_or(|old| new.cost() <= old.cost());
    if let Some(chain) = chain.filter(is_better) {
        known.insert(key, chain);
    }
}

struct Search<'a> {
    steps: &'a [Step],
    potential: Potential,
    known: Known,
}

impl Search<'_> {
    /// Whether the step lacks `needed`. `None` if it can't be given that.
    fn lacks(&self, index: usize, needed: Ordering) -> Option<bool> {
        let step = &self.steps[index];
        let lacks = !includes(step.ordering?.ordering, needed);
        (!lacks || includes((self.potential)(step)?, needed)).then_some(lacks)
    }

    fn acquire(&mut self, index: usize) {
        let (Step { thread, object, action, .. }, lacks) =
            (self.steps[index], self.lacks(index, Acquire));
        let Known { threads, writes, reads, handovers, .. } = &mut self.known;
        let acquired = |chain: Option<&Chain>| Some(chain?.acquired_by(index, lacks?));
        let read = action.source().and_then(|write| writes.get(&write));
        let chain = match action {
            Action::Fence => acquired(reads.get(&thread)),
            Action::Call(Verb::Join(other)) => threads.get(&other).cloned(),
            Action::WakeUp if object.is_none() => handovers.get(&Handover::Token(thread)).cloned(),
            Action::Call(
                Verb::Lock
                | Verb::ReadLock
                | Verb::Receive
                | Verb::KeepWaker
                | Verb::TakeWaker
                | Verb::FindNoWaker,
            ) => handovers.get(&Handover::Object(object)).cloned(),
            _ => acquired(read),
        };
        // A second read of one write adds nothing.
        let is_new = |new: &Chain| threads.get(&thread).is_none_or(|old| !new.is_like(old));
        let chain = chain.filter(is_new);
        offer(threads, thread, chain);
        offer(reads, thread, read.cloned());
    }

    fn release(&mut self, index: usize) {
        let (Step { thread, object, action, .. }, lacks) =
            (self.steps[index], self.lacks(index, Release));
        let Known { threads, writes, fences, handovers, .. } = &mut self.known;
        let own = threads.get(&thread).cloned();
        let released = || Some(Chain { release: Some((index, lacks?)), ..own.clone()? });
        match action {
            Action::Fence => offer(fences, thread, released()),
            Action::Store { .. } | Action::Update { .. } => {
                // A release sequence goes on through read-modify-writes.
                let passed_on = action.source().and_then(|write| writes.get(&write)).cloned();
                for chain in [passed_on, fences.get(&thread).cloned(), released()] {
                    offer(writes, index, chain);
                }
            }
            Action::Call(Verb::Spawn(other)) => offer(threads, other, own),
            Action::Call(Verb::Unpark(other) | Verb::WakeTask(other)) => {
                offer(handovers, Handover::Token(other), own);
            }
            Action::Call(
                Verb::Unlock | Verb::Send | Verb::KeepWaker | Verb::TakeWaker | Verb::FindNoWaker,
            ) => offer(handovers, Handover::Object(object), own),
            _ => {}
        }
    }
}
