//! Under `--cfg loom` the structures run on loom's types, inside a plain `loom::model`.

#![cfg(loom)]

use std::cell::Cell;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lockfree_games::sync::graph_lock::{Field, Graph, GraphLock};
use lockfree_games::sync::pouches::Side::First;
use lockfree_games::sync::queue::Waiting;
use lockfree_games::sync::{CowCell, EventCount, Pouches, Queue, channel};
use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};
use loom::thread::spawn;

/// The flag is Relaxed, so only the channel can make its value visible.
#[test]
fn a_channel_orders_the_users_own_atomics_and_loom_tries_both_orders() {
    static SEEN: Mutex<BTreeSet<Option<u8>>> = Mutex::new(BTreeSet::new());
    loom::model(|| {
        let flag = Arc::new(AtomicBool::new(false));
        let (sender, receiver) = channel::lock_free(1);
        let theirs = Arc::clone(&flag);
        let other = spawn(move || {
            let item = receiver.try_recv().ok();
            assert!(item.is_none() || theirs.load(Relaxed));
            (item, receiver)
        });
        flag.store(true, Relaxed);
        sender.try_send(7).unwrap();
        let (item, _receiver) = other.join().unwrap();
        SEEN.lock().unwrap().insert(item);
    });
    assert_eq!(*SEEN.lock().unwrap(), [None, Some(7)].into());
}

#[test]
fn an_event_count_loses_no_wake_up() {
    loom::model(|| {
        let shared = Arc::new((AtomicBool::new(false), EventCount::new()));
        let theirs = Arc::clone(&shared);
        let notifier = spawn(move || {
            theirs.0.store(true, Relaxed);
            theirs.1.notify_one();
        });
        shared.1.wait_until(|| shared.0.load(Relaxed).then_some(()));
        assert!(shared.0.load(Relaxed));
        notifier.join().unwrap();
    });
}

/// Another payment can come between the check and the payment.
#[test]
#[should_panic(expected = "the balance was checked")]
fn loom_finds_a_race_in_the_users_code() {
    loom::model(|| {
        let pouches = Arc::new(Pouches::new([5, 5]));
        let theirs = Arc::clone(&pouches);
        let other = spawn(move || theirs.pay(First, 4));
        let enough = pouches.read().balances[First] >= 4;
        other.join().unwrap().unwrap();
        if enough {
            pouches.pay(First, 4).expect("the balance was checked");
        }
    });
}

/// The threads still own hazard slots at the failure, and that must not abort the process.
#[test]
#[should_panic(expected = "an update was lost")]
fn loom_finds_an_update_that_relies_on_an_earlier_read() {
    loom::model(|| {
        let add_one = |cell: &CowCell<u8>| {
            let old = cell.read(|&n| n);
            cell.update(|_| Some(old + 1));
        };
        let cell = Arc::new(CowCell::new(0));
        let theirs = Arc::clone(&cell);
        let other = spawn(move || add_one(&theirs));
        add_one(&cell);
        other.join().unwrap();
        cell.read(|&n| assert_eq!(n, 2, "an update was lost"));
    });
}

#[test]
fn a_graph_lock_and_a_cell_lose_no_update() {
    loom::model(|| {
        let lock = Arc::new(GraphLock::new(Graph::from_edges(1, []).unwrap(), vec![0]));
        let theirs = Arc::clone(&lock);
        let other = spawn(move || *theirs.lock(Field(0)) += 1);
        *lock.lock(Field(0)) += 1;
        other.join().unwrap();
        assert_eq!(*lock.lock(Field(0)), 2);
    });
    loom::model(|| {
        let cell = Arc::new(CowCell::new(0));
        let theirs = Arc::clone(&cell);
        let other = spawn(move || theirs.update(|n| Some(n + 1)));
        assert!(cell.update(|n| Some(n + 1)) & other.join().unwrap());
        assert_eq!(cell.read(|&n| n), 2);
    });
}

/// No thread of the model is special: here the first one touches no structure at all.
#[test]
fn threads_may_each_make_a_structure_of_their_own() {
    loom::model(|| {
        let pass_an_item = || {
            let queue = Queue::with_waiting(NonZeroUsize::MIN, Waiting::Park);
            queue.push(7).unwrap();
            queue.pop()
        };
        let threads = [spawn(pass_an_item), spawn(pass_an_item)];
        assert_eq!(threads.map(|thread| thread.join().unwrap()), [Some(7); 2]);
    });
}

#[test]
fn time_that_one_thread_has_waited_has_passed_for_all() {
    loom::model(|| {
        let [early, late] = [1, 2].map(|seconds| channel::after(Duration::from_secs(seconds)));
        spawn(move || late.recv()).join().unwrap().unwrap();
        assert!(early.try_recv().is_ok());
    });
}

#[test]
fn a_thread_locals_destructor_can_read_a_structure() {
    struct Auditor(Arc<Pouches>);

    impl Drop for Auditor {
        fn drop(&mut self) {
            assert_eq!(self.0.read().balances, [5, 5]);
        }
    }

    loom::thread_local!(static AUDITOR: Cell<Option<Auditor>> = Cell::new(None));
    loom::model(|| {
        let pouches = Arc::new(Pouches::new([5, 5]));
        spawn(move || AUDITOR.with(|own| own.set(Some(Auditor(pouches))))).join().unwrap();
    });
}
