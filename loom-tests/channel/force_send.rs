//! `force_send`, which takes the oldest item out of a full ring.

use lockfree_games::sync::channel::{Flavor, SendError};

use super::{channel, with_clone};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{explore, reach};

on_both!(
    the_oldest_item_is_displaced_or_received,
    a_forced_item_is_received_before_disconnected,
    two_forced_sends_displace_one_item_each,
    a_forced_send_and_a_plain_one_race_for_the_last_slot,
    a_forced_send_wakes_a_sleeping_receiver,
);

/// The ring is never empty, so the receive must find an item.
fn the_oldest_item_is_displaced_or_received<F: Flavor>() {
    for capacity in [1_u8, 2] {
        explore(LoomUpTo(3), &["displaced", "received"], move || {
            let (tx, rx) = channel::<_, F>(capacity.into(), 1..=capacity);
            let receiver = with_clone(&rx, |rx| rx.try_recv());
            let (displaced, received) = (tx.force_send(capacity + 1).unwrap(), receiver().unwrap());
            reach(if displaced.is_some() { "displaced" } else { "received" });
            let items = displaced.into_iter().chain([received]).chain(rx.try_iter());
            assert!(items.eq(1..=capacity + 1));
        });
    }
}

fn a_forced_item_is_received_before_disconnected<F: Flavor>() {
    explore(LoomUpTo(3), &["accepted", "refused"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let sender = with_clone(&tx, |tx| tx.force_send(2));
        rx.close();
        match (&Vec::from_iter(&rx)[..], sender()) {
            ([2], Ok(Some(1))) => reach("accepted"),
            ([1], Err(SendError(2))) => reach("refused"),
            other => panic!("{other:?}"),
        }
        assert!(rx.is_closed());
    });
}

fn two_forced_sends_displace_one_item_each<F: Flavor>() {
    explore(LoomUpTo(3), &["mine first", "mine last"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let other = with_clone(&tx, |tx| tx.force_send(3));
        match (tx.force_send(2), other(), &Vec::from_iter(rx.try_iter())[..]) {
            (Ok(Some(1)), Ok(Some(2)), [3]) => reach("mine first"),
            (Ok(Some(3)), Ok(Some(1)), [2]) => reach("mine last"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_forced_send_and_a_plain_one_race_for_the_last_slot<F: Flavor>() {
    explore(LoomUpTo(3), &["forced first", "forced last"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let other = with_clone(&tx, |tx| tx.try_send(1).is_ok());
        match (tx.force_send(2), other(), rx.try_recv()) {
            (Ok(None), false, Ok(2)) => reach("forced first"),
            (Ok(Some(1)), true, Ok(2)) => reach("forced last"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_forced_send_wakes_a_sleeping_receiver<F: Flavor>() {
    explore(UpTo(2, 3), &["parked", "displaced", "received"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = with_clone(&tx, |tx| [1, 2].map(|n| tx.force_send(n).unwrap()));
        match (rx.recv(), sender(), rx.try_recv().ok()) {
            (Ok(1), [None, None], Some(2)) => reach("received"),
            (Ok(2), [None, Some(1)], None) => reach("displaced"),
            other => panic!("{other:?}"),
        }
    });
}
