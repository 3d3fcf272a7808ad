//! Each of eight producers' share of a queue of capacity 1.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::common::fifos::{Fifo, for_each_fifo};
use crate::common::notes;
use crate::common::threads::{Job, race};

const PRODUCERS: usize = 8;
const TIME: Duration = Duration::from_secs(2);
const FINISHED: u64 = u64::MAX;

pub fn run() {
    for_each_fifo!(shares());
}

fn shares<F: Fifo>() {
    let (push, pop) = F::open(1);
    let stop = &AtomicBool::new(false);
    let producers = (0..PRODUCERS).zip(vec![push; PRODUCERS]).map(|(id, push)| -> Job<'_, _> {
        Box::new(move || {
            let mut sent = [0; PRODUCERS];
            while !stop.load(Ordering::Relaxed) {
                push(id as u64);
                sent[id] += 1;
            }
            push(FINISHED);
            sent
        })
    });
    let consumer: Job<'_, _> = Box::new(move || {
        let (mut received, mut finished, start) = ([0u64; PRODUCERS], 0, Instant::now());
        while finished < PRODUCERS {
            match pop() {
                FINISHED => finished += 1,
                id => received[id as usize] += 1,
            }
            if start.elapsed() > TIME {
                stop.store(true, Ordering::Relaxed);
            }
        }
        received
    });
    let counts = race(producers.chain([consumer])).1;
    let mut received = counts[PRODUCERS];
    assert_eq!(received, std::array::from_fn(|id| counts[id][id]));
    received.sort();
    let total = received.iter().sum::<u64>() as f64;
    let names = ["1", "2", "3", "4", "5", "6", "7", "8"];
    let shares: Vec<_> = names.into_iter().zip(received.map(|n| n as f64 / total)).collect();
    notes::save(&format!("fairness/{}/cap1-8to1", F::NAME), &shares);
}
