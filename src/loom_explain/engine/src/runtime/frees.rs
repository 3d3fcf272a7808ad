//! Remembers each drop, so that the trace of a use after free can show the one that matters.

use std::ops::Range;

use super::execution::Execution;
use super::failure::Failure;
use super::{Site, callers};
use crate::steps::{Action, Callers, Step};

pub struct Free {
    thread: usize,
    site: Site,
    callers: Callers,
    /// The length of the trace at that moment.
    steps: usize,
    object: Option<usize>,
    /// Of a value that is dropped, only the first.
    addresses: Range<usize>,
}

impl Execution {
    /// The running thread drops `object`, or frees the memory at `addresses`, or both.
    pub fn note_free(&mut self, site: Site, object: Option<usize>, addresses: Range<usize>) {
        let (thread, steps) = (self.current, self.log.len());
        let callers = callers::here(callers::OF_A_DROP);
        self.frees.push(Free { thread, site, callers, steps, object, addresses });
    }

    /// Ends the trace with `action`, on a freed value. Its `address` is more reliable than its `object`,
    /// whose number the allocator may have overwritten.
    pub fn use_after_free(
        &mut self,
        site: Site,
        (address, object): (Option<usize>, Option<usize>),
        action: Action,
    ) -> Failure {
        let last = |is_it: &dyn Fn(&Free) -> bool| self.frees.iter().rposition(is_it);
        let covers = |free: &Free| address.is_some_and(|at| free.addresses.contains(&at));
        // A block is freed after the values in it have been dropped, and only those know their objects.
        let dropped = last(&|free| covers(free) && free.addresses.len() == 1);
        let object = dropped.and_then(|index| self.frees[index].object).or(object);
        let found =
            last(&covers).or_else(|| last(&|free| object.is_some() && free.object == object));
        if let Some(Free { thread, site, callers, steps, .. }) = found.map(|i| self.frees.remove(i))
        {
            let step = Step { thread, ..self.step(site, object, Action::Free) };
            self.log.add_earlier(step, callers, steps);
        }
        self.record(site, object, action);
        Failure::UseAfterFree
    }
}
