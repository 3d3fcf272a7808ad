//! `recv_many_async`. `contract` has its results in random histories.

use futures::FutureExt;
use lockfree_games::sync::channel::{RecvError, bounded, select};

use super::kinds::{Kind, Rendezvous};
use super::waiters::{Task, sleeper};

on!(all: a_limit_of_zero_is_ready_at_once, a_batch_that_is_dropped_has_taken_nothing);
on!(buffered: it_appends_until_the_channel_is_closed_and_empty);

fn a_limit_of_zero_is_ready_at_once<K: Kind>() {
    let (_, mut rx) = K::channel::<u32>(1);
    assert_eq!(K::recv_many_async(&mut rx, &mut Vec::new(), 0).now_or_never(), Some(Ok(0)));
}

fn a_batch_that_is_dropped_has_taken_nothing<K: Kind>() {
    let ((tx, mut rx), mut items) = (K::channel(1), Vec::new());
    let mut batch = K::recv_many_async(&mut rx, &mut items, 2);
    assert!((&mut batch).now_or_never().is_none());
    let _sending = Task::sending::<K>(&tx, 1).started();
    drop(batch);
    assert_eq!((items, rx.try_recv()), (vec![], Ok(1)));
}

fn it_appends_until_the_channel_is_closed_and_empty<K: Kind>() {
    let ((tx, mut rx), mut items) = (K::channel(4), vec![0]);
    (1..=3).for_each(|item| tx.send(item).unwrap());
    drop(tx);
    let results = [2, usize::MAX, 1]
        .map(|limit| K::recv_many_async(&mut rx, &mut items, limit).now_or_never());
    assert_eq!((results, items), ([Ok(2), Ok(1), Err(RecvError)].map(Some), vec![0, 1, 2, 3]));
}

/// A thread's `recv_many` would wait for the arm's item.
#[test]
fn a_batch_does_not_block_its_thread_for_a_send_arm() {
    let ((tx, rx), mut items) = (bounded(0), Vec::new());
    let (make, wait_to_make) = std::sync::mpsc::channel();
    let _sending = Task::sending::<Rendezvous>(&tx, 1).waiting();
    let arm = sleeper(move || select! { send(tx, wait_to_make.recv().unwrap()) -> sent => sent });
    assert_eq!(rx.recv_many_async(&mut items, 2).now_or_never(), Some(Ok(1)));
    make.send(2).unwrap();
    assert_eq!((rx.recv(), arm.join().unwrap()), (Ok(2), Ok(())));
}
