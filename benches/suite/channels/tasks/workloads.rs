//! What the tasks do. Each workload returns how many messages or round trips it completed.

use std::iter::once;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use futures::future::join_all;
use tokio::spawn;
use tokio::task::JoinHandle;

use super::super::ends::{END, Layout, Tally};
use super::contenders::Channel;

const MESH_TASKS: usize = 64;

/// Tells tasks that their time is up. A thread keeps the time, since a busy runtime may not.
#[derive(Clone, Default)]
pub struct Running(Arc<CachePadded<AtomicBool>>);

impl Running {
    pub fn during<T>(slice: Duration, work: impl FnOnce(Self) -> T) -> (Duration, T) {
        let running = Self::default();
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(slice);
                running.0.store(true, Relaxed);
            });
            let start = Instant::now();
            let result = work(running.clone());
            (start.elapsed(), result)
        })
    }

    /// It is true at least once.
    #[inline]
    pub fn goes_on(&self, done: u64) -> bool {
        done == 0 || !self.0.load(Relaxed)
    }
}

#[derive(Clone, Copy)]
pub enum Work {
    Saturated(Layout),
    RoundTrips,
    /// Each task has a channel, and passes each token that it gets to a random task.
    Mesh {
        tokens: usize,
    },
    /// A thread sends to a task, which sends each message back.
    ThroughATask {
        in_flight: usize,
    },
}

impl Work {
    pub fn shape(self) -> String {
        match self {
            Self::Saturated(layout) => layout.shape(),
            Self::RoundTrips => "round-trip".into(),
            Self::Mesh { tokens } => format!("mesh-{tokens}-tokens"),
            Self::ThroughATask { in_flight } => format!("thread-{in_flight}-in-flight"),
        }
    }

    pub fn shares_a_receiver(self) -> bool {
        matches!(self, Self::Saturated(Layout { receivers: 2.., .. }))
    }

    pub async fn run<C: Channel>(self, running: Running) -> u64 {
        match self {
            Self::Saturated(layout) => saturated::<C>(layout, running).await,
            Self::RoundTrips => round_trips::<C>(running).await,
            Self::Mesh { tokens } => mesh::<C>(tokens, running).await,
            Self::ThroughATask { in_flight } => through_a_task::<C>(in_flight, running).await,
        }
    }
}

async fn results<T>(tasks: Vec<JoinHandle<T>>) -> Vec<T> {
    join_all(tasks).await.into_iter().map(Result::unwrap).collect()
}

async fn saturated<C: Channel>(layout: Layout, running: Running) -> u64 {
    let (mut sender, receiver) = C::open(layout.capacity);
    let clones = (1..layout.receivers).map(|_| C::CLONE_RECEIVER.unwrap()(&receiver));
    let drain = |mut receiver| async move {
        let mut received = Tally::default();
        loop {
            match C::recv(&mut receiver).await {
                END => return received,
                value => received.add(value),
            }
        }
    };
    let receivers = clones.collect::<Vec<_>>().into_iter().chain(once(receiver));
    let receivers = receivers.map(drain).map(spawn).collect();
    let flood = |(mut sender, running): (_, Running)| async move {
        let mut sent = Tally::default();
        while running.goes_on(sent.count) {
            C::send(&mut sender, sent.count).await;
            sent.add(sent.count);
        }
        sent
    };
    let senders = vec![(sender.clone(), running); layout.senders].into_iter();
    let sent: Tally = results(senders.map(flood).map(spawn).collect()).await.iter().sum();
    for _ in 0..layout.receivers {
        C::send(&mut sender, END).await;
    }
    assert_eq!(sent, results(receivers).await.iter().sum());
    sent.count
}

/// Starts a task that answers each request with its double, until [`END`].
fn start_a_server<C: Channel>(capacity: usize) -> (C::Sender, C::Receiver, JoinHandle<u64>) {
    let ((ask, mut requests), (mut answer, replies)) = (C::open(capacity), C::open(capacity));
    let server = spawn(async move {
        let mut count = 0;
        loop {
            match C::recv(&mut requests).await {
                END => return count,
                request => C::send(&mut answer, 2 * request).await,
            }
            count += 1;
        }
    });
    (ask, replies, server)
}

async fn round_trips<C: Channel>(running: Running) -> u64 {
    let (mut ask, mut replies, server) = start_a_server::<C>(16);
    let client = spawn(async move {
        let mut count = 0;
        while running.goes_on(count) {
            C::send(&mut ask, count).await;
            assert_eq!(C::recv(&mut replies).await, 2 * count);
            count += 1;
        }
        C::send(&mut ask, END).await;
        count
    });
    let counts = results(vec![client, server]).await;
    assert_eq!(counts[0], counts[1]);
    counts[0]
}

async fn through_a_task<C: Channel>(in_flight: usize, running: Running) -> u64 {
    let (ask, replies, server) = start_a_server::<C>(in_flight.max(16));
    let client = thread::spawn(move || {
        let (mut ask, mut reply) = (C::sending_thread(ask), C::receiving_thread(replies));
        let (mut asked, mut answered) = (0, 0);
        while running.goes_on(asked) || answered < asked {
            while asked - answered < in_flight as u64 && running.goes_on(asked) {
                ask(asked);
                asked += 1;
            }
            if answered < asked {
                assert_eq!(reply(), 2 * answered);
                answered += 1;
            }
        }
        ask(END);
        asked
    });
    let count = server.await.unwrap();
    assert_eq!(count, client.join().unwrap());
    count
}

/// Each channel has room for every token, so the tasks can't all be stuck in a send.
async fn mesh<C: Channel>(tokens: usize, running: Running) -> u64 {
    let (mut senders, receivers): (Vec<_>, Vec<_>) =
        (0..MESH_TASKS).map(|_| C::open(tokens)).unzip();
    for token in 0..tokens {
        C::send(&mut senders[token % MESH_TASKS], token as u64).await;
    }
    let tokens_left = Arc::new(AtomicUsize::new(tokens));
    let pass_tokens = |mut receiver| {
        let (mut senders, running, left) =
            (senders.clone(), running.clone(), Arc::clone(&tokens_left));
        async move {
            let mut count = 0;
            loop {
                let token = C::recv(&mut receiver).await;
                if token == END {
                    return count;
                } else if running.goes_on(count) {
                    // A token is the state of its own random numbers. The mask keeps it from `END`.
                    let token =
                        token.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1) & END >> 1;
                    C::send(&mut senders[(token >> 32) as usize % MESH_TASKS], token).await;
                    count += 1;
                } else if left.fetch_sub(1, AcqRel) == 1 {
                    for sender in &mut senders {
                        C::send(sender, END).await;
                    }
                }
            }
        }
    };
    results(receivers.into_iter().map(pass_tokens).map(spawn).collect()).await.iter().sum()
}
