//! One producer at a steady rate, and one consumer on another core.

use std::thread;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use crate::common::fifos::{Fifo, for_each_fifo};
use crate::common::notes;
use crate::common::threads::{Job, on_core, race};
use crate::wake_calls;

/// The queues take turns, so that a noisy moment doesn't fall on one of them.
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(600);

#[derive(Default)]
struct Run {
    name: &'static str,
    /// The consumer's CPU time, and the time that the producer spent inside its pushes.
    cpu: Duration,
    wake_calls: u64,
    latencies: Vec<u64>,
}

pub fn run() {
    for rate in [1000, 100_000] {
        let rounds = [(); ROUNDS].map(|()| for_each_fifo!(paced(rate)));
        for contender in 0..rounds[0].len() {
            let runs = rounds.each_ref().map(|round| &round[contender]);
            let mut latencies = runs.map(|run| &run.latencies[..]).concat();
            latencies.sort_unstable();
            let mut cpu = runs.map(|run| run.cpu);
            cpu.sort();
            let messages = latencies.len() as f64;
            let quantile = |share: f64| latencies[(messages * share) as usize] as f64 / 1e3;
            let figures = [
                ("cpu_us", cpu[ROUNDS / 2].as_secs_f64() * 1e6 / (messages / ROUNDS as f64)),
                (
                    "wake_calls",
                    runs.iter().map(|run| run.wake_calls as f64).sum::<f64>() / messages,
                ),
                ("median_us", quantile(0.5)),
                ("p999_us", quantile(0.999)),
            ];
            notes::save(&format!("quiet/{}/{rate}", runs[0].name), &figures);
        }
    }
    for_each_fifo!(idle());
}

fn thread_cpu() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}

fn paced<F: Fifo>(rate: u32) -> Run {
    let (push, pop) = F::open(1024);
    let (count, gap) = ((ROUND * rate).as_secs() as u32, Duration::from_secs(1) / rate);
    let origin = Instant::now();
    let produce = move || {
        let (mut cpu, start) = (Duration::ZERO, Instant::now());
        for due in (1..=count).map(|n| start + gap * n) {
            // A sleep can't keep a gap of ten microseconds.
            while let Some(left) = due.checked_duration_since(Instant::now()) {
                if gap >= Duration::from_millis(1) {
                    thread::sleep(left);
                }
            }
            let sent = Instant::now();
            push((sent - origin).as_nanos() as u64);
            cpu += sent.elapsed();
        }
        Run { cpu, wake_calls: wake_calls::so_far(), ..Run::default() }
    };
    let consume = move || {
        let (mut latencies, start) = (vec![1; count as usize], thread_cpu());
        for latency in &mut latencies {
            let sent = pop();
            *latency = origin.elapsed().as_nanos() as u64 - sent;
        }
        Run {
            cpu: thread_cpu() - start,
            wake_calls: wake_calls::so_far(),
            latencies,
            name: F::NAME,
        }
    };
    // Starting together takes a wake call of its own.
    let net = |work: Job<'_, Run>| {
        let before = wake_calls::so_far();
        let run = work();
        Run { wake_calls: run.wake_calls - before, ..run }
    };
    let jobs: [Job<'_, _>; 2] = [
        Box::new(|| on_core(0, || net(Box::new(produce)))),
        Box::new(|| on_core(1, || net(Box::new(consume)))),
    ];
    let mut runs = race(jobs).1;
    let (consumer, producer) = (runs.remove(1), runs.remove(0));
    Run {
        cpu: consumer.cpu + producer.cpu,
        wake_calls: consumer.wake_calls + producer.wake_calls,
        ..consumer
    }
}

/// The CPU time of the whole process over one second, with a consumer waiting and nothing to do.
fn idle<F: Fifo>() {
    let (push, pop) = F::open(1024);
    thread::scope(|scope| {
        let consumer = scope.spawn(pop);
        thread::sleep(Duration::from_millis(100));
        let others = || {
            let own = thread_cpu();
            Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap().saturating_sub(own)
        };
        let before = others();
        thread::sleep(Duration::from_secs(1));
        let used = others().saturating_sub(before);
        push(7);
        assert_eq!(consumer.join().unwrap(), 7);
        notes::save(&format!("quiet/{}/idle", F::NAME), &[("cpu_ms", used.as_secs_f64() * 1e3)]);
    });
}
