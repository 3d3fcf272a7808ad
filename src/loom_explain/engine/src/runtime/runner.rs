//! Runs a model again and again, until a search has ended or an execution fails.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::bound::Limits;
use super::coroutine::Coroutines;
use super::execution::{Execution, Spawned, State};
use super::failure::{self, Failure, Report};
use super::handle::{self, Birth};
use super::search::Search;
use super::{EXECUTION, signals, try_with, with};
use crate::steps::Coverage;

/// See `handle` for why a process runs one model at a time.
static ONE_MODEL: Mutex<()> = Mutex::new(());
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// Whether any real thread is running a model.
pub fn is_running() -> bool {
    IS_RUNNING.load(Relaxed)
}

pub fn forbid_nesting() {
    let is_outside = try_with(|execution| execution.is_outside);
    assert!(is_outside != Some(false), "a model can't run inside another model");
}

/// What one search has done so far.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub executions: usize,
    pub steps: usize,
    /// Whether the last execution took over half of the steps that it may.
    pub is_near_the_step_limit: bool,
}

pub struct Runner {
    model: Rc<dyn Fn()>,
    explores_from_the_start: bool,
    coroutines: Coroutines,
    /// Of all its searches.
    pub executions: usize,
    _lock: MutexGuard<'static, ()>,
}

impl Runner {
    pub fn new(model: Rc<dyn Fn()>, most_steps: usize, explores_from_the_start: bool) -> Self {
        let lock = ONE_MODEL.lock().unwrap_or_else(PoisonError::into_inner);
        failure::install_panic_hook();
        signals::report_stack_overflows();
        let search = Search::new(Limits::new(None, false));
        EXECUTION.set(Some(Box::new(Execution::new(search, most_steps))));
        IS_RUNNING.store(true, Relaxed);
        let coroutines = Coroutines::default();
        Self { model, explores_from_the_start, coroutines, executions: 0, _lock: lock }
    }

    /// Searches within `limits`. It asks `must_stop` before each execution but the first.
    pub fn search(
        &mut self,
        limits: Limits,
        must_stop: &dyn Fn(Effort) -> bool,
    ) -> Result<Coverage, Box<Report>> {
        with(|execution| execution.search = Search::new(limits));
        let mut effort = Effort::default();
        loop {
            let result = self.execute();
            let result = failure::take_std_thread().map_or(result, Err);
            self.executions += 1;
            self.coroutines.clear();
            with(Execution::restore_statics);
            if let Err(failure) = result {
                return Err(Self::report(failure, limits));
            }
            let has_more = with(|execution| {
                effort.executions += 1;
                let steps = execution.search.counted_steps();
                effort.steps += steps;
                effort.is_near_the_step_limit = steps > execution.most_steps / 2;
                execution.reset();
                execution.search.backtrack()
            });
            if !has_more {
                break;
            } else if must_stop(effort) {
                return Ok(Coverage::CutShort);
            }
        }
        Ok(with(|execution| execution.search.coverage))
    }

    fn execute(&mut self) -> Result<(), Failure> {
        let model = Rc::clone(&self.model);
        with(|execution| {
            execution.set_exploring(self.explores_from_the_start);
            execution.spawn(None, Spawned { work: Box::new(move || model()), stack_size: None })?;
            execution.schedule(State::Ready)
        })?;
        while let Some(thread) = with(|execution| self.next_thread(execution))? {
            if self.coroutines.resume(thread) {
                with(|execution| match execution.failure.take() {
                    Some(failure) => Err(failure),
                    None => execution.schedule(State::Finished),
                })?;
            }
        }
        with(|execution| {
            execution.search.end();
            execution.check_repetition()?;
            execution.allocations.check()
        })
    }

    /// `None` if every thread has finished.
    fn next_thread(&mut self, execution: &mut Execution) -> Result<Option<usize>, Failure> {
        if let Some(failure) = execution.failure.take() {
            return Err(failure);
        }
        for Spawned { work, stack_size } in execution.spawned.drain(..) {
            self.coroutines.add(stack_size, move || {
                with(|execution| execution.add_event(None, false));
                if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
                    with(|execution| execution.failure = Some(Failure::Panic(payload)));
                }
            });
        }
        Ok((!execution.has_finished()).then_some(execution.current))
    }

    fn report(failure: Failure, limits: Limits) -> Box<Report> {
        with(|execution| {
            let mut report = Report::new(execution, failure);
            report.ended.bound = limits.preemptions;
            // The destructors of these values would run outside the model.
            mem::forget(mem::take(&mut execution.spawned));
            execution
                .threads
                .iter_mut()
                .for_each(|thread| mem::forget(mem::take(&mut thread.locals)));
            Box::new(report)
        })
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        drop(EXECUTION.take());
        handle::set_now(Birth::OUTSIDE);
        IS_RUNNING.store(false, Relaxed);
    }
}
