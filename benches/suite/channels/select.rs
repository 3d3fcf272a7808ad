//! One thread that selects. The same source is compiled with our macro and with crossbeam's.

use crate::suite::case::{Group, Kind};

macro_rules! workloads {
    ($module:ident, $($channel:tt)+) => {
        mod $module {
            use std::time::Duration;

            use $($channel)+::{bounded, select};

            use super::super::ends::{END, Tally};
            use crate::suite::case::Figures;
            use crate::suite::threads::{Job, run_for};

            /// One thread fills one of four channels, and then selects over them all.
            pub fn ready(slice: Duration) -> Figures {
                let ends = [(); 4].map(|()| bounded(1));
                let job: Job<'_, _> = Box::new(|stop| {
                    let mut value = 0;
                    stop.repeat(|| {
                        value += 1;
                        ends[value % 4].0.send(value).unwrap();
                        let received = select! {
                            recv(ends[0].1) -> item => item,
                            recv(ends[1].1) -> item => item,
                            recv(ends[2].1) -> item => item,
                            recv(ends[3].1) -> item => item,
                        };
                        assert_eq!(received, Ok(value));
                    })
                });
                let (time, counts) = run_for(slice, [job]);
                Figures::per_operation(time, counts[0])
            }

            /// One thread sends to whichever of three channels wins, and then receives from that one.
            pub fn has_room(slice: Duration) -> Figures {
                let ends = [(); 3].map(|()| bounded(1));
                let job: Job<'_, _> = Box::new(|stop| {
                    let mut value = 0_u64;
                    stop.repeat(|| {
                        value += 1;
                        let winner = select! {
                            send(ends[0].0, value) -> result => result.map(|()| 0),
                            send(ends[1].0, value) -> result => result.map(|()| 1),
                            send(ends[2].0, value) -> result => result.map(|()| 2),
                        };
                        assert_eq!(ends[winner.unwrap()].1.recv(), Ok(value));
                    })
                });
                let (time, counts) = run_for(slice, [job]);
                Figures::per_operation(time, counts[0])
            }

            /// Each of three threads floods a channel of its own.
            pub fn merge(capacity: usize, slice: Duration) -> Figures {
                let ends = [(); 3].map(|()| bounded(capacity));
                let senders = ends.iter().map(|(sender, _)| -> Job<'_, _> {
                    Box::new(|stop| {
                        let mut sent = Tally::default();
                        stop.repeat(|| {
                            sender.send(sent.count).unwrap();
                            sent.add(sent.count);
                        });
                        sender.send(END).unwrap();
                        sent
                    })
                });
                let merger: Job<'_, _> = Box::new(|_| {
                    let (mut received, mut open) = (Tally::default(), ends.len());
                    while open > 0 {
                        let item = select! {
                            recv(ends[0].1) -> item => item,
                            recv(ends[1].1) -> item => item,
                            recv(ends[2].1) -> item => item,
                        };
                        match item.unwrap() {
                            END => open -= 1,
                            value => received.add(value),
                        }
                    }
                    received
                });
                let (time, tallies) = run_for(slice, [merger].into_iter().chain(senders));
                assert_eq!(tallies[0], tallies[1..].iter().sum());
                Figures::per_operation(time, tallies[0].count)
            }

            /// One thread gives each item to whichever of three receivers has room.
            pub fn spread(slice: Duration) -> Figures {
                let ends = [(); 3].map(|()| bounded(16));
                let receivers = ends.iter().map(|(_, receiver)| -> Job<'_, _> {
                    Box::new(|_| {
                        let mut received = Tally::default();
                        receiver.iter().take_while(|&v| v != END).for_each(|v| received.add(v));
                        received
                    })
                });
                let sender: Job<'_, _> = Box::new(|stop| {
                    let mut sent = Tally::default();
                    stop.repeat(|| {
                        select! {
                            send(ends[0].0, sent.count) -> result => result.unwrap(),
                            send(ends[1].0, sent.count) -> result => result.unwrap(),
                            send(ends[2].0, sent.count) -> result => result.unwrap(),
                        }
                        sent.add(sent.count);
                    });
                    ends.iter().for_each(|(sender, _)| sender.send(END).unwrap());
                    sent
                });
                let (time, tallies) = run_for(slice, [sender].into_iter().chain(receivers));
                assert_eq!(tallies[0], tallies[1..].iter().sum());
                Figures::per_operation(time, tallies[0].count)
            }

            /// A server also watches a quiet channel, which tells it to stop.
            pub fn serve(stop_capacity: usize, slice: Duration) -> Figures {
                let [(ask, requests), (answer, replies)] = [(); 2].map(|()| bounded(16));
                let (end, ended) = bounded(stop_capacity);
                let client: Job<'_, _> = Box::new(|stop| {
                    let mut request = 0_u64;
                    let count = stop.repeat(|| {
                        request += 1;
                        ask.send(request).unwrap();
                        assert_eq!(replies.recv(), Ok(2 * request));
                    });
                    end.send(()).unwrap();
                    count
                });
                let server: Job<'_, _> = Box::new(|_| {
                    let mut count = 0;
                    loop {
                        select! {
                            recv(requests) -> request => answer.send(2 * request.unwrap()).unwrap(),
                            recv(ended) -> _ => return count,
                        }
                        count += 1;
                    }
                });
                let (time, counts) = run_for(slice, [client, server]);
                assert_eq!(counts[0], counts[1]);
                Figures::per_operation(time, counts[0])
            }
        }
    };
}

workloads!(ours, lockfree_games::sync::channel);
workloads!(crossbeam, crossbeam_channel);

pub fn group() -> Group {
    let mut group = Group::new("select", Kind::Throughput, 11, 50);
    group.add("bounded", "ready", ours::ready);
    group.add("crossbeam", "ready", crossbeam::ready);
    group.add("bounded", "has-room", ours::has_room);
    group.add("crossbeam", "has-room", crossbeam::has_room);
    for capacity in [16, 1024] {
        let shape = format!("merge-cap{capacity}");
        group.add("bounded", &shape, move |slice| ours::merge(capacity, slice));
        group.add("crossbeam", &shape, move |slice| crossbeam::merge(capacity, slice));
    }
    group.add("bounded", "spread", ours::spread);
    group.add("crossbeam", "spread", crossbeam::spread);
    for capacity in [1, 0] {
        let shape = format!("serve-stop-cap{capacity}");
        group.add("bounded", &shape, move |slice| ours::serve(capacity, slice));
        group.add("crossbeam", &shape, move |slice| crossbeam::serve(capacity, slice));
    }
    group
}
