//! The list under `unbounded`. Under loom a block has two slots, and one spare block is kept.
//!
//! Only the engine sees an access to a block that has been freed. Loom does see one that races with the
//! block's next use, so the models on freeing go on until the block has been filled again.

use std::ops::RangeInclusive;

use lockfree_games::sync::channel::{
    Bounded, Receiver, RecvError, SendError, TryRecvError, unbounded_without_polling,
};
use loom::thread::yield_now;

use super::{Ends, sorted, with_clone};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};
use crate::paths::{accesses_in, count_accesses, suspend_in};
use crate::tasks::Task;

/// A list to which `items` have been sent, and from which `taken` of them have been received.
fn list(items: RangeInclusive<u8>, taken: usize) -> Ends<Bounded> {
    let (tx, rx) = unbounded_without_polling();
    items.for_each(|item| tx.send(item).unwrap());
    assert_eq!(rx.try_iter().take(taken).count(), taken);
    (tx, rx)
}

/// Taking a spare block clears its slots. Finding none is one load.
fn has_reused_a_block() -> bool {
    accesses_in("fifo/list/block.rs take") >= 4
}

fn hand_over(make: fn() -> Ends<Bounded>) {
    explore(LoomUpTo(3), &["received", "empty"], move || {
        let (tx, rx) = make();
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        tx.send(7).unwrap();
        match (receiver(), rx.try_recv()) {
            (Ok(7), Err(TryRecvError::Empty)) => reach("received"),
            (Err(TryRecvError::Empty), Ok(7)) => reach("empty"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn an_item_is_handed_over_in_a_new_block() {
    hand_over(unbounded_without_polling);
}

#[test]
fn an_item_is_handed_over_inside_a_block() {
    hand_over(|| list(1..=1, 1));
}

#[test]
fn items_keep_their_order_across_blocks() {
    explore(UpTo(1, 2), &["parked"], || {
        let (tx, rx) = unbounded_without_polling();
        let sender = with_clone(&tx, |tx| (0..3).try_for_each(|n| tx.send(n)));
        (0..3).for_each(|n| assert_eq!(rx.recv(), Ok(n)));
        assert_eq!((sender(), rx.try_recv()), (Ok(()), Err(TryRecvError::Empty)));
    });
}

#[test]
fn two_senders_race_for_a_new_block() {
    explore(LoomUpTo(3), &["mine first", "mine last", "a block was given back"], || {
        let (tx, rx) = unbounded_without_polling();
        count_accesses();
        let other = with_clone(&tx, |tx| tx.send(2));
        tx.send(1).unwrap();
        reach_if(accesses_in("fifo/list/block.rs give_back") > 0, "a block was given back");
        // Our own send has returned, so the channel can't be empty.
        let first = rx.try_recv().unwrap();
        other().unwrap();
        reach(if first == 1 { "mine first" } else { "mine last" });
        assert_eq!(sorted([first].into_iter().chain(rx.try_iter())), [1, 2]);
    });
}

#[test]
fn a_sender_passes_one_that_is_suspended_between_two_blocks() {
    for function in ["fifo/list/end.rs cross", "fifo/list/block.rs link"] {
        explore(LoomUpTo(1), &[], move || {
            let (tx, rx) = unbounded_without_polling();
            let suspension = suspend_in(function);
            let suspended = with_clone(&tx, |tx| tx.send(0));
            suspension.during(|| (1..=3).for_each(|n| tx.send(n).unwrap()));
            suspended().unwrap();
            let expected = if function.ends_with("link") { [0, 1, 2, 3] } else { [1, 2, 3, 0] };
            assert!(rx.try_iter().eq(expected));
        });
    }
}

#[test]
fn a_block_waits_for_a_visitor_that_the_head_has_left_behind() {
    explore(LoomUpTo(2), &["left behind", "left behind, and then reused"], || {
        let ends @ (_, rx) = &list(1..=4, 1);
        count_accesses();
        let other = with_clone(ends, |(tx, rx)| {
            let taken = [(); 2].map(|()| rx.try_recv().unwrap());
            (5..=6).for_each(|n| tx.send(n).unwrap());
            taken
        });
        let (mine, theirs) = (rx.try_recv().unwrap(), other());
        if accesses_in("fifo/list/block.rs settle") == 2 {
            let is_reused = has_reused_a_block();
            reach(if is_reused { "left behind, and then reused" } else { "left behind" });
        }
        assert!(theirs.is_sorted());
        assert_eq!(sorted([mine, theirs[0], theirs[1]]), [2, 3, 4]);
        assert!(rx.try_iter().eq([5, 6]));
    });
}

#[test]
fn a_sender_reuses_a_block_after_its_receiver_has_left() {
    explore(LoomUpTo(2), &["reused", "allocated"], || {
        let (tx, rx) = list(1..=4, 1);
        count_accesses();
        let sender = with_clone(&tx, |tx| (5..=6).try_for_each(|n| tx.send(n)));
        assert_eq!(([rx.try_recv(), rx.try_recv()], sender()), ([Ok(2), Ok(3)], Ok(())));
        reach(if has_reused_a_block() { "reused" } else { "allocated" });
        assert!(rx.try_iter().eq(4..=6));
    });
}

#[test]
fn a_close_races_a_sender_that_is_crossing() {
    explore(LoomUpTo(3), &["accepted", "refused"], || {
        let (tx, rx) = unbounded_without_polling();
        let sender = with_clone(&tx, |tx| tx.send(1));
        assert!(rx.close());
        match (&Vec::from_iter(&rx)[..], sender()) {
            ([1], Ok(())) => reach("accepted"),
            ([], Err(SendError(1))) => reach("refused"),
            other => panic!("{other:?}"),
        }
        assert_eq!(tx.send(2), Err(SendError(2)));
    });
}

#[test]
fn a_close_in_the_middle_of_a_crossing_keeps_the_item_and_stays_closed() {
    explore(LoomUpTo(2), &[], || {
        let (tx, rx) = unbounded_without_polling();
        let suspension = suspend_in("fifo/list/block.rs link");
        let sender = with_clone(&tx, |tx| tx.send(1));
        assert!(suspension.during(|| rx.close()));
        assert_eq!(([rx.recv(), rx.recv()], sender()), ([Ok(1), Err(RecvError)], Ok(())));
        assert_eq!(tx.send(2), Err(SendError(2)));
    });
}

#[test]
fn a_length_was_true_at_one_instant() {
    explore(LoomUpTo(2), &["empty", "one item"], || {
        let (tx, rx) = unbounded_without_polling();
        let other = with_clone(&(tx, rx.clone()), |(tx, rx)| {
            (0..2).for_each(|n| assert_eq!((tx.send(n), rx.try_recv()), (Ok(()), Ok(n))));
        });
        yield_now();
        reach(["empty", "one item"][rx.len()]);
        other();
    });
}

#[test]
fn a_batch_and_a_single_receive_share_the_items_of_two_blocks() {
    explore(UpTo(2, 5), &["batch first", "batch last"], || {
        let (_tx, rx) = list(1..=4, 0);
        let single = with_clone(&rx, |rx| rx.try_recv().unwrap());
        let mut batch = Vec::new();
        assert_eq!(rx.recv_many(&mut batch, 3), Ok(batch.len()));
        assert!(batch.is_sorted() && (1..=3).contains(&batch.len()));
        reach(if batch[0] == 1 { "batch first" } else { "batch last" });
        assert_eq!(sorted(batch.into_iter().chain([single()]).chain(rx.try_iter())), [1, 2, 3, 4]);
    });
}

#[test]
fn two_sleeping_receivers_get_an_item_and_a_close() {
    explore(UpTo(1, 1), &["both asleep"], || {
        let (tx, rx) = unbounded_without_polling();
        let receive = |rx: &Receiver<u8>| rx.recv().inspect(|_| assert!(rx.close()));
        let other = with_clone(&rx, receive);
        let sender = with_clone(&tx, |tx| {
            reach_if(asleep() == 2, "both asleep");
            tx.send(7)
        });
        let items = [receive(&rx), other()];
        assert!(items.contains(&Ok(7)) && items.contains(&Err(RecvError)) && sender().is_ok());
    });
}

#[test]
fn a_send_wakes_a_task() {
    for sent_before in [0, 1] {
        explore(LoomUpTo(2), &["parked"], move || {
            let (tx, rx) = list(1..=sent_before, sent_before.into());
            let mut task = Task::receiving(&rx);
            let sender = with_clone(&tx, |tx| tx.send(7));
            assert_eq!((task.run(), sender()), (Some(7), Ok(())));
        });
    }
}

#[test]
fn two_channels_are_not_both_found_empty() {
    explore(LoomUpTo(2), &["one saw", "both saw"], || {
        let race = |(tx, _): &Ends<Bounded>, (_, rx): &Ends<Bounded>| {
            tx.send(7).is_ok() && rx.try_recv().is_ok()
        };
        let channels = [(); 2].map(|()| list(1..=1, 1));
        let other = with_clone(&channels, move |[a, b]| race(b, a));
        let saw = [race(&channels[0], &channels[1]), other()];
        assert!(saw.contains(&true), "each thread missed the other's finished operation");
        reach(if saw.contains(&false) { "one saw" } else { "both saw" });
    });
}
