//! The queue's promises that need more threads than loom allows.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::{iter, thread};

use lockfree_games::sync::queue::{Queue, Waiting};

fn queues<T>(capacity: usize) -> [Queue<T>; 2] {
    let capacity = NonZeroUsize::new(capacity).unwrap();
    [Waiting::Park, Waiting::SpinThenPark].map(|waiting| Queue::with_waiting(capacity, waiting))
}

#[test]
fn under_a_close_four_producers_lose_nothing_and_nothing_is_dropped_twice() {
    for seed in crate::seeds() {
        let token = &Arc::new(());
        for queue in &queues(3) {
            let (accepted, received) = thread::scope(|scope| {
                let produce = |id| {
                    (0..).take_while(|&n| queue.push((id, n, Arc::clone(token))).is_ok()).count()
                };
                let producers = [0, 1, 2, 3].map(|id| scope.spawn(move || produce(id)));
                let mut received: Vec<_> =
                    iter::from_fn(|| queue.pop()).take(seed as usize % 50).collect();
                queue.close();
                let pop = || if seed % 2 == 0 { queue.pop() } else { queue.try_pop().ok() };
                received.extend(iter::from_fn(pop));
                (producers.map(|producer| producer.join().unwrap()), received)
            });
            for (id, count) in accepted.into_iter().enumerate() {
                assert!(
                    received.iter().filter(|item| item.0 == id).map(|item| item.1).eq(0..count)
                );
            }
        }
        assert_eq!(Arc::strong_count(token), 1);
    }
}

#[test]
fn as_many_tokens_as_slots_never_find_the_queue_full() {
    for queue in &queues(4) {
        let go_round = |token| {
            let lap = |token, _| queue.try_push(token).map(|()| queue.pop().unwrap()).unwrap();
            (0..100 * crate::seeds().count()).fold(token, lap)
        };
        let mut tokens = thread::scope(|scope| {
            [0, 1, 2, 3]
                .map(|token| scope.spawn(move || go_round(token)))
                .map(|t| t.join().unwrap())
        });
        tokens.sort();
        assert_eq!(tokens, [0, 1, 2, 3]);
    }
}

#[test]
fn each_of_eight_greedy_producers_gets_turns_at_capacity_one() {
    for queue in &queues(1) {
        let mut turns = [0; 8];
        thread::scope(|scope| {
            for id in 0..turns.len() {
                scope.spawn(move || while queue.push(id).is_ok() {});
            }
            for _ in 0..50_000_000 {
                turns[queue.pop().unwrap()] += 1;
                if turns.iter().all(|&turns| turns >= 100) {
                    break;
                }
            }
            queue.close();
        });
        assert!(turns.iter().all(|&turns| turns >= 100), "{turns:?}");
    }
}

#[test]
fn it_reports_its_length_capacity_and_close_and_iterates() {
    for queue in &queues(3) {
        let state = || (queue.len(), queue.is_empty(), queue.capacity(), queue.is_closed());
        assert_eq!(state(), (0, true, 3, false));
        (1..=2).for_each(|n| queue.push(n).unwrap());
        queue.close();
        assert_eq!(state(), (2, false, 3, true));
        assert_eq!((queue.iter().next(), Vec::from_iter(queue)), (Some(1), vec![2]));
    }
    let [parking, _] = queues::<()>(3);
    assert_eq!(format!("{parking:?}"), "Queue { capacity: 3, waiting: Park, .. }");
}

#[test]
fn its_errors_hand_back_an_item_that_is_not_debug() {
    let [queue, _] = queues::<Box<dyn FnOnce() -> u8>>(1);
    queue.push(Box::new(|| 0)).unwrap();
    let full = queue.try_push(Box::new(|| 1)).unwrap_err();
    queue.close();
    let tried = queue.try_push(Box::new(|| 2)).unwrap_err();
    let closed = queue.push(Box::new(|| 3)).unwrap_err();
    assert_eq!(format!("{full:?} {tried:?} {closed:?}"), "Full(..) Closed(..) Closed(..)");
    let jobs = [full.into_inner(), tried.into_inner(), closed.into_inner()];
    assert_eq!(jobs.map(|job| job()), [1, 2, 3]);
}
