//! The queue, on the real source of `ArrayQueue`.

use std::iter;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::queue::{Closed, Queue, TryPopError, TryPushError, Waiting};
use lockfree_games::sync::shim::futex::kernel;
use lockfree_games::sync::shim::{AtomicBool, weaken_array_queue};

use crate::explore::Preemptions::{Any, LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if, spawn};

fn queue<T>(capacity: usize, items: impl IntoIterator<Item = T>) -> Arc<Queue<T>> {
    let queue = Queue::with_waiting(NonZeroUsize::new(capacity).unwrap(), Waiting::Park);
    items.into_iter().for_each(|item| assert!(queue.try_push(item).is_ok()));
    Arc::new(queue)
}

fn sorted<const N: usize>(mut items: [Option<u8>; N]) -> [u8; N] {
    items.sort();
    items.map(Option::unwrap)
}

fn pass_in_order(queue: &Arc<Queue<u8>>, count: u8) {
    let producer = spawn(queue, move |queue| (0..count).for_each(|n| queue.push(n).unwrap()));
    (0..count).for_each(|n| assert_eq!(queue.pop(), Some(n)));
    producer.join().unwrap();
    assert_eq!(queue.try_pop(), Err(TryPopError::Empty));
}

#[test]
fn a_push_wakes_a_parked_consumer() {
    explore(LoomUpTo(6), &["parked"], || pass_in_order(&queue(1, []), 1));
}

#[test]
fn a_pop_wakes_a_parked_producer() {
    explore(LoomUpTo(6), &["parked"], || {
        let queue = queue(1, [1]);
        let consumer = spawn(&queue, Queue::pop);
        queue.push(2).unwrap();
        assert_eq!([consumer.join().unwrap(), queue.pop()], [Some(1), Some(2)]);
    });
}

#[test]
fn items_keep_their_order_over_a_lap() {
    explore(UpTo(2, 3), &["parked"], || pass_in_order(&queue(2, []), 3));
}

#[test]
#[cfg(loom_explain)]
fn a_spurious_wake_up_loses_nothing() {
    explore(UpTo(2, 2), &["woke for no reason"], || {
        pass_in_order(&queue(1, []), 2);
        reach_if(kernel(|kernel| kernel.spurious_wake_ups) > 0, "woke for no reason");
    });
}

/// The CAS of `ArrayQueue` is SeqCst, but crossbeam doesn't promise that.
#[test]
fn a_push_wakes_a_consumer_even_if_the_cas_of_array_queue_is_only_acq_rel() {
    explore(LoomUpTo(2), &["parked"], || {
        weaken_array_queue();
        let queue = queue(1, []);
        let producer = spawn(&queue, |queue| queue.try_push(7));
        assert_eq!((queue.pop(), producer.join().unwrap()), (Some(7), Ok(())));
    });
}

#[test]
fn a_spin_ends_with_the_item_or_in_a_park_that_is_woken() {
    for dawdles in [false, true] {
        explore(LoomUpTo(2), &[if dawdles { "parked" } else { "never parked" }], move || {
            let queue = Arc::new(Queue::new(NonZeroUsize::MIN));
            let producer = spawn(&queue, move |queue| {
                while dawdles && asleep() == 0 {
                    loom::thread::yield_now();
                }
                queue.push(1).unwrap();
            });
            assert_eq!(queue.pop(), Some(1));
            producer.join().unwrap();
            reach_if(kernel(|kernel| kernel.sleeps) == 0, "never parked");
        });
    }
}

#[test]
fn two_parked_consumers_get_one_item_each() {
    explore(UpTo(2, 2), &["both asleep"], || {
        let queue = queue(2, []);
        let other = spawn(&queue, Queue::pop);
        let producer = spawn(&queue, |queue| {
            reach_if(asleep() == 2, "both asleep");
            [1, 2].into_iter().for_each(|n| queue.push(n).unwrap());
        });
        assert_eq!(sorted([queue.pop(), other.join().unwrap()]), [1, 2]);
        producer.join().unwrap();
    });
}

#[test]
fn two_pops_wake_both_parked_producers() {
    explore(UpTo(2, 2), &["both asleep"], || {
        let queue = queue(2, [1, 2]);
        let other = spawn(&queue, |queue| queue.push(3).unwrap());
        let consumer = spawn(&queue, |queue| {
            reach_if(asleep() == 2, "both asleep");
            assert_eq!([queue.pop(), queue.pop()], [Some(1), Some(2)]);
        });
        queue.push(4).unwrap();
        other.join().unwrap();
        consumer.join().unwrap();
        assert_eq!(sorted([queue.pop(), queue.pop()]), [3, 4]);
    });
}

