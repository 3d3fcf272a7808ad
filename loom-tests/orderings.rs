//! The smallest model that needs an ordering, where the structure's own models give no short trace.
//! `cargo explain` shows them failing.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use lockfree_games::sync::channel::{self, TryRecvError};
use lockfree_games::sync::graph_lock::GraphLock;
use lockfree_games::sync::shim::{AtomicBool, fence};
use lockfree_games::sync::territory::{Field, Graph, PlayerId, Territory};
use loom::thread::yield_now;

use crate::explore::Preemptions::LoomUpTo;
use crate::explore::{asleep, explore, reach, reach_if, start};

// Threads return their handles, because dropping the last one would close the channel.

#[test]
fn a_receiver_reads_an_item_after_its_sender_wrote_it() {
    explore(LoomUpTo(2), &["received"], || {
        let (sender, receiver) = channel::bounded(1);
        let other = start(move || (receiver.try_recv(), receiver));
        sender.try_send(7).unwrap();
        reach_if(other.join().unwrap().0 == Ok(7), "received");
    });
}

#[test]
fn a_sender_reuses_a_slot_after_its_receiver_emptied_it() {
    explore(LoomUpTo(2), &["reused"], || {
        let (sender, receiver) = channel::bounded(1);
        sender.try_send(7).unwrap();
        let other = start(move || (sender.try_send(8), sender));
        assert_eq!(receiver.try_recv(), Ok(7));
        reach_if(other.join().unwrap().0.is_ok(), "reused");
    });
}

/// A close ends with a fence. The last fences here make loom try the other threads before that one.
#[test]
fn all_threads_agree_on_whether_a_close_came_before_a_send() {
    explore(LoomUpTo(2), &["closed first", "sent first"], || {
        let ((closer, watched), (sender, receiver)) =
            (channel::bounded::<u8>(1), channel::bounded(1));
        let copy = watched.clone();
        let observer = start(move || {
            let closed_first = copy.is_closed() && receiver.is_empty();
            fence(SeqCst);
            (closed_first, copy, receiver)
        });
        let other = start(move || {
            sender.try_send(7).unwrap();
            let sent_first = !watched.is_closed();
            fence(SeqCst);
            (sent_first, sender, watched)
        });
        closer.close();
        let (closed_first, sent_first) = (observer.join().unwrap(), other.join().unwrap());
        assert!(!(closed_first.0 && sent_first.0), "the close came both before and after the send");
        reach_if(closed_first.0, "closed first");
        reach_if(sent_first.0, "sent first");
    });
}

/// The SeqCst order needs this happens-before edge to put the two sends in the order of their slots.
/// This checks the edge itself, with a note that is written before the first send.
#[test]
fn a_sender_that_follows_a_hint_comes_after_the_send_that_it_skips() {
    explore(LoomUpTo(2), &["second"], || {
        let (sender, receiver) = channel::lock_free(2);
        let note = Arc::new(AtomicBool::new(false));
        let other = start({
            let (sender, note) = (sender.clone(), Arc::clone(&note));
            move || (sender.try_send("other").is_ok() && note.load(Relaxed), sender)
        });
        note.store(true, Relaxed);
        sender.try_send("main").unwrap();
        let (saw_the_note, _sender) = other.join().unwrap();
        if receiver.try_recv() == Ok("main") {
            assert!(saw_the_note, "the second sender missed what came before the first send");
            reach("second");
        }
    });
}

#[test]
fn a_disconnected_receiver_sees_what_every_sender_did() {
    explore(LoomUpTo(1), &["disconnected"], || {
        let (sender, receiver) = channel::bounded::<u8>(1);
        let (last, note) = (sender.clone(), Arc::new(AtomicBool::new(false)));
        let dropper = start(move || drop(last));
        let listener = start({
            let note = Arc::clone(&note);
            move || {
                if receiver.try_recv() == Err(TryRecvError::Disconnected) {
                    assert!(note.load(Relaxed), "the receiver missed what a sender had written");
                    reach("disconnected");
                }
                receiver
            }
        });
        note.store(true, Relaxed);
        drop(sender);
        dropper.join().unwrap();
        listener.join().unwrap();
    });
}

#[test]
fn a_send_wakes_a_sleeping_receiver_without_a_fence() {
    explore(LoomUpTo(1), &["parked"], || {
        let (sender, receiver) = channel::bounded(1);
        let other = start(move || {
            // Loom doesn't see the list of sleepers, so this wait orders nothing.
            while asleep() == 0 {
                yield_now();
            }
            (sender.try_send(7), sender)
        });
        assert_eq!(receiver.recv(), Ok(7));
        assert_eq!(other.join().unwrap().0, Ok(()));
    });
}

#[test]
fn a_receive_wakes_a_blocked_send() {
    explore(LoomUpTo(1), &["parked"], || {
        let (sender, receiver) = channel::without_polling::<_, channel::Bounded>(1);
        sender.send(1).unwrap();
        let other = start(move || {
            while asleep() == 0 {
                yield_now();
            }
            (receiver.try_recv(), receiver)
        });
        assert_eq!(sender.send(2), Ok(()));
        assert_eq!(other.join().unwrap().0, Ok(1));
    });
}

#[test]
fn two_fast_claims_on_adjacent_fields_do_not_both_succeed() {
    explore(LoomUpTo(2), &["one succeeded"], || {
        let lock = Arc::new(GraphLock::new(Graph::from_edges(2, [(0, 1)]).unwrap(), vec![(); 2]));
        let claim_and_keep = |field| {
            let lock = Arc::clone(&lock);
            move || lock.try_lock(Field(field)).map(mem::forget).is_some()
        };
        let other = start(claim_and_keep(1));
        let (first, second) = (claim_and_keep(0)(), other.join().unwrap());
        assert!(!(first && second), "both movers hold their claims");
        reach_if(first || second, "one succeeded");
    });
}

/// Fields 0, 1 and 2 are in a row, and the player advances from 0. The scanner waits for the player
/// before its last read, because loom would not preempt it between two loads there.
#[test]
fn a_snapshot_that_misses_a_move_misses_the_next_one_too() {
    explore(LoomUpTo(1), &["missed both"], || {
        let (line, a) = (Graph::from_edges(3, [(0, 1), (1, 2)]).unwrap(), PlayerId::new(0));
        let Territory { mut players, mut scanner, .. } = Territory::new(line, 1, [(Field(0), a)]);
        let player = start(move || [1, 2].map(|field| players[0].capture(Field(field)).unwrap()));
        let mut snapshot = scanner.snapshot();
        let middle = snapshot.nth(1).unwrap();
        player.join().unwrap();
        let last = snapshot.next().unwrap();
        assert!(middle.is_some() || last.is_none(), "the snapshot gives A field 2 but not field 1");
        reach_if(middle.is_none(), "missed both");
    });
}
