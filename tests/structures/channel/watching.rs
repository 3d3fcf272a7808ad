//! Handles that only watch a channel: `closed`, weak senders and the counts.

use std::sync::Arc;
use std::thread;

use futures::executor::block_on;
use lockfree_games::sync::channel::{RecvError, never};

use super::kinds::Kind;
use super::waiters::Task;

on!(all:
    closed_is_ready_however_the_channel_closes,
    closed_takes_no_wake_up_for_an_item,
    closed_keeps_only_its_latest_waker,
    a_weak_sender_does_not_keep_the_channel_open,
    an_upgrade_that_races_the_last_drop_gives_a_working_sender_or_none,
);
on!(buffered: neither_keeps_an_item_alive);

fn closed_is_ready_however_the_channel_closes<K: Kind>() {
    for way in 0..3 {
        let (tx, rx) = K::channel::<u32>(1);
        let mut tasks = [tx.closed(), rx.closed()].map(|closed| Task::new(closed).waiting());
        match way {
            0 => drop(tx),
            1 => drop(rx),
            _ => assert!(tx.close() && Task::new(rx.closed()).run().is_ready()),
        }
        tasks.iter_mut().for_each(Task::finish);
    }
}

fn closed_takes_no_wake_up_for_an_item<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let closed = Task::new(rx.closed()).waiting();
    let mut receiving = Task::receiving::<K>(&rx).waiting();
    let _sending = Task::sending::<K>(&tx, 1).started();
    assert_eq!((receiving.finish(), closed.is_woken()), (Ok(1), false));
}

fn closed_keeps_only_its_latest_waker<K: Kind>() {
    let (tx, _rx) = K::channel::<u32>(1);
    let mut task = Task::new(tx.closed()).waiting();
    let first = std::mem::take(&mut task.flag);
    let task = task.waiting();
    let second = Arc::clone(&task.flag);
    assert_eq!([&first, &second].map(Arc::strong_count), [1, 3]);
    drop(task);
    assert_eq!(Arc::strong_count(&second), 1);
}

fn a_weak_sender_does_not_keep_the_channel_open<K: Kind>() {
    let (tx, rx) = K::channel::<u32>(1);
    let weak = tx.downgrade().clone();
    let upgraded = weak.upgrade().unwrap();
    assert_eq!((rx.sender_count(), upgraded.receiver_count()), (2, 1));
    drop(tx);
    assert!(!rx.is_closed() && weak.upgrade().is_some());
    drop(upgraded);
    assert_eq!((rx.recv(), rx.sender_count()), (Err(RecvError), 0));
    assert!(weak.upgrade().is_none());
    drop(rx);
    assert!(weak.upgrade().is_none());
}

fn an_upgrade_that_races_the_last_drop_gives_a_working_sender_or_none<K: Kind>() {
    for _ in 0..200 {
        let (tx, rx) = K::channel(1);
        let weak = tx.downgrade();
        let other = thread::spawn(move || weak.upgrade().map(|tx| tx.send(1).unwrap()));
        thread::spawn(move || drop(tx));
        assert_eq!(rx.iter().count(), other.join().unwrap().iter().len());
        block_on(rx.closed());
    }
}

fn neither_keeps_an_item_alive<K: Kind>() {
    let ((tx, rx), item) = (K::channel(1), Arc::new(()));
    let _both = (tx.downgrade(), rx.closed());
    tx.send(Arc::clone(&item)).unwrap();
    drop((tx, rx));
    assert_eq!(Arc::strong_count(&item), 1);
}

#[test]
fn a_timer_is_its_own_sender_and_stays_open() {
    let timer = never::<u8>();
    assert_eq!(timer.sender_count(), 1);
    assert!(!Task::new(timer.closed()).waiting().is_woken());
}
