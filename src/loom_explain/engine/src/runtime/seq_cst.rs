//! RC11's rule for SeqCst (Lahav and others, PLDI 2017, section 3): the relation `psc` has no cycle.
//!
//! Write `hb` for happens-before. Between two accesses to one word, `a eco b` says that `a` comes first by
//! the modification order, where a read stands just after the write that it reads. Then `a scb b` holds if:
//!
//! - `a eco b`, and `b` writes; or
//! - `a hb b`, and they are in one thread or on one word; or
//! - something after `a` in its thread happens before something before `b` in its thread, and neither
//!   is on the word of its neighbour.
//!
//! `psc` relates two SeqCst events by `scb`, where a fence also stands for what happens after it at the
//! start, and for what happens before it at the end. It relates two SeqCst fences by `hb`, and by
//! `hb`, then `eco`, then `hb`.
//!
//! An access to the latest write has no edge that leaves it, so it closes no cycle. Only the other
//! choices are checked.

use super::clock::{Clock, MAX_THREADS, Time};
use super::memory::{Visit, Word};

/// An atomic access, a fence, or an operation on a lock or the like.
#[derive(Clone, Copy)]
pub struct Event {
    pub time: Time,
    /// With the event itself.
    pub happened: Clock,
    pub target: Option<Target>,
    pub is_seq_cst: bool,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub word: usize,
    /// The write that the event made, or else the one that it read.
    pub write: u32,
    pub writes: bool,
}

/// The events of an execution, in the order in which they ran.
#[derive(Default)]
pub struct Events {
    all: Vec<Event>,
    /// Each SeqCst fence, with all that happens before it or before an earlier one.
    fences: Vec<(Time, Clock)>,
}

impl Events {
    pub fn clear(&mut self) {
        self.all.clear();
        self.fences.clear();
    }

    #[inline]
    pub fn push(&mut self, event: Event) {
        if event.is_fence() {
            let mut seen = self.fences.last().map_or(Clock::default(), |fence| fence.1);
            seen.join(&event.happened);
            self.fences.push((event.time, seen));
        }
        self.all.push(event);
    }

    /// Whether loom would let an access go back to `write`. It orders the SeqCst fences as they ran, and
    /// keeps a SeqCst load from a SeqCst write that another has replaced. RC11 allows more, and also less.
    pub fn loom_allows(
        &self,
        word: &Word,
        write: u32,
        happened: &Clock,
        is_seq_cst_load: bool,
    ) -> bool {
        let passed = self.fences.iter().rfind(|fence| happened.includes(fence.0));
        let is_seq_cst_write = |visit: &Visit| visit.writes && visit.is_seq_cst;
        let follows_seq_cst =
            is_seq_cst_load && word.visits.iter().any(|v| v.write == write && is_seq_cst_write(v));
        let oldest = word.newest_among(|visit| {
            passed.is_some_and(|fence| fence.1.includes(visit.time))
                || (follows_seq_cst && is_seq_cst_write(visit))
        });
        word.write(write).rank >= oldest
    }

    /// Whether the SeqCst operations can keep the order in which they ran, if a load of `thread` misses
    /// the writes for which `is_missed` holds. Such an execution is the easier one to read.
    pub fn keeps_their_order(
        &self,
        thread: usize,
        is_seq_cst_load: bool,
        is_missed: impl Fn(Target) -> bool,
    ) -> bool {
        let is_own_fence = |event: &Event| event.is_fence() && event.time.thread == thread;
        let earlier = self.all.iter().rev().skip_while(|e| !is_seq_cst_load && !is_own_fence(e));
        // A write that is not SeqCst gets its place in that order at its thread's next fence.
        let mut has_fenced = [false; MAX_THREADS];
        for event in earlier {
            has_fenced[event.time.thread] |= event.is_fence();
            let has_a_place = event.is_seq_cst || has_fenced[event.time.thread];
            if has_a_place && event.target.is_some_and(|target| target.writes && is_missed(target))
            {
                return false;
            }
        }
        true
    }

    /// Whether `psc` stays free of cycles with the access `new`. If that writes, its target names the
    /// write before it. `rank` gives a write's place in the modification order.
    pub fn allow(&self, new: Event, rank: &dyn Fn(Target) -> usize) -> bool {
        let follows_a_fence = self.fences.iter().any(|fence| new.happened.includes(fence.0));
        if !new.is_seq_cst && !follows_a_fence {
            return true;
        }
        let graph = Graph::new([&self.all[..], &[new]].concat(), rank);
        !(graph.has_cycle(Stage::BeforeScb) || follows_a_fence && graph.has_cycle(Stage::BeforeEco))
    }
}

