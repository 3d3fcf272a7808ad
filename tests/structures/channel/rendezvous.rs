//! On a channel of no capacity, `Ok` means that a receiver has the item.

use std::sync::{Arc, Mutex};
use std::task::Poll::{Pending, Ready};
use std::time::Duration;
use std::{mem, thread};

use futures::FutureExt;
use lockfree_games::sync::channel::{self, SendTimeoutError, TryRecvError, TrySendError, select};

use super::kinds::Rendezvous;
use super::waiters::{Flag, Task, sleeper};

#[test]
fn it_holds_nothing_even_while_a_sender_waits() {
    let (tx, rx) = channel::bounded(0);
    assert_eq!(tx.try_send(1), Err(TrySendError::Full(1)));
    assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    let _sending = Task::sending::<Rendezvous>(&tx, 2).waiting();
    assert_eq!((rx.len(), rx.capacity(), rx.is_empty(), rx.is_full()), (0, 0, true, true));
}

#[test]
fn a_try_meets_a_waiting_thread() {
    let (tx, rx) = channel::bounded(0);
    let (their_tx, their_rx) = (tx.clone(), rx.clone());
    let echo = thread::spawn(move || their_tx.send(their_rx.recv().unwrap() + 1));
    while tx.try_send(1).is_err() {
        thread::yield_now();
    }
    let reply = std::iter::repeat_with(|| rx.try_recv()).find_map(Result::ok);
    assert_eq!((reply, echo.join().unwrap()), (Some(2), Ok(())));
}

#[test]
fn waiting_senders_are_met_oldest_first() {
    let (tx, rx) = channel::bounded(0);
    let mut tasks = Vec::from_iter((0..6).map(|n| Task::sending::<Rendezvous>(&tx, n).waiting()));
    [5, 2, 0].into_iter().for_each(|n| drop(tasks.remove(n)));
    tasks.push(Task::sending::<Rendezvous>(&tx, 6).waiting());
    assert!(rx.try_iter().eq([1, 3, 4, 6]));
    assert!(tasks.iter_mut().all(|task| task.finish().is_ok()));
}

#[test]
fn no_send_succeeds_by_meeting_a_receive_that_is_then_dropped() {
    let (tx, rx) = channel::bounded(0);
    let receiving = Task::receiving::<Rendezvous>(&rx).waiting();
    assert_eq!(tx.try_send(1), Err(TrySendError::Full(1)));
    assert_eq!(tx.send_timeout(2, Duration::from_millis(1)), Err(SendTimeoutError::Timeout(2)));
    let mut sending = Task::sending::<Rendezvous>(&tx, 3).waiting();
    assert!(receiving.is_woken());
    drop(receiving);
    assert_eq!(sending.run(), Pending);
    assert_eq!((rx.try_recv(), sending.finish()), (Ok(3), Ok(())));
}

#[test]
fn cancelling_says_whether_a_receiver_has_taken_the_item() {
    let (tx, rx) = channel::bounded(0);
    let [mut taken, mut left] = [1, 2].map(|n| tx.send_async(n));
    assert_eq!([(&mut taken).now_or_never(), (&mut left).now_or_never()], [None, None]);
    assert_eq!(rx.try_recv(), Ok(1));
    assert_eq!([taken.cancel(), left.cancel()], [None, Some(2)]);
    assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
}

#[test]
fn a_send_that_was_met_succeeds_even_after_a_close() {
    let (tx, rx) = channel::bounded(0);
    let mut sending = Task::sending::<Rendezvous>(&tx, 1).waiting();
    assert_eq!(rx.recv(), Ok(1));
    drop(rx);
    assert_eq!(sending.finish(), Ok(()));
}

#[test]
fn a_waiting_future_may_be_moved() {
    let ((tx, rx), flag) = (channel::bounded(0), Arc::<Flag>::default());
    let mut place = tx.send_async("moved".to_owned());
    assert_eq!(flag.run(|context| place.poll_unpin(context)), Pending);
    let mut moved = Box::new(mem::replace(&mut place, tx.send_async("in its place".to_owned())));
    assert_eq!(rx.try_recv().as_deref(), Ok("moved"));
    assert_eq!(flag.run(|context| moved.poll_unpin(context)), Ready(Ok(())));
    assert_eq!(place.cancel().as_deref(), Some("in its place"));
}

#[test]
fn a_forgotten_sends_item_is_dropped_with_the_channel() {
    let ((tx, rx), token) = (channel::bounded(0), Arc::new(()));
    let mut sending = tx.send_async(Arc::clone(&token));
    assert!((&mut sending).now_or_never().is_none());
    mem::forget(sending);
    drop((tx, rx));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_select_does_not_meet_itself_but_another_thread_can_meet_it() {
    let (tx, rx) = channel::bounded(0);
    select! {
        send(tx, 1) -> _ => panic!("it sent to itself"),
        recv(rx) -> _ => panic!("it received from itself"),
        default(Duration::from_millis(5)) => {}
    }
    let theirs = rx.clone();
    let both = sleeper(
        move || select! { send(tx, 2) -> sent => sent.is_ok(), recv(theirs) -> _ => false },
    );
    assert_eq!((rx.recv(), both.join().unwrap()), (Ok(2), true));
}

/// Each thread offers both ends of two channels. An arm that ended beside the one that ran would
/// show as an item that only one side knows of.
#[test]
fn selects_meet_each_other_one_arm_at_a_time() {
    let channels = [(); 2].map(|()| channel::bounded(0));
    let [(tx0, rx0), (tx1, rx1)] = &channels;
    let take_part = |id: usize| {
        let (mut sent, mut received) = (Vec::new(), Vec::new());
        for n in 0..10 * crate::seeds().count() {
            let is_open = select! {
                send(tx0, (id, n, 0)) -> result => result.map(|()| sent.push((id, n, 0))).is_ok(),
                send(tx1, (id, n, 1)) -> result => result.map(|()| sent.push((id, n, 1))).is_ok(),
                recv(rx0) -> item => item.map(|item| received.push(item)).is_ok(),
                recv(rx1) -> item => item.map(|item| received.push(item)).is_ok(),
            };
            if !is_open {
                break;
            }
        }
        tx0.close();
        assert!(received.iter().all(|item| item.0 != id));
        (sent, received)
    };
    let (sent, received): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let threads = [0, 1, 2].map(|id| scope.spawn(move || take_part(id)));
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let (sent, mut received) = (sent.concat(), received.concat());
    received.sort();
    assert!(sent.len() >= 10 * crate::seeds().count());
    assert_eq!(sent, received);
}

/// A logger's guard queues a last message, and then sends on a rendezvous. The writer receives there
/// only after its flush, so the guard's send returns only when every line is written.
#[test]
fn a_shutdown_waits_for_the_flush() {
    for _ in crate::seeds() {
        let ((lines, queued), (shutdown, told)) = (channel::bounded(128), channel::bounded(0));
        let file = Arc::new(Mutex::new(Vec::new()));
        let theirs = Arc::clone(&file);
        thread::spawn(move || {
            let buffer = Vec::from_iter(queued.iter().map_while(|line| line));
            thread::yield_now();
            theirs.lock().unwrap().extend(buffer);
            told.recv()
        });
        (0..100).map(Some).chain([None]).for_each(|line| lines.send(line).unwrap());
        assert_eq!(shutdown.send_timeout((), Duration::from_secs(3600)), Ok(()));
        assert!(file.lock().unwrap().iter().copied().eq(0..100));
    }
}
