//! The ways in which an execution fails, and what the user is told.
//!
//! A failure that the engine finds is no panic in the thread that caused it, where the model could catch
//! it. That thread just stops, and `check` panics. Each message begins as loom's does, for the tests that
//! expect one.

use std::any::Any;
use std::panic::{self, PanicHookInfo};
use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use super::clock::MAX_THREADS;
use super::execution::Execution;
use super::races::{Use, Used};
use super::{Site, coroutine, driver, leaks, outside, runner, signals, try_with, with};
use crate::steps::{Cause, Ended, Place};

/// The words are loom's.
const OUTSIDE_A_MODEL: &str = "cannot access Loom execution state from outside a Loom model";
const STD_THREAD: &str = "A std thread has used one of loom's types while a model was running. \
    Start the threads of a model with `loom::thread::spawn`.";
const UNSEEN_ORDER: &str = "If the object is published through std's types, such as a std Mutex or a \
    static OnceLock, the model can't see that order: use loom's types there.";

pub type Payload = Box<dyn Any + Send>;

pub enum Failure {
    /// A panic has ended a thread.
    Panic(Payload),
    /// A panic couldn't unwind, so std was about to abort the process.
    Abort,
    /// The earlier access, and the last step.
    DataRace(Box<[Used; 2]>),
    Deadlock,
    UseAfterFree,
    Leak(leaks::Kind, Site),
    TooManySteps,
    TooManyThreads,
    NotDeterministic,
    FromOutside,
    StdThread,
}

/// Ends the execution. The running thread is never resumed.
#[cold]
pub fn stop(failure: Failure) -> ! {
    if !coroutine::is_running() {
        outside::give_up();
    }
    with(|execution| execution.failure = Some(failure));
    coroutine::suspend();
    unreachable!("a failed execution was resumed");
}

static HAS_STD_THREAD: AtomicBool = AtomicBool::new(false);

#[cold]
pub fn outside_a_model() -> ! {
    // The thread is ending, and its execution has gone.
    if outside::is_in_use() {
        outside::give_up();
    }
    // Without a driver, other tests share this process. The test harness names their threads.
    if runner::is_running() && (driver::is_present() || thread::current().name().is_none()) {
        HAS_STD_THREAD.store(true, Relaxed);
        panic!("{STD_THREAD}");
    }
    panic!("{OUTSIDE_A_MODEL}. Use loom's types only inside `loom::model`.");
}

/// The model fails even if it has ignored that thread's panic.
pub fn take_std_thread() -> Option<Failure> {
    HAS_STD_THREAD.swap(false, Relaxed).then_some(Failure::StdThread)
}

/// A panic may be caught, so it is only noted. The destructors that it runs are left out of its trace.
struct Panic {
    message: String,
    location: Option<String>,
    steps: usize,
}

#[derive(Default)]
pub struct Panics {
    all: Vec<Panic>,
    /// The first of them that may still be unwinding.
    unwinding: Option<usize>,
}

impl Panics {
    pub fn forget_caught(&mut self) {
        self.unwinding.take_if(|_| !thread::panicking());
    }
}

pub fn install_panic_hook() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if note_panic(info) && cannot_unwind(info) {
                // The test harness's hook would expect the abort, and lock stdout for ever.
                eprintln!("{info}");
                signals::catch_the_next_abort();
            } else {
                usual(info);
            }
        }));
    });
}

/// Returns whether the panic is in a model.
fn note_panic(info: &PanicHookInfo<'_>) -> bool {
    let noted = try_with(|execution| {
        let location = info.location().map(ToString::to_string);
        let Panics { all, unwinding } = &mut execution.panics;
        unwinding.get_or_insert(all.len());
        let message = text_of(info.payload()).into();
        all.push(Panic { message, location, steps: execution.log.len() });
    });
    noted.is_some()
}

/// Whether std will abort after this panic. On stable Rust, only the message tells.
fn cannot_unwind(info: &PanicHookInfo<'_>) -> bool {
    const STARTS: [&str; 5] = [
        "panic in a destructor during cleanup",
        "panic in a function that cannot unwind",
        "unsafe precondition(s) violated",
        "misaligned pointer dereference",
        "null pointer dereference",
    ];
    STARTS.iter().any(|start| text_of(info.payload()).starts_with(start))
}

fn text_of(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref().copied()).unwrap_or_default()
}

/// A failed execution, and the panic that `check` is to end with.
pub struct Report {
    pub ended: Ended,
    payload: Option<Payload>,
}

impl Report {
    /// For a broken rule that no execution shows.
    pub fn described(message: String) -> Self {
        let ended = Ended { message, cause: Some(Cause::Described), ..Ended::default() };
        Self { ended, payload: None }
    }

