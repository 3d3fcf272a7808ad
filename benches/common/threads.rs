//! Starts threads together, with their start-up outside the timing.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

pub type Job<'a, T> = Box<dyn FnOnce() -> T + Send + 'a>;

/// Runs each job on a thread. Returns the time from the first start to the last end.
pub fn race<'a, T: Send>(jobs: impl IntoIterator<Item = Job<'a, T>>) -> (Duration, Vec<T>) {
    let jobs: Vec<_> = jobs.into_iter().collect();
    let gate = &Barrier::new(jobs.len());
    let runs: Vec<_> = thread::scope(|scope| {
        let start = |job: Job<'a, T>| {
            scope.spawn(move || {
                gate.wait();
                (Instant::now(), job(), Instant::now())
            })
        };
        let threads: Vec<_> = jobs.into_iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let first = runs.iter().map(|run| run.0).min().unwrap();
    let last = runs.iter().map(|run| run.2).max().unwrap();
    (last - first, runs.into_iter().map(|run| run.1).collect())
}

/// Runs `work`, and the threads that it starts, on the `nth` core that this thread may use.
pub fn on_core<T>(nth: usize, work: impl FnOnce() -> T) -> T {
    let allowed = sched_getaffinity(None).unwrap();
    let mut one = CpuSet::new();
    one.set((0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)).cycle().nth(nth).unwrap());
    sched_setaffinity(None, &one).unwrap();
    let result = work();
    sched_setaffinity(None, &allowed).unwrap();
    result
}
