//! Permits, and batches for a task. `send_arms` has the races of a hold itself, which they share.

use lockfree_games::sync::channel::{Bounded, Flavor, RecvError, SendError};

use super::{channel, sorted, with_clone, with_task};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{explore, reach, reach_if, start};
use crate::tasks::{Async, Task};

on_both!(
    a_receive_wakes_a_reserve,
    a_cancelled_reserve_passes_its_wake_up_on,
    a_second_permit_races_the_end_of_the_first,
    a_permit_outlives_its_sender_and_the_receiver,
    a_batch_races_two_sends,
    a_batch_makes_room_for_two_tasks,
);

fn a_receive_wakes_a_reserve<F: Async>() {
    explore(LoomUpTo(2), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let mut task = Task::reserving(&tx, 2);
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        let polled = task.poll();
        assert_eq!(receiver(), Ok(1));
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!((task.finish_after(polled), rx.try_recv()), (Some(2), Ok(2)));
    });
}

fn a_cancelled_reserve_passes_its_wake_up_on<F: Async>() {
    explore(LoomUpTo(2), &["it was chosen", "it left first"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let [mut first, mut second] = [2, 3].map(|item| Task::reserving(&tx, item).waiting());
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        first.cancel();
        receiver().unwrap();
        reach(if first.alarm.was_woken() { "it was chosen" } else { "it left first" });
        assert_eq!(second.finish(), Some(3));
    });
}

/// On the fast ring, a lone permit takes another path than one of several.
fn a_second_permit_races_the_end_of_the_first<F: Flavor>() {
    explore(UpTo(2, 4), &["mine first", "theirs first"], || {
        let (tx, rx) = channel::<_, F>(3, []);
        let permit = tx.try_reserve().unwrap();
        let other = with_clone(&tx, |tx| tx.try_reserve().unwrap().send(2));
        assert_eq!((permit.send(1), other()), (Ok(()), Ok(())));
        assert!(tx.try_send(3).is_ok() && tx.try_reserve().is_err());
        let items = Vec::from_iter(rx.try_iter());
        reach(if items[0] == 1 { "mine first" } else { "theirs first" });
        assert_eq!(sorted(items), [1, 2, 3]);
    });
}

/// Any of the two threads may free the channel.
fn a_permit_outlives_its_sender_and_the_receiver<F: Flavor>() {
    explore(UpTo(2, 4), &["accepted", "handed back"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let permit = tx.try_reserve().unwrap();
        let other = start(move || permit.send(1));
        drop((tx, rx));
        reach(if other.join().unwrap() == Err(SendError(1)) { "handed back" } else { "accepted" });
    });
}

fn a_batch_races_two_sends<F: Async>() {
    explore(LoomUpTo(2), &["one", "both"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let batch = with_task(Task::receiving_many(&rx), Task::run);
        [1, 2].into_iter().for_each(|item| tx.try_send(item).unwrap());
        match (batch().0, rx.try_recv().ok()) {
            (Some(1), Some(2)) => reach("one"),
            (Some(3), None) => reach("both"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_batch_makes_room_for_two_tasks<F: Async>() {
    explore(LoomUpTo(2), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(2, [1, 2]);
        let (mut first, mut second) = (Task::sending(&tx, 3).waiting(), Task::sending(&tx, 4));
        let batch = with_task(Task::receiving_many(&rx), Task::run);
        let polled = second.poll();
        assert_eq!(batch().0, Some(3));
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!([first.finish(), second.finish_after(polled)], [Some(3), Some(4)]);
    });
}

#[test]
fn at_capacity_zero_a_reserving_thread_meets_a_receiving_thread() {
    explore(UpTo(2, 3), &["parked"], || {
        let (tx, rx) = channel::<_, Bounded>(0, []);
        let sender = with_clone(&tx, |tx| tx.reserve().unwrap().send(1));
        assert_eq!((rx.recv(), sender()), (Ok(1), Ok(())));
    });
}

#[test]
fn at_capacity_zero_a_reserving_task_meets_a_receiving_task() {
    explore(UpTo(2, 3), &["parked"], || {
        let (tx, rx) = channel::<_, Bounded>(0, []);
        let sender = with_task(Task::reserving(&tx, 1), Task::run);
        assert_eq!([Task::receiving(&rx).run(), sender().0], [Some(1); 2]);
    });
}

#[test]
fn at_capacity_zero_a_permit_that_is_dropped_wakes_the_next_reserve() {
    explore(UpTo(2, 3), &["parked"], || {
        let (tx, rx) = channel::<_, Bounded>(0, []);
        let mut receiving = Task::receiving(&rx).waiting();
        let permit = tx.try_reserve().unwrap();
        let sender = with_task(Task::reserving(&tx, 1), Task::run);
        drop(permit);
        assert_eq!([sender().0, receiving.finish()], [Some(1); 2]);
    });
}

#[test]
fn at_capacity_zero_a_close_races_a_permit() {
    explore(LoomUpTo(3), &["accepted", "handed back"], || {
        let (tx, rx) = channel::<_, Bounded>(0, []);
        let mut receiving = Task::receiving(&rx).waiting();
        let permit = tx.try_reserve().unwrap();
        receiving.cancel();
        let other = start(move || permit.send(1));
        rx.close();
        let (received, sent) = (rx.recv(), other.join().unwrap());
        reach_if(sent.is_ok(), "accepted");
        reach_if(sent.is_err(), "handed back");
        assert_eq!(received, sent.map(|()| 1).map_err(|_| RecvError));
    });
}
