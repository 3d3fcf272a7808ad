//! The event count alone, over Relaxed flags, where no other fence can cover for its own.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::EventCount;
use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::shim::{AtomicBool, AtomicU32};

use crate::explore::Preemptions::{Any, LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if, spawn};

#[derive(Default)]
struct Flags {
    event: EventCount,
    flags: [AtomicBool; 2],
}

impl Flags {
    fn wait_for(&self, flag: usize) {
        self.event.wait_until(|| self.flags[flag].load(Relaxed).then_some(()));
        assert!(self.flags[flag].load(Relaxed));
    }

    fn raise(&self, flag: usize, notify: fn(&EventCount)) {
        self.flags[flag].store(true, Relaxed);
        notify(&self.event);
    }
}

fn wake_calls() -> usize {
    kernel(|kernel| kernel.wake_calls)
}

/// A lost wake-up leaves a thread asleep for ever, which loom reports as a deadlock.
#[test]
fn a_notify_racing_a_wait_is_not_lost() {
    explore(Any, &["parked", "no system call"], || {
        let shared = Arc::new(Flags::default());
        let notifier = spawn(&shared, |shared| shared.raise(0, EventCount::notify_one));
        shared.wait_for(0);
        notifier.join().unwrap();
        reach_if(wake_calls() == 0, "no system call");
    });
}

#[test]
#[cfg(loom_explain)]
fn a_spurious_wake_up_leads_back_to_sleep() {
    explore(Any, &["slept after it"], || {
        let shared = Arc::new(Flags::default());
        let notifier = spawn(&shared, |shared| shared.raise(0, EventCount::notify_one));
        shared.wait_for(0);
        notifier.join().unwrap();
        let counts = kernel(|kernel| (kernel.spurious_wake_ups, kernel.sleeps));
        reach_if(counts == (1, 2), "slept after it");
    });
}

#[test]
fn notify_all_wakes_waiters_with_different_conditions() {
    explore(UpTo(2, 3), &["both asleep"], || {
        let shared = Arc::new(Flags::default());
        let other = spawn(&shared, |shared| shared.wait_for(0));
        let notifier = spawn(&shared, |shared| {
            reach_if(asleep() == 2, "both asleep");
            shared.raise(0, EventCount::notify_all);
            shared.raise(1, EventCount::notify_all);
        });
        shared.wait_for(1);
        other.join().unwrap();
        notifier.join().unwrap();
    });
}

/// The engine lets the pending `wake_one` choose the later sleeper. Loom always wakes the first.
#[test]
fn notify_all_does_not_rely_on_an_unfinished_notify_one() {
    explore(UpTo(2, 4), &["parked"], || {
        let shared = Arc::new(Flags::default());
        let waiter = spawn(&shared, |shared| {
            shared.wait_for(0);
            shared.raise(1, EventCount::notify_all);
        });
        let bystander = spawn(&shared, |shared| shared.event.notify_one());
        loom::thread::yield_now();
        shared.raise(0, EventCount::notify_all);
        shared.wait_for(1);
        waiter.join().unwrap();
        bystander.join().unwrap();
    });
}

#[test]
fn two_notifies_serve_two_waiters_whichever_the_kernel_wakes() {
    explore(UpTo(2, 2), &["both slept"], || {
        let shared = Arc::new((EventCount::new(), AtomicU32::new(0)));
        let take_one = |(event, permits): &(EventCount, AtomicU32)| {
            event.wait_until(|| permits.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1)).ok())
        };
        let other = spawn(&shared, take_one);
        let notifier = spawn(&shared, |(event, permits)| {
            reach_if(asleep() == 2, "both slept");
            for _ in 0..2 {
                permits.fetch_add(1, Relaxed);
                event.notify_one();
            }
        });
        take_one(&shared);
        other.join().unwrap();
        notifier.join().unwrap();
        assert_eq!(shared.1.load(Relaxed), 0);
    });
}

#[test]
fn a_burst_makes_one_wake_call_for_one_sleeper() {
    explore(LoomUpTo(5), &["a burst"], || {
        let shared = Arc::new(Flags::default());
        let notifier = spawn(&shared, |shared| {
            let sleeping = asleep() == 1;
            (0..3).for_each(|_| shared.raise(0, EventCount::notify_one));
            if sleeping && kernel(|kernel| kernel.spurious_wake_ups) == 0 {
                assert_eq!(wake_calls(), 1);
                reach("a burst");
            }
        });
        shared.wait_for(0);
        notifier.join().unwrap();
    });
}

/// A waiter's read of the epoch must happen before the wake call that counts it. No model can show
/// the load buffering that would follow otherwise, so this checks the order itself, with a write
/// that stands where that read does.
#[test]
fn a_wake_call_comes_after_all_that_its_waiter_did_before_registering() {
    explore(Any, &["woke it"], || {
        let shared = Arc::new(Flags::default());
        let notifier = spawn(&shared, |shared| {
            shared.raise(0, EventCount::notify_one);
            if wake_calls() == 1 {
                assert!(
                    shared.flags[1].load(Relaxed),
                    "the wake call came before what the waiter did before registering"
                );
                reach("woke it");
            }
        });
        shared.flags[1].store(true, Relaxed);
        shared.wait_for(0);
        notifier.join().unwrap();
    });
}
