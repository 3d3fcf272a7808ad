//! Runs a model, and decides which searches it gets.

use std::env;
use std::path::PathBuf;
use std::rc::Rc;
use std::str::FromStr;
use std::time::{Duration, Instant};

use crate::runtime::bound::Limits;
use crate::runtime::failure::Report;
use crate::runtime::runner::{self, Effort, Runner};
use crate::runtime::spinning::PATIENCE;
use crate::runtime::{driver, outside, with};
use crate::steps::protocol::{Line, NO_SPURIOUS};
#[doc(hidden)]
pub use crate::steps::{Coverage, Searched};
use crate::{MAX_THREADS, thread};

/// Loom has no branch for some of our steps, such as an unlock or the start of a thread.
const STEPS_PER_BRANCH: usize = 4;
/// The search for the simplest failure raises its limits one by one, up to this.
const STEPWISE: usize = 4;
/// How many executions that search may spend on only the choices that loom makes.
const USUAL_EXECUTIONS: usize = 50_000;

/// Runs `model` in every way that its threads can run.
///
/// # Panics
///
/// If one of those executions fails.
#[track_caller]
pub fn model<F: Fn() + Sync + Send + 'static>(model: F) {
    Builder::new().check(model);
}

/// The settings of a search. [`Builder::new`] reads each from its variable.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder {
    /// It has no effect. The limit is always [`MAX_THREADS`].
    pub max_threads: usize,
    /// An execution fails after four times this many steps, plus 2,048. `LOOM_MAX_BRANCHES`
    pub max_branches: usize,
    /// The search is cut short after this many executions. `LOOM_MAX_PERMUTATIONS`
    pub max_permutations: Option<usize>,
    /// The search is cut short after this time. `LOOM_MAX_DURATION`, in seconds
    pub max_duration: Option<Duration>,
    /// The search need not go beyond this many preemptions. `LOOM_MAX_PREEMPTIONS`
    pub preemption_bound: Option<usize>,
    /// It has no effect.
    pub checkpoint_file: Option<PathBuf>,
    /// `max_permutations` and `max_duration` are checked once in this many executions.
    /// `LOOM_CHECKPOINT_INTERVAL`
    pub checkpoint_interval: usize,
    /// Whether the search tries no alternatives before the model calls [`explore`](crate::explore).
    pub expect_explicit_explore: bool,
    /// It has no effect. Places are always recorded.
    pub location: bool,
    /// It has no effect.
    pub log: bool,
    /// Whether a weak CAS may fail, and a wait may end, for no reason.
    #[doc(hidden)]
    pub spurious: bool,
    /// How many executions a model with a bound may spend on each of its two extra searches.
    #[doc(hidden)]
    pub extra_executions: usize,
}

fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("invalid value for `{name}`")))
}

