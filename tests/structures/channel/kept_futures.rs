//! However many futures are kept and never polled, a blocked call goes on if a live waiter at the other
//! end could serve it.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use futures::executor::block_on;
use lockfree_games::sync::channel::select;
use tokio::runtime::Builder;
use tokio::task::yield_now;

use super::kinds::{Call, Kind, Rx, Tx};
use super::waiters::{FOR_EVER, Task, eventually, sleeper};

const KEPT: [u32; 4] = [1, 2, 3, 40];

on!(limited:
    kept_receives_hold_up_no_send,
    kept_sends_hold_up_no_receive,
    a_producer_goes_on_beside_two_busy_workers_and_an_idle_one,
    a_blocked_task_wakes_one_more_at_each_poll_and_then_rests,
    a_thousand_idle_workers_take_at_most_three_polls_per_item,
);
#[cfg(target_os = "linux")]
on!(limited: a_blocked_thread_stays_asleep_once_no_receiver_is_waiting);
on!(rings:
    calls_that_were_blocked_by_held_room_go_on_beside_kept_futures,
    a_task_that_leaves_during_a_stall_leaves_no_waker_behind,
);
#[cfg(target_os = "linux")]
on!(rings: nobody_is_woken_while_an_arm_holds_all_the_room, the_end_of_a_stall_wakes_one_thread_of_many);

/// Runs `task` whenever it is woken, until it ends, while another thread does `work`.
fn beside<R>(mut task: Task<R>, work: impl FnOnce() + Send + 'static) -> R {
    let (thread, mut result) = (thread::spawn(work), None);
    let has_ended = eventually(|| {
        _ = task.is_woken().then(|| task.run().map(|output| result = Some(output)));
        result.is_some()
    });
    assert!(has_ended, "the live waiter was never woken");
    thread.join().unwrap();
    result.unwrap()
}

/// Puts a live waiter in the middle of `kept` others, so that it is not first in any order.
fn among<R>(kept: u32, waiter: impl Fn() -> Task<R>) -> (Task<R>, Vec<Task<R>>) {
    let mut all = Vec::from_iter((0..=kept).map(|_| waiter().waiting()));
    (all.remove(1), all)
}

fn kept_receives_hold_up_no_send<K: Kind>() {
    let sends: [Call<Tx<u32, K>>; 4] = [
        |tx| tx.send(1).is_ok(),
        |tx| tx.send_timeout(1, 2 * FOR_EVER).is_ok(),
        |tx| select! { send(tx, 1) -> sent => sent.is_ok() },
        |tx| block_on(K::send_async(tx, 1)).is_ok(),
    ];
    for (send, kept) in sends.into_iter().flat_map(|send| KEPT.map(|kept| (send, kept))) {
        let (tx, rx) = K::channel(1);
        let ((live, _kept), mut theirs) = (among(kept, || Task::receiving::<K>(&rx)), tx.clone());
        // The last of these finds no room.
        let work = move || (0..=theirs.capacity()).for_each(|_| assert!(send(&mut theirs)));
        assert_eq!(beside(live, work), Ok(1));
    }
}

fn kept_sends_hold_up_no_receive<K: Kind>() {
    let receives: [Call<Rx<u32, K>>; 5] = [
        |rx| rx.recv().is_ok(),
        |rx| std::iter::repeat_with(|| rx.try_recv()).any(|item| item.is_ok()),
        |rx| rx.recv_timeout(2 * FOR_EVER).is_ok(),
        |rx| select! { recv(rx) -> item => item.is_ok() },
        |rx| block_on(K::recv_async(rx)).is_ok(),
    ];
    for (receive, kept) in receives.into_iter().flat_map(|call| KEPT.map(|kept| (call, kept))) {
        let (tx, rx) = K::full(1);
        let ((live, _kept), mut theirs) = (among(kept, || Task::sending::<K>(&tx, 1)), rx.clone());
        let work = move || (0..2).for_each(|_| assert!(receive(&mut theirs)));
        assert_eq!(beside(live, work), Ok(()));
    }
}

