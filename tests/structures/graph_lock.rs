//! The graph lock, and the graph under it.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Scope};

use lockfree_games::sync::graph_lock::{Field, Graph, GraphError, GraphLock, Guard};
use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fn row<T>(values: Vec<T>) -> GraphLock<T> {
    let fields = values.len() as u32;
    GraphLock::new(Graph::from_edges(fields, (1..fields).map(|b| (b - 1, b))).unwrap(), values)
}

/// The fields that `try_lock` grants now.
fn free<T>(lock: &GraphLock<T>) -> Vec<u32> {
    lock.graph().fields().filter_map(|field| Some(lock.try_lock(field)?.field().0)).collect()
}

/// A waiter locks its own field before it queues for a higher neighbour. So it has arrived once
/// `probe`, another higher neighbour that is otherwise free, can't be locked.
fn await_waiter<T>(lock: &GraphLock<T>, probe: Field) {
    while lock.try_lock(probe).is_some() {
        thread::yield_now();
    }
}

fn spawn_small<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, work).unwrap();
}

#[test]
fn a_guard_writes_its_field_and_reads_its_neighbours() {
    let graph = Arc::new(Graph::from_edges(5, [(2, 4), (2, 0), (1, 2)]).unwrap());
    let lock = GraphLock::new(Arc::clone(&graph), vec![1, 20, 300, 4000, 50_000]);
    let mut guard = lock.lock(Field(2));
    assert_eq!((guard.field(), *guard, guard.neighbours().len()), (Field(2), 300, 3));
    assert!(guard.neighbours().eq([(Field(0), &1), (Field(1), &20), (Field(4), &50_000)]));
    *guard = guard.neighbours().map(|(_field, value)| value).sum();
    let (own, neighbours) = guard.value_and_neighbours();
    neighbours.for_each(|(field, _)| *own += field.0);
    drop(guard);
    assert_eq!((lock.graph(), lock.lock(Field(3)).neighbours().len()), (&*graph, 0));
    let values: Vec<u32> = lock.into_inner();
    assert_eq!(values, [1, 20, 50_026, 4000, 50_000]);
}

#[test]
fn one_thread_holds_several_guards_and_only_conflicting_tries_fail() {
    let lock = row(vec![(); 7]);
    let first = lock.lock(Field(1));
    assert_eq!(free(&lock), [3, 4, 5, 6]);
    let second = lock.try_lock(Field(3)).unwrap();
    assert_eq!(free(&lock), [5, 6]);
    drop(first);
    assert_eq!(free(&lock), [0, 1, 5, 6]);
    drop(second);
    assert_eq!(free(&lock), [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_try_that_keeps_failing_makes_no_other_try_fail() {
    let (lock, done) = (row(vec![(); 3]), AtomicBool::new(false));
    let _held = lock.lock(Field(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                assert!(lock.try_lock(Field(1)).is_none());
            }
        });
        let failures = (0..100_000).filter(|_| lock.try_lock(Field(2)).is_none()).count();
        done.store(true, Ordering::Relaxed);
        assert_eq!(failures, 0);
    });
}

#[test]
fn a_panic_under_a_guard_unlocks_it_and_keeps_what_was_written() {
    let lock = row(vec![0, 0]);
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        let mut guard = lock.lock(Field(0));
        *guard = 7;
        resume_unwind(Box::new(()));
    }));
    assert!(panicked.is_err());
    assert_eq!((free(&lock), lock.into_inner()), (vec![0, 1], vec![7, 0]));
}

