//! Permits. `contract` has their results in random histories, and `rendezvous_permits.rs` those at
//! capacity zero.

use std::thread;

use futures::executor::block_on;
use lockfree_games::sync::channel::{SendError, TryRecvError, TrySendError};

use super::kinds::Kind;
use super::waiters::{Task, sleeper, woken_first};

on!(all:
    a_closed_channel_gives_no_permit,
    a_close_gives_the_item_back,
    a_permit_keeps_its_channel_open,
    permits_and_plain_sends_deliver_each_item_once,
);
on!(limited: a_close_wakes_those_who_reserve);
on!(rings:
    room_that_is_given_back_wakes_a_thread,
    a_woken_reserve_that_is_dropped_wakes_the_next,
);

fn a_closed_channel_gives_no_permit<K: Kind>() {
    let (tx, _) = K::channel::<u32>(1);
    assert_eq!(tx.reserve().unwrap_err(), SendError(()));
    assert_eq!(tx.try_reserve().unwrap_err(), TrySendError::Disconnected(()));
    assert_eq!(block_on(tx.reserve_async()).unwrap_err(), SendError(()));
}

fn a_close_gives_the_item_back<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let mut receiving = Task::receiving::<K>(&rx).waiting();
    let permit = tx.try_reserve().unwrap();
    rx.close();
    assert_eq!(permit.send(1), Err(SendError(1)));
    assert!(receiving.finish().is_err());
}

fn a_permit_keeps_its_channel_open<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let mut receiving = Task::receiving::<K>(&rx).waiting();
    let permit = tx.reserve().unwrap();
    drop(tx);
    assert_eq!((rx.try_recv(), rx.sender_count()), (Err(TryRecvError::Empty), 1));
    assert_eq!(thread::spawn(|| permit.send(1)).join().unwrap(), Ok(()));
    assert_eq!((receiving.finish(), rx.try_recv()), (Ok(1), Err(TryRecvError::Disconnected)));
}

/// Threads and tasks are at both ends. Each sender drops every third permit.
fn permits_and_plain_sends_deliver_each_item_once<K: Kind>() {
    const EACH: u32 = 2_000;
    let (tx, rx) = K::channel(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    let items = |sender: u32| sender * EACH..(sender + 1) * EACH;
    for sender in 0..2 {
        let tx = tx.clone();
        runtime.spawn(async move {
            for item in items(sender) {
                if item % 3 == 0 {
                    drop(tx.reserve_async().await);
                }
                let permit = tx.reserve_async().await.unwrap();
                tokio::task::yield_now().await;
                permit.send(item).unwrap();
            }
        });
    }
    let (plain, mut theirs) = (tx.clone(), rx.clone());
    thread::spawn(move || items(2).for_each(|item| tx.reserve().unwrap().send(item).unwrap()));
    thread::spawn(move || items(3).for_each(|item| plain.send(item).unwrap()));
    let task = runtime.spawn(async move {
        let mut received = Vec::new();
        while K::recv_many_async(&mut theirs, &mut received, 3).await.is_ok() {}
        received
    });
    let mut received = Vec::from_iter(rx);
    received.extend(runtime.block_on(task).unwrap());
    received.sort_unstable();
    assert!(received.into_iter().eq(0..4 * EACH));
}

fn a_close_wakes_those_who_reserve<K: Kind>() {
    let (tx, rx) = K::full(1);
    let mut task = Task::reserving(&tx).waiting();
    let thread = sleeper(move || tx.reserve().is_err());
    drop(rx);
    assert!(task.finish().is_err() && thread.join().unwrap());
}

fn room_that_is_given_back_wakes_a_thread<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let permit = tx.reserve().unwrap();
    let thread = sleeper(move || tx.reserve().unwrap().send(1));
    drop(permit);
    assert_eq!((rx.recv(), thread.join().unwrap()), (Ok(1), Ok(())));
}

fn a_woken_reserve_that_is_dropped_wakes_the_next<K: Kind>() {
    let (tx, rx) = K::full(1);
    let tasks = [(); 2].map(|()| Task::reserving(&tx).waiting());
    rx.recv().unwrap();
    let [woken, mut next] = woken_first(tasks);
    drop(woken);
    assert_eq!(next.finish().unwrap().send(1), Ok(()));
}
