//! Each item and each free slot wakes a task that can use it.

use std::sync::Arc;
use std::task::Poll::{Pending, Ready};
use std::task::{Context, Waker};
use std::time::Duration;

use futures::FutureExt;
use futures::executor::block_on;
use lockfree_games::sync::channel::{RecvError, SendError, select};

use super::kinds::{Call, Kind, Rx, Tx};
use super::waiters::{Flag, Task, woken_first};

const CROWD: u32 = 100_000;

on!(all:
    two_items_wake_two_receivers,
    a_receiver_that_succeeds_unwoken_takes_no_later_wake_up,
    only_a_receives_latest_waker_is_woken,
    a_close_wakes_every_receiver,
    a_hundred_thousand_receivers_each_get_an_item,
);
on!(limited:
    a_batch_wakes_a_sender_for_each_item,
    only_a_sends_latest_waker_is_woken,
    losing_the_last_receiver_wakes_every_sender,
    a_hundred_thousand_senders_each_get_a_turn,
    a_sender_that_is_never_polled_again_holds_up_no_other,
    a_receiver_that_is_never_polled_again_holds_up_no_other,
    a_blocked_send_wakes_few_of_many_idle_receivers,
);
#[cfg(target_os = "linux")]
on!(limited: a_thread_that_is_blocked_beside_idle_receivers_stays_asleep);
on!(buffered:
    one_item_wakes_one_receiver_of_many,
    a_receiver_that_uses_its_wake_up_wakes_no_other,
    a_receiver_that_is_cancelled_unwoken_wakes_no_other,
    a_ready_future_needs_no_executor,
    a_waiter_that_is_always_overtaken_does_not_take_every_wake_up,
);

fn two_items_wake_two_receivers<K: Kind>() {
    let (tx, rx) = K::channel(2);
    let tasks = [(); 2].map(|()| Task::receiving::<K>(&rx).waiting());
    let _sending = [1, 2].map(|n| Task::sending::<K>(&tx, n).started());
    assert!(tasks.iter().all(Task::is_woken));
    assert_eq!(tasks.map(|mut task| task.finish()), [Ok(1), Ok(2)]);
}

fn a_batch_wakes_a_sender_for_each_item<K: Kind>() {
    let (tx, rx) = K::full(3);
    let tasks = [1, 2, 3].map(|n| Task::sending::<K>(&tx, n).waiting());
    assert_eq!(rx.recv_many(&mut Vec::new(), 3), Ok(3));
    assert!(tasks.iter().all(Task::is_woken));
    assert_eq!(tasks.map(|mut task| task.finish()), [Ok(()); 3]);
}

fn a_receiver_that_succeeds_unwoken_takes_no_later_wake_up<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let (mut theirs, flag) = (rx.clone(), Arc::<Flag>::default());
    let mut first = Task::receiving::<K>(&rx).waiting();
    // It stays alive after it is ready, so no destructor tidies up behind it.
    let mut second = K::recv_async(&mut theirs);
    assert_eq!(flag.run(|context| second.poll_unpin(context)), Pending);
    let _sending = Task::sending::<K>(&tx, 1).started();
    assert_eq!(flag.run(|context| second.poll_unpin(context)), Ready(Ok(1)));
    assert_eq!(first.run(), Pending);
    let _sending = Task::sending::<K>(&tx, 2).started();
    assert_eq!((first.finish(), flag.is_woken()), (Ok(2), false));
}

/// Polls `task` with one waker and then another. Only the second may be kept, or woken by `event`.
fn change_wakers<R, E>(mut task: Task<R>, event: impl FnOnce() -> E) -> R {
    task = task.waiting();
    let old = std::mem::take(&mut task.flag);
    task = task.waiting();
    assert_eq!(Arc::strong_count(&old), 1);
    let _kept = event();
    assert!(!old.is_woken());
    task.finish()
}