/// The busy workers have pinned their receive outside their select, and are in its other branch.
fn a_producer_goes_on_beside_two_busy_workers_and_an_idle_one<K: Kind>() {
    let work = async |mut rx: Rx<u32, K>, is_busy: bool| loop {
        let mut job = K::recv_async(&mut rx);
        tokio::select! {
            biased;
            _ = &mut job => {}
            () = async {}, if is_busy => std::future::pending().await,
        }
    };
    for idle_worker in 0..3 {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let (mut tx, rx) = K::channel(1);
        runtime.unwrap().block_on(async {
            for worker in 0..3 {
                tokio::spawn(work(rx.clone(), worker != idle_worker));
                yield_now().await;
            }
            for job in 0..100 {
                let sent = tokio::time::timeout(FOR_EVER, K::send_async(&mut tx, job)).await;
                assert_eq!(sent, Ok(Ok(())));
            }
        });
    }
}

fn a_blocked_task_wakes_one_more_at_each_poll_and_then_rests<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let idle = Vec::from_iter((0..100).map(|_| Task::receiving::<K>(&rx).waiting()));
    (0..tx.capacity()).for_each(|_| tx.send(0).unwrap());
    let mut sending = Task::sending::<K>(&tx, 1);
    // Where one receiver has been woken already, the first poll wakes only its own task.
    for woken in 1..110 {
        sending.flag.clear();
        assert!(sending.poll_once().is_pending());
        assert_eq!(idle.iter().filter(|task| task.is_woken()).count(), woken.min(100));
        assert_eq!(sending.is_woken(), woken < 100);
    }
}

#[cfg(target_os = "linux")]
fn a_blocked_thread_stays_asleep_once_no_receiver_is_waiting<K: Kind>() {
    let ((tx, rx), (id, ids)) = (K::channel(1), std::sync::mpsc::channel());
    let idle = Vec::from_iter((0..20).map(|_| Task::receiving::<K>(&rx).waiting()));
    (0..tx.capacity()).for_each(|_| tx.send(0).unwrap());
    let sender = thread::spawn(move || {
        id.send(rustix::thread::gettid()).unwrap();
        tx.send(1)
    });
    assert!(eventually(|| idle.iter().all(Task::is_woken)));
    assert!(super::waiters::stays_asleep(ids.recv().unwrap()));
    assert_eq!((rx.iter().last(), sender.join().unwrap()), (Some(1), Ok(())));
}

/// Counts the polls of the sender's task and of all the workers'.
fn a_thousand_idle_workers_take_at_most_three_polls_per_item<K: Kind>() {
    const ITEMS: usize = 10_000;
    async fn counted(polls: Arc<AtomicUsize>, future: impl Future<Output = ()>) {
        let mut future = pin!(future);
        poll_fn(|context| {
            polls.fetch_add(1, SeqCst);
            future.as_mut().poll(context)
        })
        .await;
    }
    for capacity in [1, 16] {
        let ((tx, rx), polls) = (K::channel(capacity), Arc::<AtomicUsize>::default());
        Builder::new_current_thread().build().unwrap().block_on(async {
            for mut rx in vec![rx; 1000] {
                let work = async move { while K::recv_async(&mut rx).await.is_ok() {} };
                tokio::spawn(counted(Arc::clone(&polls), work));
            }
            while polls.load(SeqCst) < 1000 {
                yield_now().await;
            }
            let mut theirs = tx.clone();
            let produce = async move {
                for item in 0..ITEMS {
                    K::send_async(&mut theirs, item).await.unwrap();
                }
            };
            tokio::spawn(counted(Arc::clone(&polls), produce)).await.unwrap();
        });
        let polls = polls.load(SeqCst) - 1000;
        assert!(polls <= 3 * ITEMS, "{polls} polls at capacity {capacity}");
    }
}

