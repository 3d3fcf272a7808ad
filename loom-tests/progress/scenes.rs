//! For each operation, a thread that could be in its way.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::graph_lock::GraphLock;
use lockfree_games::sync::pouches::Ledger;
use lockfree_games::sync::pouches::Side::First;
use lockfree_games::sync::queue::Waiting;
use lockfree_games::sync::shim::AtomicBool;
use lockfree_games::sync::territory::{Field, Graph, Illegal, Player, PlayerId, Scanner, Thief};
use lockfree_games::sync::{CowCell, EventCount, Pouches, Queue, Roster, Territory};

pub use super::channel_scenes::*;
use super::suspend::Scene;

/// A scene in which all the threads share one value.
fn sharing<S: 'static>(shared: S, suspended: fn(&S), others: &[fn(&S)]) -> Scene {
    let shared = Arc::new(shared);
    let job = |work: fn(&S)| {
        let shared = Arc::clone(&shared);
        move || work(&shared)
    };
    others.iter().fold(Scene::suspending(job(suspended)), |scene, &work| scene.running(job(work)))
}

type Signal = (AtomicBool, EventCount);

fn wait((flag, event): &Signal) {
    event.wait_until(|| flag.load(Relaxed).then_some(()));
}

fn notify((flag, event): &Signal) {
    flag.store(true, Relaxed);
    event.notify_one();
    event.notify_all();
}

pub fn notify_beside_a_waiter() -> Scene {
    sharing(Signal::default(), wait, &[notify])
}

pub fn wait_beside_a_notify() -> Scene {
    sharing(Signal::default(), notify, &[wait])
}

fn queue(capacity: usize, items: &[u8]) -> Queue<u8> {
    let queue = Queue::with_waiting(NonZeroUsize::new(capacity).unwrap(), Waiting::Park);
    items.iter().for_each(|&item| queue.try_push(item).unwrap());
    queue
}

/// The other thread's own push has returned, so "empty" would be a wrong answer.
pub fn try_pop_beside_a_push() -> Scene {
    let push_and_pop = |queue: &Queue<u8>| {
        queue.try_push(2).unwrap();
        queue.try_pop().unwrap();
    };
    sharing(queue(2, &[]), |queue| queue.try_push(1).unwrap(), &[push_and_pop])
}

pub fn try_push_beside_a_pop() -> Scene {
    sharing(queue(1, &[1]), |queue| _ = queue.try_pop(), &[|queue| _ = queue.try_push(2)])
}

pub fn pop_beside_a_push() -> Scene {
    sharing(queue(1, &[]), |queue| queue.push(1).unwrap(), &[|queue| _ = queue.pop()])
}

pub fn push_beside_a_pop() -> Scene {
    sharing(queue(1, &[1]), |queue| _ = queue.pop(), &[|queue| queue.push(2).unwrap()])
}

pub fn queue_close_beside_a_push() -> Scene {
    sharing(queue(1, &[]), |queue| _ = queue.push(1), &[Queue::close])
}

pub fn queue_close_beside_a_pop() -> Scene {
    sharing(queue(1, &[]), |queue| _ = queue.pop(), &[Queue::close])
}

fn pay_twice(pouches: &Pouches) {
    (0..2).for_each(|_| _ = pouches.pay(First, 1));
}

pub fn pouches_read_beside_payments() -> Scene {
    sharing(Pouches::new([9, 9]), pay_twice, &[|pouches| _ = pouches.read()])
}

pub fn pouches_changes() -> Scene {
    let tick_and_concede = |pouches: &Pouches| {
        pouches.tick(|[a, b]| Ledger { balances: [a - 1, b - 1], winner: None }).unwrap();
        pouches.concede(First).unwrap();
    };
    let pay = |pouches: &Pouches| _ = pouches.pay(First, 1);
    sharing(Pouches::new([9, 9]), pay, &[pay, tick_and_concede])
}

fn increment(cell: &CowCell<u8>) {
    assert!(cell.update(|value| Some(value + 1)));
}

fn read(cell: &CowCell<u8>) {
    assert!(cell.read(|&value| value <= 1));
}

pub fn cell_read_beside_an_update() -> Scene {
    sharing(CowCell::new(0), increment, &[read])
}

pub fn cell_update_beside_a_read() -> Scene {
    sharing(CowCell::new(0), read, &[increment])
}

pub fn cell_updates() -> Scene {
    sharing(CowCell::new(0), increment, &[increment])
}

/// Each thread ends a batch, so one scans while the other is suspended in its own scan.
pub fn cell_scans() -> Scene {
    let cell = CowCell::new(0);
    (0..5).for_each(|_| increment(&cell));
    let end_a_batch = |cell: &CowCell<u8>| {
        // The suspension already comes at every step, and more preemptions would take minutes.
        loom::skip_branch();
        (0..6).for_each(|_| increment(cell));
    };
    sharing(cell, increment, &[end_a_batch])
}

pub fn roster_joins() -> Scene {
    let join_and_read = |roster: &Roster<u8, ()>| {
        let seat = roster.join(2, ()).unwrap();
        assert_eq!(roster.read(|members| members[seat].0), 2);
    };
    sharing(Roster::new(3), |r| _ = r.join(0, ()), &[|r| _ = r.join(1, ()), join_and_read])
}

/// Three fields in a row. The first player owns field 0, and the second owns nothing.
fn territory() -> ([Player; 2], Thief, Scanner) {
    let line = Graph::from_edges(3, [(0, 1), (1, 2)]).unwrap();
    let Territory { players, thief, scanner, .. } =
        Territory::new(line, 2, [(Field(0), PlayerId::new(0))]);
    (players.try_into().unwrap(), thief, scanner)
}

pub fn snapshot_beside_moves() -> Scene {
    let ([mut player, _], _, mut scanner) = territory();
    Scene::suspending(move || _ = player.capture(Field(1)))
        .running(move || assert_eq!(scanner.snapshot().count(), 3))
}

pub fn illegal_move_beside_a_move() -> Scene {
    let ([mut player, mut landless], ..) = territory();
    Scene::suspending(move || _ = player.capture(Field(1)))
        .running(move || assert_eq!(landless.capture(Field(1)), Err(Illegal::NotAdjacent)))
}

pub fn move_beside_a_theft() -> Scene {
    let ([mut player, _], mut thief, _) = territory();
    Scene::suspending(move || _ = thief.steal(Field(2)))
        .running(move || _ = player.capture(Field(1)))
}

pub fn theft_beside_a_move() -> Scene {
    let ([mut player, _], mut thief, _) = territory();
    Scene::suspending(move || _ = player.capture(Field(1)))
        .running(move || _ = thief.steal(Field(2)))
}

/// Three fields in a row.
fn graph_lock() -> GraphLock<()> {
    GraphLock::new(Graph::from_edges(3, [(0, 1), (1, 2)]).unwrap(), vec![(); 3])
}

pub fn lock_beside_a_neighbour() -> Scene {
    sharing(graph_lock(), |lock| drop(lock.lock(Field(0))), &[|lock| drop(lock.lock(Field(1)))])
}

pub fn try_lock_beside_a_neighbour() -> Scene {
    sharing(graph_lock(), |lock| drop(lock.lock(Field(0))), &[|lock| drop(lock.try_lock(Field(1)))])
}
