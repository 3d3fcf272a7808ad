//! A request and its reply, over two channels that stay open.

use std::time::Duration;

use super::contenders::general;
use super::ends::{END, Ends, Layout};
use crate::suite::case::{Figures, Group, Kind};
use crate::suite::threads::{Job, run_for};

const ONE_TO_ONE: Layout = Layout::new(16, 1, 1);

pub fn group() -> Group {
    let mut group = Group::new("round-trip", Kind::Behaviour, 11, 50);
    for contender in general::<1>(ONE_TO_ONE) {
        let work = move |slice| round_trip(|| contender.open(ONE_TO_ONE), slice);
        group.add(contender.name, "1-in-flight", work);
    }
    group
}

pub fn round_trip(open: impl Fn() -> Ends, slice: Duration) -> Figures {
    let (mut ask, mut requests) = open().into_pair();
    let (mut answer, mut replies) = open().into_pair();
    let client: Job<'_, _> = Box::new(|stop| {
        let mut request = 0;
        let count = stop.repeat(|| {
            request += 1;
            ask.send(request);
            assert_eq!(replies.recv(), 2 * request);
        });
        ask.send(END);
        count
    });
    let server: Job<'_, _> = Box::new(|_| {
        let requests = std::iter::repeat_with(|| requests.recv());
        requests.take_while(|&request| request != END).fold(0, |count, request| {
            answer.send(2 * request);
            count + 1
        })
    });
    let (time, counts) = run_for(slice, [client, server]);
    assert_eq!(counts[0], counts[1]);
    Figures::per_operation(time, counts[0])
}