#[test]
fn a_close_cannot_slip_between_a_consumers_check_and_its_sleep() {
    explore(Any, &["parked"], || {
        let queue = queue::<u8>(1, []);
        let closer = spawn(&queue, Queue::close);
        assert_eq!(queue.pop(), None);
        closer.join().unwrap();
    });
}

#[test]
fn a_close_hands_a_parked_producer_its_item() {
    explore(Any, &["parked"], || {
        let queue = queue(1, [1]);
        let closer = spawn(&queue, Queue::close);
        assert_eq!(queue.push(2), Err(Closed(2)));
        closer.join().unwrap();
        assert_eq!([queue.pop(), queue.pop()], [Some(1), None]);
    });
}

#[test]
fn a_close_wakes_every_parked_consumer_and_producer() {
    let pop: fn(&Queue<u8>) = |queue| assert_eq!(queue.pop(), None);
    let push: fn(&Queue<u8>) = |queue| assert_eq!(queue.push(2), Err(Closed(2)));
    for (content, wait) in [(None, pop), (Some(1), push)] {
        explore(UpTo(2, 3), &["both asleep"], move || {
            let queue = queue(1, content);
            let other = spawn(&queue, wait);
            let closer = spawn(&queue, |queue| {
                reach_if(asleep() == 2, "both asleep");
                queue.close();
            });
            wait(&queue);
            other.join().unwrap();
            closer.join().unwrap();
        });
    }
}

#[test]
fn a_push_before_a_close_is_delivered_before_closed() {
    explore(UpTo(4, 4), &["parked"], || {
        let queue = queue(1, []);
        let producer = spawn(&queue, |queue| {
            queue.push(1).unwrap();
            queue.close();
        });
        assert_eq!([queue.pop(), queue.pop()], [Some(1), None]);
        producer.join().unwrap();
    });
}

#[test]
fn a_refused_producer_sees_what_the_closer_did() {
    explore(Any, &["refused", "accepted"], || {
        let shared = Arc::new((queue(1, []), AtomicBool::new(false)));
        let closer = spawn(&shared, |(queue, note)| {
            note.store(true, Relaxed);
            queue.close();
        });
        let refused = shared.0.try_push(1).is_err();
        assert!(
            !refused || shared.1.load(Relaxed),
            "the producer is refused, but doesn't see the closer's note"
        );
        reach(if refused { "refused" } else { "accepted" });
        closer.join().unwrap();
    });
}

#[test]
fn under_a_close_the_accepted_items_are_those_received() {
    explore(UpTo(2, 3), &["refused", "received", "waited for a push"], || {
        let queue = queue(2, []);
        let producers = [1, 2].map(|n| spawn(&queue, move |queue| queue.push(n).map(|()| n)));
        queue.close();
        let mut items: Vec<_> = iter::from_fn(|| queue.try_pop().ok()).collect();
        reach_if(kernel(|kernel| kernel.short_sleeps) > 0, "waited for a push");
        let accepted: Vec<_> = producers.into_iter().flat_map(|p| p.join().unwrap()).collect();
        reach_if(accepted.len() < 2, "refused");
        reach_if(!items.is_empty(), "received");
        items.sort();
        assert_eq!(items, accepted);
    });
}

#[test]
fn every_item_is_dropped_once_when_push_close_and_drop_race() {
    explore(LoomUpTo(4), &["handed back", "dropped with the queue"], || {
        let item = Arc::new(());
        // Loom's `Arc`, so that whichever thread is last drops the queue.
        let queue = loom::sync::Arc::new(queue(2, [Arc::clone(&item)]));
        let (theirs, pushed) = (queue.clone(), Arc::clone(&item));
        let producer = loom::thread::spawn(move || match theirs.push(pushed) {
            Ok(()) => reach("dropped with the queue"),
            Err(Closed(_)) => reach("handed back"),
        });
        assert!(queue.pop().is_some());
        queue.close();
        drop(queue);
        producer.join().unwrap();
        assert_eq!(Arc::strong_count(&item), 1);
    });
}

#[test]
fn tokens_that_go_round_never_find_the_queue_full() {
    explore(UpTo(3, 4), &["swapped", "kept"], || {
        let queue = queue(2, []);
        let go_round = |queue: &Queue<u8>, mut token| {
            for _ in 0..2 {
                assert_ne!(queue.try_push(token), Err(TryPushError::Full(token)));
                token = queue.pop().unwrap();
            }
            Some(token)
        };
        let other = spawn(&queue, move |queue| go_round(queue, 2));
        let tokens = [go_round(&queue, 1), other.join().unwrap()];
        reach(if tokens[0] == Some(1) { "kept" } else { "swapped" });
        assert_eq!(sorted(tokens), [1, 2]);
    });
}
