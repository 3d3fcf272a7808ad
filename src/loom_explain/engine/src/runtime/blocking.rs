//! The steps on a lock, a channel and the like.
//!
//! Such an object is one number, its state, and its steps act on that in the order in which they run. A
//! step that can block has a condition on the state. For SeqCst fences, the object counts as one atomic
//! word, as it is in std: a `try_lock` that fails comes before the unlock.

use std::sync::atomic::Ordering::{self, Acquire, Release};

use super::bound::{Cost, Spurious};
use super::execution::State;
use super::memory::{acquires, releases};
use super::object::Id;
use super::path::Pick;
use super::search::Condition;
use super::seq_cst::Target;
use super::sleep::Access;
use super::spinning::yield_at;
use super::{Site, address, attempt, take_turn, try_with, with};
use crate::steps::{Action, Unusual, Verb};

/// What a step does to its object.
pub struct Effect {
    state: Option<u64>,
    access: Access,
    ordering: Ordering,
}

impl Effect {
    pub fn read(ordering: Ordering) -> Self {
        Self { state: None, access: Access::Read, ordering }
    }

    pub fn write(state: u64, ordering: Ordering) -> Self {
        Self { state: Some(state), access: Access::Write, ordering }
    }

    /// A Relaxed change whose order matters only to a `read`.
    pub fn increment(state: u64) -> Self {
        Self { state: Some(state), access: Access::Increment, ordering: Ordering::Relaxed }
    }
}

/// A call at `site` on an object.
#[derive(Clone, Copy)]
pub struct Call {
    pub id: Id,
    pub site: Site,
}

impl Call {
    /// Whether the object belongs to the running execution. If not, a destructor has nothing to do.
    pub fn is_current(self) -> bool {
        try_with(|execution| execution.serial == self.id.execution) == Some(true)
    }

    /// Takes a step that can't block. Returns the state before it.
    pub fn step(self, effect: &dyn Fn(u64) -> Effect) -> u64 {
        self.perform(None, effect)
    }

    /// Takes a step once `condition` holds. Returns the state before it.
    pub fn step_when(self, condition: Condition, effect: &dyn Fn(u64) -> Effect) -> u64 {
        self.perform(Some(condition), effect)
    }

    fn perform(self, condition: Option<Condition>, effect: &dyn Fn(u64) -> Effect) -> u64 {
        let index = attempt(|execution| execution.index(self.id));
        take_turn(condition.map_or(State::Ready, |condition| State::Blocked(index, condition)));
        attempt(|execution| {
            execution.check_alive(index, self.site, Action::WriteCell)?;
            let before = execution.objects[index].state;
            let Effect { state, access, ordering } = effect(before);
            execution.search.expect(index, address(self.site));
            execution.search.access(execution.objects.for_search(index), access, before, condition);
            if acquires(ordering) {
                let released = execution.objects[index].released;
                execution.acquire(&released);
            }
            let writes = access == Access::Write;
            let write = execution.objects[index].writes.unwrap_or(0) + u32::from(writes);
            execution.objects[index].writes = Some(write);
            let target = Some(Target { word: index, write, writes });
            execution.add_event(target.filter(|_| access != Access::Increment), false);
            let (happened, value) = (execution.view().happened, state.unwrap_or(before));
            let object = &mut execution.objects[index];
            object.state = value;
            if releases(ordering) {
                object.released.join(&happened);
            }
            execution.look(self.site, index, value, value != before);
            Ok(before)
        })
    }

    /// The state, if all that has been released to the object happens before now. It takes no step.
    pub fn state_if_acquired(self) -> Option<u64> {
        attempt(|execution| {
            let object = &execution.objects[execution.index(self.id)?];
            Ok(execution.view().happened.includes_all(&object.released).then_some(object.state))
        })
    }

    /// Changes the state within the running step. No other step's result may depend on this change.
    pub fn adjust(self, change: &dyn Fn(u64) -> u64) {
        attempt(|execution| {
            let index = execution.index(self.id)?;
            execution.objects[index].state = change(execution.objects[index].state);
            Ok(())
        });
    }

    /// If the call never returns, a trace shows the thread as blocked in it.
    pub fn begin(self, verb: Verb) {
        attempt(|execution| {
            execution.begin(self.site, Some(execution.index(self.id)?), verb);
            Ok(())
        });
    }

    pub fn record(self, action: Action) {
        attempt(|execution| {
            Ok(execution.record(self.site, Some(execution.index(self.id)?), action))
        });
    }

    pub fn record_unusual(self, action: Action, unusual: Unusual) {
        self.record(action);
        with(|execution| execution.log.mark(unusual));
    }

    /// For an object whose state is 1 if it holds a token.
    pub fn give_token(self) {
        self.step(&|_| Effect::write(1, Release));
    }

    /// Waits for a token, and takes it. The wait may also end for no reason.
    pub fn take_token(self, kind: Spurious) {
        self.record(Action::Sleep);
        let index = self.id.index as usize;
        if with(|execution| !execution.objects[index].has_woken_spuriously)
            && wakes_spuriously(kind)
        {
            with(|execution| execution.objects[index].has_woken_spuriously = true);
            return self.record_unusual(Action::WakeUp, Unusual::SpuriousWakeUp);
        }
        self.step_when(|tokens| tokens == 1, &|_| Effect::write(0, Acquire));
        self.record(Action::WakeUp);
    }

    /// A timed wait is a yield and then one look. The search tries that look before and after each step
    /// that could end the wait, so no clock is needed.
    pub fn take_token_or_time_out(self) {
        self.record(Action::Sleep);
        yield_at(self.site);
        let state = self.step(&|state| match state {
            0 => Effect::read(Ordering::Relaxed),
            _ => Effect::write(0, Acquire),
        });
        match state {
            0 => self.record_unusual(Action::TimeOut, Unusual::TimeOut),
            _ => self.record(Action::WakeUp),
        }
    }
}

/// Whether the wait that begins now ends for no reason.
pub fn wakes_spuriously(kind: Spurious) -> bool {
    with(|execution| execution.search.maybe(Cost::spurious(kind), true))
}

/// Chooses one of `count` waiters. Loom always takes the first.
pub fn choose_waiter(count: usize) -> usize {
    let cost = Cost { unusual: true, ..Cost::default() };
    let choice = with(|execution| {
        execution.search.choose(Pick::Case(0), |offers| {
            (1..count).for_each(|waiter| offers.add(Pick::Case(waiter), cost, || true));
        })
    });
    if let Pick::Case(waiter) = choice.pick { waiter } else { unreachable!("a case was offered") }
}
