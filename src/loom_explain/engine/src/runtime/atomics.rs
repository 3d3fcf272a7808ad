//! The steps on an atomic. Each does what `choices` has picked.

use std::cell::Cell;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use super::bound::Cost;
use super::execution::{Execution, State};
use super::failure::Failure;
use super::handle::Handle;
use super::memory::{NewWrite, Visit};
use super::object::Id;
use super::path::{Choice, Pick};
use super::races::Use;
use super::seq_cst::Target;
use super::sleep::Access;
use super::{Site, address, attempt, callers, cells, driver, take_turn, with};
use crate::steps::{self, Action, Effective, Shape, Unusual};

/// An atomic as its public type passes it.
pub struct Atomic<'a> {
    pub handle: &'a Handle,
    pub shape: Shape,
    /// Not zero if `get_mut` has lent `shape.initial` out, which is then the present value.
    pub lent: &'a Cell<u8>,
}

#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Load,
    Store(u64),
    /// With the name of its method.
    Update(&'static str, &'a dyn Fn(u64) -> u64),
    Exchange {
        expected: u64,
        new: u64,
        is_weak: bool,
    },
}

impl Operation<'_> {
    /// What it writes, if it comes after a write of `found`.
    pub fn result(&self, found: u64) -> Option<u64> {
        match *self {
            Self::Load => None,
            Self::Store(value) => Some(value),
            Self::Update(_, change) => Some(change(found)),
            Self::Exchange { expected, new, .. } => (found == expected).then_some(new),
        }
    }

    pub fn reads(&self) -> bool {
        !matches!(self, Self::Store(_))
    }
}

pub struct Call<'a> {
    pub site: Site,
    pub operation: Operation<'a>,
    /// The ordering if it writes, and if it only reads.
    pub writing: Effective,
    pub reading: Effective,
}

impl Call<'_> {
    /// How the trace shows the call, if its atomic has been dropped.
    fn as_plain_access(&self) -> Action {
        if matches!(self.operation, Operation::Load) { Action::ReadCell } else { Action::WriteCell }
    }
}

impl Atomic<'_> {
    /// Returns the value that it found: `Ok` if it wrote, and `Err` if not.
    pub fn perform(&self, call: &Call<'_>) -> Result<u64, u64> {
        let id = attempt(|execution| self.resolve(execution, call.site, call.as_plain_access()));
        take_turn(State::Ready);
        attempt(|execution| execution.access_atomically(id.index as usize, call))
    }

    /// Returns the latest value. `action` is `ReadCell` or `WriteCell`.
    pub fn access_plainly(&self, site: Site, action: Action) -> u64 {
        let id = attempt(|execution| self.resolve(execution, site, action));
        cells::access_plainly(id, site, action);
        with(|execution| execution.objects[id.index as usize].state)
    }

    pub fn resolve(
        &self,
        execution: &mut Execution,
        site: Site,
        action: Action,
    ) -> Result<Id, Failure> {
        let id = self.handle.resolve(execution, self.shape, site, action)?;
        if self.lent.replace(0) != 0 {
            execution.note_value(self.shape.initial);
            let object = &mut execution.objects[id.index as usize];
            object.state = self.shape.initial;
            object.word.overwrite(object.state);
        }
        Ok(id)
    }
}

/// A fence is no step of the search, because it conflicts with nothing.
pub fn fence(site: Site, written: Ordering) {
    let callers = callers::here(callers::OF_A_STEP);
    let order = driver::effective(site, &callers, Effective::new(steps::Access::Fence, 0, written));
    attempt(|execution| execution.check_length());
    with(|execution| {
        execution.record_ordered((site, callers), None, Action::Fence, order);
        if order.ordering != Relaxed {
            // The fence's own event comes after what it acquires, and is part of what it releases.
            execution.thread().view.fence(order.ordering);
            execution.add_event(None, order.ordering == SeqCst);
            execution.thread().view.fence(order.ordering);
        }
    });
}

impl Execution {
    /// Notes whether a value in an atomic may be an address on the heap.
    pub fn note_value(&mut self, value: u64) {
        const ADDRESSES: std::ops::Range<u64> = 1 << 32..1 << 48;
        self.has_addresses |=
            ADDRESSES.contains(&(value % ADDRESSES.end)) && value.count_ones() > 8;
    }

