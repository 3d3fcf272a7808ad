//! Order, exactly-once delivery and wake-ups.

use std::cell::Cell;
use std::rc::Rc;

use lockfree_games::sync::channel::{self, Bounded, Flavor, LockFree, TryRecvError};
use lockfree_games::sync::shim::futex::kernel;

use super::{Ends, channel, sorted, with_clone};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};

on_both!(
    a_send_wakes_a_sleeping_receiver,
    a_receive_wakes_a_sleeping_sender,
    items_keep_their_order_while_the_lap_wraps,
    two_sleeping_receivers_get_one_item_each,
    two_senders_lose_nothing,
    a_batch_and_a_single_receive_share_the_items,
    a_batch_wakes_a_sender_for_each_slot,
    a_new_handle_can_use_the_cell_of_a_dropped_one,
);

fn a_send_wakes_a_sleeping_receiver<F: Flavor>() {
    explore(LoomUpTo(4), &["parked"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = with_clone(&tx, |tx| tx.send(1));
        assert_eq!((rx.recv(), sender()), (Ok(1), Ok(())));
    });
}

fn a_receive_wakes_a_sleeping_sender<F: Flavor>() {
    explore(LoomUpTo(4), &["parked"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let receiver = with_clone(&rx, |rx| rx.recv());
        tx.send(2).unwrap();
        assert_eq!([receiver(), rx.recv()], [Ok(1), Ok(2)]);
    });
}

fn items_keep_their_order_while_the_lap_wraps<F: Flavor>() {
    for (capacity, count, preemptions) in [(1, 2, 2), (2, 3, 1)] {
        explore(UpTo(preemptions, preemptions + 1), &["parked"], move || {
            let (tx, rx) = channel::<_, F>(capacity, []);
            let sender = with_clone(&tx, move |tx| (0..count).try_for_each(|n| tx.send(n)));
            (0..count).for_each(|n| assert_eq!(rx.recv(), Ok(n)));
            assert_eq!((sender(), rx.try_recv()), (Ok(()), Err(TryRecvError::Empty)));
        });
    }
}

fn two_sleeping_receivers_get_one_item_each<F: Flavor>() {
    explore(UpTo(1, 1), &["both asleep"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let other = with_clone(&rx, |rx| rx.recv().unwrap());
        let sender = with_clone(&tx, |tx| {
            reach_if(asleep() == 2, "both asleep");
            (1..=2).try_for_each(|n| tx.send(n))
        });
        assert_eq!(sorted([rx.recv().unwrap(), other()]), [1, 2]);
        sender().unwrap();
    });
}

fn two_senders_lose_nothing<F: Flavor>() {
    explore(LoomUpTo(3), &["mine first", "mine last"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let other = with_clone(&tx, |tx| tx.try_send(2));
        tx.try_send(1).unwrap();
        // Our own send has returned, so the channel can't be empty.
        let first = rx.try_recv().unwrap();
        other().unwrap();
        reach(if first == 1 { "mine first" } else { "mine last" });
        assert_eq!(sorted([first].into_iter().chain(rx.try_iter())), [1, 2]);
    });
}

fn a_batch_and_a_single_receive_share_the_items<F: Flavor>() {
    explore(LoomUpTo(3), &["batch first", "batch last"], || {
        let (_tx, rx) = channel::<_, F>(3, [1, 2, 3]);
        let single = with_clone(&rx, |rx| rx.try_recv().unwrap());
        let mut batch = Vec::new();
        assert_eq!(rx.recv_many(&mut batch, 2), Ok(2));
        assert!(batch.is_sorted());
        reach(if batch[0] == 1 { "batch first" } else { "batch last" });
        assert_eq!(sorted(batch.into_iter().chain([single()])), [1, 2, 3]);
    });
}

fn a_batch_wakes_a_sender_for_each_slot<F: Flavor>() {
    explore(UpTo(1, 2), &["both asleep"], || {
        let (tx, rx) = channel::<_, F>(2, [1, 2]);
        let other = with_clone(&tx, |tx| tx.send(3));
        let receiver = with_clone(&rx, |rx| {
            reach_if(asleep() == 2, "both asleep");
            rx.recv_many(&mut Vec::new(), 2)
        });
        assert_eq!((tx.send(4), other(), receiver()), (Ok(()), Ok(()), Ok(2)));
        assert_eq!(sorted(rx.try_iter()), [3, 4]);
    });
}

fn a_new_handle_can_use_the_cell_of_a_dropped_one<F: Flavor>() {
    explore(LoomUpTo(2), &[], || {
        let (tx, rx) = channel::<_, F>(2, [1]);
        let receiver = with_clone(&rx, |rx| rx.clone().try_recv());
        tx.clone().try_send(2).unwrap();
        assert_eq!([receiver(), rx.try_recv()], [Ok(1), Ok(2)]);
    });
}

#[test]
fn bounded_sleeps_behind_a_half_written_slot() {
    explore(LoomUpTo(2), &["took a short sleep"], || {
        let (tx, rx) = channel::<_, Bounded>(1, []);
        let sender = with_clone(&tx, |tx| tx.send(1));
        loom::thread::yield_now();
        assert_eq!((rx.recv(), sender()), (Ok(1), Ok(())));
        reach_if(kernel(|kernel| kernel.short_sleeps) > 0, "took a short sleep");
    });
}

/// One thread is suspended between its CAS and its hint, while the ring goes round twice.
#[test]
fn lock_free_finds_its_ends_from_stale_hints() {
    for late_sender in [true, false] {
        explore(UpTo(1, 3), &["a hint was two laps late"], move || {
            let (tx, rx) = channel::<_, LockFree>(2, (!late_sender).then_some(9));
            let returned = Rc::new(Cell::new(false));
            let flag = Rc::clone(&returned);
            let late = with_clone(&(tx.clone(), rx.clone()), move |(tx, rx)| {
                let taken = if late_sender {
                    tx.try_send(9).map(|()| None).unwrap()
                } else {
                    rx.try_recv().ok()
                };
                flag.set(true);
                taken
            });
            loom::thread::yield_now();
            let mut received = Vec::new();
            for n in 0..4 {
                tx.try_send(n).unwrap();
                received.extend(rx.try_recv());
            }
            let began = received[0] == if late_sender { 9 } else { 0 };
            reach_if(began && !returned.get(), "a hint was two laps late");
            let taken = late();
            received.extend(rx.try_iter());
            assert!(received.iter().filter(|&&n| n != 9).is_sorted());
            assert_eq!(sorted(received.into_iter().chain(taken)), [0, 1, 2, 3, 9]);
            assert_eq!([5, 6, 7].map(|n| tx.try_send(n).is_ok()), [true, true, false]);
            assert!(rx.is_full() && rx.try_iter().eq([5, 6]));
        });
    }
}

#[test]
fn polling_ends_with_the_item_or_in_a_sleep_that_is_woken() {
    fn check<F: Flavor>(make: fn(usize) -> Ends<F>) {
        for dawdles in [false, true] {
            explore(LoomUpTo(1), &[if dawdles { "parked" } else { "never parked" }], move || {
                let (tx, rx) = make(1);
                let sender = with_clone(&tx, move |tx| {
                    while dawdles && asleep() == 0 {
                        loom::thread::yield_now();
                    }
                    tx.send(1)
                });
                assert_eq!((rx.recv(), sender()), (Ok(1), Ok(())));
                reach_if(kernel(|kernel| kernel.sleeps) == 0, "never parked");
            });
        }
    }
    check(channel::bounded);
    check(channel::lock_free);
}
