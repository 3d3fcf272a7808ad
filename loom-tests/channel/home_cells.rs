//! The lock-free ring's two places for an item: its slot's home cell, and the sender's spare.

use lockfree_games::sync::channel::LockFree;

use super::{channel, sorted, with_clone};
use crate::explore::Preemptions::LoomUpTo;
use crate::explore::{explore, reach, reach_if};
use crate::paths::{accesses_in, count_accesses, suspend_in};

const LEAVE_HOME: &str = "fifo/ring/lock_free.rs leave_home";

#[test]
fn a_sender_takes_the_home_cell_only_after_its_receiver_has_read_it() {
    explore(LoomUpTo(3), &["home", "spare"], || {
        let (tx, rx) = channel::<_, LockFree>(1, [1]);
        let sender = with_clone(&tx, |tx| tx.try_send(2));
        assert_eq!(rx.try_recv(), Ok(1));
        if sender().is_ok() {
            count_accesses();
            assert_eq!(rx.try_recv(), Ok(2));
            reach(["spare", "home"][accesses_in(LEAVE_HOME)]);
        }
    });
}

#[test]
fn a_sender_that_loses_its_race_gives_the_home_cell_up() {
    explore(LoomUpTo(3), &["given up"], || {
        let (tx, rx) = channel::<_, LockFree>(2, []);
        count_accesses();
        let other = with_clone(&tx, |tx| tx.try_send(2));
        assert_eq!((tx.try_send(1), other()), (Ok(()), Ok(())));
        let given_up = accesses_in(LEAVE_HOME);
        assert_eq!(sorted(rx.try_iter()), [1, 2]);
        count_accesses();
        assert_eq!((tx.try_send(3), rx.try_recv()), (Ok(()), Ok(3)));
        // Loom doesn't order the flag's store after a swap that missed it, so it may stay taken.
        reach_if(given_up > 0 && accesses_in(LEAVE_HOME) == 1, "given up");
    });
}

#[test]
fn senders_use_their_spares_behind_a_suspended_receiver() {
    explore(LoomUpTo(1), &[], || {
        let (tx, rx) = channel::<_, LockFree>(1, [1]);
        let suspension = suspend_in(LEAVE_HOME);
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        suspension.during(|| {
            (2..=4).for_each(|n| assert_eq!((tx.try_send(n), rx.try_recv()), (Ok(()), Ok(n))));
            assert_eq!(accesses_in(LEAVE_HOME), 1, "another thread has used the home cell");
        });
        assert_eq!(receiver(), Ok(1));
    });
}