impl Event {
    fn is_fence(&self) -> bool {
        self.is_seq_cst && self.target.is_none()
    }

    fn shares_word(&self, other: &Self) -> bool {
        self.target.zip(other.target).is_some_and(|(a, b)| a.word == b.word)
    }
}

/// An edge of `psc` has up to three parts. This is how far along one a walk has come.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// At a SeqCst event, between two edges.
    Between,
    BeforeScb,
    AfterScb,
    BeforeEco,
    AfterEco,
}

/// Events are named by their index. The last is the new one.
struct Graph {
    events: Vec<Event>,
    /// Of two accesses to one word, the one with the lower position comes first in `eco`.
    positions: Vec<usize>,
    /// The nearest event of the same thread that is not on the same word, on each side.
    previous: Vec<Option<usize>>,
    next: Vec<Option<usize>>,
}

impl Graph {
    fn new(events: Vec<Event>, rank: &dyn Fn(Target) -> usize) -> Self {
        // A write, then its reads, then the new write if it goes there.
        let position = |(index, event): (usize, &Event)| match event.target {
            Some(target) if !target.writes => 3 * rank(target) + 1,
            Some(target) if index + 1 == events.len() => 3 * rank(target) + 2,
            Some(target) => 3 * rank(target),
            None => 0,
        };
        let positions = events.iter().enumerate().map(position).collect();
        let previous = neighbours(&events, 0..events.len());
        let next = neighbours(&events, (0..events.len()).rev());
        Self { events, positions, previous, next }
    }

    fn hb(&self, a: usize, b: usize) -> bool {
        a != b && self.events[b].happened.includes(self.events[a].time)
    }

    fn eco(&self, a: usize, b: usize) -> bool {
        self.positions[a] < self.positions[b] && self.events[a].shares_word(&self.events[b])
    }

    fn scb(&self, a: usize, b: usize) -> bool {
        let (first, second) = (&self.events[a], &self.events[b]);
        let is_direct = || first.time.thread == second.time.thread || first.shares_word(second);
        let is_indirect = || self.next[a].zip(self.previous[b]).is_some_and(|(a, b)| self.hb(a, b));
        (self.eco(a, b) && second.target.is_some_and(|target| target.writes))
            || (self.hb(a, b) && (is_direct() || is_indirect()))
    }

    /// A new cycle leaves the new access by `scb` or `eco`, as `start` says. It comes back to that access,
    /// or to a fence that happens before it.
    fn has_cycle(&self, start: Stage) -> bool {
        use Stage::{AfterEco, AfterScb, BeforeEco, BeforeScb, Between};
        let new = self.events.len() - 1;
        let is_fence = |event: usize| self.events[event].is_fence();
        let mut reached = vec![[false; 5]; self.events.len()];
        let mut pending = vec![(start, new)];
        while let Some((stage, a)) = pending.pop() {
            if stage == Between
                && ((a == new && start == BeforeScb) || (is_fence(a) && self.hb(a, new)))
            {
                return true;
            }
            let mut go_to = |stage: Stage, b: usize| {
                if !std::mem::replace(&mut reached[b][stage as usize], true) {
                    pending.push((stage, b));
                }
            };
            let after = (a + 1..=new).filter(|&b| self.hb(a, b));
            match stage {
                Between if is_fence(a) => {
                    go_to(BeforeScb, a);
                    for b in after {
                        go_to(BeforeScb, b);
                        go_to(if is_fence(b) { Between } else { BeforeEco }, b);
                    }
                }
                Between => go_to(BeforeScb, a),
                BeforeScb => (0..=new).filter(|&b| self.scb(a, b)).for_each(|b| go_to(AfterScb, b)),
                BeforeEco => (0..=new).filter(|&b| self.eco(a, b)).for_each(|b| go_to(AfterEco, b)),
                AfterScb | AfterEco => {
                    if stage == AfterScb && self.events[a].is_seq_cst {
                        go_to(Between, a);
                    }
                    after.filter(|&b| is_fence(b)).for_each(|b| go_to(Between, b));
                }
            }
        }
        false
    }
}

/// For each event, the last one before it in `order` that is in its thread and not on its word.
fn neighbours(events: &[Event], order: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
    let (mut neighbours, mut last) = (vec![None; events.len()], [None::<usize>; MAX_THREADS]);
    for index in order {
        neighbours[index] = match last[events[index].time.thread].replace(index) {
            Some(other) if events[other].shares_word(&events[index]) => neighbours[other],
            other => other,
        };
    }
    neighbours
}
