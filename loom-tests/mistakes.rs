//! Models that make classic mistakes. They fail on purpose, for `cargo explain` to show.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
use lockfree_games::sync::shim::{AtomicBool, AtomicU8};
use lockfree_games::sync::{EventCount, Roster, channel};

use crate::explore::Preemptions::Any;
use crate::explore::{explore, spawn, start};
use crate::tasks::Task;

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/no-last-look"]
fn sleeping_without_a_last_look() {
    explore(Any, &[], || {
        let shared = Arc::new((AtomicBool::new(false), EventCount::new()));
        let notifier = spawn(&shared, |(flag, event)| {
            flag.store(true, SeqCst);
            event.notify_one();
        });
        let (flag, event) = &*shared;
        // `wait_until` polls, registers, polls again and sleeps. This skips the second poll.
        let mut polls = 0;
        event.wait_until(|| {
            polls += 1;
            (polls % 2 == 1 && flag.load(SeqCst)).then_some(())
        });
        notifier.join().unwrap();
    });
}

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/lock-order"]
fn locking_out_of_order() {
    explore(Any, &[], || {
        // With no links, each field is a lock of its own.
        let lock = Arc::new(GraphLock::new(Graph::new([[]; 2]).unwrap(), vec![(); 2]));
        let other = spawn(&lock, |lock| {
            let _both = (lock.lock(Field(1)), lock.lock(Field(0)));
        });
        let both = (lock.lock(Field(0)), lock.lock(Field(1)));
        drop(both);
        other.join().unwrap();
    });
}

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/check-then-pay"]
fn checking_a_balance_and_paying_in_two_steps() {
    explore(Any, &[], || {
        let pay_four = |balance: &AtomicU8| {
            if balance.load(SeqCst) >= 4 {
                balance.fetch_sub(4, SeqCst);
            }
        };
        let balance = Arc::new(AtomicU8::new(5));
        let other = spawn(&balance, pay_four);
        pay_four(&balance);
        other.join().unwrap();
        let left = balance.load(SeqCst);
        assert!(left <= 5, "the pouch had 5 pebbles, and now has {left}");
    });
}

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/count-then-join"]
fn counting_the_members_and_joining_in_two_steps() {
    explore(Any, &[], || {
        let log_in = |roster: &Roster<u8, ()>, key| {
            let seat = roster.read(<[_]>::len);
            roster.join(key, ()).unwrap();
            seat
        };
        let roster = Arc::new(Roster::new(2));
        let other = spawn(&roster, move |roster| log_in(roster, 1));
        let seat = log_in(&roster, 2);
        assert!(seat != other.join().unwrap(), "both players think that they have seat {seat}");
    });
}

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/swallowed-wake-up"]
fn cancelling_a_task_without_passing_its_wake_up_on() {
    explore(Any, &[], || {
        let (sender, receiver) = channel::bounded(1);
        let [mut first, second] = [(); 2].map(|()| Task::receiving(&receiver).waiting());
        let _sender = start(move || (sender.try_send(7), sender)).join();
        let first_task = start(move || {
            first.sleep_until_woken();
            first.forget();
        });
        first_task.join().unwrap();
        second.sleep_until_woken();
    });
}

#[test]
#[ignore = "it fails on purpose: cargo explain mistake/check-then-send"]
fn looking_for_room_and_sending_in_two_steps() {
    explore(Any, &[], || {
        let (sender, _receiver) = channel::bounded(1);
        let (sender, mut jobs) = (Arc::new(sender), vec![7]);
        let other = spawn(&sender, |sender| sender.try_send(0));
        if !sender.is_full() {
            let job = jobs.pop().unwrap();
            assert!(sender.try_send(job).is_ok(), "the job was taken out, and the room has gone");
        }
        let _ = other.join();
    });
}
