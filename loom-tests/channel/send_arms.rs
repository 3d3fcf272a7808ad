//! A select's send arm holds room, or a receiver, while it makes its item.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lockfree_games::sync::channel::{
    Bounded, Flavor, Receiver, RecvError, RecvTimeoutError, SendError, Sender, TryRecvError, select,
};
use lockfree_games::sync::shim::futex::kernel;

use super::{Ends, channel, sorted, with_clone, with_task};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};
use crate::tasks::{Async, Task};

on_both!(
    a_select_and_a_send_race_for_the_last_room,
    a_send_passes_a_select_that_holds_room,
    two_selects_fill_the_ring_exactly,
    room_that_is_given_up_wakes_a_task,
    room_that_is_given_up_is_used_once,
    two_channels_are_not_both_found_full,
    a_close_races_a_held_send,
    a_close_races_a_send_that_passes_held_room,
    an_item_uses_up_only_its_own_selects_room,
    a_forced_send_races_a_held_send,
    a_forced_send_races_a_select_that_gives_up,
    a_send_passes_a_select_that_gives_up,
    room_that_a_select_took_twice_wakes_a_task,
    the_end_of_a_stall_wakes_a_task_behind_a_kept_future,
    the_end_of_a_stall_wakes_a_thread_that_faces_a_kept_future,
);

/// Returns whether the arm has won. If it has, its item must get in.
fn try_select<F: Flavor>(tx: &Sender<u8, F>, item: u8) -> bool {
    select! { send(tx, item) -> sent => sent.map(|()| true).unwrap(), default => false }
}

/// Wins, runs `meanwhile`, and returns without an item.
fn give_up<F: Flavor, R>(tx: &Sender<u8, F>, meanwhile: impl FnOnce() -> R) -> R {
    select! { send(tx, return meanwhile()) -> _ => unreachable!() }
}

/// How many more items fit.
fn room<F: Flavor>(tx: &Sender<u8, F>) -> usize {
    (0..).take_while(|_| tx.try_send(0).is_ok()).count()
}

fn a_select_and_a_send_race_for_the_last_room<F: Flavor>() {
    explore(LoomUpTo(3), &["the select", "the send"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let plain = with_clone(&tx, |tx| tx.try_send(2).is_ok());
        match (try_select(&tx, 1), plain(), rx.try_recv()) {
            (true, false, Ok(1)) => reach("the select"),
            (false, true, Ok(2)) => reach("the send"),
            other => panic!("{other:?}"),
        }
        assert_eq!(room(&tx), 1);
    });
}

fn a_send_passes_a_select_that_holds_room<F: Flavor>() {
    explore(LoomUpTo(2), &["select first", "select last"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let plain = with_clone(&tx, |tx| tx.try_send(2));
        assert_eq!((try_select(&tx, 1), plain(), room(&tx)), (true, Ok(()), 0));
        let items = Vec::from_iter(rx.try_iter());
        reach(if items[0] == 1 { "select first" } else { "select last" });
        assert_eq!(sorted(items), [1, 2]);
    });
}

fn two_selects_fill_the_ring_exactly<F: Flavor>() {
    explore(LoomUpTo(2), &["mine", "theirs"], || {
        let (tx, rx) = channel::<_, F>(2, [0]);
        let other = with_clone(&tx, |tx| try_select(tx, 2));
        let (mine, theirs) = (try_select(&tx, 1), other());
        reach(if mine { "mine" } else { "theirs" });
        assert!(mine != theirs && rx.try_iter().eq([0, if mine { 1 } else { 2 }]));
    });
}

fn room_that_is_given_up_wakes_a_task<F: Async>() {
    explore(UpTo(2, 5), &["pending", "ready"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let mut task = Task::sending(&tx, 2);
        let select = with_clone(&tx, |tx| give_up(tx, || tx.try_send(1).is_ok()));
        let polled = task.poll();
        let sent_beside = select();
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!(task.finish_after(polled), Some(2));
        assert_eq!(rx.len(), 1 + usize::from(sent_beside));
    });
}

