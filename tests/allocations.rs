//! No allocation in a send, a receive, a push, a pop, a payment or a move, even if it waits. The `channel`
//! module lists the exceptions, such as a task that waits for a timer.

#![cfg(not(loom))]

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use futures::FutureExt;
use lockfree_games::sync::channel::{self, Flavor, Receiver, Sender, select};
use lockfree_games::sync::pouches::{Pouches, Side};
use lockfree_games::sync::queue::{Queue, Waiting};
use lockfree_games::sync::territory::{Field, Graph, Path, PlayerId, Territory};

/// The allocations that this thread makes in `work`.
fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn the_counter_sees_an_allocation() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
}

#[test]
fn pushes_and_pops() {
    for waiting in [Waiting::Park, Waiting::SpinThenPark] {
        let queue = Queue::with_waiting(NonZeroUsize::MIN, waiting);
        thread::scope(|scope| {
            let pushing =
                scope.spawn(|| allocations(|| (0..2000).for_each(|n| queue.push(n).unwrap())));
            let popping = allocations(|| (0..2000).for_each(|n| assert_eq!(queue.pop(), Some(n))));
            assert_eq!((pushing.join().unwrap(), popping), (0, 0));
        });
    }
}

#[test]
fn sends_and_receives() {
    fn check<F: Flavor>((tx, rx): (Sender<u32, F>, Receiver<u32, F>)) {
        let timed_out = || assert!(rx.recv_timeout(Duration::from_millis(1)).is_err());
        assert_eq!(allocations(timed_out), 0);
        let send = move || {
            (0..1000).for_each(|n| tx.send(n).unwrap());
            (0..1000).for_each(|n| tx.send_timeout(n, Duration::from_secs(3600)).unwrap());
            tx
        };
        let sending = thread::spawn(|| {
            let mut kept = None;
            allocations(|| kept = Some(send()))
        });
        // Each call needs room for its limit, even the last, which finds nothing.
        let mut batch = Vec::with_capacity(1000 + 8);
        let receiving = allocations(|| {
            (0..1000).for_each(|n| assert_eq!(rx.recv(), Ok(n)));
            while rx.recv_many(&mut batch, 8).is_ok() {}
        });
        assert_eq!((sending.join().unwrap(), receiving, batch.len()), (0, 0, 1000));
    }
    check(channel::bounded(2));
    check(channel::lock_free(2));
}

#[test]
fn forced_sends() {
    fn check<F: Flavor>((tx, _rx): (Sender<u32, F>, Receiver<u32, F>)) {
        assert_eq!(allocations(|| (0..100).for_each(|n| assert!(tx.force_send(n).is_ok()))), 0);
    }
    check(channel::bounded(0));
    check(channel::bounded(2));
    check(channel::lock_free(2));
}

/// The allocations of a hundred rounds, after two in which the channel may grow.
fn once_grown(mut round: impl FnMut()) -> u64 {
    (0..2).for_each(|_| round());
    allocations(|| (0..100).for_each(|_| round()))
}

#[test]
fn an_unbounded_channel_with_a_steady_number_of_items() {
    for backlog in [0, 1, 10_000] {
        let (tx, rx) = channel::unbounded();
        (0..backlog).for_each(|_| tx.send(0_u64).unwrap());
        let burst = || {
            (0..300).for_each(|n| tx.send(n).unwrap());
            assert_eq!(rx.try_iter().take(300).count(), 300);
        };
        (0..10).for_each(|_| burst());
        assert_eq!(once_grown(burst), 0, "{backlog}");
    }
}

#[test]
fn futures_that_wait_and_are_woken_or_cancelled() {
    fn poll(future: &mut (impl Future + Unpin)) -> bool {
        future.poll_unpin(&mut Context::from_waker(Waker::noop())).is_ready()
    }
    macro_rules! check {
        ($ends:expr) => {
            let mut handles = vec![$ends; 50];
            let mut round = || {
                let handles: &mut [_; 50] = handles.as_mut_slice().try_into().unwrap();
                let mut pairs =
                    handles.each_mut().map(|(tx, rx)| (tx.send_async(1), rx.recv_async()));
                // Each poll of a future that is still waiting registers it again.
                for _ in 0..3 {
                    assert!(!pairs.iter_mut().any(|(_, receiving)| poll(receiving)));
                }
                let sent =
                    pairs.iter_mut().map(|(sending, _)| poll(sending)).filter(|&s| s).count();
                assert!(pairs[..sent.max(1)].iter_mut().all(|(_, receiving)| poll(receiving)));
            };
            // An unbounded channel needs a few blocks before it can reuse them.
            (0..10).for_each(|_| round());
            assert_eq!(once_grown(round), 0, stringify!($ends));
        };
    }
    check!(channel::bounded(0));
    check!(channel::bounded(2));
    check!(channel::lock_free(2));
    check!(channel::unbounded());
}

