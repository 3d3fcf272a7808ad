//! Accesses that are not atomic. The search need not reorder two of them: if their order could matter,
//! they race, and every order shows that.
//!
//! But another thread may free a cell just before it is used. So a thread's accesses to cells, up to its
//! next step, are one step of their own. It conflicts with nothing, and only a drop is moved before it.

use super::execution::{Execution, State};
use super::failure::Failure;
use super::object::Id;
use super::races::{Use, Used};
use super::{Site, attempt, switch, try_with, with};
use crate::steps::Action;

/// A loop over cells takes no steps, so the length of the trace has a limit too.
const ACCESSES_PER_STEP: usize = 64;

impl Execution {
    /// Checks an access of the running thread, which the trace has as `step`.
    pub fn check_use(&mut self, object: usize, kind: Use, step: usize) -> Result<Used, Failure> {
        let happened = &self.threads[self.current].view.happened;
        let used = Used { kind, time: happened.next(self.current), step };
        let added = self.objects[object].uses.add(used, happened);
        added.map(|()| used).map_err(|first| Failure::DataRace(Box::new([first, used])))
    }

    /// If the object has been dropped, the trace ends with `action`.
    pub fn check_alive(
        &mut self,
        object: usize,
        site: Site,
        action: Action,
    ) -> Result<(), Failure> {
        if self.objects[object].is_dropped {
            return Err(self.use_after_free(site, (None, Some(object)), action));
        }
        Ok(())
    }

    fn may_switch_before_a_cell(&self) -> bool {
        !self.search.is_in_a_cell_step && self.search.budget.can_preempt() && !self.is_alone()
    }

    pub fn check_length(&self) -> Result<(), Failure> {
        let is_too_long = self.log.len() / ACCESSES_PER_STEP > self.most_steps;
        if is_too_long { Err(Failure::TooManySteps) } else { Ok(()) }
    }
}

/// `action` is `ReadCell` or `WriteCell`.
pub fn access_plainly(id: Id, site: Site, action: Action) -> Used {
    if with(|execution| execution.may_switch_before_a_cell()) {
        switch(State::Ready);
        with(|execution| execution.search.mark_as_cell_step());
    }
    attempt(|execution| {
        let index = id.index as usize;
        execution.check_alive(index, site, action)?;
        execution.check_length()?;
        execution.search.use_cell(&mut execution.objects[index].history);
        let step = execution.record(site, Some(index), action);
        let kind = if action == Action::ReadCell { Use::Read } else { Use::Write };
        execution.check_use(index, kind, step)
    })
}

/// An access to a cell, which lasts until this is dropped.
#[derive(Debug)]
pub struct OpenAccess {
    id: Id,
    step: usize,
}

impl OpenAccess {
    pub fn new(id: Id, site: Site, action: Action) -> Self {
        let used = access_plainly(id, site, action);
        with(|execution| execution.objects[id.index as usize].uses.open(used));
        Self { id, step: used.step }
    }
}

impl Drop for OpenAccess {
    fn drop(&mut self) {
        try_with(|execution| {
            if let Ok(index) = execution.index(self.id) {
                let end = execution.view().happened.next(execution.current);
                execution.objects[index].uses.close(self.step, end);
            }
        });
    }
}
