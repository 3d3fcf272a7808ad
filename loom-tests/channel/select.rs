//! A thread that waits on several channels.

use std::time::Duration;

use lockfree_games::sync::channel::{Bounded, Flavor, select, select_biased};
use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::shim::{now, yield_now};

use super::{channel, with_clone};
use crate::explore::Preemptions::LoomUpTo;
use crate::explore::{asleep, explore, reach};
use crate::tasks::{Async, Task};

const SECOND: Duration = Duration::from_secs(1);

on_both!(
    a_send_on_either_channel_wakes_a_select,
    exactly_one_of_two_ready_arms_runs,
    a_losing_arm_passes_its_wake_up_on,
    a_send_arm_sends_only_if_it_wins,
    a_select_that_times_out_takes_nothing,
    a_close_wakes_a_select,
    the_default_does_not_run_when_readiness_moves_to_an_earlier_arm,
);

fn a_send_on_either_channel_wakes_a_select<F: Flavor>() {
    for used in [0, 1] {
        explore(LoomUpTo(2), &["parked"], move || {
            let channels = [(); 2].map(|()| channel::<_, F>(1, []));
            let sender = with_clone(&channels[used].0, |tx| tx.try_send(7));
            let chosen = select! {
                recv(channels[0].1) -> item => (0, item),
                recv(channels[1].1) -> item => (1, item),
            };
            assert_eq!((chosen, sender()), ((used, Ok(7)), Ok(())));
        });
    }
}

fn exactly_one_of_two_ready_arms_runs<F: Flavor>() {
    explore(LoomUpTo(2), &["first", "second", "parked"], || {
        let ((a, first), (b, second)) = (channel::<_, F>(1, []), channel::<_, Bounded>(1, []));
        let sender = with_clone(&(a, b), |(a, b)| (b.try_send(2), a.try_send(1)));
        let item = select_biased! {
            recv(first) -> item => item,
            recv(second) -> item => item,
        };
        assert_eq!(sender(), (Ok(()), Ok(())));
        match (item, first.try_recv().ok(), second.try_recv().ok()) {
            (Ok(1), None, Some(2)) => reach("first"),
            (Ok(2), Some(1), None) => reach("second"),
            other => panic!("{other:?}"),
        }
    });
}

/// A task waits behind the select on the second channel, so that channel's notify goes to the select.
fn a_losing_arm_passes_its_wake_up_on<F: Async>() {
    explore(LoomUpTo(2), &["it lost", "it won"], || {
        let [(a, first), (b, second)] = [(); 2].map(|()| channel::<_, F>(1, []));
        let selector = with_clone(&(first.clone(), second.clone()), |(first, second)| {
            select_biased! {
                recv(first) -> item => item,
                recv(second) -> item => item,
            }
        });
        while asleep() == 0 {
            yield_now();
        }
        let mut task = Task::receiving(&second).waiting();
        assert_eq!((b.try_send(2), a.try_send(1)), (Ok(()), Ok(())));
        if selector() == Ok(1) {
            assert_eq!(task.finish(), Some(2));
            reach("it lost");
        } else {
            assert_eq!((first.try_recv(), second.is_empty()), (Ok(1), true));
            reach("it won");
        }
    });
}

fn a_send_arm_sends_only_if_it_wins<F: Flavor>() {
    explore(LoomUpTo(2), &["sent", "received", "parked"], || {
        let ((full, drain), (fill, empty)) = (channel::<_, F>(1, [1]), channel::<_, F>(1, []));
        let other = with_clone(&(drain.clone(), fill), |(drain, fill)| {
            (drain.try_recv(), fill.try_send(3))
        });
        let received = select_biased! {
            recv(empty) -> item => Some(item.unwrap()),
            send(full, 2) -> sent => sent.map(|()| None).unwrap(),
        };
        assert_eq!(other(), (Ok(1), Ok(())));
        match (received, drain.try_recv().ok(), empty.try_recv().ok()) {
            (None, Some(2), Some(3)) => reach("sent"),
            (Some(3), None, None) => reach("received"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_select_that_times_out_takes_nothing<F: Flavor>() {
    for (run_out, outcomes) in [(true, ["in time", "timed out"]), (false, ["in time", "parked"])] {
        explore(LoomUpTo(2), &outcomes, move || {
            kernel(|kernel| kernel.timeouts_never_come = !run_out);
            let [(tx, rx), (_idle, quiet)] = [(); 2].map(|()| channel::<_, F>(1, []));
            let (start, sender) = (now(), with_clone(&tx, |tx| tx.try_send(7)));
            let item = select! {
                recv(rx) -> item => item.ok(),
                recv(quiet) -> item => panic!("{item:?}"),
                default(SECOND) => None,
            };
            match (item, sender(), rx.try_recv().ok()) {
                (Some(7), Ok(()), None) => reach("in time"),
                (None, Ok(()), Some(7)) if now() >= start + SECOND => reach("timed out"),
                other => panic!("{other:?}"),
            }
        });
    }
}

fn a_close_wakes_a_select<F: Flavor>() {
    explore(LoomUpTo(2), &["parked"], || {
        let [(tx, rx), (_idle, quiet)] = [(); 2].map(|()| channel::<u8, F>(1, []));
        let closer = with_clone(&tx, |tx| tx.close());
        select! {
            recv(rx) -> item => assert!(item.is_err()),
            recv(quiet) -> item => panic!("{item:?}"),
        }
        assert!(closer());
    });
}

fn the_default_does_not_run_when_readiness_moves_to_an_earlier_arm<F: Flavor>() {
    explore(LoomUpTo(2), &["first", "second"], || {
        let ((fill, first), (_open, second)) = (channel::<_, F>(1, []), channel::<_, F>(1, [2]));
        let other = with_clone(&(fill.clone(), second.clone()), |(fill, second)| {
            (fill.try_send(1), second.try_recv()).0
        });
        select_biased! {
            recv(first) -> _ => reach("first"),
            recv(second) -> _ => reach("second"),
            default => panic!("one of the two had an item at every moment"),
        }
        assert_eq!(other(), Ok(()));
    });
}
