//! The state of one execution, and which of its threads can run.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use super::clock::{Clock, MAX_THREADS, ThreadSet, Time};
use super::data::Snapshot;
use super::failure::{Failure, Panics};
use super::frees::Free;
use super::handle::{self, Birth};
use super::leaks::Allocations;
use super::memory::View;
use super::object::{Id, Objects};
use super::search::{Condition, Search, Turn};
use super::seq_cst::{Event, Events, Target};
use super::spinning::Spinner;
use super::trace::Log;
use crate::steps::Coverage;

/// What a thread waits for.
#[derive(Clone, Copy)]
pub enum State {
    Ready,
    /// It is ready, but asks for another thread to run.
    Yielded,
    /// It has yielded so often that the thread that has waited longest runs next.
    YieldedOften,
    /// Until the state of this object meets the condition.
    Blocked(usize, Condition),
    /// It is in a spin loop: see `spinning`.
    Parked,
    Finished,
}

pub struct Thread {
    pub state: State,
    pub view: View,
    pub name: Option<Arc<str>>,
    /// Its state is 1 if `unpark` has left a token.
    pub token: Id,
    /// Its state is 1 if a condition variable or a barrier has woken the thread.
    pub wake_up: Id,
    /// Its state is 1 once the thread has finished.
    pub exit: Id,
    /// Each thread-local by the address of its key. A value that has been destroyed is `None`.
    pub locals: Vec<(usize, Option<Rc<dyn Any>>)>,
}

/// A thread that has no coroutine yet.
pub struct Spawned {
    pub work: Box<dyn FnOnce()>,
    pub stack_size: Option<usize>,
}

pub struct Execution {
    /// No two executions in this process have the same.
    pub serial: u32,
    pub current: usize,
    pub threads: Vec<Thread>,
    pub spawned: Vec<Spawned>,
    pub objects: Objects,
    /// A word and a thread, for each sleep on a futex. The first has slept longest.
    pub futex_queue: Vec<(usize, usize)>,
    pub events: Events,
    pub search: Search,
    pub spinners: [Spinner; MAX_THREADS],
    /// The call sites of the loops that have turned out to be endless, in any execution.
    pub endless: Vec<usize>,
    pub log: Log,
    pub allocations: Allocations,
    pub frees: Vec<Free>,
    pub snapshots: Vec<Snapshot>,
    pub panics: Panics,
    pub failure: Option<Failure>,
    pub most_steps: usize,
    /// Whether an atomic has held an address. The allocator doesn't repeat those.
    pub has_addresses: bool,
    /// Whether the model has called `skip_branch`.
    pub is_skipping: bool,
    /// As in [`Searched`](crate::steps::Searched), for all the executions so far.
    pub has_checked: bool,
    /// Whether it belongs to no model: see `outside`.
    pub is_outside: bool,
}

impl Execution {
    pub fn new(search: Search, most_steps: usize) -> Self {
        Self {
            serial: handle::next_serial(),
            current: 0,
            threads: Vec::new(),
            spawned: Vec::new(),
            objects: Objects::default(),
            futex_queue: Vec::new(),
            events: Events::default(),
            search,
            spinners: Default::default(),
            endless: Vec::new(),
            log: Log::default(),
            allocations: Allocations::default(),
            frees: Vec::new(),
            snapshots: Vec::new(),
            panics: Panics::default(),
            failure: None,
            most_steps,
            has_addresses: false,
            is_skipping: false,
            has_checked: false,
            is_outside: false,
        }
    }

    /// Forgets an execution that has ended well.
    pub fn reset(&mut self) {
        (self.serial, self.current) = (handle::next_serial(), 0);
        (self.has_addresses, self.is_skipping) = (false, false);
        self.threads.clear();
        self.objects.clear();
        self.futex_queue.clear();
        self.events.clear();
        self.log.clear();
        self.allocations.clear();
        self.frees.clear();
        self.panics = Panics::default();
    }

    pub fn set_exploring(&mut self, is_exploring: bool) {
        self.search.is_frozen = !is_exploring || self.is_skipping;
        if self.search.is_frozen {
            self.search.limit_coverage(Coverage::Bounded);
        }
    }

