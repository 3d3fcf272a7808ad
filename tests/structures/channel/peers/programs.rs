//! The programs. Each macro makes a module whose `run` returns the log of one seed.

/// The calls that all three crates have. `$other` makes one of the rest.
macro_rules! program {
    ($name:ident, $($peer:ident)::+, $other:item) => {
        mod $name {
            use std::time::{Duration, Instant};

            use $($peer)::+ as peer;
            use rand::rngs::StdRng;
            use rand::{RngExt, SeedableRng};

            /// Its last handles may have been dropped.
            struct Channel {
                senders: Vec<peer::Sender<u32>>,
                receivers: Vec<peer::Receiver<u32>>,
            }

            pub fn run(seed: u64) -> Vec<String> {
                let random = &mut StdRng::seed_from_u64(seed);
                let mut channels = [(); 2].map(|()| {
                    let (tx, rx) = match random.random_range(0..5) {
                        4 => peer::unbounded(),
                        capacity => peer::bounded(capacity),
                    };
                    Channel { senders: vec![tx], receivers: vec![rx] }
                });
                let step = |n| {
                    channels.swap(0, random.random_range(0..2));
                    let result = match random.random_range(0..6) {
                        0 | 1 => on_a_sender(random, &mut channels[0], n),
                        2 | 3 => on_a_receiver(random, &mut channels[0]),
                        _ => other(random, &channels, n),
                    };
                    result.unwrap_or_default()
                };
                (0..200).map(step).collect()
            }

            fn on_a_sender(random: &mut StdRng, channel: &mut Channel, n: u32) -> Option<String> {
                let (tx, is_open) = (channel.senders.last()?, !channel.receivers.is_empty());
                Some(match random.random_range(0..100) {
                    0..35 => format!("try_send {:?}", tx.try_send(n).map_err(|error| match error {
                        peer::TrySendError::Full(n) => ("full", n),
                        peer::TrySendError::Disconnected(n) => ("disconnected", n),
                    })),
                    35..55 => format!("send_timeout {:?}", timed(tx.send_timeout(n, Duration::ZERO))),
                    55..65 => format!("send_deadline {:?}", timed(tx.send_deadline(n, Instant::now()))),
                    65..80 if !is_open || !tx.is_full() => format!("send {:?}", tx.send(n).map_err(|e| e.0)),
                    80..94 if is_open => format!("length {:?}", (tx.len(), tx.is_empty(), tx.is_full())),
                    94..97 => {
                        channel.senders.push(tx.clone());
                        format!("cloned {}", channel.senders[0].same_channel(channel.senders.last()?))
                    }
                    97.. => format!("dropped {}", channel.senders.pop().is_some()),
                    _ => return None,
                })
            }

            fn timed(result: Result<(), peer::SendTimeoutError<u32>>) -> Result<(), (bool, u32)> {
                result.map_err(|error| {
                    (matches!(error, peer::SendTimeoutError::Timeout(_)), error.into_inner())
                })
            }

            fn on_a_receiver(random: &mut StdRng, channel: &mut Channel) -> Option<String> {
                let (rx, is_open) = (channel.receivers.last()?, !channel.senders.is_empty());
                Some(match random.random_range(0..100) {
                    0..25 => format!("try_recv {:?}", rx.try_recv()),
                    25..40 => format!("recv_timeout {:?}", rx.recv_timeout(Duration::ZERO)),
                    40..50 => format!("recv_deadline {:?}", rx.recv_deadline(Instant::now())),
                    50..65 if !is_open || !rx.is_empty() => format!("recv {:?}", rx.recv().ok()),
                    65..70 => format!("try_iter {:?}", Vec::from_iter(rx.try_iter().take(2))),
                    70..75 if !is_open => format!("iter {:?}", Vec::from_iter(rx)),
                    75..94 => format!("length {:?}", (rx.len(), rx.is_empty(), rx.is_full())),
                    94..97 => {
                        channel.receivers.push(rx.clone());
                        format!("cloned {}", channel.receivers[0].same_channel(channel.receivers.last()?))
                    }
                    97.. => format!("dropped {}", channel.receivers.pop().is_some()),
                    _ => return None,
                })
            }

            $other
        }
    };
}

