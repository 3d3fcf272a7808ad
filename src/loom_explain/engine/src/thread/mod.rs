//! In place of `std::thread`. A panic that ends any thread fails the model, so `join` never returns one.

#![allow(missing_docs, reason = "the functions are as in std and in loom")]

mod local;
mod scope;

use std::panic::Location;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, PoisonError};
pub use std::thread::{Result, panicking};
use std::time::Duration;
use std::{fmt, io};

pub use local::{AccessError, LocalKey};
pub use scope::{Scope, ScopedJoinHandle, scope};

use crate::runtime::blocking::{Call, Effect};
use crate::runtime::bound::Spurious;
use crate::runtime::execution::{Execution, Spawned};
use crate::runtime::object::Id;
use crate::runtime::{Site, attempt, data, spinning, with};
use crate::steps::{Action, Verb};
use crate::sync::opaque_debug;

/// As on loom, no later execution has the same one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId {
    execution: usize,
    number: usize,
}

impl fmt::Debug for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ThreadId({})", self.number)
    }
}

#[derive(Clone, Debug)]
pub struct Thread {
    id: ThreadId,
    name: Option<Arc<str>>,
    token: Id,
    exit: Id,
}

impl Thread {
    fn of(execution: &Execution, number: usize) -> Self {
        let thread = &execution.threads[number];
        Self {
            id: ThreadId { execution: execution.serial as usize, number },
            name: thread.name.clone(),
            token: thread.token,
            exit: thread.exit,
        }
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    #[track_caller]
    pub fn unpark(&self) {
        let call = Call { id: self.token, site: Location::caller() };
        call.give_token();
        call.record(Action::Call(Verb::Unpark(self.id.number)));
    }

    fn join(&self, site: Site) {
        let call = Call { id: self.exit, site };
        call.begin(Verb::Join(self.id.number));
        await_exit(call);
        call.record(Action::Call(Verb::Join(self.id.number)));
    }
}

fn await_exit(call: Call) {
    call.step_when(|state| state == 1, &|_| Effect::read(Acquire));
}

pub fn current() -> Thread {
    with(|execution| Thread::of(execution, execution.current))
}

/// Lets another thread run. A loop that waits should call this, but the search also notices most that don't.
#[track_caller]
pub fn yield_now() {
    let site = Location::caller();
    if spinning::yield_at(site) {
        with(|execution| execution.record_ignored_yield(site));
    }
}

#[track_caller]
fn own_token() -> Call {
    Call { id: with(|execution| execution.thread().token), site: Location::caller() }
}

#[track_caller]
pub fn park() {
    own_token().take_token(Spurious::WakeUp);
}

/// It may time out at any moment, whatever the duration is.
#[track_caller]
pub fn park_timeout(_: Duration) {
    own_token().take_token_or_time_out();
}

#[track_caller]
pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(work: F) -> JoinHandle<T> {
    Builder::new().spawn_here(work)
}

#[derive(Debug)]
pub struct Builder {
    name: Option<String>,
    stack_size: Option<usize>,
}

impl Builder {
    #[allow(clippy::new_without_default, reason = "std's has none")]
    pub fn new() -> Self {
        Self { name: None, stack_size: None }
    }

    pub fn name(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    /// A stack is never smaller than 8 MiB.
    pub fn stack_size(self, size: usize) -> Self {
        Self { stack_size: Some(size), ..self }
    }

    #[track_caller]
    pub fn spawn<F, T>(self, work: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        Ok(self.spawn_here(work))
    }

    #[track_caller]
    fn spawn_here<F: FnOnce() -> T + 'static, T: 'static>(self, work: F) -> JoinHandle<T> {
        let (result, work) = keep_result(work);
        JoinHandle { thread: self.start(Box::new(work), Location::caller()), result }
    }

    fn start(self, work: Box<dyn FnOnce()>, site: Site) -> Thread {
        let work = Box::new(move || {
            work();
            local::destroy_all();
            let id = with(|execution| execution.thread().exit);
            Call { id, site }.step(&|_| Effect::write(1, Release));
        });
        attempt(|execution| {
            let spawned = Spawned { work, stack_size: self.stack_size };
            let number = execution.spawn(self.name.map(Arc::from), spawned)?;
            execution.record(site, None, Action::Call(Verb::Spawn(number)));
            Ok(Thread::of(execution, number))
        })
    }
}

/// The lock is never contended. It only makes a handle `Send`.
type Slot<T> = Arc<Mutex<Option<T>>>;

/// Returns where the result will be, and the work that puts it there.
fn keep_result<T>(work: impl FnOnce() -> T) -> (Slot<T>, impl FnOnce()) {
    let slot = Arc::new(Mutex::new(None));
    let theirs = Arc::clone(&slot);
    let work = move || {
        let result = work();
        *theirs.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    };
    (slot, work)
}

pub struct JoinHandle<T> {
    thread: Thread,
    result: Slot<T>,
}

opaque_debug!(JoinHandle<T>);

impl<T> JoinHandle<T> {
    #[track_caller]
    pub fn join(self) -> Result<T> {
        self.thread.join(Location::caller());
        let result = self.result.lock().unwrap_or_else(PoisonError::into_inner).take();
        Ok(result.expect("the thread has finished"))
    }

    pub fn thread(&self) -> &Thread {
        &self.thread
    }
}

/// The work of a model's own thread. Statics are dropped last, so any other destructor can use them.
pub(crate) fn run_main(model: &dyn Fn()) {
    model();
    let mut next = 1;
    loop {
        local::destroy_all();
        while let Some(id) = with(|execution| execution.threads.get(next).map(|thread| thread.exit))
        {
            await_exit(Call { id, site: Location::caller() });
            next += 1;
        }
        // A static's destructor gets new thread-locals.
        with(|execution| execution.thread().locals.clear());
        if !data::drop_a_static() {
            return;
        }
    }
}
