//! Starts threads together, outside the timing, and stops them when their time is up.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::cores::on_core;

pub type Job<'a, T> = Box<dyn FnOnce(&Stop) -> T + Send + 'a>;

/// Tells the jobs that their time is up. It has a cache line to itself, so asking costs one load.
#[derive(Default)]
pub struct Stop(CachePadded<AtomicBool>);

impl Stop {
    /// Repeats `step` until the time is up, at least once. Returns how often it ran.
    #[inline(always)]
    pub fn repeat(&self, mut step: impl FnMut()) -> u64 {
        let mut count = 0;
        loop {
            step();
            count += 1;
            if self.0.load(Relaxed) {
                return count;
            }
        }
    }
}

/// Runs each job on a thread for `slice`. Returns the time from the first start to the last end,
/// and the jobs' results in order.
pub fn run_for<'a, T: Send>(
    slice: Duration,
    jobs: impl IntoIterator<Item = Job<'a, T>>,
) -> (Duration, Vec<T>) {
    run_during(&mut || thread::sleep(slice), jobs.into_iter().collect())
}

/// As [`run_for`], but the time is up when `wait` returns.
pub fn run_during<T: Send>(wait: &mut dyn FnMut(), jobs: Vec<Job<'_, T>>) -> (Duration, Vec<T>) {
    let (gate, stop) = (&Barrier::new(jobs.len() + 1), &Stop::default());
    let runs: Vec<_> = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (nth, job) in jobs.into_iter().enumerate() {
            threads.push(scope.spawn(move || {
                // The threads start spread over the cores, and may then move. Otherwise a slice
                // would partly measure how soon the scheduler spreads them.
                on_core(nth, || gate.wait());
                (Instant::now(), job(stop), Instant::now())
            }));
        }
        gate.wait();
        wait();
        stop.0.store(true, Relaxed);
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let first = runs.iter().map(|run| run.0).min().unwrap();
    let last = runs.iter().map(|run| run.2).max().unwrap();
    (last - first, runs.into_iter().map(|run| run.1).collect())
}

/// Runs `work` beside one unrelated busy thread per core, where a yield can cost a whole time slice.
pub fn beside_busy_threads<T>(work: impl FnOnce() -> T) -> T {
    let stop = &Stop::default();
    thread::scope(|scope| {
        for core in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(move || on_core(core, || stop.repeat(|| {})));
        }
        let result = work();
        stop.0.store(true, Relaxed);
        result
    })
}

/// "1-thread", "2-threads" and so on.
pub fn shape(threads: usize) -> String {
    format!("{threads}-thread{}", if threads == 1 { "" } else { "s" })
}

/// Stands in for a program's own work: `steps` multiplications, each needing the one before.
#[inline]
pub fn compute(seed: u64, steps: u32) -> u64 {
    let step = |value: u64, _| (value ^ (value >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    std::hint::black_box((0..steps).fold(seed, step))
}
