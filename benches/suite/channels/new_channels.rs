//! Channels that live for one message, and so have no time to learn anything: a reply channel for
//! each request, and a timeout on a new channel.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use lockfree_games::sync::channel;

use super::contenders::count_cores;
use crate::suite::case::{Figures, Group, Kind};
use crate::suite::latency::Latencies;
use crate::suite::threads::{Job, beside_busy_threads, run_for};

const TIMEOUT: Duration = Duration::from_micros(200);
/// How long a client sleeps between two light requests.
const REST: Duration = Duration::from_micros(500);
const SLOW: Duration = Duration::from_millis(1);

/// One request at a time from each client. With a rest between them, each is timed. `least_percent`
/// is what the least served client got of an equal share.
macro_rules! requests {
    ($open:path) => {
        |clients: usize, rest: Option<Duration>, slice: Duration| {
            count_cores();
            let (ask, requests) = $open(16);
            let client = |_| -> Job<'_, _> {
                let (ask, mut latencies) = (ask.clone(), Latencies::default());
                Box::new(move |stop| {
                    let mut request = 0_u64;
                    let count = stop.repeat(|| {
                        let start = rest.map(thread::sleep).map(|()| Instant::now());
                        let (answer, reply) = $open(1);
                        request += 1;
                        assert!(ask.send((request, answer)).is_ok());
                        assert_eq!(reply.recv().ok(), Some(2 * request));
                        start.inspect(|start| latencies.record(start.elapsed()));
                    });
                    (count, latencies)
                })
            };
            let mut jobs: Vec<_> = (0..clients).map(client).collect();
            drop(ask);
            jobs.push(Box::new(move |_| {
                while let Ok((request, answer)) = requests.recv() {
                    assert!(answer.send(2 * request).is_ok());
                }
                (0, Latencies::default())
            }));
            let (time, results) = run_for(slice, jobs);
            let count = results.iter().map(|result| result.0).sum();
            let least = results[..clients].iter().map(|result| result.0).min().unwrap();
            let least_percent = 100.0 * (least * clients as u64) as f64 / count as f64;
            let latencies = results.into_iter().map(|result| result.1).reduce(Latencies::merge);
            let figures = Figures::per_operation(time, count).and("least_percent", least_percent);
            (figures, latencies.unwrap())
        }
    };
}

/// How late each timeout is.
macro_rules! timeouts {
    ($open:path) => {
        |slice: Duration| {
            count_cores();
            let job: Job<'_, _> = Box::new(|stop| {
                let mut lateness = Latencies::default();
                stop.repeat(|| {
                    let ((sender, receiver), start) = ($open(1), Instant::now());
                    assert!(receiver.recv_timeout(TIMEOUT).is_err());
                    lateness.record(start.elapsed().saturating_sub(TIMEOUT));
                    assert!(sender.send(0_u64).is_ok());
                });
                lateness
            });
            run_for(slice, [job]).1.remove(0)
        }
    };
}

type Requests = fn(usize, Option<Duration>, Duration) -> (Figures, Latencies);
type Timeouts = fn(Duration) -> Latencies;

pub fn groups() -> [Group; 3] {
    macro_rules! contenders {
        ($($name:literal: $open:path),*) => {
            [$(($name, (requests!($open)) as Requests, (timeouts!($open)) as Timeouts)),*]
        };
    }
    let contenders = contenders![
        "bounded": channel::bounded,
        "lock_free": channel::lock_free,
        "crossfire": crossfire::mpmc::bounded_blocking,
        "crossfire-mpsc": crossfire::mpsc::bounded_blocking,
        "kanal": kanal::bounded,
        "crossbeam": crossbeam_channel::bounded,
        "fibre": fibre::mpmc::bounded,
        "flume": flume::bounded,
        "std": mpsc::sync_channel
    ];
    let mut replies = Group::new("reply-channel", Kind::Behaviour, 9, 80);
    for (shape, clients) in
        [("1-client", 1), ("2-clients", 2), ("4-clients", 4), ("16-clients", 16)]
    {
        for (name, requests, _) in contenders {
            replies.add(name, shape, move |slice| requests(clients, None, slice).0);
        }
    }
    let mut light = Group::new("light-requests", Kind::Behaviour, 5, 300);
    let mut late = Group::new("timeouts", Kind::Behaviour, 5, 100);
    for (name, requests, timeouts) in contenders {
        light.add(name, "beside-busy-threads", move |slice| {
            let (_, latencies) = beside_busy_threads(|| requests(1, Some(REST), slice));
            Figures::one("median_us", latencies.quantile(0.5) / 1e3)
                .and("slow_percent", 100.0 * latencies.share_above(SLOW))
        });
        late.add(name, "beside-busy-threads", move |slice| {
            Figures::one("late_us", beside_busy_threads(|| timeouts(slice)).quantile(0.5) / 1e3)
        });
    }
    [replies, light, late]
}
