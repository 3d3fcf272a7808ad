//! Handles that only watch a channel: `closed`, and weak senders.

use lockfree_games::sync::channel::{Bounded, Flavor};

use super::{channel, with_clone};
use crate::explore::Preemptions::LoomUpTo;
use crate::explore::{explore, reach, start};
use crate::tasks::Task;

on_both!(an_upgrade_races_the_last_drop);

fn a_close_races_two_polls<F: Flavor>(capacity: usize) {
    explore(LoomUpTo(3), &["ready", "pending"], move || {
        let (tx, rx) = channel::<u8, F>(capacity, []);
        let mut task = Task::awaiting_the_close(&tx);
        let closer = with_clone(&rx, |rx| rx.close());
        let mut polled = task.poll();
        if polled.is_pending() {
            polled = task.with_a_new_waker().poll();
        }
        assert!(closer());
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!(task.finish_after(polled), None);
    });
}

#[test]
fn a_close_wakes_the_latest_waker_of_closed() {
    [0, 1, usize::MAX].into_iter().for_each(a_close_races_two_polls::<Bounded>);
    a_close_races_two_polls::<lockfree_games::sync::channel::LockFree>(1);
}

fn an_upgrade_races_the_last_drop<F: Flavor>() {
    explore(LoomUpTo(2), &["upgraded", "too late"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let weak = tx.downgrade();
        let other = start(move || weak.upgrade().map(|tx| tx.try_send(1).unwrap()));
        drop(tx);
        let (received, sent) = (rx.iter().count(), other.join().unwrap());
        reach(if sent.is_some() { "upgraded" } else { "too late" });
        assert_eq!(received, sent.iter().len());
    });
}
