//! Records the steps of an execution, and lets a model stop a thread before any of them.

use std::cell::{Cell, RefCell};
use std::panic::Location;

use super::statics::ending_thread;
use super::thread_number;
use super::weaken::Effective;

pub type Place = &'static Location<'static>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub thread: usize,
    pub place: Place,
    pub object: Option<Object>,
    pub action: Action,
    pub ordering: Option<Effective>,
}

/// An atomic or a cell, named by the index of the step that created it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object(pub usize);

/// How an atomic began. A `bool` has 1 bit, and a cell has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape {
    pub bits: u32,
    pub initial: u64,
}

/// `source` is the index of the step whose write was read. An `old` one is not the latest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Create(Shape),
    Load { value: u64, source: usize, old: bool },
    Store { value: u64 },
    Update { method: &'static str, value: u64, source: usize },
    FailedExchange { value: u64, source: usize },
    Fence,
    ReadCell,
    WriteCell,
    Sleep,
    TimeOut,
    StayAwake,
    WakeUp,
    Wake { woken: usize },
    Suspend,
}

impl Action {
    /// What the word holds afterwards, as far as the thread knows.
    pub fn value(self) -> Option<u64> {
        match self {
            Self::Load { value, .. }
            | Self::Store { value }
            | Self::Update { value, .. }
            | Self::FailedExchange { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The index of the step whose write this reads.
    pub fn source(self) -> Option<usize> {
        match self {
            Self::Load { source, .. }
            | Self::Update { source, .. }
            | Self::FailedExchange { source, .. } => Some(source),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The access that each thread began last. If loom finds a race there, it never becomes a step.
    pub begun: [Option<(Place, Option<Object>)>; loom::MAX_THREADS],
    /// How many steps came before the model started a second thread, if it said so.
    pub setup: Option<usize>,
    /// How many loads have missed the latest write.
    pub old_reads: usize,
}

/// What the running thread is about to do.
#[derive(Clone, Copy)]
pub enum Next {
    Access(Place),
    /// It may sleep until another thread wakes it.
    Sleep,
}

std::thread_local! {
    static RECORDING: Cell<bool> = const { Cell::new(false) };
    static TRACE: RefCell<Trace> = RefCell::default();
    static WATCHER: Cell<Option<fn(Next)>> = const { Cell::new(None) };
    static OLD_READ_LIMIT: Cell<usize> = const { Cell::new(usize::MAX) };
    static LIMIT_REACHED: Cell<bool> = const { Cell::new(false) };
}

/// Records from now on. In each execution, at most `old_reads` loads miss the latest write.
pub fn start_recording(old_reads: usize) {
    RECORDING.set(true);
    OLD_READ_LIMIT.set(old_reads);
    LIMIT_REACHED.set(false);
}

/// Whether the limit on old reads has ruled out any execution.
pub fn limit_reached() -> bool {
    LIMIT_REACHED.get()
}

/// The present execution so far.
pub fn recorded() -> Trace {
    TRACE.with_borrow(Trace::clone)
}

pub fn end_setup() {
    TRACE.with_borrow_mut(|trace| _ = trace.setup.get_or_insert(trace.steps.len()));
}

/// Calls `watcher` before every access, for the rest of this execution.
pub fn watch(watcher: fn(Next)) {
    thread_number();
    WATCHER.set(Some(watcher));
}

/// Adds a step by the running thread, and returns its index.
pub fn record(
    place: Place,
    object: Option<Object>,
    action: Action,
    ordering: Option<Effective>,
) -> usize {
    if !RECORDING.get() {
        return 0;
    }
    let step = Step { thread: thread_number(), place, object, action, ordering };
    TRACE.with_borrow_mut(|trace| {
        trace.steps.push(step);
        trace.steps.len() - 1
    })
}

pub(super) fn reset() {
    TRACE.take();
    WATCHER.take();
}

pub(super) fn create(place: Place, shape: Shape) -> Object {
    Object(record(place, None, Action::Create(shape), None))
}

pub(super) fn before_access(place: Place, object: Option<Object>) {
    // Loom can't park a thread that is ending.
    if let Some(watcher) = WATCHER.get().filter(|_| ending_thread().is_none()) {
        watcher(Next::Access(place));
    }
    if RECORDING.get() {
        let thread = thread_number();
        TRACE.with_borrow_mut(|trace| trace.begun[thread] = Some((place, object)));
    }
}

pub(super) fn before_sleep() {
    if let Some(watcher) = WATCHER.get() {
        watcher(Next::Sleep);
    }
}

/// Counts a load that misses the latest write, unless that would pass the limit.
pub(super) fn admit_old_read() -> bool {
    let admitted = TRACE.with_borrow_mut(|trace| {
        trace.old_reads += 1;
        trace.old_reads <= OLD_READ_LIMIT.get()
    });
    if !admitted {
        LIMIT_REACHED.set(true);
    }
    admitted
}
