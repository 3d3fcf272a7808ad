//! The models of `mistakes`, corrected. The explorer shows each at the end of its lesson.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
use lockfree_games::sync::shim::{AtomicBool, AtomicU8};
use lockfree_games::sync::{EventCount, Roster, channel};

use crate::explore::Preemptions::Any;
use crate::explore::{explore, spawn, start};
use crate::tasks::Task;

#[test]
fn sleeping_after_a_last_look() {
    explore(Any, &["parked"], || {
        let shared = Arc::new((AtomicBool::new(false), EventCount::new()));
        let notifier = spawn(&shared, |(flag, event)| {
            flag.store(true, SeqCst);
            event.notify_one();
        });
        let (flag, event) = &*shared;
        event.wait_until(|| flag.load(SeqCst).then_some(()));
        notifier.join().unwrap();
    });
}

#[test]
fn locking_in_one_order() {
    explore(Any, &["parked"], || {
        let lock = Arc::new(GraphLock::new(Graph::new([[]; 2]).unwrap(), vec![(); 2]));
        let other = spawn(&lock, |lock| {
            let _both = (lock.lock(Field(0)), lock.lock(Field(1)));
        });
        let both = (lock.lock(Field(0)), lock.lock(Field(1)));
        drop(both);
        other.join().unwrap();
    });
}

#[test]
fn checking_a_balance_and_paying_in_one_step() {
    explore(Any, &[], || {
        let pay_four = |balance: &AtomicU8| {
            let mut seen = balance.load(SeqCst);
            while seen >= 4 {
                match balance.compare_exchange(seen, seen - 4, SeqCst, SeqCst) {
                    Ok(_) => break,
                    Err(now) => seen = now,
                }
            }
        };
        let balance = Arc::new(AtomicU8::new(5));
        let other = spawn(&balance, pay_four);
        pay_four(&balance);
        other.join().unwrap();
        assert_eq!(balance.load(SeqCst), 1);
    });
}

#[test]
fn taking_the_seat_from_the_join() {
    explore(Any, &[], || {
        let log_in = |roster: &Roster<u8, ()>, key| roster.join(key, ()).unwrap();
        let roster = Arc::new(Roster::new(2));
        let other = spawn(&roster, move |roster| log_in(roster, 1));
        let seat = log_in(&roster, 2);
        assert_ne!(seat, other.join().unwrap());
    });
}

#[test]
fn cancelling_a_task_by_dropping_its_future() {
    explore(Any, &[], || {
        let (sender, receiver) = channel::bounded(1);
        let [mut first, mut second] = [(); 2].map(|()| Task::receiving(&receiver).waiting());
        let _sender = start(move || (sender.try_send(7), sender)).join();
        start(move || {
            first.sleep_until_woken();
            first.cancel();
        });
        second.sleep_until_woken();
        assert_eq!(second.run(), Some(7));
    });
}

#[test]
fn holding_the_room_before_taking_the_job() {
    explore(Any, &[], || {
        let (sender, _receiver) = channel::bounded(1);
        let (sender, mut jobs) = (Arc::new(sender), vec![7]);
        let other = spawn(&sender, |sender| sender.try_send(0));
        channel::select! {
            send(sender, jobs.pop().unwrap()) -> sent => assert!(sent.is_ok()),
            default => assert_eq!(jobs, [7]),
        }
        let _ = other.join();
    });
}
