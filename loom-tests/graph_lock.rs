//! The graph lock. Its values are in loom's cells, so any two accesses that a guard fails to order
//! are reported as a data race.

use std::sync::Arc;

use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock, Guard};

use crate::explore::Preemptions::{Any, LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if, spawn};

/// Every value starts as 1.
fn graph_lock(fields: u32, edges: &[(u32, u32)]) -> Arc<GraphLock<u32>> {
    let graph = Graph::from_edges(fields, edges.iter().copied()).unwrap();
    Arc::new(GraphLock::new(graph, vec![1; fields as usize]))
}

/// Reads every value that the guard lends, and writes its own. The result tells which updates came
/// earlier.
fn add_neighbours(mut guard: Guard<'_, u32>) -> u32 {
    *guard += guard.neighbours().map(|(_, value)| value).sum::<u32>();
    *guard
}

fn update(field: u32) -> impl Fn(&GraphLock<u32>) -> u32 {
    move |lock| add_neighbours(lock.lock(Field(field)))
}

fn try_update(field: u32) -> impl Fn(&GraphLock<u32>) -> Option<u32> {
    move |lock| lock.try_lock(Field(field)).map(add_neighbours)
}

#[test]
fn two_tries_on_adjacent_fields_never_overlap() {
    explore(Any, &["both failed", "one failed", "one after the other"], || {
        let lock = graph_lock(2, &[(0, 1)]);
        let rival = spawn(&lock, try_update(1));
        match (try_update(0)(&lock), rival.join().unwrap()) {
            (None, None) => reach("both failed"),
            (Some(2), None) | (None, Some(2)) => reach("one failed"),
            (Some(2), Some(3)) | (Some(3), Some(2)) => reach("one after the other"),
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn guards_on_adjacent_fields_take_turns() {
    explore(UpTo(4, 6), &["parked", "0 first", "1 first"], || {
        let lock = graph_lock(2, &[(0, 1)]);
        let rival = spawn(&lock, update(1));
        match (update(0)(&lock), rival.join().unwrap()) {
            (2, 3) => reach("0 first"),
            (3, 2) => reach("1 first"),
            other => panic!("{other:?}"),
        }
        assert!(lock.try_lock(Field(0)).is_some());
    });
}

#[test]
fn guards_on_one_field_take_turns() {
    explore(Any, &["parked", "rival first", "rival last"], || {
        let lock = graph_lock(1, &[]);
        let count = |lock: &GraphLock<u32>| {
            let mut guard = lock.lock(Field(0));
            *guard += 1;
            *guard
        };
        let rival = spawn(&lock, count);
        match (count(&lock), rival.join().unwrap()) {
            (2, 3) => reach("rival last"),
            (3, 2) => reach("rival first"),
            other => panic!("{other:?}"),
        }
    });
}

/// The rival comes by the fallback, and then holds only its own field's lock.
#[test]
fn a_guard_from_the_fallback_keeps_the_fast_path_out() {
    for (mine, theirs) in [(0, 1), (1, 0)] {
        explore(LoomUpTo(4), &["parked", "refused", "before it", "after it"], move || {
            let lock = graph_lock(2, &[(0, 1)]);
            let first = lock.lock(Field(mine));
            let rival = spawn(&lock, update(theirs));
            drop(first);
            match (try_update(mine)(&lock), rival.join().unwrap()) {
                (None, 2) => reach("refused"),
                (Some(2), 3) => reach("before it"),
                (Some(3), 2) => reach("after it"),
                other => panic!("{other:?}"),
            }
        });
    }
}

#[test]
fn a_sleeping_waiter_is_not_overtaken() {
    explore(UpTo(3, 4), &["it slept"], || {
        let lock = graph_lock(2, &[(0, 1)]);
        let first = lock.lock(Field(0));
        let rival = spawn(&lock, update(1));
        loom::thread::yield_now();
        let slept = asleep() == 1;
        drop(first);
        let results = (update(0)(&lock), rival.join().unwrap());
        assert!(results == (3, 2) || !slept && results == (2, 3));
        reach_if(slept, "it slept");
    });
}

#[test]
fn guards_that_share_only_a_neighbour_overlap() {
    explore(Any, &["overlapped"], || {
        let lock = graph_lock(3, &[(0, 1), (1, 2)]);
        let rival = spawn(&lock, update(2));
        let guard = lock.try_lock(Field(0)).unwrap();
        // If the rival had to wait for this guard, the join would deadlock.
        assert_eq!((rival.join().unwrap(), add_neighbours(guard)), (2, 2));
        reach("overlapped");
    });
}

/// The rival is queued at field 1, or holds it shared, while field 2 is tried.
#[test]
fn a_try_succeeds_beside_a_waiter_that_it_does_not_conflict_with() {
    explore(LoomUpTo(3), &["parked"], || {
        let lock = graph_lock(3, &[(0, 1), (1, 2)]);
        let middle = lock.lock(Field(1));
        let rival = spawn(&lock, update(0));
        drop(middle);
        assert_eq!((try_update(2)(&lock), rival.join().unwrap()), (Some(2), 2));
    });
}

#[test]
fn three_guards_round_a_triangle_do_not_deadlock() {
    explore(UpTo(1, 2), &["parked", "main first", "main second", "main last"], || {
        let lock = graph_lock(3, &[(0, 1), (1, 2), (2, 0)]);
        let rivals = [1, 2].map(|field| spawn(&lock, update(field)));
        let mine = update(0)(&lock);
        let [second, third] = rivals.map(|rival| rival.join().unwrap());
        let mut results = [mine, second, third];
        results.sort_unstable();
        assert_eq!(results, [3, 5, 9]);
        reach(["main first", "main second", "main last"][results.binary_search(&mine).unwrap()]);
    });
}

/// One waiter wants the hub shared and the other exclusively, and either may be first in its queue.
#[test]
fn a_queue_of_mixed_waiters_drains() {
    explore(UpTo(2, 3), &["both slept", "hub first", "leaf first"], || {
        let lock = graph_lock(2, &[(0, 1)]);
        let hub = lock.lock(Field(0));
        let rivals = [0, 1].map(|field| spawn(&lock, update(field)));
        loom::thread::yield_now();
        reach_if(asleep() == 2, "both slept");
        drop(hub);
        match rivals.map(|rival| rival.join().unwrap()) {
            [2, 3] => reach("hub first"),
            [3, 2] => reach("leaf first"),
            other => panic!("{other:?}"),
        }
    });
}
