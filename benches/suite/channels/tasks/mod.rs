//! The async channels, on tokio's two runtimes.

mod contenders;
mod workloads;

use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use super::contenders::count_cores;
use super::ends::Layout;
use crate::suite::case::{Figures, Group, Kind};
use contenders::*;
pub use workloads::Running;
use workloads::Work;

const WORKS: [Work; 10] = [
    Work::Saturated(Layout::new(16, 1, 1)),
    Work::Saturated(Layout::new(1024, 1, 1)),
    Work::Saturated(Layout::new(16, 4, 1)),
    Work::Saturated(Layout::new(16, 4, 4)),
    Work::Saturated(Layout::new(1024, 4, 4)),
    Work::RoundTrips,
    Work::Mesh { tokens: 16 },
    Work::Mesh { tokens: 256 },
    Work::ThroughATask { in_flight: 1 },
    Work::ThroughATask { in_flight: 256 },
];

pub fn groups() -> [Group; 2] {
    let one_thread = || Builder::new_current_thread().build().unwrap();
    let many_threads = || Builder::new_multi_thread().build().unwrap();
    [group("tasks-one-thread", one_thread), group("tasks-many-threads", many_threads)]
}

fn group(name: &'static str, runtime: fn() -> Runtime) -> Group {
    let mut group = Group::new(name, Kind::Behaviour, 7, 40);
    for work in WORKS {
        let contenders = [
            add::<Bounded>,
            add::<OursLockFree>,
            add::<Crossfire>,
            add::<CrossfireMpsc>,
            add::<Kanal>,
            add::<Flume>,
            add::<AsyncChannel>,
            add::<Rapidfire>,
            add::<RapidfireMpsc>,
            add::<Tokio>,
            add::<Tachyonix>,
        ];
        contenders.into_iter().for_each(|add| add(&mut group, work, runtime));
    }
    group
}

fn add<C: Channel>(group: &mut Group, work: Work, runtime: fn() -> Runtime) {
    if C::CLONE_RECEIVER.is_some() || !work.shares_a_receiver() {
        group.add(C::NAME, &work.shape(), move |slice: Duration| {
            count_cores();
            let runtime = runtime();
            let (time, count) =
                Running::during(slice, |running| runtime.block_on(work.run::<C>(running)));
            Figures::per_operation(time, count)
        });
    }
}