/// Ends an extra search after this many executions. A long execution counts as several.
fn after(executions: usize) -> impl Fn(Effort) -> bool {
    const USUAL_STEPS: usize = 100;
    move |effort| effort.executions.max(effort.steps / USUAL_STEPS) >= executions
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// The defaults are loom's.
    ///
    /// # Panics
    ///
    /// If a variable is not a number.
    pub fn new() -> Self {
        Self {
            max_threads: MAX_THREADS,
            max_branches: variable("LOOM_MAX_BRANCHES").unwrap_or(1_000),
            max_permutations: variable("LOOM_MAX_PERMUTATIONS"),
            max_duration: variable("LOOM_MAX_DURATION").map(Duration::from_secs),
            preemption_bound: variable("LOOM_MAX_PREEMPTIONS"),
            checkpoint_file: variable("LOOM_CHECKPOINT_FILE"),
            checkpoint_interval: variable("LOOM_CHECKPOINT_INTERVAL").unwrap_or(20_000),
            expect_explicit_explore: false,
            location: env::var_os("LOOM_LOCATION").is_some(),
            log: env::var_os("LOOM_LOG").is_some(),
            spurious: env::var_os(NO_SPURIOUS).is_none(),
            extra_executions: 10_000,
        }
    }

    /// No checkpoint is read or written.
    pub fn checkpoint_file(&mut self, file: &str) -> &mut Self {
        self.checkpoint_file = Some(file.into());
        self
    }

    /// As [`model`], with these settings.
    #[track_caller]
    pub fn check<F: Fn() + Sync + Send + 'static>(&self, model: F) {
        self.search(model);
    }

    /// As `check`, and says how much was searched.
    #[doc(hidden)]
    #[track_caller]
    pub fn search<F: Fn() + Sync + Send + 'static>(&self, model: F) -> Searched {
        self.run(Rc::new(model))
    }

    #[track_caller]
    fn run(&self, model: Rc<dyn Fn()>) -> Searched {
        runner::forbid_nesting();
        driver::send(|| Line::Model(self.preemption_bound));
        match outside::end().and_then(|()| self.search_inside(model)) {
            Ok(searched) => {
                driver::send(|| Line::Searched(searched));
                searched
            }
            Err(mut report) => {
                report.ended.model_bound = self.preemption_bound;
                driver::send(|| Line::Ended(report.ended.clone()));
                report.raise()
            }
        }
    }

    fn search_inside(&self, model: Rc<dyn Fn()>) -> Result<Searched, Box<Report>> {
        let most_steps =
            self.max_branches.saturating_add(PATIENCE).saturating_mul(STEPS_PER_BRANCH);
        let main = Rc::new(move || thread::run_main(&*model));
        let mut runner = Runner::new(main, most_steps, !self.expect_explicit_explore);
        self.search_simplest(&mut runner)?;
        let coverage = self.search_all(&mut runner)?;
        let has_checked = with(|execution| execution.has_checked);
        Ok(Searched { executions: runner.executions, coverage, has_checked })
    }

    /// Most models are small enough to be searched completely, whatever bound they ask for. The others
    /// get the search that they ask for, and then one in which any number of accesses may be early.
    fn search_all(&self, runner: &mut Runner) -> Result<Coverage, Box<Report>> {
        let asked = Limits::new(self.preemption_bound, self.spurious);
        let has_extras = self.preemption_bound.is_some() && self.extra_executions > 0;
        let mut unbounded = Coverage::CutShort;
        if has_extras {
            // With no bound, two threads may make each other retry for ever. Each execution is then a
            // little longer than the last, and must not fail a model whose bound rules that out.
            let is_spent = after(self.extra_executions);
            let must_stop = |effort: Effort| is_spent(effort) || effort.is_near_the_step_limit;
            unbounded = runner.search(Limits::new(None, self.spurious), &must_stop)?;
        }
        if unbounded == Coverage::Complete {
            return Ok(unbounded);
        }
        let start = Instant::now();
        let coverage = runner.search(asked, &|effort| self.is_over(effort.executions, start))?;
        if has_extras && coverage != Coverage::CutShort {
            runner.search(Limits { early: usize::MAX, ..asked }, &after(self.extra_executions))?;
        }
        Ok(if unbounded == Coverage::ExceptLoops { unbounded } else { coverage })
    }

    fn is_over(&self, executions: usize, start: Instant) -> bool {
        executions.is_multiple_of(self.checkpoint_interval.max(1))
            && (self.max_permutations.is_some_and(|most| executions >= most)
                || self.max_duration.is_some_and(|most| start.elapsed() >= most))
    }

    /// If the driver asks for that, searches with rising limits. The first failure then needs all the
    /// preemptions, old values and unusual choices that it has.
    fn search_simplest(&self, runner: &mut Runner) -> Result<(), Box<Report>> {
        if !driver::wants_the_simplest() {
            return Ok(());
        }
        // An early load would show a plain interleaving as an old value.
        let with_bound = |bound| Limits { early: 0, ..Limits::new(Some(bound), self.spurious) };
        let olds = || (0..=STEPWISE).chain([usize::MAX]);
        for (bound, old) in (0..=STEPWISE).flat_map(|bound| olds().map(move |old| (bound, old))) {
            let left = USUAL_EXECUTIONS.saturating_sub(runner.executions);
            let usual = Limits { unusual: false, old, ..with_bound(bound) };
            if runner.search(usual, &after(left))? == Coverage::CutShort {
                break;
            }
        }
        for bound in 0..=self.preemption_bound.unwrap_or(STEPWISE).min(STEPWISE) {
            for old in [0, 1, usize::MAX] {
                runner.search(Limits { old, ..with_bound(bound) }, &|_| false)?;
            }
        }
        Ok(())
    }
}