#[test]
fn each_value_is_dropped_once_even_under_a_leaked_guard() {
    let value = Arc::new(());
    let lock = row(vec![Arc::clone(&value); 3]);
    std::mem::forget(lock.lock(Field(0)));
    assert_eq!((free(&lock), Arc::strong_count(&value)), (vec![2], 4));
    drop(lock);
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn get_mut_reaches_a_value_even_under_a_leaked_guard() {
    let mut lock = row(vec![1, 2, 3]);
    std::mem::forget(lock.lock(Field(1)));
    *lock.get_mut(1.into()) += 10;
    *lock.get_mut(Field::from(2)) += 20;
    assert_eq!(lock.into_inner(), [1, 12, 23]);
}

#[test]
#[should_panic(expected = "field 3 does not exist in a graph of 3 fields")]
fn get_mut_of_a_missing_field_panics() {
    row(vec![(); 3]).get_mut(Field(3));
}

#[test]
fn debug_shows_the_values_that_it_can_lock() {
    let lock = row(vec!['a', 'b', 'c']);
    let guard = lock.lock(Field(0));
    assert_eq!(format!("{lock:?}"), "GraphLock {0: <locked>, 1: <locked>, 2: 'c'}");
    assert_eq!(format!("{guard:?}"), "Guard { field: Field(0), value: 'a' }");
    assert_eq!(format!("{:?}", guard.neighbours()), "[(Field(1), 'b')]");
}

#[test]
fn locks_and_guards_cross_threads() {
    fn send<T: Send>() {}
    fn send_and_share<T: Send + Sync>() {}
    send::<GraphLock<Cell<u8>>>();
    send_and_share::<(GraphLock<String>, Guard<'_, String>)>();
    let lock = row(vec![0, 0]);
    let mut guard = lock.lock(Field(1));
    thread::scope(|scope| drop(scope.spawn(move || *guard = 1)));
    assert_eq!((free(&lock), lock.into_inner()), (vec![0, 1], vec![0, 1]));
}

#[test]
#[should_panic(expected = "a graph of 2 fields needs 2 values, not 3")]
fn the_wrong_number_of_values_is_refused() {
    GraphLock::new(Graph::from_edges(2, []).unwrap(), vec![0; 3]);
}

#[test]
#[should_panic(expected = "field 2 does not exist in a graph of 2 fields")]
fn locking_a_missing_field_panics() {
    drop(row(vec![0; 2]).lock(Field(2)));
}

#[test]
#[should_panic(expected = "field 0 does not exist in a graph of 0 fields")]
fn trying_a_missing_field_panics() {
    row(Vec::<u8>::new()).try_lock(Field(0));
}

/// Each leaf is linked to the hub, to the gate and to a probe of its own. While the gate is locked,
/// each leaf's thread holds the hub shared and queues for the gate.
struct Crowd {
    lock: GraphLock<u32>,
    leaves: u32,
}

impl Crowd {
    const HUB: Field = Field(0);
    /// A neighbour of the hub alone.
    const SPARE: Field = Field(1);

    fn new(leaves: u32) -> Self {
        let gate = leaves + 2;
        let links = |leaf| [(leaf, 0), (leaf, gate), (leaf, leaf + gate - 1)];
        let graph = Graph::from_edges(gate + leaves + 1, (2..gate).flat_map(links).chain([(0, 1)]));
        Self { lock: GraphLock::new(graph.unwrap(), vec![0; (gate + leaves + 1) as usize]), leaves }
    }

    /// Runs `visit` on every leaf's guard, after they have all waited at once.
    fn run(&self, visit: fn(Guard<'_, u32>)) {
        let gate = self.leaves + 2;
        thread::scope(|scope| {
            let _closed = self.lock.lock(Field(gate));
            (2..gate)
                .for_each(|leaf| spawn_small(scope, move || visit(self.lock.lock(Field(leaf)))));
            (2..gate).for_each(|leaf| await_waiter(&self.lock, Field(leaf + gate - 1)));
            assert!(self.lock.try_lock(Self::HUB).is_none());
            assert!(self.lock.try_lock(Self::SPARE).is_some());
        });
    }
}

#[test]
fn thousands_of_threads_share_one_hub_and_queue_for_another() {
    let crowd = Crowd::new(2048 + 256);
    crowd.run(|mut guard| *guard += 1);
    let hub = crowd.lock.try_lock(Crowd::HUB).unwrap();
    assert_eq!(hub.neighbours().filter(|&(_, &visits)| visits == 1).count(), 2048 + 256);
}

#[test]
fn guards_leaked_from_the_fallback_block_only_what_conflicts_with_them() {
    let crowd = Crowd::new(256);
    crowd.run(|guard| std::mem::forget(guard));
    assert_eq!(free(&crowd.lock), [Crowd::SPARE.0]);
}

#[test]
fn thousands_of_threads_write_one_hub_in_turn() {
    const THREADS: u32 = 2000;
    let lock = row(vec![0; 3]);
    thread::scope(|scope| {
        let _closed = lock.lock(Field(1));
        for _ in 0..THREADS {
            spawn_small(scope, || {
                let mut guard = lock.lock(Field(1));
                let before = *guard;
                thread::yield_now();
                *guard = before + 1;
            });
        }
    });
    assert_eq!((free(&lock), lock.into_inner()), (vec![0, 1, 2], vec![0, THREADS, 0]));
}

/// The leaves' guards overlap, so without a queue there might never be a moment for the hub.
#[test]
fn busy_leaves_do_not_starve_the_hub() {
    let star = Graph::from_edges(7, [0, 1, 2, 4, 5, 6].map(|leaf| (3, leaf))).unwrap();
    let (lock, rounds) = (&GraphLock::new(star, vec![0; 7]), crate::seeds().count().div_ceil(10));
    thread::scope(|scope| {
        for leaf in [0, 1, 2, 4, 5, 6].map(Field) {
            scope.spawn(move || {
                let mut seen = 0;
                while seen < rounds {
                    let mut guard = lock.lock(leaf);
                    seen = *guard.neighbours().next().unwrap().1;
                    *guard = seen;
                    thread::yield_now();
                }
            });
        }
        // The hub goes up only when every leaf has seen it, so the leaves are busy throughout.
        let mut hub = 0;
        while hub < rounds {
            let mut guard = lock.lock(Field(3));
            hub = *guard + usize::from(guard.neighbours().all(|(_, seen)| *seen == *guard));
            *guard = hub;
            thread::yield_now();
        }
    });
    assert!(lock.graph().fields().all(|field| *lock.lock(field) == rounds));
}

#[test]
fn neighbours_keep_their_values_under_a_guard_on_random_graphs() {
    const FIELDS: u32 = 8;
    for seed in crate::seeds().step_by(10) {
        let mut rng = StdRng::seed_from_u64(seed);
        let pairs = (0..FIELDS).flat_map(|b| (0..b).map(move |a| (a, b)));
        let graph = Graph::from_edges(FIELDS, pairs.filter(|_| rng.random_bool(0.3))).unwrap();
        let lock = GraphLock::new(graph, vec![0_u32; FIELDS as usize]);
        let work = |mut rng: StdRng| {
            for _ in 0..50 {
                let field = Field(rng.random_range(0..FIELDS));
                let tried = if rng.random() { lock.try_lock(field) } else { None };
                let mut guard = tried.unwrap_or_else(|| lock.lock(field));
                let view = || (*guard, guard.neighbours().map(|(_, value)| value).sum::<u32>());
                let before = view();
                if rng.random_bool(0.2) {
                    thread::yield_now();
                }
                assert_eq!(view(), before, "seed {seed}");
                *guard += 1;
            }
        };
        thread::scope(|scope| {
            for rng in [(); 4].map(|()| StdRng::from_rng(&mut rng)) {
                scope.spawn(|| work(rng));
            }
        });
        assert_eq!(free(&lock).len(), FIELDS as usize, "seed {seed}");
        assert_eq!(lock.into_inner().iter().sum::<u32>(), 4 * 50, "seed {seed}");
    }
}

#[test]
fn neither_path_allocates() {
    let allocations = |work: &dyn Fn()| allocation_counter::measure(work).count_total;
    let lock = GraphLock::new(Graph::from_edges(3, [(0, 1), (0, 2)]).unwrap(), vec![1; 3]);
    let update = |mut guard: Guard<'_, u32>| *guard += guard.neighbours().len() as u32;
    assert_eq!(allocations(&|| update(lock.lock(Field(0)))), 0);
    assert_eq!(allocations(&|| update(lock.try_lock(Field(0)).unwrap())), 0);
    thread::scope(|scope| {
        let held = lock.lock(Field(1));
        let waiter = scope.spawn(|| allocations(&|| update(lock.lock(Field(0)))));
        await_waiter(&lock, Field(2));
        assert_eq!(allocation_counter::measure(|| drop(held)).count_total, 0);
        assert_eq!(waiter.join().unwrap(), 0);
    });
    assert_eq!(lock.into_inner(), [7, 1, 1]);
}

#[test]
fn self_loops_can_be_ignored_but_not_on_a_missing_field() {
    let graph = Graph::from_edges_ignoring_loops(3, [(1, 1), (0, 1), (2, 2), (1, 1)]);
    assert_eq!(graph, Ok(Graph::from_edges(3, [(0, 1)]).unwrap()));
    let missing = Graph::from_edges_ignoring_loops(3, [(3, 3)]);
    assert_eq!(missing, Err(GraphError::Missing(Field(3), Field(3))));
}

#[test]
fn bad_edges_and_bad_lists_are_refused() {
    let missing = |a, b| Err(GraphError::Missing(Field(a), Field(b)));
    assert_eq!(Graph::from_edges(3, [(0, 1), (1, 3)]), missing(1, 3));
    assert_eq!(Graph::from_edges(3, [(u32::MAX, 2)]), missing(2, u32::MAX));
    assert_eq!(Graph::from_edges(0, [(0, 0)]), missing(0, 0));
    assert_eq!(Graph::from_edges(3, [(0, 1), (2, 2)]), Err(GraphError::SelfLink(Field(2))));
    assert_eq!(Graph::new([vec![1], vec![0, 2]]), missing(1, 2));
    let one_sided = Graph::new([vec![], vec![0]]).unwrap_err();
    assert_eq!(one_sided.to_string(), "field 1 lists field 0, which does not list it back");
}

proptest! {
    #[test]
    fn a_graph_has_exactly_the_links_of_its_edges(
        mut edges in prop::collection::vec((0..6_u32, 0..6_u32), 0..40),
        fields in 6..8_u32,
    ) {
        edges.retain(|(a, b)| a != b);
        let graph = Graph::from_edges(fields, edges.iter().copied()).unwrap();
        prop_assert_eq!(graph.field_count(), fields);
        for a in 0..fields {
            let is_linked = |&b: &u32| edges.contains(&(a, b)) || edges.contains(&(b, a));
            let linked = (0..fields).filter(is_linked);
            prop_assert_eq!(graph.neighbours(Field(a)), linked.map(Field).collect::<Vec<_>>());
        }
    }
}
