//! Records the steps of the present execution, in case it fails.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use super::clock::MAX_THREADS;
use super::execution::Execution;
use super::{Site, address, driver};
use crate::steps::protocol::Line;
use crate::steps::{Action, Effective, Object, Place, Shape, Step, Trace, Unusual, Verb};

#[derive(Default)]
pub struct Log {
    steps: Vec<Step>,
    /// A creation is recorded at the object's first use. This has the index of each, and the index at
    /// which it really happened.
    creations: Vec<(usize, usize)>,
    unusual: Vec<(usize, Unusual)>,
    /// The call that each thread may be blocked in.
    begun: [Option<Step>; MAX_THREADS],
    /// The orderings that the driver has been told of, in any execution.
    reached: BTreeSet<(usize, usize, u8)>,
}

impl Log {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.creations.clear();
        self.unusual.clear();
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn place(&self, step: usize) -> Place {
        self.steps[step].place
    }

    pub fn add_creation(&mut self, thread: usize, site: Site, shape: Shape, at: usize) -> usize {
        let (place, action) = (Place::of(site), Action::Create(shape));
        self.creations.push((self.steps.len(), at));
        self.steps.push(Step { thread, place, object: None, action, ordering: None });
        self.steps.len() - 1
    }

    /// Marks the last step.
    pub fn mark(&mut self, unusual: Unusual) {
        self.unusual.push((self.steps.len() - 1, unusual));
    }

    /// The first `count` steps, with each creation moved to where it happened. Also returns the new
    /// index of each step.
    pub fn to_trace(&self, count: usize) -> (Trace, Vec<usize>) {
        let mut order: Vec<_> = (0..count).map(|index| (index, true, index)).collect();
        for &(index, at) in self.creations.iter().filter(|creation| creation.0 < count) {
            order[index] = (at, false, index);
        }
        order.sort_unstable();
        let mut moved = vec![0; count];
        order.iter().enumerate().for_each(|(new, &(.., old))| moved[old] = new);
        let renumber = |mut step: Step| {
            step.object = step.object.and_then(|object| moved.get(object.0).copied().map(Object));
            if let Action::Load { source, .. }
            | Action::Update { source, .. }
            | Action::FailedExchange { source, .. } = &mut step.action
            {
                *source = moved[*source];
            }
            step
        };
        let steps: Vec<_> = order.iter().map(|&(.., old)| renumber(self.steps[old])).collect();
        let unusual =
            self.unusual.iter().filter_map(|&(step, kind)| Some((*moved.get(step)?, kind)));
        let trace = Trace {
            begun: self.begun.into_iter().flatten().map(renumber).collect(),
            setup: steps
                .iter()
                .position(|step| matches!(step.action, Action::Call(Verb::Spawn(_)))),
            steps,
            names: Vec::new(),
            unusual: unusual.collect(),
        };
        (trace, moved)
    }
}

impl Execution {
    fn step(&self, site: Site, object: Option<usize>, action: Action) -> Step {
        let object = object.and_then(|index| self.objects[index].created).map(Object);
        Step { thread: self.current, place: Place::of(site), object, action, ordering: None }
    }

    /// Adds a step by the running thread, and returns its index.
    #[inline]
    pub fn record(&mut self, site: Site, object: Option<usize>, action: Action) -> usize {
        self.has_checked |= action.is_checked();
        self.log.begun[self.current] = None;
        self.log.steps.push(self.step(site, object, action));
        self.log.steps.len() - 1
    }

    pub fn record_ordered(
        &mut self,
        site: Site,
        object: Option<usize>,
        action: Action,
        order: Effective,
    ) -> usize {
        let index = self.record(site, object, action);
        self.log.steps[index].ordering = Some(order);
        if order.written != Relaxed
            && self.search.is_new()
            && self.log.reached.insert((address(site), order.position, order.written as u8))
        {
            driver::send(|| Line::Reached(self.log.steps[index]));
        }
        index
    }

    /// If the running thread records nothing more, a trace shows it as blocked in this call.
    pub fn begin(&mut self, site: Site, object: Option<usize>, verb: Verb) {
        self.log.begun[self.current] = Some(self.step(site, object, Action::Blocked(verb)));
    }
}