/// The selects and rendezvous of a process share their signals, so their tests take turns.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn selects_that_wait_even_on_a_new_thread() {
    let _alone = alone();
    let (bounded, lock_free) = (channel::bounded::<u8>(1), channel::lock_free::<u8>(1));
    let (unbounded, rendezvous) = (channel::unbounded::<u8>(), channel::bounded(0));
    let ends = (bounded.1.clone(), lock_free.1.clone(), unbounded.1.clone(), rendezvous.0.clone());
    let round = move || {
        select! {
            recv(ends.0) -> _ => panic!(),
            recv(ends.1) -> _ => panic!(),
            recv(ends.2) -> _ => panic!(),
            send(ends.3, 1) -> _ => panic!(),
            default(Duration::from_micros(500)) => {}
        }
    };
    // On a busy machine the time may run out before a select has registered.
    while allocations(&round) == 0 {}
    let on_a_new_thread = thread::spawn(move || allocations(|| (0..100).for_each(|_| round())));
    assert_eq!(on_a_new_thread.join().unwrap(), 0);
}

#[test]
fn threads_that_meet_on_a_rendezvous() {
    let _alone = alone();
    let (tx, rx) = channel::bounded(0);
    let mut offers = [0, 0].map(|item| tx.send_async(item));
    assert!(offers.iter_mut().all(|sending| sending.now_or_never().is_none()));
    drop(offers);
    let [sending, receiving] = thread::scope(|scope| {
        let sending = scope.spawn(|| allocations(|| (0..1000).for_each(|n| tx.send(n).unwrap())));
        let receiving = allocations(|| (0..1000).for_each(|n| assert_eq!(rx.recv(), Ok(n))));
        [sending.join().unwrap(), receiving]
    });
    // The first time that both wait at once, the process needs a second signal.
    assert!(sending + receiving <= 1, "{sending} and {receiving}");
}

#[test]
fn handles_that_come_and_go_reuse_their_memory() {
    fn check<F: Flavor>(ends: (Sender<u32, F>, Receiver<u32, F>)) {
        let churn = |rounds| {
            for n in 0..rounds {
                let [(tx, _), (_, rx)] = [ends.clone(), ends.clone()];
                assert_eq!((tx.send(n), rx.recv()), (Ok(()), Ok(n)));
            }
        };
        churn(1);
        assert_eq!(allocations(|| churn(10_000)), 0);
    }
    check(channel::bounded(2));
    check(channel::lock_free(2));
}

#[test]
fn payments() {
    let pouches = Pouches::new([10, 10]);
    assert_eq!(allocations(|| assert_eq!(pouches.pay(Side::First, 4), Ok(6))), 0);
}

#[test]
fn moves_on_both_paths_and_snapshots() {
    let row = Graph::new([vec![1], vec![0, 2], vec![1]]).unwrap();
    let start = [(Field(0), PlayerId::new(0))];
    let Territory { mut players, mut thief, mut scanner, .. } = Territory::new(row, 1, start);
    assert_eq!(allocations(|| assert_eq!(players[0].capture(Field(1)), Ok(None))), 0);
    assert_eq!(allocations(|| assert_eq!(scanner.snapshot().flatten().count(), 2)), 0);
    // Each try holds the field for a while, until the move has found it held.
    while scanner.counts().fallback == 0 {
        thief.steal(Field(2));
        let theft = thief.begin(Field(2));
        thread::scope(|scope| {
            let mover =
                scope.spawn(|| allocations(|| assert!(players[0].capture(Field(2)).is_ok())));
            (0..1000).for_each(|_| thread::yield_now());
            assert_eq!(theft.path(), Path::Fast);
            drop(theft);
            assert_eq!(mover.join().unwrap(), 0);
        });
    }
}