    /// `execution` has stopped with `failure`.
    pub fn new(execution: &mut Execution, failure: Failure) -> Self {
        execution.panics.forget_caught();
        let Panics { all, unwinding } = &execution.panics;
        // Whatever goes wrong while a panic is unwinding is most likely a result of that panic.
        let first = unwinding.map(|index| &all[index]);
        let panic = first.or_else(|| match &failure {
            Failure::Panic(payload) => {
                all.iter().rfind(|panic| panic.message == text_of(&**payload))
            }
            _ => None,
        });
        let repeated =
            matches!(failure, Failure::TooManySteps).then(|| execution.log.first_round());
        let (up_to_a_round, round) = repeated.flatten().unzip();
        let count = panic.map(|panic| panic.steps).or(up_to_a_round);
        let (mut trace, moved) = execution.log.to_trace(count.unwrap_or(execution.log.len()));
        let names = execution.threads.iter().enumerate();
        trace.names = names.filter_map(|(n, t)| Some((n, t.name.as_deref()?.into()))).collect();
        let (cause, message) = match panic {
            Some(Panic { location, message, .. }) => {
                (Cause::Panic(location.as_deref().and_then(Place::parse)), message.clone())
            }
            None => failure.describe(execution, &moved, round),
        };
        let payload = match failure {
            _ if first.is_some() => Some(Box::new(message.clone()) as Payload),
            Failure::Panic(payload) => Some(payload),
            _ => None,
        };
        Self { ended: Ended { trace, message, cause: Some(cause), ..Ended::default() }, payload }
    }

    #[track_caller]
    pub fn raise(self) -> ! {
        match self.payload {
            // The panic has already been printed.
            Some(payload) => panic::resume_unwind(payload),
            None => panic!("{}", self.ended.message),
        }
    }
}

impl Failure {
    /// `moved` has the index that each step has in the trace. `round` is the length of the last loop.
    fn describe(
        &self,
        execution: &Execution,
        moved: &[usize],
        round: Option<usize>,
    ) -> (Cause, String) {
        let described = |text: &str| (Cause::Described, text.into());
        match self {
            Self::Panic(payload) => (Cause::Panic(None), text_of(&**payload).into()),
            Self::Abort => described("A panic could not unwind."),
            Self::DataRace(uses) => (Cause::DataRace(moved[uses[0].step]), race(execution, **uses)),
            Self::Deadlock => {
                (Cause::Deadlock, "deadlock; every thread that has not finished is waiting".into())
            }
            Self::UseAfterFree => {
                let place = execution.log.place(execution.log.len() - 1);
                (
                    Cause::UseAfterFree,
                    format!("Use after free: {place} uses an object after its drop."),
                )
            }
            Self::Leak(kind, site) => described(&format!("{kind:?} leaked. Allocated: {site}")),
            Self::TooManySteps => {
                let message = "Model exceeded maximum number of branches. Either a loop never ends, or \
                               the model needs a higher `max_branches` (LOOM_MAX_BRANCHES).";
                (Cause::TooManySteps { round }, message.into())
            }
            Self::TooManyThreads => described(&format!(
                "The model starts too many threads. The limit is {MAX_THREADS}, with its own."
            )),
            Self::NotDeterministic => described(
                "The model is not deterministic: it got the same schedule and the same values as in an \
                 earlier execution, but did something else. It must not depend on a clock, on random \
                 numbers, on the order of a HashMap, or on what an earlier execution left in a std static.",
            ),
            Self::FromOutside => described(
                "A thread uses an object that was made outside this execution: before the model, or in an \
                 earlier execution that kept it in a std static. Make it inside the model, in a plain \
                 `static`, or in loom's `lazy_static!`.",
            ),
            Self::StdThread => described(STD_THREAD),
        }
    }
}

fn race(execution: &Execution, [first, second]: [Used; 2]) -> String {
    let what = match (first.kind, second.kind) {
        _ if first.time.thread == second.time.thread && first.kind.writes() => {
            "currently writing to cell"
        }
        _ if first.time.thread == second.time.thread => "currently reading from cell",
        (_, Use::Load) => "Concurrent load and mut accesses",
        (Use::Read, Use::Store) => "Concurrent atomic store and `unsync_load` accesses",
        (_, Use::Store) => "Concurrent atomic store and mut accesses",
        (Use::Store, Use::Read) => "Concurrent `unsync_load` and atomic store",
        (Use::Store, _) => "Concurrent atomic store and unsync mut accesses",
        (Use::Load, _) => "Concurrent atomic load and unsync mut accesses",
        (_, Use::Read) => "Concurrent read and write accesses",
        (Use::Read, _) => "Concurrent read and write accesses to `UnsafeCell`",
        _ => "Concurrent write accesses to `UnsafeCell`",
    };
    let line = |Used { kind, time, step }| {
        format!("\n  {kind:?}: thread #{} @ {}", time.thread, execution.log.place(step))
    };
    let hint = if first.kind == Use::Create { format!("\n{UNSEEN_ORDER}") } else { String::new() };
    format!("Causality violation: {what}.{}{}{hint}", line(first), line(second))
}