fn room_that_is_given_up_is_used_once<F: Flavor>() {
    explore(LoomUpTo(3), &["mine", "theirs"], || {
        let (tx, _rx) = channel::<_, F>(1, []);
        give_up(&tx, || {});
        let other = with_clone(&tx, |tx| tx.try_send(2).is_ok());
        let (mine, theirs) = (tx.try_send(1).is_ok(), other());
        reach(if mine { "mine" } else { "theirs" });
        assert!(mine != theirs && tx.len() == 1);
    });
}

fn two_channels_are_not_both_found_full<F: Flavor>() {
    explore(LoomUpTo(2), &["one saw", "both saw"], || {
        let [(a, _first), (b, _second)] = [(); 2].map(|()| channel::<_, F>(1, []));
        let (theirs, other) = ((a.clone(), b.clone()), &mut None);
        // The other thread starts while we hold `a`, and has `b` before we give `a` up. The flag is
        // std's, so it orders nothing.
        let has_b = Arc::new(AtomicBool::new(false));
        give_up(&a, || {
            let flag = has_b.clone();
            *other = Some(with_clone(&theirs, move |(a, b)| {
                give_up(b, || flag.store(true, Relaxed));
                a.try_send(0).is_ok()
            }));
            while !has_b.load(Relaxed) {
                loom::thread::yield_now();
            }
        });
        let saw = [b.try_send(0).is_ok(), other.take().unwrap()()];
        assert!(saw.contains(&true), "each thread missed the room that the other had given up");
        reach(if saw.contains(&false) { "one saw" } else { "both saw" });
    });
}

fn a_close_races_a_held_send<F: Flavor>() {
    explore(LoomUpTo(2), &["accepted", "handed back"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = with_clone(&tx, |tx| select! { send(tx, 7) -> sent => sent });
        rx.close();
        match (&Vec::from_iter(&rx)[..], sender()) {
            ([7], Ok(())) => reach("accepted"),
            ([], Err(SendError(7))) => reach("handed back"),
            other => panic!("{other:?}"),
        }
    });
}

fn a_close_races_a_send_that_passes_held_room<F: Flavor>() {
    explore(LoomUpTo(2), &["accepted", "refused"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let sent = give_up(&tx, || {
            let plain = with_clone(&tx, |tx| tx.try_send(1).is_ok());
            assert!(rx.close());
            plain()
        });
        reach(if sent { "accepted" } else { "refused" });
        assert!(rx.is_closed() && rx.try_iter().eq(sent.then_some(1)));
    });
}

/// Three selects hold all the room. One gives up, one sends, and the third must keep its room.
fn an_item_uses_up_only_its_own_selects_room<F: Flavor>() {
    explore(LoomUpTo(2), &[], || {
        let (tx, _rx) = channel::<_, F>(3, []);
        give_up(&tx, || {
            select! { send(tx, give_up(&tx, || 1)) -> sent => sent.unwrap() }
            let other = with_clone(&tx, |tx| tx.try_send(2).is_ok());
            assert!(tx.try_send(3).is_ok() != other(), "there is room for exactly one more item");
        });
    });
}

fn a_forced_send_races_a_held_send<F: Flavor>() {
    explore(LoomUpTo(2), &["displaced", "the select lost"], || {
        let (tx, rx) = channel::<_, F>(2, [1]);
        let forced = with_clone(&tx, |tx| tx.force_send(2).unwrap());
        match (try_select(&tx, 3), forced(), &sorted(rx.try_iter())[..]) {
            (true, Some(1), [2, 3]) => reach("displaced"),
            // The lock-free ring hands the new item back while the free room is held.
            (true, Some(2), [1, 3]) => {}
            (false, None, [1, 2]) => reach("the select lost"),
            other => panic!("{other:?}"),
        }
        assert_eq!(room(&tx), 2);
    });
}

