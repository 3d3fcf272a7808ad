//! Records the steps of the present execution, in case it fails.

use std::collections::HashSet;

use super::clock::MAX_THREADS;
use super::execution::Execution;
use super::{Site, address, callers, driver};
use crate::steps::protocol::{Line, Reached};
use crate::steps::{Action, Callers, Effective, Object, Place, Shape, Step, Trace, Unusual, Verb};

/// No loop that is worth showing has more steps in one round.
const LONGEST_ROUND: usize = 64;

#[derive(Default)]
pub struct Log {
    steps: Vec<Step>,
    callers: Vec<(usize, Callers)>,
    /// A creation is recorded at the object's first use, and a drop at a use after it. This has the index
    /// of each such step, and the index at which it really happened.
    late: Vec<(usize, usize)>,
    unusual: Vec<(usize, Unusual)>,
    /// The call that each thread may be blocked in.
    begun: [Option<Step>; MAX_THREADS],
    /// The orderings that the driver has been told of, in any execution.
    reached: HashSet<(usize, Effective, Callers)>,
}

impl Log {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.callers.clear();
        self.late.clear();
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
        self.add_earlier(
            Step { thread, place, object: None, action, ordering: None },
            Vec::new(),
            at,
        )
    }

    /// Adds a step that happened when the trace had the length `at`.
    pub fn add_earlier(&mut self, step: Step, callers: Callers, at: usize) -> usize {
        self.late.push((self.steps.len(), at));
        self.add(step, callers)
    }

    #[inline]
    fn add(&mut self, step: Step, callers: Callers) -> usize {
        if !callers.is_empty() {
            self.callers.push((self.steps.len(), callers));
        }
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// If the steps end in a long loop, returns their number up to the end of its first round, and the
    /// length of a round.
    pub fn first_round(&self) -> Option<(usize, usize)> {
        let repeats = |index: usize, round: usize| {
            let [a, b] = [&self.steps[index], &self.steps[index - round]];
            (a.thread, a.place, a.object) == (b.thread, b.place, b.object)
        };
        let run = |round| (round..self.len()).rev().take_while(|&i| repeats(i, round)).count();
        let round = (1..=LONGEST_ROUND).find(|&round| run(round) > 2 * LONGEST_ROUND)?;
        Some((self.len() - run(round), round))
    }

    /// Marks the last step.
    pub fn mark(&mut self, unusual: Unusual) {
        self.unusual.push((self.steps.len() - 1, unusual));
    }

    /// The first `count` steps, each where it happened. Also returns the new
    /// index of each step.
    pub fn to_trace(&self, count: usize) -> (Trace, Vec<usize>) {
        let mut order: Vec<_> = (0..count).map(|index| (index, true, index)).collect();
        for &(index, at) in self.late.iter().filter(|late| late.0 < count) {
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
        let callers =
            self.callers.iter().filter_map(|(i, all)| Some((*moved.get(*i)?, all.clone())));
        let trace = Trace {
            callers: callers.collect(),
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
    pub fn step(&self, site: Site, object: Option<usize>, action: Action) -> Step {
        let object = object.and_then(|index| self.objects[index].created).map(Object);
        Step { thread: self.current, place: Place::of(site), object, action, ordering: None }
    }

    /// Adds a step by the running thread, and returns its index.
    #[inline]
    pub fn record(&mut self, site: Site, object: Option<usize>, action: Action) -> usize {
        self.add_step(self.step(site, object, action), callers::here(callers::OF_A_STEP))
    }

    pub fn record_ordered(
        &mut self,
        (site, callers): (Site, Callers),
        object: Option<usize>,
        action: Action,
        order: Effective,
    ) -> usize {
        if driver::wants_callers() && self.search.is_new() {
            let key = (address(site), order.as_written(), callers.clone());
            if self.log.reached.insert(key) {
                let (place, order, callers) =
                    (Place::of(site), order.as_written(), callers.clone());
                driver::send(|| Line::Reached(Reached { place, order, callers }));
            }
        }
        self.add_step(Step { ordering: Some(order), ..self.step(site, object, action) }, callers)
    }

    #[inline]
    fn add_step(&mut self, step: Step, callers: Callers) -> usize {
        self.has_checked |= step.action.is_checked();
        self.log.begun[self.current] = None;
        self.log.add(step, callers)
    }

    /// If the running thread records nothing more, a trace shows it as blocked in this call.
    pub fn begin(&mut self, site: Site, object: Option<usize>, verb: Verb) {
        self.log.begun[self.current] = Some(self.step(site, object, Action::Blocked(verb)));
    }
}