    pub fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.current]
    }

    pub fn view(&self) -> &View {
        &self.threads[self.current].view
    }

    /// What a value that is made now is stamped with.
    #[inline]
    pub fn now(&self) -> Birth {
        let time = self.threads.get(self.current).map(|t| t.view.happened.next(self.current));
        Birth::new(self.serial, time.unwrap_or_default(), self.log.len())
    }

    /// An object that no trace shows.
    pub fn new_object(&mut self, state: u64) -> Id {
        let index = self.objects.add(state, self.objects.count());
        Id { execution: self.serial, index: index as u32 }
    }

    /// The index of an object that is about to be used.
    pub fn index(&self, id: Id) -> Result<usize, Failure> {
        let is_ours = id.execution == self.serial;
        if is_ours { Ok(id.index as usize) } else { Err(Failure::FromOutside) }
    }

    /// Adds an event to the running thread.
    #[inline]
    pub fn add_event(&mut self, target: Option<Target>, is_seq_cst: bool) -> Time {
        let happened = &mut self.threads[self.current].view.happened;
        let time = happened.tick(self.current);
        self.events.push(Event { time, happened: *happened, target, is_seq_cst });
        time
    }

    /// All that the running thread has done or learnt, for another thread to acquire.
    #[inline]
    pub fn release(&mut self) -> Clock {
        self.add_event(None, false);
        self.view().happened
    }

    pub fn acquire(&mut self, released: &Clock) {
        self.thread().view.happened.join(released);
    }

    /// Returns the new thread's number. Spawning is no step, because it conflicts with nothing.
    pub fn spawn(&mut self, name: Option<Arc<str>>, spawned: Spawned) -> Result<usize, Failure> {
        let number = self.threads.len();
        self.spawned.push(spawned);
        if number == if self.is_outside { 1 } else { MAX_THREADS } {
            return Err(Failure::TooManyThreads);
        }
        let mut view = View::default();
        if number > 0 {
            view = View::starting_after(self.release());
            self.search.enable(number);
        }
        self.spinners[number].reset();
        let [token, wake_up, exit] = [0; 3].map(|state| self.new_object(state));
        self.threads.push(Thread {
            state: State::Ready,
            view,
            name,
            token,
            wake_up,
            exit,
            locals: Vec::new(),
        });
        Ok(number)
    }

    fn threads_where(&self, holds: impl Fn(State) -> bool) -> ThreadSet {
        let matching = self.threads.iter().enumerate().filter(|(_, thread)| holds(thread.state));
        matching.fold(ThreadSet::EMPTY, |set, (index, _)| set | ThreadSet::only(index))
    }

    pub fn is_alone(&self) -> bool {
        (self.enabled() - ThreadSet::only(self.current)).is_empty()
    }

    fn enabled(&self) -> ThreadSet {
        self.threads_where(|state| match state {
            State::Ready | State::Yielded | State::YieldedOften => true,
            State::Blocked(object, holds) => holds(self.objects[object].state),
            State::Parked | State::Finished => false,
        })
    }

    pub fn has_finished(&self) -> bool {
        self.threads.iter().all(|thread| matches!(thread.state, State::Finished))
    }

    /// The running thread waits in `state`. Makes the thread that takes the next step the current one.
    pub fn schedule(&mut self, state: State) -> Result<(), Failure> {
        self.thread().state = state;
        self.panics.forget_caught();
        self.check_repetition()?;
        if self.search.counted_steps() >= self.most_steps {
            return Err(Failure::TooManySteps);
        }
        let mut enabled = self.enabled();
        if enabled.is_empty() {
            let parked = self.threads_where(|state| matches!(state, State::Parked));
            match self.search.least_recent(parked) {
                Some(thread) => enabled = ThreadSet::only(thread),
                None if self.has_finished() => return Ok(()),
                None => return Err(Failure::Deadlock),
            }
        }
        let (can_go_on, others) =
            (enabled.contains(self.current), enabled - ThreadSet::only(self.current));
        let (mut free, mut running) = (enabled, None);
        match state {
            State::Ready | State::Blocked(..) if can_go_on => {
                (free, running) = (enabled - others, Some(self.current));
            }
            State::Blocked(object, _) => self.search.block_on(self.objects.key(object)),
            State::Yielded if !others.is_empty() => free = others,
            State::YieldedOften => {
                free = self.search.least_recent(others).map_or(enabled, ThreadSet::only);
                // Nothing else would keep a search with no bound from being unfair for ever.
                if !self.search.budget.is_bounded() {
                    enabled = free;
                }
            }
            _ => {}
        }
        let has_yielded = matches!(state, State::Yielded | State::YieldedOften | State::Parked);
        let turn = Turn { enabled, free, running, has_yielded, objects: self.objects.count() };
        self.current = self.search.next_thread(&turn);
        self.thread().state = State::Ready;
        Ok(())
    }

    /// A model that compares addresses may take another way when the allocator reuses one. That is not
    /// its fault, so the search goes on, and says afterwards that it was not complete.
    pub fn check_repetition(&self) -> Result<(), Failure> {
        let is_at_fault = self.search.has_diverged() && !self.has_addresses;
        if is_at_fault { Err(Failure::NotDeterministic) } else { Ok(()) }
    }
}
