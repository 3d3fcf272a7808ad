//! Runs a model, and checks that it got to where it was meant to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use lockfree_games::sync::shim::futex::kernel;
pub use lockfree_games::sync::shim::futex::sleepers as asleep;
use loom::model::Builder;
use loom::thread::JoinHandle;
pub use loom::thread::spawn as start;

/// How many times an execution may switch away from a thread that could go on.
#[derive(Clone, Copy)]
pub enum Preemptions {
    /// On loom, and on the engine of `loom-explain`.
    UpTo(usize, usize),
    /// The engine has no bound.
    LoomUpTo(usize),
    Any,
}

std::thread_local!(static REACHED: RefCell<BTreeSet<&'static str>> = RefCell::default());

/// Explores every execution within the bound. Each of `outcomes` must be reached by at least one.
/// "parked" is reached whenever a thread sleeps on a futex.
#[track_caller]
pub fn explore(bound: Preemptions, outcomes: &[&str], model: impl Fn() + Send + Sync + 'static) {
    let mut builder = Builder::new();
    builder.preemption_bound = match (bound, cfg!(loom_explain)) {
        (Preemptions::UpTo(bound, _) | Preemptions::LoomUpTo(bound), false)
        | (Preemptions::UpTo(_, bound), true) => Some(bound),
        (Preemptions::LoomUpTo(_), true) | (Preemptions::Any, _) => None,
    };
    // Loom passes silently on reaching either limit, and the environment could set them.
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.max_branches = 10_000;
    // The engine's extra searches look for what loom would find, and these models run on loom too.
    #[cfg(loom_explain)]
    {
        builder.extra_executions = 0;
    }
    REACHED.take();
    builder.check(move || {
        // This also forgets the last execution, before the model can have changed anything.
        kernel(|kernel| kernel.has_a_clock_per_thread = true);
        model();
        reach_if(kernel(|kernel| kernel.sleeps) > 0, "parked");
    });
    let reached = REACHED.take();
    for outcome in outcomes {
        assert!(reached.contains(outcome), "no execution reached {outcome:?}, only {reached:?}");
    }
}

pub fn reach(outcome: &'static str) {
    REACHED.with_borrow_mut(|reached| reached.insert(outcome));
}

pub fn reach_if(condition: bool, outcome: &'static str) {
    if condition {
        reach(outcome);
    }
}

/// Runs `work` on `shared` in a new thread. The `Arc` is std's, so it adds no ordering.
#[track_caller]
pub fn spawn<S: 'static, T: 'static>(
    shared: &Arc<S>,
    work: impl FnOnce(&S) -> T + 'static,
) -> JoinHandle<T> {
    let shared = Arc::clone(shared);
    start(move || work(&shared))
}
