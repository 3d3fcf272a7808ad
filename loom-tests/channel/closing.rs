//! Closing, and dropping the last handle of a side.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::channel::{Flavor, RecvError, SendError, TryRecvError};
use lockfree_games::sync::shim::AtomicBool;
use loom::thread::spawn;

use super::{channel, with_clone};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};

on_both!(
    an_accepted_item_is_received_before_disconnected,
    a_close_of_a_full_channel_survives_a_receive,
    a_close_wakes_every_sleeping_receiver,
    exactly_one_of_two_closes_closes,
    the_last_sender_wakes_a_sleeping_receiver,
    disconnected_comes_after_all_that_every_sender_did,
    the_last_receiver_drops_each_item_once,
);

fn an_accepted_item_is_received_before_disconnected<F: Flavor>() {
    explore(LoomUpTo(3), &["accepted", "refused"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = with_clone(&tx, |tx| tx.send(1));
        rx.close();
        match (&Vec::from_iter(&rx)[..], sender()) {
            ([1], Ok(())) => reach("accepted"),
            ([], Err(SendError(1))) => reach("refused"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_close_of_a_full_channel_survives_a_receive<F: Flavor>() {
    explore(LoomUpTo(2), &["accepted", "refused", "parked"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        let closer = with_clone(&tx, |tx| tx.close());
        match (tx.send(2), receiver(), closer(), &Vec::from_iter(&rx)[..]) {
            (Ok(()), Ok(1), true, [2]) => reach("accepted"),
            (Err(SendError(2)), Ok(1), true, []) => reach("refused"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_close_wakes_every_sleeping_receiver<F: Flavor>() {
    explore(UpTo(1, 3), &["both asleep"], || {
        let (tx, rx) = channel::<u8, F>(1, []);
        let other = with_clone(&rx, |rx| rx.recv());
        let closer = with_clone(&tx, |tx| {
            reach_if(asleep() == 2, "both asleep");
            tx.close()
        });
        assert_eq!((rx.recv(), other(), closer()), (Err(RecvError), Err(RecvError), true));
    });
}

fn exactly_one_of_two_closes_closes<F: Flavor>() {
    explore(LoomUpTo(3), &["mine", "theirs"], || {
        let (tx, rx) = channel::<u8, F>(1, []);
        let other = with_clone(&tx, |tx| tx.close());
        let mine = rx.close();
        assert!(rx.is_closed() && mine != other());
        reach(if mine { "mine" } else { "theirs" });
    });
}

fn the_last_sender_wakes_a_sleeping_receiver<F: Flavor>() {
    explore(LoomUpTo(3), &["parked"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = spawn(move || tx.send(1));
        assert_eq!([rx.recv(), rx.recv()], [Ok(1), Err(RecvError)]);
        sender.join().unwrap().unwrap();
    });
}

fn disconnected_comes_after_all_that_every_sender_did<F: Flavor>() {
    explore(LoomUpTo(2), &["disconnected"], || {
        let (tx, rx) = channel::<u8, F>(1, []);
        let notes = Arc::new(<[AtomicBool; 2]>::default());
        let senders = [(0, tx.clone()), (1, tx)].map(|(note, tx)| {
            let notes = Arc::clone(&notes);
            spawn(move || {
                notes[note].store(true, Relaxed);
                drop(tx);
            })
        });
        loom::thread::yield_now();
        if rx.try_recv() == Err(TryRecvError::Disconnected) {
            let seen = notes.each_ref().map(|note| note.load(Relaxed));
            assert_eq!(seen, [true, true], "disconnected, but a sender's last write is missing");
            reach("disconnected");
        }
        senders.into_iter().for_each(|sender| sender.join().unwrap());
    });
}

fn the_last_receiver_drops_each_item_once<F: Flavor>() {
    for capacity in [1, 2] {
        let outcomes = ["handed back", if capacity == 1 { "parked" } else { "dropped" }];
        explore(LoomUpTo(3), &outcomes, move || {
            let item = Arc::new(());
            let (tx, rx) = channel::<_, F>(capacity, [Arc::clone(&item)]);
            let sent = Arc::clone(&item);
            let sender = with_clone(&tx, |tx| tx.send(sent).is_ok());
            drop(rx);
            reach(if sender() { "dropped" } else { "handed back" });
            // A sender is still alive, so it was the receiver that dropped them.
            assert_eq!(Arc::strong_count(&item), 1);
        });
    }
}