fn only_a_receives_latest_waker_is_woken<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let send = || Task::sending::<K>(&tx, 1).started();
    assert_eq!(change_wakers(Task::receiving::<K>(&rx), send), Ok(1));
}

fn only_a_sends_latest_waker_is_woken<K: Kind>() {
    let (tx, rx) = K::full(1);
    assert_eq!(change_wakers(Task::sending::<K>(&tx, 1), || rx.recv()), Ok(()));
}

fn a_close_wakes_every_receiver<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let tasks = [(); 100].map(|()| Task::receiving::<K>(&rx).waiting());
    drop(tx);
    assert_eq!(tasks.map(|mut task| task.finish()), [Err(RecvError); 100]);
}

fn losing_the_last_receiver_wakes_every_sender<K: Kind>() {
    let (tx, rx) = K::full(1);
    let tasks = Vec::from_iter((0..100).map(|n| Task::sending::<K>(&tx, n).waiting()));
    drop(rx);
    (0..).zip(tasks).for_each(|(n, mut task)| assert_eq!(task.finish(), Err(SendError(n))));
}

fn one_item_wakes_one_receiver_of_many<K: Kind>() {
    let (tx, rx) = K::channel(100);
    let tasks = [(); 100].map(|()| Task::receiving::<K>(&rx).waiting());
    for sent in 1..=100 {
        tx.send(0).unwrap();
        assert_eq!(tasks.iter().filter(|task| task.is_woken()).count(), sent);
    }
}

fn a_receiver_that_uses_its_wake_up_wakes_no_other<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let tasks = [(); 2].map(|()| Task::receiving::<K>(&rx).waiting());
    tx.send(1).unwrap();
    let [mut woken, other] = woken_first(tasks);
    assert_eq!((woken.finish(), other.is_woken()), (Ok(1), false));
}

fn a_receiver_that_is_cancelled_unwoken_wakes_no_other<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let mut tasks = Vec::from([(); 3].map(|()| Task::receiving::<K>(&rx).waiting()));
    tx.send(1).unwrap();
    tasks.remove(tasks.iter().position(|task| !task.is_woken()).unwrap());
    assert_eq!(tasks.iter().filter(|task| task.is_woken()).count(), 1);
}

fn a_hundred_thousand_receivers_each_get_an_item<K: Kind>() {
    let (tx, rx) = K::channel(CROWD as usize);
    let tasks = Vec::from_iter((0..CROWD).map(|_| Task::receiving::<K>(&rx).waiting()));
    let _sending = Vec::from_iter((0..CROWD).map(|n| Task::sending::<K>(&tx, n).started()));
    assert!(tasks.iter().all(Task::is_woken));
    let mut items = Vec::from_iter(tasks.into_iter().map(|mut task| task.finish().unwrap()));
    items.sort();
    assert!(items.into_iter().eq(0..CROWD));
}

fn a_hundred_thousand_senders_each_get_a_turn<K: Kind>() {
    let (tx, rx) = K::full(CROWD as usize);
    let tasks = Vec::from_iter((0..CROWD).map(|n| Task::sending::<K>(&tx, n).waiting()));
    let mut items = Vec::from_iter(rx.try_iter().take(CROWD as usize));
    assert!(tasks.iter().all(Task::is_woken));
    tasks.into_iter().for_each(|mut task| assert_eq!(task.finish(), Ok(())));
    items.extend(rx.try_iter());
    assert!(items.drain(rx.capacity()..).eq(0..CROWD));
}

/// Runs `task` whenever it is woken, until it ends, while another thread does `work`.
fn beside<R>(mut task: Task<R>, work: impl FnOnce() + Send) -> R {
    std::thread::scope(|scope| {
        scope.spawn(work);
        loop {
            if task.is_woken()
                && let Ready(result) = task.run()
            {
                return result;
            }
            std::thread::yield_now();
        }
    })
}

