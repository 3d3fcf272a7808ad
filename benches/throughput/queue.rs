//! Blocking push and pop.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use criterion::Criterion;

use crate::common::fifos::{Fifo, for_each_fifo};
use crate::common::threads::{Job, on_core, race};
use crate::measure;

/// The last producer to finish sends one of these for each consumer.
const STOP: u64 = u64::MAX;

pub fn run(criterion: &mut Criterion) {
    for capacity in [10, 1024] {
        for threads in [(1, 1), (1, 3), (4, 4)] {
            for_each_fifo!(stream(criterion, "queue", capacity, threads));
        }
        // Not a rival for the other shapes, but the fastest choice for this one.
        measure(criterion, ["queue", "crossfire-spsc", &shape(capacity, (1, 1))], |count| {
            let (sender, receiver) = crossfire::spsc::bounded_blocking::<u64>(capacity);
            let push = move |item| sender.send(item).unwrap();
            transfer(vec![push], vec![move || receiver.recv().unwrap()], count)
        });
    }
    for (capacity, threads) in [(10, (1, 3)), (1024, (4, 4))] {
        on_core(0, || for_each_fifo!(stream(criterion, "queue-one-core", capacity, threads)));
    }
    for (capacity, threads) in [(10, (1, 1)), (1024, (4, 4))] {
        for_each_fifo!(crowded(criterion, capacity, threads));
    }
    for_each_fifo!(alone(criterion));
}

fn shape(capacity: usize, (producers, consumers): (usize, usize)) -> String {
    format!("cap{capacity}-{producers}to{consumers}")
}

fn stream<F: Fifo>(
    criterion: &mut Criterion,
    group: &str,
    capacity: usize,
    threads: (usize, usize),
) {
    measure(criterion, [group, F::NAME, &shape(capacity, threads)], |count| {
        let (push, pop) = F::open(capacity);
        transfer(vec![push; threads.0], vec![pop; threads.1], count)
    });
}

/// Beside an unrelated busy thread for every core, where a yield can cost a time slice.
fn crowded<F: Fifo>(criterion: &mut Criterion, capacity: usize, threads: (usize, usize)) {
    measure(criterion, ["queue-crowded", F::NAME, &shape(capacity, threads)], |count| {
        let ((push, pop), done) = (F::open(capacity), AtomicBool::new(false));
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().unwrap().get() {
                scope.spawn(|| while !std::hint::black_box(&done).load(Ordering::Relaxed) {});
            }
            let time = transfer(vec![push; threads.0], vec![pop; threads.1], count);
            done.store(true, Ordering::Relaxed);
            time
        })
    });
}

fn transfer(
    pushes: Vec<impl Fn(u64) + Send>,
    pops: Vec<impl Fn() -> u64 + Send>,
    count: u64,
) -> Duration {
    let (producers, consumers) = (pushes.len(), pops.len());
    let finished = &AtomicUsize::new(0);
    let producing = (0..).zip(pushes).map(|(first, push)| -> Job<'_, _> {
        Box::new(move || {
            (first..count).step_by(producers).for_each(&push);
            if finished.fetch_add(1, Ordering::AcqRel) + 1 == producers {
                (0..consumers).for_each(|_| push(STOP));
            }
            (0, 0)
        })
    });
    let consuming = pops.into_iter().map(|pop| -> Job<'_, _> {
        Box::new(move || {
            let items = std::iter::repeat_with(pop).take_while(|&item| item != STOP);
            items.fold((0, 0), |(received, sum), item| (received + 1, sum + item))
        })
    });
    let (time, totals) = race(producing.chain(consuming));
    let total = totals.iter().fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
    assert_eq!(total, (count, count * (count - 1) / 2));
    time
}

fn alone<F: Fifo>(criterion: &mut Criterion) {
    measure(criterion, ["queue-one-thread", F::NAME, "cap1024"], |count| {
        let (push, pop) = F::open(1024);
        let start = Instant::now();
        for item in 0..count {
            push(item);
            assert_eq!(pop(), item);
        }
        start.elapsed()
    });
}
