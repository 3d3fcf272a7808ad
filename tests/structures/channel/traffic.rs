//! More threads than loom allows.

use std::thread;
use std::time::Duration;

use futures::FutureExt;
use futures::executor::block_on;
use lockfree_games::sync::channel::{RecvError, select};

use super::kinds::{Kind, Rx, Tx};

on!(all:
    each_item_arrives_once_and_in_its_senders_order,
    threads_tasks_and_selects_that_give_up_lose_nothing,
);
on!(buffered: as_many_tokens_as_slots_never_find_the_channel_full_or_empty);
on!(limited: each_of_eight_greedy_senders_gets_turns_at_capacity_one);

fn each_item_arrives_once_and_in_its_senders_order<K: Kind>() {
    let count = 20 * crate::seeds().count();
    for capacity in [1, 7, 256] {
        let (tx, rx) = K::channel(capacity);
        for id in 0..4 {
            let tx = tx.clone();
            // Handles come and go meanwhile.
            thread::spawn(move || (0..count).try_for_each(|n| tx.clone().send(Box::new((id, n)))));
        }
        drop(tx);
        let receivers = [1, 2, 5, 100].map(|batch| {
            let (rx, mut items) = (rx.clone(), Vec::new());
            thread::spawn(move || {
                while rx.recv_many(&mut items, batch).is_ok() {
                    items.extend(rx.recv());
                    assert!(rx.len() <= rx.capacity());
                }
                items
            })
        });
        let mut all = Vec::new();
        for items in receivers.map(|receiver| receiver.join().unwrap()) {
            assert!((0..4).all(|id| items.iter().filter(|item| item.0 == id).is_sorted()));
            all.extend(items.into_iter().map(|item| *item));
        }
        all.sort();
        assert!(all.into_iter().eq((0..4).flat_map(|id| (0..count).map(move |n| (id, n)))));
    }
}

fn as_many_tokens_as_slots_never_find_the_channel_full_or_empty<K: Kind>() {
    let ends = K::channel(4);
    let threads = [0, 1, 2, 3].map(|token| {
        let (tx, rx) = ends.clone();
        let lap = move |token, _| tx.try_send(token).map(|()| rx.try_recv().unwrap()).unwrap();
        thread::spawn(move || (0..100 * crate::seeds().count()).fold(token, lap))
    });
    let mut tokens = threads.map(|thread| thread.join().unwrap());
    tokens.sort();
    assert_eq!(tokens, [0, 1, 2, 3]);
}

fn each_of_eight_greedy_senders_gets_turns_at_capacity_one<K: Kind>() {
    let ((tx, rx), mut turns) = (K::channel(1), [0; 8]);
    for id in 0..turns.len() {
        let tx = tx.clone();
        thread::spawn(move || while tx.send(id).is_ok() {});
    }
    let all_had_turns = rx.iter().take(50_000_000).any(|id| {
        turns[id] += 1;
        turns.iter().all(|&turns| turns >= 100)
    });
    assert!(all_had_turns, "{turns:?}");
}

/// The patient calls have no timeout, so a wake-up that the others swallow can hang the test.
fn threads_tasks_and_selects_that_give_up_lose_nothing<K: Kind>() {
    const BRIEFLY: Duration = Duration::from_micros(20);
    type Send<K> = fn(&mut Tx<usize, K>, usize) -> bool;
    let sends: [Send<K>; 5] = [
        |tx, n| tx.send(n).is_ok(),
        |tx, n| block_on(K::send_async(tx, n)).is_ok(),
        |tx, n| tx.send_timeout(n, BRIEFLY).is_ok(),
        |tx, n| select! { send(tx, n) -> sent => sent.is_ok(), default(BRIEFLY) => false },
        |tx, n| {
            let mut sending = K::send_async(tx, n);
            (&mut sending).now_or_never().is_some() || {
                thread::yield_now();
                sending.cancel().is_none()
            }
        },
    ];
    type Receive<K> = fn(&mut Rx<usize, K>) -> Option<Result<usize, RecvError>>;
    let receives: [Receive<K>; 5] = [
        |rx| Some(rx.recv()),
        |rx| Some(block_on(K::recv_async(rx))),
        |rx| Some(select! { recv(rx) -> item => item }),
        |rx| select! { recv(rx) -> item => Some(item), default(BRIEFLY) => None },
        |rx| {
            let mut receiving = K::recv_async(rx);
            (&mut receiving).now_or_never().or_else(|| {
                thread::yield_now();
                None
            })
        },
    ];
    let count = 2 * crate::seeds().count();
    // Each round has one patient receiver, so no other can make up for its lost wake-up.
    for patient in 0..3 {
        let (tx, rx) = K::channel(2);
        let receivers = [patient, 3, 4].map(|index| {
            let (mut rx, receive) = (rx.clone(), receives[index]);
            let calls = std::iter::repeat_with(move || receive(&mut rx));
            let calls = calls.take(if index == patient { usize::MAX } else { count });
            thread::spawn(move || Vec::from_iter(calls.flatten().map_while(Result::ok)))
        });
        for (id, send) in sends.into_iter().enumerate() {
            let mut tx = tx.clone();
            thread::spawn(move || {
                (id * count..(id + 1) * count).for_each(|n| while !send(&mut tx, n) {});
            });
        }
        drop(tx);
        let mut all = receivers.map(|receiver| receiver.join().unwrap()).concat();
        all.sort();
        assert!(all.into_iter().eq(0..sends.len() * count));
    }
}
