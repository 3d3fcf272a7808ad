//! Sends and receives with nothing done between them.

use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};
use std::time::Duration;

use super::contenders::{Contender, general, limits, saturated};
use super::ends::{END, Ends, Layout, Tally};
use crate::suite::case::{Figures, Group, Kind};
use crate::suite::threads::{Job, beside_busy_threads, run_for};

pub fn groups() -> Vec<Group> {
    let mut channel = Group::new("channel", Kind::Throughput, 9, 40);
    let sizes: [(u32, fn(_) -> _); 2] = [(8, everyone::<1>), (64, everyone::<8>)];
    for (bytes, contenders) in sizes {
        for capacity in [16, 1024] {
            for (senders, receivers) in [(1, 1), (1, 3), (4, 4)] {
                let layout = Layout::new(capacity, senders, receivers);
                let shape = format!("{}-{bytes}B", layout.shape());
                for contender in contenders(layout) {
                    let work = move |slice| throughput(contender.open(layout), slice);
                    channel.add(contender.name, &shape, work);
                }
            }
        }
    }

    let with = |mut group: Group, layouts: &[Layout], contenders: fn(_) -> Vec<Contender>, work| {
        let work: fn(Ends, Duration) -> Figures = work;
        for &layout in layouts {
            for contender in contenders(layout) {
                let work = move |slice| work(contender.open(layout), slice);
                group.add(contender.name, &layout.shape(), work);
            }
        }
        group
    };
    let behaviour = |name, rounds, slice_ms| Group::new(name, Kind::Behaviour, rounds, slice_ms);
    let (small, large) = (Layout::new(16, 1, 1), Layout::new(1024, 4, 4));
    let mut groups = vec![
        channel,
        with(behaviour("crowded", 5, 160), &[small, large], saturated::<1>, crowded),
        with(behaviour("one-thread", 5, 30), &[Layout::new(1024, 1, 1)], general::<1>, alone),
        with(behaviour("fairness", 5, 160), &[Layout::new(1, 8, 1)], general::<1>, fairness),
    ];
    if cfg!(target_os = "linux") {
        let one_core = Group::new("one-core", Kind::OneCore, 5, 80);
        groups.push(with(one_core, &[Layout::new(16, 1, 3), large], saturated::<1>, throughput));
    }
    groups
}

fn everyone<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    [saturated::<WORDS>(layout), limits::<WORDS>(layout)].concat()
}

/// Returns the time, and how many messages each sender delivered.
fn transfer(Ends { senders, receivers }: Ends, slice: Duration) -> (Duration, Vec<u64>) {
    let (sender_count, receiver_count) = (senders.len(), receivers.len());
    let sending = &AtomicUsize::new(sender_count);
    let senders = (0u64..).zip(senders).map(|(index, mut sender)| -> Job<'_, _> {
        Box::new(move |stop| {
            let sent = sender.flood(index << 40, stop);
            if sending.fetch_sub(1, AcqRel) == 1 {
                (0..receiver_count).for_each(|_| sender.send(END));
            }
            sent
        })
    });
    // A batch can take the `END` of the others, so no receiver is dropped before the last is sent.
    let mut receivers = receivers;
    let draining = receivers.iter_mut().map(|end| -> Job<'_, _> { Box::new(|_| end.drain()) });
    let (time, tallies) = run_for(slice, senders.chain(draining));
    let (sent, received) = tallies.split_at(sender_count);
    assert_eq!(sent.iter().sum::<Tally>(), received.iter().sum());
    (time, sent.iter().map(|tally| tally.count).collect())
}

pub fn throughput(ends: Ends, slice: Duration) -> Figures {
    let (time, sent) = transfer(ends, slice);
    Figures::per_operation(time, sent.iter().sum())
}

fn crowded(ends: Ends, slice: Duration) -> Figures {
    beside_busy_threads(|| throughput(ends, slice))
}

fn fairness(ends: Ends, slice: Duration) -> Figures {
    let (time, sent) = transfer(ends, slice);
    let total = sent.iter().sum();
    let percent = |count: Option<&u64>| 100.0 * *count.unwrap() as f64 / total as f64;
    Figures::per_operation(time, total)
        .and("least_percent", percent(sent.iter().min()))
        .and("most_percent", percent(sent.iter().max()))
}

/// One thread sends a message and then receives it.
fn alone(ends: Ends, slice: Duration) -> Figures {
    let (mut sender, mut receiver) = ends.into_pair();
    let job: Job<'_, _> = Box::new(move |stop| {
        let mut value = 0;
        stop.repeat(|| {
            value += 1;
            sender.send(value);
            assert_eq!(receiver.recv(), value);
        })
    });
    let (time, counts) = run_for(slice, [job]);
    Figures::per_operation(time, counts[0])
}
