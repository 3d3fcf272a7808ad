//! Which arm of a select runs, and what becomes of the others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use lockfree_games::sync::channel::{
    self, RecvError, Selector, SendError, TryRecvError, never, select, select_biased,
};

use super::kinds::Kind;
use super::waiters::{Task, sleeper};

on!(all:
    exactly_one_arm_runs_and_the_other_channel_is_unchanged,
    a_disconnected_channel_counts_as_ready,
    a_close_wakes_a_select,
    a_select_misses_no_racing_send,
    a_losing_arm_keeps_no_wake_up,
    ready_arms_get_equal_turns_with_idle_arms_between_them,
    a_biased_select_takes_the_first_ready_arm,
    a_selector_waits_on_a_long_list,
);
on!(limited: a_waiting_send_arm_runs_when_there_is_room, a_losing_selector_arms_item_is_dropped_once);
#[cfg(target_os = "linux")]
on!(all: a_waiting_select_sleeps);

fn exactly_one_arm_runs_and_the_other_channel_is_unchanged<K: Kind>() {
    for _ in 0..50 {
        let ((tx, rx), (words, spoken)) = (K::channel(1), channel::lock_free(1));
        let _sending = Task::sending::<K>(&tx, 1).started();
        select! {
            recv(rx) -> item => assert_eq!((item, spoken.len()), (Ok(1), 0)),
            send(words, "word") -> sent => {
                assert_eq!((sent, spoken.try_recv(), rx.try_recv()), (Ok(()), Ok("word"), Ok(1)));
            }
        }
        assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    }
}

fn a_disconnected_channel_counts_as_ready<K: Kind>() {
    let ((tx, _), (_, rx)) = (K::channel(1), K::channel::<u8>(1));
    assert_eq!(select! { recv(rx) -> item => item, default => panic!() }, Err(RecvError));
    assert_eq!(select! { send(tx, 1) -> sent => sent, default => panic!() }, Err(SendError(1)));
}

fn a_close_wakes_a_select<K: Kind>() {
    let (tx, rx) = K::channel::<u8>(1);
    let thread =
        sleeper(move || select! { recv(never::<u8>()) -> _ => panic!(), recv(rx) -> item => item });
    drop(tx);
    assert_eq!(thread.join().unwrap(), Err(RecvError));
}

/// Each item is sent only when the last has arrived, so one missed send hangs the test.
fn a_select_misses_no_racing_send<K: Kind>() {
    let [(tx0, rx0), (tx1, rx1)] = [(); 2].map(|()| K::channel(1));
    let (arrivals, arrived) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(item) = select! { recv(rx0) -> item => item, recv(rx1) -> item => item } {
            arrivals.send(item).unwrap();
        }
    });
    for n in 0..5 * crate::seeds().count() {
        // This only moves the send through the select's phases; no result depends on it.
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(n as u64 % 200) {}
        [&tx0, &tx1][n % 2].send(n).unwrap();
        assert_eq!(arrived.recv(), Ok(n));
    }
}

/// Both channels wake the select. The one that loses has another waiter, who must get the item.
fn a_losing_arm_keeps_no_wake_up<K: Kind>() {
    for _ in 0..50 {
        let [(tx0, rx0), (tx1, rx1)] = [(); 2].map(|()| K::channel(1));
        let (first, second) = (rx0.clone(), rx1.clone());
        let thread =
            sleeper(move || select! { recv(first) -> item => item, recv(second) -> item => item });
        let mut tasks = [&rx0, &rx1].map(|rx| Task::receiving::<K>(rx).waiting());
        let _sending = [(&tx0, 0), (&tx1, 1)].map(|(tx, n)| Task::sending::<K>(tx, n).started());
        let loser = 1 - thread.join().unwrap().unwrap();
        assert_eq!(tasks[loser as usize].finish(), Ok(loser));
    }
}

fn ready_arms_get_equal_turns_with_idle_arms_between_them<K: Kind>() {
    let ((_open, idle), (_, closed)) = (K::channel::<u32>(1), K::channel::<u32>(1));
    let ((tx, rx), (roomy, _kept)) = (K::channel(1), channel::unbounded());
    let mut turns = [0; 3];
    let mut _sending = Task::sending::<K>(&tx, 0).started();
    for _ in 0..6000 {
        select! {
            recv(idle) -> _ => panic!(),
            recv(idle) -> _ => panic!(),
            recv(idle) -> _ => panic!(),
            recv(rx) -> _ => {
                turns[0] += 1;
                _sending = Task::sending::<K>(&tx, 0).started();
            }
            recv(closed) -> _ => turns[1] += 1,
            recv(idle) -> _ => panic!(),
            send(roomy, ()) -> _ => turns[2] += 1,
        }
    }
    // The standard deviation is 37.
    assert!(turns.iter().all(|turns| (1750..2250).contains(turns)), "{turns:?}");
}

