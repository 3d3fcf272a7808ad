//! Timeouts that race a notify, and the portable timed wait.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lockfree_games::sync::TimedSleepers;
use lockfree_games::sync::channel::{Bounded, Flavor, RecvTimeoutError, SendTimeoutError};
use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::shim::{AtomicU32, now};

use super::{channel, with_clone};
use crate::explore::Preemptions::{Any, LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if, spawn};
use crate::paths::suspend_in;

const SECOND: Duration = Duration::from_secs(1);

on_both!(
    a_timed_send_delivers_its_item_or_hands_it_back,
    a_receiver_that_times_out_swallows_no_wake_up,
    a_timed_receive_is_woken_and_never_gives_up_early,
    a_timed_send_is_woken_and_never_gives_up_early,
);

fn a_timed_send_delivers_its_item_or_hands_it_back<F: Flavor>() {
    explore(LoomUpTo(3), &["sent", "timed out", "parked"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let receiver = with_clone(&rx, |rx| rx.recv());
        match (tx.send_timeout(2, SECOND), receiver(), rx.try_recv().ok()) {
            (Ok(()), Ok(1), Some(2)) => reach("sent"),
            (Err(SendTimeoutError::Timeout(2)), Ok(1), None) => reach("timed out"),
            other => panic!("{other:?}"),
        }
    });
}

/// If the timed receiver leaves the item, the other must get it, or loom reports a deadlock.
fn a_receiver_that_times_out_swallows_no_wake_up<F: Flavor>() {
    explore(UpTo(1, 1), &["both asleep", "timed out", "in time"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let timed = with_clone(&rx, |rx| rx.recv_timeout(SECOND).inspect(|_| assert!(rx.close())));
        let sender = with_clone(&tx, |tx| {
            reach_if(asleep() == 2, "both asleep");
            tx.try_send(1)
        });
        match (rx.recv().ok(), timed()) {
            (Some(1), Err(RecvTimeoutError::Timeout)) => reach("timed out"),
            (None, Ok(1)) => reach("in time"),
            other => panic!("{other:?}"),
        }
        sender().unwrap();
    });
}

/// The sender may take its first item back, so the receiver can be woken for nothing.
fn a_timed_receive_is_woken_and_never_gives_up_early<F: Flavor>() {
    explore(UpTo(2, 3), &["slept twice"], || {
        kernel(|kernel| kernel.timeouts_never_come = true);
        let (tx, rx) = channel::<_, F>(1, []);
        let sender = with_clone(&(tx, rx.clone()), |(tx, rx)| {
            tx.try_send(1).unwrap();
            rx.try_recv().into_iter().for_each(|item| tx.try_send(item).unwrap());
        });
        assert_eq!(rx.recv_timeout(SECOND), Ok(1));
        sender();
        reach_if(kernel(|kernel| kernel.sleeps) == 2, "slept twice");
    });
}

fn a_timed_send_is_woken_and_never_gives_up_early<F: Flavor>() {
    explore(LoomUpTo(2), &["parked"], || {
        kernel(|kernel| kernel.timeouts_never_come = true);
        let (tx, rx) = channel::<_, F>(1, [1]);
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        assert_eq!((tx.send_timeout(2, SECOND), receiver()), (Ok(()), Ok(1)));
    });
}

#[test]
fn a_timed_receive_behind_a_half_written_slot_times_out_on_time() {
    explore(LoomUpTo(1), &[], || {
        let (tx, rx) = channel::<_, Bounded>(1, []);
        let suspension = suspend_in("fifo/ring/fast.rs fill_slot");
        let sender = with_clone(&tx, |tx| tx.try_send(1));
        suspension.during(|| {
            let (start, timeout) = (now(), Duration::from_micros(200));
            assert_eq!(rx.recv_timeout(timeout), Err(RecvTimeoutError::Timeout));
            assert_eq!(now() - start, timeout);
            assert!(kernel(|kernel| kernel.short_sleeps) > 0);
        });
        assert_eq!((sender(), rx.try_recv()), (Ok(()), Ok(1)));
    });
}

/// A model's `park_timeout` never times out, so a lost wake-up is a deadlock.
#[test]
fn the_portable_timed_wait_misses_no_wake_call() {
    explore(Any, &[], || {
        let shared = Arc::new((TimedSleepers::default(), AtomicU32::new(0)));
        let sleeper = spawn(&shared, |(sleepers, word)| sleepers.wait(word, 0, SECOND));
        loom::thread::yield_now();
        let (sleepers, word) = &*shared;
        word.store(1, Relaxed);
        sleepers.wake_all(word);
        sleeper.join().unwrap();
    });
}
