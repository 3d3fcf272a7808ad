//! A pool of idle tasks that each read one channel as a stream, and get one job at a time.

use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use lockfree_games::sync::channel;
use tokio::runtime::Builder;
use tokio::sync::mpsc;

use super::tasks::Running;
use crate::suite::case::{Figures, Group, Kind};

pub fn group() -> Group {
    let mut group = Group::new("streams", Kind::Behaviour, 5, 30);
    for (shape, workers) in [("1-worker", 1), ("16-workers", 16), ("1000-workers", 1000)] {
        group.add("bounded", shape, move |slice| {
            let (tx, rx) = channel::bounded(16);
            pool(workers, move |job| tx.send(job).unwrap(), || rx.clone().into_stream(), slice)
        });
        group.add("flume", shape, move |slice| {
            let (tx, rx) = flume::bounded(16);
            pool(workers, move |job| tx.send(job).unwrap(), || rx.clone().into_stream(), slice)
        });
        group.add("async-channel", shape, move |slice| {
            let (tx, rx) = async_channel::bounded(16);
            pool(workers, move |job| tx.try_send(job).unwrap(), || rx.clone(), slice)
        });
    }
    group
}

/// Every contender's answers come back on tokio's channel.
fn pool<S: Stream<Item = u64> + Send + 'static>(
    workers: usize,
    send: impl Fn(u64),
    stream: impl Fn() -> S,
    slice: Duration,
) -> Figures {
    let runtime = Builder::new_current_thread().build().unwrap();
    let (answer, mut answers) = mpsc::unbounded_channel();
    for (jobs, answer) in (0..workers).map(|_| (stream(), answer.clone())) {
        runtime.spawn(async move {
            let mut jobs = pin!(jobs);
            while let Some(job) = jobs.next().await {
                answer.send(2 * job).unwrap();
            }
        });
    }
    let mut ask = async |running: Running| {
        let mut count = 0;
        while running.goes_on(count) {
            send(count);
            assert_eq!(answers.recv().await, Some(2 * count));
            count += 1;
        }
        count
    };
    let (time, count) = Running::during(slice, |running| runtime.block_on(ask(running)));
    Figures::per_operation(time, count)
}