    /// Tells the search of a step on an atomic that is no atomic access.
    pub fn add_access(&mut self, index: usize, site: Site, access: Access) {
        self.search.expect(index, address(site));
        self.search.access(self.objects.for_search(index), access, 0, None);
    }

    /// A Relaxed load that has no choice, as the kernel makes it. The thread can't go back behind it.
    pub fn read_latest(&mut self, index: usize, site: Site) -> u64 {
        let (write, value) = (self.objects[index].word.latest(), self.objects[index].state);
        let time = self.add_event(Some(Target { word: index, write, writes: false }), false);
        let (is_seq_cst, is_old) = (false, false);
        let visit = Visit { time, write, writes: false, is_seq_cst, is_old, site: address(site) };
        self.objects[index].word.visits.push(visit);
        self.look(site, index, value, false);
        value
    }

    fn access_atomically(
        &mut self,
        index: usize,
        call: &Call<'_>,
    ) -> Result<Result<u64, u64>, Failure> {
        self.check_alive(index, call.site, call.as_plain_access())?;
        let callers = callers::here(callers::OF_A_STEP);
        let [writing, reading] =
            [call.writing, call.reading].map(|order| driver::effective(call.site, &callers, order));
        let call = &Call { writing, reading, ..*call };
        self.search.expect(index, address(call.site));
        let Choice { pick, cost } = self.choose_write(index, call);
        let (Pick::Read(source) | Pick::WriteAfter(source) | Pick::FailSpuriously(source)) = pick
        else {
            unreachable!("an access picks a write");
        };
        let write = self.objects[index].word.write(source);
        let (found, source_step) = (write.value, write.step);
        let new = call.operation.result(found).filter(|_| matches!(pick, Pick::WriteAfter(_)));
        let order = if new.is_some() { call.writing } else { call.reading };
        if call.operation.reads() {
            self.threads[self.current].view.read(write, order.ordering);
        }

        let (action, unusual) = describe(&call.operation, new, found, source_step, cost);
        let step = self.record_ordered((call.site, callers), Some(index), action, order);
        if cost.unusual {
            self.log.mark(unusual);
        }
        self.check_use(index, if new.is_some() { Use::Store } else { Use::Load }, step)?;

        let (writes, is_seq_cst) = (new.is_some(), order.ordering == SeqCst);
        let access = if writes { Access::Write } else { Access::Read };
        self.search.access(self.objects.for_search(index), access, 0, None);
        let write = if writes { self.objects[index].word.next_index() } else { source };
        let time = self.add_event(Some(Target { word: index, write, writes }), is_seq_cst);
        let site = address(call.site);
        let released = self.view().published(order.ordering);
        let object = &mut self.objects[index];
        object.word.visits.push(Visit { time, write, writes, is_seq_cst, is_old: cost.old, site });
        if let Some(value) = new {
            let new = NewWrite { value, released, step, is_update: call.operation.reads() };
            object.word.insert(source, new, self.search.now());
            object.state = object.word.write(object.word.latest()).value;
            self.note_value(value);
        }
        let value = new.unwrap_or(found);
        self.look(call.site, index, value, value != found);
        Ok(if writes { Ok(found) } else { Err(found) })
    }
}

/// The step for the trace, and what is unusual about it if its cost says that something is.
fn describe(
    operation: &Operation<'_>,
    new: Option<u64>,
    found: u64,
    source: usize,
    cost: Cost,
) -> (Action, Unusual) {
    let update = |method, value| (Action::Update { method, value, source }, Unusual::EarlyWrite);
    let failed = Action::FailedExchange { value: found, source };
    match (operation, new) {
        (Operation::Load, _) => {
            (Action::Load { value: found, source, old: cost.old }, Unusual::SeqCstOrder)
        }
        (&Operation::Store(value), _) => (Action::Store { value }, Unusual::EarlyWrite),
        (Operation::Update(method, _), Some(value)) => update(method, value),
        (_, Some(value)) => update("CAS", value),
        (_, None) if cost.spurious.is_some() => (failed, Unusual::SpuriousFailure),
        (_, None) => (failed, Unusual::OldExchange),
    }
}
