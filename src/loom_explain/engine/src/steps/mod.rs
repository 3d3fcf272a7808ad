//! What a recorded execution consists of. The engine and the program that reads its traces share this
//! module, and nothing else.

mod encoding;
pub mod protocol;

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// Weakest first.
pub const ORDERINGS: [Ordering; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];

pub fn ordering_named(name: &str) -> Option<Ordering> {
    ORDERINGS.into_iter().find(|ordering| format!("{ordering:?}") == name)
}

/// An execution that is handed over to be shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ended {
    pub trace: Trace,
    pub message: String,
    /// `None` if the model chose to show the execution.
    pub cause: Option<Cause>,
    /// The bounds on preemptions of the search that found it, and of the model.
    pub bound: Option<usize>,
    pub model_bound: Option<usize>,
}

/// Why an execution has failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The place is unknown if the test has replaced the panic hook.
    Panic(Option<Place>),
    /// The last step races with the step at this index.
    DataRace(usize),
    Deadlock,
    /// The last step uses an object that has been dropped. An [`Action::Free`] shows where, if that is known.
    UseAfterFree,
    /// If the execution ends in a loop, the trace ends with the first round, which has this many steps.
    TooManySteps {
        round: Option<usize>,
    },
    /// A leak or a broken rule, which the message describes.
    Described,
}

/// What the search of a model did, if no execution failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Searched {
    pub executions: usize,
    pub coverage: Coverage,
    /// Whether it used any of loom's types, apart from running threads and tasks, and sharing by an `Arc`.
    pub has_checked: bool,
}

/// How much of a model was searched, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    /// A search with no bound on preemptions has ended, and has left nothing out.
    Complete,
    /// The same, but it has left out further rounds of a loop that waits or yields.
    ExceptLoops,
    /// The search has ended within the model's bound, or outside the parts that the model excludes.
    Bounded,
    /// Some executions could not be repeated, because the allocator gave other addresses.
    Unrepeatable,
    /// The model's limit on time or on executions stopped the search.
    CutShort,
}

/// A choice that the language allows, and that a trace points out. Loom makes none of them, except for
/// `SeqCstOrder` in some executions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unusual {
    SpuriousFailure,
    SpuriousWakeUp,
    TimeOut,
    /// A write comes before one that has already run, in the word's modification order.
    EarlyWrite,
    /// A CAS fails on a value that has already been overwritten.
    OldExchange,
    /// The order of the SeqCst operations is not the order in which they ran.
    SeqCstOrder,
    /// `notify_one` wakes another thread than the one that has waited longest.
    LaterWaiter,
    /// A thread that yields or spins goes on, though another could run.
    IgnoredYield,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// Each with the index of its step, if the driver has asked for them.
    pub callers: Vec<(usize, Callers)>,
    /// The calls in which threads are blocked.
    pub begun: Vec<Step>,
    /// How many steps came before the model started a second thread.
    pub setup: Option<usize>,
    /// The threads that the model gave a name.
    pub names: Vec<(usize, String)>,
    /// Each with the index of its step.
    pub unusual: Vec<(usize, Unusual)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The model's own thread is 0, and the others follow in the order of spawning.
    pub thread: usize,
    pub place: Place,
    pub object: Option<Object>,
    pub action: Action,
    pub ordering: Option<Effective>,
}

/// The return addresses on a thread's stack, from the innermost call outwards. Each is an offset from the
/// function that is named [`protocol::ANCHOR`].
pub type Callers = Vec<i32>;

/// A call in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub line: u32,
    pub column: u32,
    pub file: &'static str,
}

impl Place {
    pub fn of(location: &'static Location<'static>) -> Self {
        Self { line: location.line(), column: location.column(), file: location.file() }
    }

    /// The reverse of `to_string`. It leaks the file's name.
    pub fn parse(text: &str) -> Option<Self> {
        let [column, line, file] = text.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let file = String::from(file).leak();
        Some(Self { line: line.parse().ok()?, column: column.parse().ok()?, file })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The ordering that an access runs with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effective {
    pub ordering: Ordering,
    /// What the source says.
    pub written: Ordering,
    /// Which of the call's orderings it is, counted from 0.
    pub position: usize,
    pub access: Access,
}

impl Effective {
    pub fn new(access: Access, position: usize, written: Ordering) -> Self {
        Self { ordering: written, written, position, access }
    }

    pub fn as_written(self) -> Self {
        Self { ordering: self.written, ..self }
    }
}

/// What a call does with one of its orderings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    /// Also a CAS that fails.
    Load,
    Store,
    Update,
    Fence,
}

/// An atomic, a cell or a lock, named by the index of the step that created it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(pub usize);

/// How an object began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub holds: Holds,
    pub bits: u32,
    pub initial: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Holds {
    /// It is no atomic.
    #[default]
    Nothing,
    Bool,
    Unsigned,
    Signed,
    Pointer,
}

/// `source` is the index of the step whose write was read. An `old` one is not the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Create(Shape),
    Load {
        value: u64,
        source: usize,
        old: bool,
    },
    Store {
        value: u64,
    },
    Update {
        method: &'static str,
        value: u64,
        source: usize,
    },
    FailedExchange {
        value: u64,
        source: usize,
    },
    Fence,
    ReadCell,
    WriteCell,
    Call(Verb),
    /// A call that has not returned.
    Blocked(Verb),
    Sleep,
    TimeOut,
    StayAwake,
    WakeUp,
    /// A futex's wake call.
    Wake {
        woken: usize,
    },
    Suspend,
    /// Something that a model says it does.
    Note(&'static str),
    /// The drop of the object that a later step still uses. No other drop is a step.
    Free,
}

/// A call on a lock, a condition variable or a channel, or on the thread with this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    Lock,
    ReadLock,
    FailToLock,
    Unlock,
    NotifyOne,
    NotifyAll,
    Send,
    Receive,
    FailToReceive,
    /// At a barrier.
    Arrive,
    /// A value that is made once, such as a `OnceLock`'s.
    Initialize,
    Spawn(usize),
    Join(usize),
    Unpark(usize),
    /// A waker of that thread's `block_on`.
    WakeTask(usize),
    /// These three are on an `AtomicWaker`.
    KeepWaker,
    TakeWaker,
    FindNoWaker,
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

    /// A model that has no such step has probably been given std's types by mistake.
    pub fn is_checked(self) -> bool {
        let only_runs_code =
            matches!(self, Self::Call(Verb::Spawn(_) | Verb::Join(_) | Verb::WakeTask(_)));
        !only_runs_code && !matches!(self, Self::Fence | Self::Sleep | Self::WakeUp | Self::Note(_))
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Store { .. } | Self::Update { .. })
    }
}
