//! Runs a model, and checks that it got to where it was meant to.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::shim::recorder::log::end_setup;
use lockfree_games::sync::shim::recorder::search;
use loom::model::Builder;
use loom::thread::{self, JoinHandle};

/// How many times an execution may switch away from a thread that could go on.
pub enum Preemptions {
    UpTo(usize),
    Any,
}

std::thread_local!(static REACHED: RefCell<BTreeSet<&'static str>> = RefCell::default());

/// Explores every execution within the bound. Each of `outcomes` must be reached by at least one.
/// "parked" is reached whenever a thread sleeps on a futex.
pub fn explore(bound: Preemptions, outcomes: &[&str], model: impl Fn() + Send + Sync + 'static) {
    let mut builder = Builder::new();
    builder.preemption_bound = match bound {
        Preemptions::UpTo(bound) => Some(bound),
        Preemptions::Any => None,
    };
    // Loom passes silently on reaching either limit, and the environment could set them.
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.max_branches = 2_500;
    REACHED.take();
    search::check(&builder, move || {
        model();
        reach_if(kernel(|kernel| kernel.sleeps) > 0, "parked");
    });
    if search::is_wanted() {
        // The search for a failure may stop short of the bound, and so of some outcomes.
        return;
    }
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

/// How many threads are asleep on a futex now.
pub fn asleep() -> usize {
    kernel(|kernel| kernel.sleepers.len())
}

/// Runs `work` on `shared` in a new thread. The `Arc` is std's, so it adds no ordering.
pub fn spawn<S: 'static, T: 'static>(
    shared: &Arc<S>,
    work: impl FnOnce(&S) -> T + 'static,
) -> JoinHandle<T> {
    let shared = Arc::clone(shared);
    start(move || work(&shared))
}

/// Loom's `spawn`. A trace leaves out what a model does before its first call of this.
pub fn start<T: 'static>(work: impl FnOnce() -> T + 'static) -> JoinHandle<T> {
    end_setup();
    thread::spawn(work)
}
