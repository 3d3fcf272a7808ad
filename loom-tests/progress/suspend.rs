//! Suspends one thread before each of its shared accesses in turn, and runs the others.
//!
//! Loom needs every thread to end, so the suspended thread is let go once the others have finished
//! or are stuck. Nothing after that counts.

use std::cell::RefCell;
use std::sync::atomic::Ordering::SeqCst;

use lockfree_games::sync::shim::recorder::log::{self, Next};
use lockfree_games::sync::shim::recorder::search::{is_wanted, show};
use lockfree_games::sync::shim::recorder::steps::{Action, Step};
use lockfree_games::sync::shim::{thread_number, waiting_for_a_mutex};
use loom::thread::{self, Thread};

use crate::explore::Preemptions::UpTo;
use crate::explore::{asleep, explore, start};

/// The threads are stuck if they make this many accesses after the suspension, and are not done.
const PATIENCE: usize = 100;
/// The first thread to be spawned.
const SUSPENDED: usize = 1;

type Job = Box<dyn FnMut()>;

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
    suspended: Option<Thread>,
    steps_since: usize,
    over: bool,
}

std::thread_local! {
    static STATE: RefCell<(Execution, Findings)> = RefCell::default();
}

fn state<R>(with: impl FnOnce(&mut Execution, &mut Findings) -> R) -> R {
    STATE.with_borrow_mut(|(execution, findings)| with(execution, findings))
}

/// Stops at the first point of suspension that leaves the others stuck.
pub fn at_every_access(scene: fn() -> Scene) -> Findings {
    STATE.take();
    for allowed in 0.. {
        explore(UpTo(2), &[], move || play(scene(), allowed));
        if state(|_, findings| findings.stuck || findings.longest_run <= allowed) {
            break;
        }
    }
    STATE.take().1
}

fn play(Scene(jobs): Scene, allowed: usize) {
    let unfinished = jobs.len() - 1;
    state(|execution, _| *execution = Execution { allowed, unfinished, ..Execution::default() });
    log::watch(before);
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
            log::add(Step { thread, place, object: None, action: Action::Suspend, ordering: None });
            state(|execution, findings| {
                execution.suspended = Some(thread::current());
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
    let (suspended, unfinished, steps) =
        state(|e, _| (e.suspended.is_some(), e.unfinished, e.steps_since));
    if unfinished == 0 {
        if suspended && is_wanted() && has_taken_a_slot() {
            show("The second thread finishes all the same.");
        }
    } else if suspended && (asleep() + waiting_for_a_mutex() == unfinished || steps > PATIENCE) {
        let how = if steps > PATIENCE { "spins" } else { "sleeps" };
        show(&format!("The second thread {how} for as long as the first is suspended."));
        state(|_, findings| findings.stuck = true);
        loom::skip_branch();
    } else {
        return;
    }
    let suspended = state(|execution, _| {
        execution.over = true;
        execution.suspended.take()
    });
    suspended.filter(|_| thread_number() != SUSPENDED).inspect(Thread::unpark);
}

/// A trace of a thread that was suspended before the CAS that takes its slot would teach nothing.
fn has_taken_a_slot() -> bool {
    let is_seq_cst = |step: &Step| step.ordering.is_some_and(|order| order.written == SeqCst);
    let steps = log::recorded().steps;
    steps.iter().any(|step| step.thread == SUSPENDED && step.action.writes() && is_seq_cst(step))
}
