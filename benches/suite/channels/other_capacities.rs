//! Channels with no limit, and with a capacity of zero.

use std::time::Duration;

use super::contenders::{Contender, rendezvous, unbounded};
use super::ends::{Ends, Layout};
use super::round_trips::round_trip;
use super::saturated::throughput;
use crate::suite::case::{Figures, Group, Kind};
use crate::suite::threads::{Job, run_for};

const THREADS: [(usize, usize); 3] = [(1, 1), (4, 1), (4, 4)];
const ONE_TO_ONE: Layout = Layout::new(0, 1, 1);
const BURST: u64 = 10_000;

type Contenders = fn(Layout) -> Vec<Contender>;

pub fn groups() -> [Group; 2] {
    let mut no_limit = Group::new("unbounded", Kind::Throughput, 9, 40);
    add_shapes(&mut no_limit, &[(8, unbounded::<1>), (64, unbounded::<8>)]);
    for contender in unbounded::<1>(ONE_TO_ONE) {
        let work = move |slice| bursts(contender.open(ONE_TO_ONE), slice);
        no_limit.add(contender.name, "bursts-on-1-thread", work);
    }
    let mut no_capacity = Group::new("rendezvous", Kind::Throughput, 9, 40);
    add_shapes(&mut no_capacity, &[(8, rendezvous::<1>)]);
    [no_limit, no_capacity]
}

/// Saturated for each size of item, and round trips for the first.
fn add_shapes(group: &mut Group, sizes: &[(u32, Contenders)]) {
    for (bytes, contenders) in sizes {
        for (senders, receivers) in THREADS {
            let layout = Layout::new(0, senders, receivers);
            for contender in contenders(layout) {
                let work = move |slice| throughput(contender.open(layout), slice);
                group.add(contender.name, &format!("{senders}to{receivers}-{bytes}B"), work);
            }
        }
    }
    for contender in sizes[0].1(ONE_TO_ONE) {
        let work = move |slice| round_trip(|| contender.open(ONE_TO_ONE), slice);
        group.add(contender.name, "round-trip", work);
    }
}

/// One thread sends many messages, and then receives them all.
fn bursts(ends: Ends, slice: Duration) -> Figures {
    let (mut sender, mut receiver) = ends.into_pair();
    let job: Job<'_, _> = Box::new(move |stop| {
        stop.repeat(|| {
            (0..BURST).for_each(|value| sender.send(value));
            (0..BURST).for_each(|value| assert_eq!(receiver.recv(), value));
        })
    });
    let (time, bursts) = run_for(slice, [job]);
    Figures::per_operation(time, bursts[0] * BURST)
}