fn a_forced_send_races_a_select_that_gives_up<F: Flavor>() {
    explore(LoomUpTo(2), &["displaced", "there was room"], || {
        let (tx, rx) = channel::<_, F>(2, [1]);
        let forced = give_up(&tx, || with_clone(&tx, |tx| tx.force_send(2).unwrap()));
        let first = rx.try_recv().unwrap();
        let displaced = forced();
        reach(if displaced.is_some() { "displaced" } else { "there was room" });
        assert_eq!(sorted([first].into_iter().chain(displaced).chain(rx.try_iter())), [1, 2]);
        assert_eq!(room(&tx), 2);
    });
}

/// The plain send may mark a later slot, and then find that the tail's mark has gone.
fn a_send_passes_a_select_that_gives_up<F: Flavor>() {
    explore(LoomUpTo(3), &[], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let plain = give_up(&tx, || with_clone(&tx, |tx| tx.try_send(1)));
        assert_eq!((plain(), rx.try_recv(), room(&tx)), (Ok(()), Ok(1), 2));
    });
}

/// The inner select gives up the first of two slots, so the outer one fills a slot that it didn't mark.
fn room_that_a_select_took_twice_wakes_a_task<F: Async>() {
    explore(LoomUpTo(2), &["ready"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let (task, mut poll) = (Task::sending(&tx, 2), None);
        let make = || {
            give_up(&tx, || {});
            poll = Some(with_task(task, Task::poll));
            1
        };
        select! { send(tx, make()) -> sent => sent.unwrap() }
        let (polled, mut task) = poll.unwrap()();
        reach_if(polled.is_ready(), "ready");
        assert_eq!((task.finish_after(polled), sorted(rx.try_iter())), (Some(2), vec![1, 2]));
    });
}

/// A sender comes to wait while the arm holds the only room, or just after. The arm's item wakes a
/// receiver that is never polled, and only that sender can wake the other.
///
/// A stalled sender sleeps with no timeout. One that sees the stall end while it looks takes a timed sleep
/// and looks again, so timeouts must come here.
fn a_stall_ends<F: Async>(send: fn(&Sender<u8, F>) -> bool) {
    explore(UpTo(1, 2), &["parked"], move || {
        let (tx, rx) = channel::<_, F>(1, []);
        let [_never_polled, mut live] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        let mut sender = None;
        let mut make = || {
            sender = Some(with_clone(&tx, send));
            1
        };
        select! { send(tx, make()) -> sent => sent.unwrap() }
        live.sleep_until_woken();
        assert_eq!((live.run(), sender.unwrap()(), rx.try_recv()), (Some(1), true, Ok(2)));
    });
}

fn the_end_of_a_stall_wakes_a_task_behind_a_kept_future<F: Async>() {
    a_stall_ends::<F>(|tx| Task::sending(tx, 2).run().is_some());
}

fn the_end_of_a_stall_wakes_a_thread_that_faces_a_kept_future<F: Async>() {
    a_stall_ends::<F>(|tx| tx.send(2).is_ok());
}

fn rendezvous() -> Ends<Bounded> {
    kernel(|kernel| kernel.timeouts_never_come = true);
    channel(0, [])
}

fn select_send(tx: &Sender<u8>) -> Result<(), SendError<u8>> {
    select! { send(tx, 7) -> sent => sent }
}

#[test]
fn a_send_arm_meets_a_thread_or_a_task() {
    for as_a_task in [false, true] {
        explore(UpTo(3, 5), &["parked"], move || {
            let (tx, rx) = rendezvous();
            let sender = with_clone(&tx, select_send);
            let item = if as_a_task { Task::receiving(&rx).run() } else { rx.recv().ok() };
            assert_eq!((item, sender()), (Some(7), Ok(())));
        });
    }
}

#[test]
fn a_receiver_goes_on_waiting_if_its_select_gives_up() {
    for as_a_task in [false, true] {
        explore(UpTo(2, 3), &["parked"], move || {
            let (tx, rx) = rendezvous();
            let sender = with_clone(&tx, |tx| (give_up(tx, || {}), tx.send(7)).1);
            let item = if as_a_task { Task::receiving(&rx).run() } else { rx.recv().ok() };
            assert_eq!((item, sender()), (Some(7), Ok(())));
        });
    }
}