/// While the arm holds the only room, neither end has work. So all the waiters sleep, and the end of
/// the hold wakes a future that is kept.
fn calls_that_were_blocked_by_held_room_go_on_beside_kept_futures<K: Kind>() {
    let sends: [Call<Tx<u32, K>>; 3] = [
        |tx| tx.send(1).is_ok(),
        |tx| select! { send(tx, 1) -> sent => sent.is_ok() },
        |tx| block_on(K::send_async(tx, 1)).is_ok(),
    ];
    for (send, gives_up) in sends.into_iter().flat_map(|send| [(send, false), (send, true)]) {
        let ((tx, rx), mut waiters) = (K::channel(1), None);
        let mut make_an_item = || {
            let kept_sends = [(); 3].map(|()| Task::sending::<K>(&tx, 2).waiting());
            let (receives, mut theirs) = (among(3, || Task::receiving::<K>(&rx)), tx.clone());
            let send_two = move || send(&mut theirs) && send(&mut theirs);
            waiters = Some((receives, kept_sends, sleeper(send_two)));
            (!gives_up).then_some(1)
        };
        let _ = (|| select! { send(tx, make_an_item()?) -> sent => sent.ok() })();
        let ((live, _kept_receives), _kept_sends, sender) = waiters.unwrap();
        assert_eq!(beside(live, || {}), Ok(1));
        assert!(rx.iter().take(if gives_up { 1 } else { 2 }).all(|item| item == 1));
        assert!(sender.join().unwrap());
    }
}

fn a_task_that_leaves_during_a_stall_leaves_no_waker_behind<K: Kind>() {
    let (tx, rx) = K::channel(1);
    let make_an_item = || {
        let _receiving = Task::receiving::<K>(&rx).waiting();
        let mut sending = Task::sending::<K>(&tx, 2);
        (0..3).for_each(|_| assert!(sending.poll_once().is_pending()));
        let flag = Arc::clone(&sending.flag);
        drop(sending);
        assert_eq!(Arc::strong_count(&flag), 1);
        1
    };
    select! { send(tx, make_an_item()) -> sent => sent.unwrap() }
}

#[cfg(target_os = "linux")]
fn nobody_is_woken_while_an_arm_holds_all_the_room<K: Kind>() {
    let ((tx, rx), (id, ids), mut sender) = (K::channel(1), std::sync::mpsc::channel(), None);
    let make_an_item = || {
        let (receiving, theirs) = (Task::receiving::<K>(&rx).waiting(), tx.clone());
        let mut sending = Task::sending::<K>(&tx, 2);
        assert!(sending.poll_once().is_pending());
        sender = Some(thread::spawn(move || {
            id.send(rustix::thread::gettid()).unwrap();
            theirs.send(3)
        }));
        assert!(super::waiters::stays_asleep(ids.recv().unwrap()));
        assert!(!receiving.is_woken() && !sending.is_woken());
        1
    };
    select! { send(tx, { make_an_item }()) -> sent => sent.unwrap() }
    assert_eq!((rx.recv(), rx.recv(), sender.unwrap().join().unwrap()), (Ok(1), Ok(3), Ok(())));
}

#[cfg(target_os = "linux")]
fn the_end_of_a_stall_wakes_one_thread_of_many<K: Kind>() {
    use super::waiters::{state_and_switches, stays_asleep};
    let ((tx, rx), (id, ids), mut before) = (K::channel(1), std::sync::mpsc::channel(), Vec::new());
    for (rx, id) in vec![(rx.clone(), id); 20] {
        sleeper(move || (id.send(rustix::thread::gettid()), rx.recv()));
    }
    let (threads, mut sending) = (Vec::from_iter(ids.iter().take(20)), Task::sending::<K>(&tx, 2));
    let mut make_an_item = || {
        assert!(sending.poll_once().is_pending() && threads.iter().all(|&id| stays_asleep(id)));
        before.extend(threads.iter().map(|&id| state_and_switches(id)));
        1
    };
    select! { send(tx, make_an_item()) -> sent => sent.unwrap() }
    assert!(eventually(|| sending.is_woken()));
    let has_run = |(id, before): &(_, String)| state_and_switches(*id) != *before;
    assert_eq!(threads.into_iter().zip(before).filter(has_run).count(), 1);
}
