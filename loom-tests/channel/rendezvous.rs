//! Channels of capacity zero. `Ok` means that a receiver has the item, and nothing else does.

use std::pin::Pin;
use std::task::{Context, Waker};
use std::time::Duration;

use lockfree_games::sync::channel::{
    Bounded, RecvError, RecvTimeoutError, SendError, SendTimeoutError, TryRecvError, select_biased,
};
use lockfree_games::sync::shim::futex::kernel;

use super::{Ends, channel, sorted, with_clone, with_task};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{explore, reach};
use crate::tasks::Task;

const SECOND: Duration = Duration::from_secs(1);

fn rendezvous() -> Ends<Bounded> {
    channel(0, [])
}

#[test]
fn two_threads_meet_twice() {
    explore(UpTo(2, 5), &["parked"], || {
        kernel(|kernel| kernel.timeouts_never_come = true);
        let (tx, rx) = rendezvous();
        let sender = with_clone(&tx, |tx| (1..=2).try_for_each(|n| tx.send(n)));
        assert_eq!(([rx.recv(), rx.recv()], sender()), ([Ok(1), Ok(2)], Ok(())));
    });
}

#[test]
fn a_timeout_on_either_side_races_a_transfer() {
    explore(LoomUpTo(3), &["met", "both timed out"], || {
        let (tx, rx) = rendezvous();
        let sender = with_clone(&tx, |tx| tx.send_timeout(7, SECOND));
        match (rx.recv_timeout(SECOND), sender()) {
            (Ok(7), Ok(())) => reach("met"),
            (Err(RecvTimeoutError::Timeout), Err(SendTimeoutError::Timeout(7))) => {
                reach("both timed out");
            }
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_cancelled_send_has_its_item_unless_a_receiver_has() {
    explore(LoomUpTo(3), &["taken", "handed back"], || {
        let (tx, rx) = rendezvous();
        let mut sending = tx.send_async(7);
        assert!(Pin::new(&mut sending).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        match (sending.cancel(), receiver()) {
            (None, Ok(7)) => reach("taken"),
            (Some(7), Err(TryRecvError::Empty)) => reach("handed back"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_cancelled_receive_takes_nothing_and_passes_its_wake_up_on() {
    explore(LoomUpTo(3), &["it was chosen", "it left first"], || {
        let (tx, rx) = rendezvous();
        let [mut first, mut second] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        let sender = with_task(Task::sending(&tx, 7), Task::poll);
        first.cancel();
        let (polled, mut sending) = sender();
        reach(if first.alarm.was_woken() { "it was chosen" } else { "it left first" });
        assert!(polled.is_pending());
        assert_eq!([second.finish(), sending.finish()], [Some(7); 2]);
    });
}

#[test]
fn a_task_meets_a_task_or_a_thread() {
    for (sends_as_a_task, receives_as_a_task) in [(true, true), (true, false), (false, true)] {
        explore(UpTo(2, 5), &["parked"], move || {
            kernel(|kernel| kernel.timeouts_never_come = true);
            let (tx, rx) = rendezvous();
            let sender = with_clone(&tx, move |tx| match sends_as_a_task {
                true => Task::sending(tx, 7).run().is_some(),
                false => tx.send(7).is_ok(),
            });
            let item = if receives_as_a_task { Task::receiving(&rx).run() } else { rx.recv().ok() };
            assert_eq!((item, sender()), (Some(7), true));
        });
    }
}

/// Sends `item` on the first channel, or receives on the second.
fn send_or_receive((tx, _): &Ends<Bounded>, (_, rx): &Ends<Bounded>, item: u8) -> Option<u8> {
    select_biased! {
        send(tx, item) -> sent => sent.map(|()| None).unwrap(),
        recv(rx) -> item => Some(item.unwrap()),
    }
}

#[test]
fn two_selects_meet_and_complete_one_arm_each() {
    explore(UpTo(3, 6), &["I sent", "I received", "parked"], || {
        let channels = [(); 2].map(|()| rendezvous());
        let other = with_clone(&channels, |[a, b]| send_or_receive(b, a, 2));
        match (send_or_receive(&channels[0], &channels[1], 1), other()) {
            (None, Some(1)) => reach("I sent"),
            (Some(2), None) => reach("I received"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn two_senders_complete_only_one_arm_of_a_select() {
    explore(LoomUpTo(2), &["first", "second"], || {
        let [(a, first), (b, second)] = [(); 2].map(|()| rendezvous());
        let senders = [(&a, 1), (&b, 2)].map(|(tx, n)| with_clone(tx, move |tx| tx.try_send(n)));
        let item = select_biased! {
            recv(first) -> item => item.ok(),
            recv(second) -> item => item.ok(),
            default(SECOND) => None,
        };
        match (item, senders.map(|sender| sender().is_ok())) {
            (Some(1), [true, false]) => reach("first"),
            (Some(2), [false, true]) => reach("second"),
            (None, [false, false]) => {}
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_select_does_not_meet_itself() {
    explore(UpTo(2, 5), &["I sent", "I received", "parked"], || {
        let ends = rendezvous();
        let other = with_clone(&ends, |ends| send_or_receive(ends, ends, 2));
        match (send_or_receive(&ends, &ends, 1), other()) {
            (None, Some(1)) => reach("I sent"),
            (Some(2), None) => reach("I received"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_close_races_a_transfer() {
    explore(LoomUpTo(1), &["met", "closed", "parked"], || {
        let (tx, rx) = rendezvous();
        let sender = with_clone(&tx, |tx| tx.send(7));
        let closer = with_clone(&tx, |tx| tx.close());
        match (rx.recv(), sender(), closer()) {
            (Ok(7), Ok(()), true) => reach("met"),
            (Err(RecvError), Err(SendError(7)), true) => reach("closed"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_close_wakes_a_task_on_either_side() {
    for is_sending in [true, false] {
        explore(LoomUpTo(2), &["ready", "pending"], move || {
            let (tx, rx) = rendezvous();
            let mut task = if is_sending { Task::sending(&tx, 7) } else { Task::receiving(&rx) };
            let closer = with_clone(&tx, |tx| tx.close());
            let polled = task.poll();
            reach(if polled.is_ready() { "ready" } else { "pending" });
            assert_eq!((closer(), task.finish_after(polled)), (true, None));
        });
    }
}

#[test]
fn a_batch_and_a_single_receive_share_the_offers() {
    explore(LoomUpTo(3), &["both", "one"], || {
        let (tx, rx) = rendezvous();
        let mut senders = [1, 2].map(|item| Task::sending(&tx, item).waiting());
        let single = with_clone(&rx, |rx| rx.try_recv().ok());
        let mut batch = Vec::new();
        reach(if rx.recv_many(&mut batch, 2) == Ok(2) { "both" } else { "one" });
        assert_eq!(sorted(batch.into_iter().chain(single())), [1, 2]);
        assert_eq!(senders.each_mut().map(Task::finish), [Some(1), Some(2)]);
    });
}
