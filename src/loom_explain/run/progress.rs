//! Works on several items at once, and says how far it has got.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::loom_explain::output::{Result, note, print};

/// An item is named when it has run for this long, and then again and again.
const FIRST_NOTICE: Duration = Duration::from_secs(5);
const BETWEEN_NOTICES: Duration = Duration::from_secs(30);

/// The results are in the order of the items.
pub fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    jobs: usize,
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let (waiting, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || waiting.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..jobs.min(items.len()) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap().insert(index, result);
                }
            });
        }
    });
    results.into_inner().unwrap().into_values().collect()
}

/// As [`in_parallel`]. `work` must call [`Progress::count`] once for each item.
pub fn with_progress<'a, T: Sync, R: Send>(
    items: &'a [T],
    jobs: usize,
    work: impl Fn(&'a T, &Progress) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let style = ProgressStyle::with_template("{bar:40} {pos} of {len}, {elapsed}")?;
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    let progress = Progress { bar, activities: Mutex::default() };
    let (is_working, has_ended) = mpsc::channel::<Infallible>();
    let results = thread::scope(|scope| {
        let progress = &progress;
        scope.spawn(move || {
            while has_ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                progress.tick();
            }
        });
        let _is_working = is_working;
        in_parallel(items, jobs, |item| work(item, progress))
    });
    progress.bar.finish_and_clear();
    results.into_iter().collect()
}

pub struct Progress {
    /// It is hidden where stderr is no terminal, so each item has a line too.
    bar: ProgressBar,
    /// Holding this also keeps other threads from printing.
    activities: Mutex<Vec<Activity>>,
}

struct Activity {
    name: String,
    start: Instant,
    next_notice: Duration,
}

impl Progress {
    fn activities(&self) -> MutexGuard<'_, Vec<Activity>> {
        self.activities.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If `work` takes long, the user is told that `name` is still running.
    pub fn during<R>(&self, name: String, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        self.activities().push(Activity { name: name.clone(), start, next_notice: FIRST_NOTICE });
        let result = work();
        self.activities().retain(|activity| (&activity.name, activity.start) != (&name, start));
        result
    }

    /// One more item has a verdict.
    pub fn count(&self, verdict: &str, item: &str) {
        let _alone = self.activities();
        self.bar.inc(1);
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
        self.bar.suspend(|| note(format!("[{done}/{all}] {verdict:9} {item}")));
    }

    pub fn print(&self, text: impl AsRef<str>) -> Result<()> {
        let _alone = self.activities();
        self.bar.suspend(|| print(text))
    }

    fn tick(&self) {
        self.bar.tick();
        for Activity { name, start, next_notice } in &mut *self.activities() {
            if start.elapsed() >= *next_notice {
                *next_notice = start.elapsed() + BETWEEN_NOTICES;
                let seconds = start.elapsed().as_secs();
                self.bar.suspend(|| note(format!("still running after {seconds} s: {name}")));
            }
        }
    }
}
