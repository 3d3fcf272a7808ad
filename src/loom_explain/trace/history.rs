//! Answers questions about the steps of an execution. No answer about one step takes a pass over them all,
//! so a trace is explained in a time that is in proportion to its length.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::loom_explain::steps::{Action, Object, Step, Verb};

/// A read that is repeated this often after a suspension is waiting for the suspended thread.
const SPINS: usize = 10;
/// A load that misses more writes than this is shown with the latest of them.
const MOST_MISSED: usize = 6;

pub struct History<'a> {
    pub steps: &'a [Step],
    pub has_a_weakening: bool,
    objects: BTreeMap<Option<Object>, Accesses>,
    /// By step: whether its thread has done the same since it last wrote anything, and seen the same.
    pub repeats: Vec<bool>,
    /// The index of each thread's last step.
    pub last_of_thread: BTreeMap<usize, usize>,
    /// How often each read is made after a suspension.
    waits: HashMap<Step, usize>,
}

/// The steps on one object.
#[derive(Default)]
pub struct Accesses {
    pub all: Vec<usize>,
    pub writes: Vec<usize>,
    /// Those that don't repeat an earlier one.
    pub new: Vec<usize>,
    pub by_thread: BTreeMap<usize, Vec<usize>>,
    /// Whether any does more than read.
    pub changes: bool,
}

/// The first of these indexes that is above `index`.
pub fn next(indexes: &[usize], index: usize) -> Option<usize> {
    indexes.get(indexes.partition_point(|&other| other <= index)).copied()
}

impl<'a> History<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        let (mut objects, mut repeats) = (BTreeMap::<_, Accesses>::new(), Vec::new());
        let mut since_a_write = BTreeMap::<usize, HashSet<&Step>>::new();
        for (index, step) in steps.iter().enumerate() {
            let seen = since_a_write.entry(step.thread).or_default();
            if !only_reads(step) {
                *seen = HashSet::new();
            }
            repeats.push(only_reads(step) && !seen.insert(step));
            let accesses = objects.entry(step.object).or_default();
            accesses.all.push(index);
            accesses.writes.extend(step.action.writes().then_some(index));
            accesses.new.extend((!repeats[index]).then_some(index));
            accesses.by_thread.entry(step.thread).or_default().push(index);
            accesses.changes |= !only_reads(step);
        }
        let mut waits = HashMap::new();
        for step in steps.iter().skip_while(|step| step.action != Action::Suspend) {
            *waits.entry(*step).or_default() += usize::from(only_reads(step));
        }
        let last_of_thread = steps.iter().map(|step| step.thread).zip(0..).collect();
        let has_a_weakening = steps.iter().any(is_weakened);
        Self { steps, has_a_weakening, objects, repeats, last_of_thread, waits }
    }

    /// Those on the object of the step at `index`.
    pub fn accesses(&self, index: usize) -> &Accesses {
        &self.objects[&self.steps[index].object]
    }

    /// The writes that the step at `index` should have seen, if it is a load of an old value.
    pub fn missed_writes(&self, index: usize) -> &[usize] {
        let Action::Load { source, old: true, .. } = self.steps[index].action else { return &[] };
        let writes = &self.accesses(index).writes;
        let [first, end] = [source, index].map(|limit| writes.partition_point(|&w| w <= limit));
        &writes[first.max(end.saturating_sub(MOST_MISSED))..end]
    }

    pub fn has_an_old_value(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Load { old: true, .. }))
    }

    /// The steps that took the lock that the step at `index` waits for, and have not given it up.
    pub fn holds(&self, index: usize) -> Vec<usize> {
        let mut holds: Vec<usize> = Vec::new();
        for &earlier in self.accesses(index).all.iter().take_while(|&&other| other < index) {
            let step = &self.steps[earlier];
            match step.action {
                Action::Call(Verb::Lock | Verb::ReadLock) => holds.push(earlier),
                Action::Call(Verb::Unlock) => {
                    let own =
                        holds.iter().rposition(|&hold| self.steps[hold].thread == step.thread);
                    own.map(|own| holds.remove(own));
                }
                _ => {}
            }
        }
        holds
    }

    /// Whether the step is in a loop that waits for a suspended thread.
    pub fn is_spinning(&self, step: &Step) -> bool {
        self.waits.get(step).is_some_and(|&count| count >= SPINS)
    }
}

pub fn is_weakened(step: &Step) -> bool {
    step.ordering.is_some_and(|order| order.ordering != order.written)
}

pub fn only_reads(step: &Step) -> bool {
    use Action::{FailedExchange, Fence, Load, ReadCell};
    matches!(step.action, Load { .. } | FailedExchange { .. } | ReadCell | Fence)
}
