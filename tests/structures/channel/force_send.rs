//! A send that makes room by taking out the oldest item.

use std::collections::VecDeque;
use std::thread;

use lockfree_games::sync::channel::{self, SendError};
use rand::{RngExt, SeedableRng};

use super::kinds::Kind;
use super::waiters::{Task, sleeper};
use crate::history::Rng;

on!(all:
    it_returns_the_oldest_item_of_a_full_channel,
    it_notices_that_the_receivers_have_gone,
    it_wakes_a_sleeping_receiver,
    each_item_is_received_or_displaced_once,
);
on!(buffered: it_wakes_a_task);
on!(rings: a_closed_channel_keeps_its_items, a_waiting_sender_still_gets_the_next_room);

fn it_returns_the_oldest_item_of_a_full_channel<K: Kind>() {
    let mut rng = Rng::seed_from_u64(0);
    for capacity in (1..=9).chain([16, 100]) {
        let ((tx, rx), mut model) = (K::channel(capacity), VecDeque::new());
        for n in 0..1000 {
            if rng.random_bool(0.7) {
                model.push_back(n.to_string());
                let displaced = (model.len() > tx.capacity()).then(|| model.pop_front().unwrap());
                assert_eq!(tx.force_send(n.to_string()), Ok(displaced));
            } else {
                assert_eq!(rx.try_recv().ok(), model.pop_front());
            }
            assert_eq!(tx.len(), model.len());
        }
    }
}

fn it_notices_that_the_receivers_have_gone<K: Kind>() {
    let (tx, _) = K::channel(1);
    assert_eq!(tx.force_send(1), Err(SendError(1)));
}

fn it_wakes_a_sleeping_receiver<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let receiver = sleeper(move || rx.recv());
    while tx.force_send(1) == Ok(Some(1)) {}
    assert_eq!(receiver.join().unwrap(), Ok(1));
}

fn each_item_is_received_or_displaced_once<K: Kind>() {
    let count = 50 * crate::seeds().count();
    for capacity in [1, 3] {
        let (tx, rx) = K::channel(capacity);
        let receivers = [rx.clone(), rx].map(|rx| thread::spawn(move || Vec::from_iter(rx)));
        let senders = [(0, tx.clone()), (1, tx.clone()), (2, tx)].map(|(id, tx)| {
            let send = move |n| tx.force_send(Box::new((id, n))).unwrap();
            thread::spawn(move || Vec::from_iter((0..count).filter_map(send)))
        });
        let mut all = Vec::new();
        for items in senders.into_iter().chain(receivers).map(|thread| thread.join().unwrap()) {
            assert!((0..3).all(|id| items.iter().filter(|item| item.0 == id).is_sorted()));
            all.extend(items.into_iter().map(|item| *item));
        }
        all.sort();
        assert!(all.into_iter().eq((0..3).flat_map(|id| (0..count).map(move |n| (id, n)))));
    }
}

fn it_wakes_a_task<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let mut task = Task::receiving::<K>(&rx).waiting();
    assert_eq!((tx.force_send(1), task.finish()), (Ok(None), Ok(1)));
}

fn a_closed_channel_keeps_its_items<K: Kind>() {
    let (tx, rx) = K::full(2);
    rx.close();
    assert_eq!(tx.force_send(1), Err(SendError(1)));
    assert!(rx.iter().eq([0, 0]));
}

fn a_waiting_sender_still_gets_the_next_room<K: Kind>() {
    let (tx, rx) = K::full(1);
    let mut task = Task::sending::<K>(&tx, 2).waiting();
    assert_eq!((tx.force_send(1), rx.recv()), (Ok(Some(0)), Ok(1)));
    assert_eq!((task.finish(), rx.recv()), (Ok(()), Ok(2)));
}

#[test]
fn on_a_rendezvous_it_leaves_another_senders_offer_alone() {
    let (tx, rx) = channel::bounded(0);
    let _waiting = Task::sending::<super::kinds::Rendezvous>(&tx, 1).waiting();
    assert_eq!((tx.force_send(2), rx.try_recv()), (Ok(Some(2)), Ok(1)));
}