fn a_biased_select_takes_the_first_ready_arm<K: Kind>() {
    let ((_open, idle), (tx, rx)) = (K::channel::<u32>(1), K::channel(1));
    let (_, closed) = K::channel(1);
    for n in 0..100 {
        let _sending = Task::sending::<K>(&tx, n).started();
        let item = select_biased! {
            default => panic!(),
            recv(idle) -> item => item,
            recv(rx) -> item => item,
            recv(closed) -> item => item,
        };
        assert_eq!(item, Ok(n));
    }
}

fn a_selector_waits_on_a_long_list<K: Kind>() {
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..100).map(|_| K::channel(1)).unzip();
    let sender = thread::spawn(move || {
        senders.iter().zip(0..).for_each(|(tx, n)| tx.send(n).unwrap());
        senders
    });
    let arms = || {
        let arms = receivers.iter().enumerate();
        arms.fold(Selector::new(), |all, (n, rx)| all.recv(rx, move |item| (n, item.unwrap())))
    };
    let mut results = Vec::from_iter((0..100).map(|_| arms().wait()));
    results.sort();
    assert!(results.into_iter().eq((0..100).zip(0..100)));
    let _still_open = sender.join().unwrap();
    assert_eq!(arms().wait_timeout(Duration::ZERO), None);
}

fn a_waiting_send_arm_runs_when_there_is_room<K: Kind>() {
    let [(tx0, rx0), (tx1, rx1)] = [(); 2].map(|()| K::full(1));
    let thread =
        sleeper(move || select! { send(tx0, 1) -> _ => None, send(tx1, 2) -> sent => Some(sent) });
    assert!(rx1.iter().eq(vec![0; rx1.capacity()].into_iter().chain([2])));
    assert_eq!(thread.join().unwrap(), Some(Ok(())));
    assert!(rx0.iter().eq(vec![0; rx0.capacity()]));
}

fn a_losing_selector_arms_item_is_dropped_once<K: Kind>() {
    let ((tx, rx), token) = (K::channel(1), Arc::new(()));
    (0..tx.capacity()).for_each(|_| tx.send(None).unwrap());
    let selector = Selector::new().send(&tx, Some(Arc::clone(&token)), drop);
    assert_eq!(selector.wait_timeout(Duration::from_millis(2)), None);
    assert_eq!(Arc::strong_count(&token), 1);
    assert!(rx.try_iter().eq(vec![None; tx.capacity()]));
}

#[cfg(target_os = "linux")]
fn a_waiting_select_sleeps<K: Kind>() {
    let ((tx, rx), (full, _kept), (id, ids)) =
        (K::channel(1), channel::bounded(1), mpsc::channel());
    full.send(()).unwrap();
    let thread = thread::spawn(move || {
        id.send(rustix::thread::gettid()).unwrap();
        select! { recv(rx) -> item => item, send(full, ()) -> _ => panic!() }
    });
    assert!(super::waiters::stays_asleep(ids.recv().unwrap()));
    tx.send(1).unwrap();
    assert_eq!(thread.join().unwrap(), Ok(1));
}

#[test]
fn never_is_never_ready() {
    let rx = never::<u8>();
    drop(rx.clone());
    assert_eq!((rx.try_recv(), rx.is_closed()), (Err(TryRecvError::Empty), false));
    let (start, patience) = (Instant::now(), Duration::from_millis(5));
    select! { recv(rx) -> _ => panic!(), default(patience) => assert!(start.elapsed() >= patience) }
}

#[test]
fn a_selector_with_no_arms_times_out_or_panics() {
    assert_eq!(Selector::<()>::new().wait_timeout(Duration::from_millis(1)), None);
    assert_eq!(Selector::<()>::default().wait_deadline(Instant::now()), None);
    let panic = catch_unwind(|| Selector::<()>::new().wait()).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"a selector with no arms would wait for ever"));
}

#[test]
fn a_handler_may_select_again_or_panic() {
    let (tx, rx) = channel::bounded(0);
    thread::spawn(move || (1..=4).try_for_each(|n| tx.send(n)));
    let nested = |first| (first, select! { recv(rx) -> second => second });
    assert_eq!(Selector::new().recv(&rx, nested).wait(), (Ok(1), Ok(2)));
    let panics = Selector::<()>::new().recv(&rx, |_| panic!("on purpose"));
    assert!(catch_unwind(AssertUnwindSafe(|| panics.wait())).is_err());
    assert!(rx.iter().eq([4]));
}

#[test]
fn a_biased_select_takes_a_closed_arm_before_a_later_ready_one() {
    for (_, closed) in [channel::bounded::<u8>(1), channel::unbounded(), channel::bounded(0)] {
        closed.close();
        let (tx, _rx) = channel::unbounded();
        select_biased! {
            recv(closed) -> item => assert_eq!(item, Err(RecvError)),
            send(tx, ()) -> _ => panic!("the closed arm was passed over"),
        }
    }
}

#[test]
fn new_threads_do_not_all_choose_the_same_arm_first() {
    let (tx, _rx) = channel::unbounded();
    let choose = || select! { send(tx, ()) -> _ => 0, send(tx, ()) -> _ => 1 };
    let on_a_new_thread = |_| thread::scope(|scope| scope.spawn(choose).join().unwrap());
    assert!((1..100).contains(&(0..100).map(on_a_new_thread).sum()));
}
