//! Suspends one thread before each of its shared accesses in turn, and runs the others.
//!
//! The checker needs every thread to end, so the suspended thread is let go once the others have finished
//! or are stuck. Nothing after that counts.

use std::cell::{Cell, RefCell};

use lockfree_games::sync::shim::watch::{Next, watch};
use lockfree_games::sync::shim::{note, thread_number, waiting_for_a_mutex};
use loom::thread::{self, Thread};

use crate::explore::Preemptions::LoomUpTo;
use crate::explore::{asleep, explore, start};
use crate::paths::Place;

/// The threads are stuck if they make this many accesses after the suspension, and are not done.
const PATIENCE: usize = 100;
/// The first thread to be spawned.
const SUSPENDED: usize = 1;

type Job = Box<dyn FnMut()>;
/// Picks an execution by where its thread is suspended, and by whether the others are stuck.
type IsWanted = fn(Place, bool) -> bool;

/// A job's handles are dropped only after the check, since dropping is not the operation under test.
pub struct Scene(Vec<Job>);

impl Scene {
    pub fn suspending(job: impl FnMut() + 'static) -> Self {
        Self(vec![Box::new(job)])
    }

    /// Adds a thread that has to finish.
    pub fn running(mut self, job: impl FnMut() + 'static) -> Self {
        self.0.push(Box::new(job));
        self
    }
}

/// What the executions of one scene have shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    /// The executions in which a thread was suspended before the others had finished.
    pub suspensions: usize,
    pub stuck: bool,
    /// The most accesses that one of the other threads made.
    pub most_steps: usize,
    /// The most accesses that the first thread began.
    longest_run: usize,
}

#[derive(Default)]
struct Execution {
    /// The first thread is suspended after this many accesses.
    allowed: usize,
    steps: [usize; loom::MAX_THREADS],
    unfinished: usize,
    /// With the access that it was about to make.
    suspended: Option<(Thread, Place)>,
    steps_since: usize,
    over: bool,
}

std::thread_local! {
    static STATE: RefCell<(Execution, Findings)> = RefCell::default();
    static IS_WANTED: Cell<IsWanted> = const { Cell::new(|_, _| false) };
}

fn state<R>(with: impl FnOnce(&mut Execution, &mut Findings) -> R) -> R {
    STATE.with_borrow_mut(|(execution, findings)| with(execution, findings))
}

/// Stops at the first point of suspension that leaves the others stuck.
pub fn at_every_access(scene: fn() -> Scene) -> Findings {
    STATE.take();
    for allowed in 0.. {
        explore(LoomUpTo(2), &[], move || play(scene(), allowed));
        if state(|_, findings| findings.stuck || findings.longest_run <= allowed) {
            break;
        }
    }
    STATE.take().1
}

/// Panics at the end of the first execution that is wanted, so that `cargo explain` gets its trace.
pub fn show(scene: fn() -> Scene, is_wanted: IsWanted) {
    IS_WANTED.set(is_wanted);
    at_every_access(scene);
}

fn play(Scene(jobs): Scene, allowed: usize) {
    let unfinished = jobs.len() - 1;
    state(|execution, _| *execution = Execution { allowed, unfinished, ..Execution::default() });
    watch(before);
    let launch = |mut job: Job| {
        start(move || {
            job();
            after_a_job();
            job
        })
    };
    let threads: Vec<_> = jobs.into_iter().map(launch).collect();
    let jobs: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    drop(jobs);
}

fn before(next: Next) {
    let thread = thread_number();
    if state(|execution, _| execution.over) {
        return;
    }
    if let Next::Access(place) = next {
        let suspend = state(|execution, findings| {
            execution.steps[thread] += 1;
            execution.steps_since += usize::from(execution.suspended.is_some());
            let record = if thread == SUSPENDED {
                &mut findings.longest_run
            } else {
                &mut findings.most_steps
            };
            *record = execution.steps[thread].max(*record);
            thread == SUSPENDED && execution.steps[thread] > execution.allowed
        });
        if suspend {
            note(place, "is suspended");
            state(|execution, findings| {
                execution.suspended = Some((thread::current(), place));
                findings.suspensions += 1;
            });
        }
    }
    judge();
    while thread == SUSPENDED && state(|execution, _| execution.suspended.is_some()) {
        thread::park();
    }
}

fn after_a_job() {
    if thread_number() != SUSPENDED {
        state(|execution, _| execution.unfinished -= 1);
        judge();
    }
}

/// Ends the check if the others have finished or are stuck.
fn judge() {
    let (place, unfinished, steps) =
        state(|e, _| (e.suspended.as_ref().map(|(_, place)| *place), e.unfinished, e.steps_since));
    let verdict = match place {
        _ if unfinished == 0 => "still finishes",
        Some(_) if steps > PATIENCE => "retries for as long as the first is suspended",
        Some(_) if asleep() + waiting_for_a_mutex() == unfinished => {
            "sleeps for as long as the first is suspended"
        }
        _ => return,
    };
    let is_stuck = unfinished > 0;
    if is_stuck {
        state(|_, findings| findings.stuck = true);
        loom::skip_branch();
    }
    let suspended = state(|execution, _| {
        execution.over = true;
        execution.suspended.take()
    });
    if place.is_some_and(|place| IS_WANTED.get()(place, is_stuck)) {
        panic!("The second thread {verdict}.");
    }
    suspended.filter(|_| thread_number() != SUSPENDED).inspect(|(thread, _)| thread.unpark());
}