fn a_sender_that_is_never_polled_again_holds_up_no_other<K: Kind>() {
    let receives: [Call<Rx<u32, K>>; 5] = [
        |rx| rx.recv().is_ok(),
        |rx| rx.try_recv().is_ok(),
        |rx| rx.recv_timeout(Duration::from_secs(3600)).is_ok(),
        |rx| select! { recv(rx) -> item => item.is_ok() },
        |rx| block_on(K::recv_async(rx)).is_ok(),
    ];
    for receive in receives {
        let (tx, mut rx) = K::full(1);
        let tasks = [1, 2].map(|n| Task::sending::<K>(&tx, n).waiting());
        rx.recv().unwrap();
        let [_never_polled, other] = woken_first(tasks);
        let _keeps_it_open = rx.clone();
        assert_eq!(beside(other, move || while !receive(&mut rx) {}), Ok(()));
    }
}

fn a_receiver_that_is_never_polled_again_holds_up_no_other<K: Kind>() {
    let sends: [Call<Tx<u32, K>>; 3] = [
        |tx| tx.send(1).is_ok(),
        |tx| select! { send(tx, 1) -> sent => sent.is_ok() },
        |tx| block_on(K::send_async(tx, 1)).is_ok(),
    ];
    for send in sends {
        let (tx, rx) = K::channel(1);
        let _never_polled = Task::receiving::<K>(&rx).waiting();
        let (other, mut theirs) = (Task::receiving::<K>(&rx).waiting(), tx.clone());
        // The last of these finds no room.
        let work = move || (0..=theirs.capacity()).for_each(|_| assert!(send(&mut theirs)));
        assert_eq!(beside(other, work), Ok(1));
    }
}

fn a_blocked_send_wakes_few_of_many_idle_receivers<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let idle = Vec::from_iter((0..10_000).map(|_| Task::receiving::<K>(&rx).waiting()));
    (0..tx.capacity()).for_each(|_| tx.send(0).unwrap());
    let mut sending = Task::sending::<K>(&tx, 1);
    for _ in 0..100 {
        assert!(sending.poll_once().is_pending() && !sending.is_woken());
    }
    assert_eq!(idle.iter().filter(|task| task.is_woken()).count(), 2);
}

#[cfg(target_os = "linux")]
fn a_thread_that_is_blocked_beside_idle_receivers_stays_asleep<K: Kind>() {
    let ((tx, rx), (id, ids)) = (K::channel(1), std::sync::mpsc::channel());
    let idle = Vec::from_iter((0..20_000).map(|_| Task::receiving::<K>(&rx).waiting()));
    (0..tx.capacity()).for_each(|_| tx.send(0).unwrap());
    let sender = std::thread::spawn(move || {
        id.send(rustix::thread::gettid()).unwrap();
        tx.send(1)
    });
    assert!(super::waiters::stays_asleep(ids.recv().unwrap()));
    assert_eq!(idle.iter().filter(|task| task.is_woken()).count(), 2);
    assert_eq!((rx.iter().last(), sender.join().unwrap()), (Some(1), Ok(())));
}

fn a_waiter_that_is_always_overtaken_does_not_take_every_wake_up<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let mut tasks = [(); 5].map(|()| (Task::receiving::<K>(&rx).waiting(), 0));
    for n in 0..1000 {
        assert_eq!((tx.send(n), rx.recv()), (Ok(()), Ok(n)));
        for (task, wake_ups) in tasks.iter_mut().filter(|(task, _)| task.is_woken()) {
            assert_eq!(task.run(), Pending);
            *wake_ups += 1;
        }
    }
    assert!(tasks.iter().all(|(_, wake_ups)| *wake_ups >= 150));
}

fn a_ready_future_needs_no_executor<K: Kind>() {
    let (mut tx, mut rx) = K::channel(1);
    let context = &mut Context::from_waker(Waker::noop());
    for n in 0..10_000 {
        assert_eq!(K::send_async(&mut tx, n).poll_unpin(context), Ready(Ok(())));
        assert_eq!(K::recv_async(&mut rx).now_or_never(), Some(Ok(n)));
    }
}
