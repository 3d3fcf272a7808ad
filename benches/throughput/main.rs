//! Throughput beside the alternatives. Each benchmark is named `group/contender/shape`, counts
//! only completed operations, and checks its result.

#![cfg_attr(loom, no_main)]
#![cfg(not(loom))]

mod board;
#[path = "../common/mod.rs"]
mod common;
mod locked_territory;
mod pouch;
mod queue;
mod server;
mod territory;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(400))
        .measurement_time(Duration::from_millis(2400))
        .configure_from_args();
    queue::run(&mut criterion);
    territory::run(&mut criterion);
    board::run(&mut criterion);
    pouch::run(&mut criterion);
    server::run(&mut criterion);
    criterion.final_summary();
}

/// `time` does the given number of operations, and says how long they took.
fn measure(
    criterion: &mut Criterion,
    [group, contender, shape]: [&str; 3],
    mut time: impl FnMut(u64) -> Duration,
) {
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(1));
    group.bench_function(BenchmarkId::new(contender, shape), |b| b.iter_custom(&mut time));
    group.finish();
}

/// Hands out operations in batches, so that all threads contend until the end.
struct Work {
    next: AtomicU64,
    total: u64,
    batch: u64,
}

impl Work {
    fn new(total: u64) -> Self {
        Self { next: AtomicU64::new(0), total, batch: (total / 256).clamp(1, 4096) }
    }

    fn batches(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = std::iter::repeat_with(|| self.next.fetch_add(self.batch, Ordering::Relaxed));
        starts.map_while(|start| {
            (start < self.total).then(|| start..self.total.min(start + self.batch))
        })
    }
}

fn threads_shape(threads: usize) -> String {
    format!("{threads}-thread{}", if threads == 1 { "" } else { "s" })
}