/// Adds selects, which log what they evaluate, and timers.
macro_rules! like_crossbeam {
    ($name:ident, $($peer:ident)::+) => {
        programs::program!($name, $($peer)::+,
            fn other(random: &mut StdRng, [a, b]: &[Channel; 2], n: u32) -> Option<String> {
                let (tx, other_tx) = (a.senders.last()?, b.senders.last()?);
                let (never, start) = (peer::never(), Instant::now());
                let rx = [a, b][random.random_range(0..2)].receivers.last().unwrap_or(&never);
                let timer = match random.random_range(0..8) {
                    0 => peer::at(start),
                    1 => peer::after(Duration::ZERO),
                    2 => peer::tick(Duration::ZERO),
                    3 => peer::after(Duration::MAX),
                    4 => peer::tick(Duration::from_secs(3600)),
                    _ => peer::never(),
                };
                let mut log = Vec::new();
                macro_rules! noted {
                    ($what:literal, $value:expr) => {{
                        log.push($what);
                        $value
                    }};
                }
                let result = match random.random_range(0..4) {
                    0 => peer::select_biased! {
                        send(noted!("tx", tx), noted!("item", n)) -> sent => format!("0 {:?}", sent.map_err(|e| e.0)),
                        recv(noted!("rx", rx)) -> item => format!("1 {:?}", item.ok()),
                        default(noted!("timeout", Duration::ZERO)) => "default".to_owned(),
                    },
                    1 => peer::select_biased! {
                        recv(rx) -> item => format!("0 {:?}", item.ok()),
                        recv(timer) -> due => format!("1 {:?}", due.map(|due| due >= start).ok()),
                        send(tx, noted!("first", n)) -> sent => format!("2 {}", sent.is_ok()),
                        send(other_tx, noted!("second", n)) -> sent => format!("3 {}", sent.is_ok()),
                        default => "default".to_owned(),
                    },
                    2 => peer::select! {
                        send(tx, other_tx.try_send(n).map_or(0, |()| n + 1000)) -> sent => format!("0 {}", sent.is_ok()),
                        recv(never) -> _ => unreachable!(),
                        default => "default".to_owned(),
                    },
                    _ => String::new(),
                };
                let takes = [(); 2].map(|()| (timer.len(), timer.is_full(), timer.try_recv().is_ok()));
                let is_never = timer.same_channel(&peer::never());
                Some(format!("select {result} {log:?} {takes:?} {is_never}"))
            }
        );
    };
}

/// Adds futures, streams, sinks, selectors, and the methods that only flume has.
macro_rules! like_flume {
    ($name:ident, $($peer:ident)::+) => {
        programs::program!($name, $($peer)::+,
            fn other(random: &mut StdRng, [a, _]: &[Channel; 2], n: u32) -> Option<String> {
                use futures::{FutureExt, SinkExt, StreamExt};
                let (tx, rx) = (a.senders.last(), a.receivers.last());
                Some(match random.random_range(0..9) {
                    0 => format!("drain {:?}", rx.map(|rx| (rx.drain().len(), rx.len()))),
                    1 => format!("drain {:?}", Vec::from_iter(rx?.drain())),
                    2 => format!("{:?}", (tx.map(|tx| tx.is_disconnected()), rx.map(|rx| rx.is_disconnected()))),
                    3 => format!("recv_async {:?}", rx?.recv_async().now_or_never().map(Result::ok)),
                    4 => format!("send_async {:?}", tx?.send_async(n).now_or_never().map(|sent| sent.map_err(|e| e.0))),
                    5 => format!("next {:?}", rx?.clone().into_stream().next().now_or_never()),
                    6 => format!("sink {:?}", tx?.clone().into_sink().send(n).now_or_never().map(|sent| sent.is_ok())),
                    7 if !rx?.is_empty() || tx.is_none() => {
                        format!("selector {:?}", peer::Selector::new().recv(rx?, Result::ok).wait())
                    }
                    8 if rx.is_none() || !tx?.is_full() => {
                        format!("selector {}", peer::Selector::new().send(tx?, n, |sent| sent.is_ok()).wait())
                    }
                    _ => return None,
                })
            }
        );
    };
}

pub(super) use {like_crossbeam, like_flume, program};