#[test]
fn a_timeout_on_either_side_races_a_promise() {
    explore(LoomUpTo(3), &["met", "both timed out"], || {
        let ((tx, rx), second) = (channel::<_, Bounded>(0, []), Duration::from_secs(1));
        let sender = with_clone(&tx, move |tx| {
            select! { send(tx, 7) -> sent => Some(sent), default(second) => None }
        });
        match (rx.recv_timeout(second), sender()) {
            (Ok(7), Some(Ok(()))) => reach("met"),
            (Err(RecvTimeoutError::Timeout), None) => reach("both timed out"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_close_races_a_promise() {
    explore(UpTo(1, 3), &["met", "closed"], || {
        let (tx, rx) = rendezvous();
        let (sender, closer) = (with_clone(&tx, select_send), with_clone(&tx, |tx| tx.close()));
        match (rx.recv(), sender(), closer()) {
            (Ok(7), Ok(()), true) => reach("met"),
            (Err(RecvError), Err(SendError(7)), true) => reach("closed"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_close_breaks_a_promise_to_a_thread_or_a_task() {
    for as_a_task in [false, true] {
        explore(UpTo(2, 5), &["parked"], move || {
            let (tx, rx) = rendezvous();
            let receive = move |rx: &Receiver<u8>| match as_a_task {
                true => Task::receiving(rx).run(),
                false => rx.recv().ok(),
            };
            let partner = with_clone(&rx, receive);
            let close = || {
                assert_eq!((rx.close(), rx.try_recv()), (true, Err(TryRecvError::Disconnected)));
                assert_eq!(partner(), None);
                7
            };
            assert_eq!(select! { send(tx, close()) -> sent => sent }, Err(SendError(7)));
        });
    }
}

/// Polls a receive once the arm is waiting. That makes the arm win.
fn ask(rx: &Receiver<u8>) -> Task {
    while asleep() == 0 {
        loom::thread::yield_now();
    }
    Task::receiving(rx).waiting()
}

#[test]
fn an_arm_ends_although_the_task_that_asked_is_cancelled() {
    explore(LoomUpTo(3), &["cancelled first", "made first"], || {
        let (tx, rx) = rendezvous();
        let sender = with_clone(&tx, select_send);
        let mut task = ask(&rx);
        task.cancel();
        assert_eq!((sender(), rx.close()), (Ok(()), true));
        reach(if task.alarm.was_woken() { "made first" } else { "cancelled first" });
        assert_eq!([rx.recv(), rx.recv()], [Ok(7), Err(RecvError)]);
    });
}

#[test]
fn an_item_that_a_task_asked_for_and_never_takes_goes_to_the_next_receiver() {
    for as_a_task in [false, true] {
        explore(LoomUpTo(3), &[], move || {
            let (tx, rx) = rendezvous();
            let sender = with_clone(&tx, select_send);
            let _never_polled = ask(&rx);
            let item = if as_a_task { Task::receiving(&rx).run() } else { rx.recv().ok() };
            assert_eq!(
                (item, sender(), rx.try_recv()),
                (Some(7), Ok(()), Err(TryRecvError::Empty))
            );
        });
    }
}

/// The arm makes its item only after the plain send has ended.
#[test]
fn the_task_that_asked_takes_a_plain_senders_item_meanwhile() {
    explore(UpTo(2, 3), &["parked"], || {
        let (tx, rx) = rendezvous();
        let sender = with_clone(&tx, |tx| {
            select! { send(tx, tx.send(1).map(|()| 2).unwrap()) -> sent => sent }
        });
        assert_eq!((Task::receiving(&rx).run(), sender()), (Some(1), Ok(())));
        assert_eq!(rx.try_recv(), Ok(2));
    });
}
