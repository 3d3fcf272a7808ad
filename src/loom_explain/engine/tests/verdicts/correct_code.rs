//! Each of these models is correct on std, so each must pass.

use std::hint::black_box;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use loom::cell::Cell;
use loom::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, fence};
use loom::sync::{Arc, Barrier, Condvar, Mutex, RwLock, mpsc};
use loom::thread::{self, JoinHandle};

use crate::verdict::{in_parallel, passes, spawn_with};

fn join_all<T>(threads: impl IntoIterator<Item = JoinHandle<T>>) -> Vec<T> {
    threads.into_iter().map(|thread| thread.join().unwrap()).collect()
}

#[test]
fn no_store_lands_between_the_halves_of_a_swap() {
    passes(|| {
        let word = Rc::new(AtomicU32::new(0));
        let (old, ()) =
            in_parallel(&word, |word| word.swap(1, Relaxed), |word| word.store(2, Relaxed));
        assert_ne!((old, word.load(Relaxed)), (0, 1));
    });
}

#[test]
fn two_threads_agree_on_the_order_of_one_word() {
    passes(|| {
        let store_and_load = |value| {
            move |word: &AtomicU32| {
                word.store(value, Relaxed);
                word.load(Relaxed)
            }
        };
        let word = Rc::new(AtomicU32::new(0));
        let seen = in_parallel(&word, store_and_load(1), store_and_load(2));
        assert_ne!(seen, (2, 1));
        assert_ne!((seen.0, word.load(Relaxed)), (2, 1));
        assert_ne!((seen.1, word.load(Relaxed)), (1, 2));
    });
}

#[test]
fn seq_cst_accesses_have_one_order() {
    passes(|| {
        let store_and_load = |mine: usize| {
            move |flags: &[AtomicBool; 2]| {
                flags[mine].store(true, SeqCst);
                flags[1 - mine].load(SeqCst)
            }
        };
        assert_ne!(
            in_parallel(&Rc::default(), store_and_load(0), store_and_load(1)),
            (false, false)
        );
    });
}

#[test]
fn try_lock_does_not_block() {
    passes(|| {
        let shared = Rc::new((Mutex::new(()), AtomicU32::new(0)));
        let other = spawn_with(&shared, |(mutex, steps)| {
            steps.fetch_add(1, Relaxed);
            drop(mutex.try_lock());
        });
        shared.1.fetch_add(1, Relaxed);
        let _guard = shared.0.lock().unwrap();
        other.join().unwrap();
    });
}

#[test]
fn one_thread_holds_two_read_guards() {
    passes(|| {
        let lock = RwLock::new(1);
        let (first, second) = (lock.read().unwrap(), lock.read().unwrap());
        drop(first);
        assert!(lock.try_write().is_err());
        drop(second);
        assert!(lock.try_write().is_ok());
    });
}

#[test]
fn a_condition_variable_leaves_the_token_of_park_alone() {
    passes(|| {
        thread::current().unpark();
        in_parallel(
            &Rc::new((Mutex::new(false), Condvar::new())),
            |(mutex, condvar)| {
                let mut is_ready = mutex.lock().unwrap();
                while !*is_ready {
                    is_ready = condvar.wait(is_ready).unwrap();
                }
            },
            |(mutex, condvar)| {
                *mutex.lock().unwrap() = true;
                condvar.notify_one();
            },
        );
        thread::park();
    });
}

#[test]
fn an_unpark_does_not_end_a_join() {
    passes(|| {
        let (main, cell) = (thread::current(), Rc::new(Cell::new(0)));
        let other = spawn_with(&cell, move |cell| {
            main.unpark();
            thread::yield_now();
            cell.set(1);
        });
        other.join().unwrap();
        assert_eq!(cell.get(), 1);
    });
}

#[test]
fn dropping_the_last_sender_ends_recv() {
    passes(|| {
        let (sender, receiver) = mpsc::channel();
        let other = thread::spawn(move || sender.send(1).unwrap());
        assert_eq!(receiver.recv(), Ok(1));
        assert!(receiver.recv().is_err());
        other.join().unwrap();
    });
}

#[test]
fn a_refused_send_is_no_leak() {
    passes(|| {
        let (sender, receiver) = mpsc::channel();
        drop(receiver);
        assert_eq!(sender.send(1).unwrap_err().0, 1);
    });
}

#[test]
fn a_timed_wait_runs_out() {
    passes(|| {
        let (mutex, condvar) = (Mutex::new(()), Condvar::new());
        while !condvar
            .wait_timeout(mutex.lock().unwrap(), Duration::from_secs(1))
            .unwrap()
            .1
            .timed_out()
        {}
    });
}

#[test]
fn a_timed_receive_runs_out() {
    passes(|| {
        let (_sender, receiver) = mpsc::channel::<()>();
        let result = receiver.recv_timeout(Duration::from_secs(1));
        assert_eq!(result, Err(std::sync::mpsc::RecvTimeoutError::Timeout));
    });
}

loom::lazy_static! {
    static ref LIVE_USERS: AtomicU32 = AtomicU32::new(0);
}

struct User;

impl User {
    fn new() -> Self {
        LIVE_USERS.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for User {
    fn drop(&mut self) {
        assert_eq!(LIVE_USERS.fetch_sub(1, Relaxed), 1);
    }
}

#[test]
fn the_destructor_of_a_thread_local_uses_a_lazy_static() {
    loom::thread_local!(static USER: User = User::new());
    passes(|| USER.with(|_| ()));
}

#[test]
fn a_thread_that_outlives_the_closure_uses_a_lazy_static() {
    passes(|| {
        let user = User::new();
        thread::spawn(move || drop(user));
    });
}

#[test]
fn six_threads() {
    passes(|| {
        let count = Rc::new(AtomicU32::new(0));
        let threads: Vec<_> =
            (0..5).map(|_| spawn_with(&count, |count| count.fetch_add(1, Relaxed))).collect();
        join_all(threads);
        assert_eq!(count.load(Relaxed), 5);
    });
}

#[test]
fn a_barrier_orders_its_threads_and_has_one_leader() {
    passes(|| {
        let meet = |me: usize| {
            move |(barrier, cells): &(Barrier, [Cell<u32>; 2])| {
                cells[me].set(1);
                let is_leader = barrier.wait().is_leader();
                assert_eq!(cells[1 - me].get(), 1);
                is_leader
            }
        };
        let shared = Rc::new((Barrier::new(2), [Cell::new(0), Cell::new(0)]));
        let (first, second) = in_parallel(&shared, meet(0), meet(1));
        assert_ne!(first, second);
    });
}

#[test]
fn a_frame_of_64_kib() {
    let use_the_stack = |_: &()| black_box(&mut [1_u8; 64 << 10]).iter().all(|&byte| byte == 1);
    passes(move || {
        assert_eq!(in_parallel(&Rc::new(()), use_the_stack, use_the_stack), (true, true))
    });
}

/// Each thread adds one to a counter under a spin lock.
fn count_under_a_spin_lock(threads: u32, lock: fn(&AtomicBool)) {
    let add_one = move |(is_locked, count): &(AtomicBool, Cell<u32>)| {
        lock(is_locked);
        count.set(count.get() + 1);
        is_locked.store(false, Release);
    };
    let shared = Rc::new((AtomicBool::new(false), Cell::new(0)));
    let others: Vec<_> = (1..threads).map(|_| spawn_with(&shared, add_one)).collect();
    add_one(&shared);
    join_all(others);
    assert_eq!(shared.1.get(), threads);
}

#[test]
fn a_cas_spin_lock_with_three_threads() {
    passes(|| {
        count_under_a_spin_lock(3, |is_locked| {
            while is_locked.compare_exchange_weak(false, true, Acquire, Relaxed).is_err() {
                loom::hint::spin_loop();
            }
        });
    });
}

#[test]
fn a_swap_spin_lock_with_three_threads() {
    passes(|| {
        count_under_a_spin_lock(3, |is_locked| {
            while is_locked.swap(true, Acquire) {
                loom::hint::spin_loop();
            }
        });
    });
}

#[test]
fn a_spin_lock_that_loads_before_it_swaps_with_three_threads() {
    passes(|| {
        count_under_a_spin_lock(3, |is_locked| {
            while is_locked.swap(true, Acquire) {
                while is_locked.load(Relaxed) {
                    loom::hint::spin_loop();
                }
            }
        });
    });
}

#[test]
fn a_cas_spin_lock_without_a_yield() {
    passes(|| {
        count_under_a_spin_lock(2, |is_locked| {
            while is_locked.compare_exchange(false, true, Acquire, Relaxed).is_err() {}
        })
    });
}

#[test]
fn a_swap_spin_lock_without_a_yield() {
    passes(|| count_under_a_spin_lock(2, |is_locked| while is_locked.swap(true, Acquire) {}));
}

/// The producers' side of Dmitry Vyukov's bounded queue, with room for every item.
struct Ring {
    tail: AtomicUsize,
    /// A slot is free for the position that its stamp names.
    slots: [(AtomicUsize, Cell<u32>); 4],
}

impl Ring {
    fn push(&self, item: u32) {
        loop {
            let position = self.tail.load(Relaxed);
            let (stamp, cell) = &self.slots[position];
            if stamp.load(Acquire) == position
                && self.tail.compare_exchange_weak(position, position + 1, Relaxed, Relaxed).is_ok()
            {
                cell.set(item);
                return stamp.store(position + 1, Release);
            }
        }
    }
}

#[test]
fn the_retry_loop_of_a_ring() {
    passes(|| {
        let slots = [0, 1, 2, 3].map(|position| (AtomicUsize::new(position), Cell::new(0)));
        let ring = Rc::new(Ring { tail: AtomicUsize::new(0), slots });
        join_all([1, 2, 4].map(|item| spawn_with(&ring, move |ring| ring.push(item))));
        assert_eq!(ring.slots.iter().map(|(_, cell)| cell.get()).sum::<u32>(), 7);
    });
}

/// No two rounds of these loops are alike, so only fairness to the other thread ends them.
fn wait_for_a_flag(is_set: fn(&[AtomicU32; 2], usize) -> bool) {
    let wait = |words: &[AtomicU32; 2]| {
        for _ in (0..).take_while(|&round| !is_set(words, round)) {
            thread::yield_now();
        }
    };
    in_parallel(&Rc::default(), wait, |words| words[0].store(1, Release));
}

#[test]
fn a_wait_loop_that_counts_its_rounds() {
    passes(|| {
        wait_for_a_flag(|[flag, rounds], _| {
            rounds.fetch_add(1, Relaxed);
            flag.load(Acquire) == 1
        });
    });
}

#[test]
fn a_wait_loop_that_looks_at_two_words_in_turn() {
    passes(|| wait_for_a_flag(|words, round| words[round % 2].load(Acquire) == 1));
}

#[test]
fn a_wait_loop_that_allocates() {
    passes(|| wait_for_a_flag(|words, _| *Arc::new(words[0].load(Acquire)) == 1));
}

/// Each thread can make the other start again, for as long as the search may preempt it.
#[test]
fn an_obstruction_free_loop_under_a_bound() {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(|| {
        let commit = |me| {
            move |owner: &AtomicU32| loop {
                let own_work = AtomicU32::new(0);
                (0..60).for_each(|step| own_work.store(step, Relaxed));
                owner.swap(me, SeqCst);
                if owner.compare_exchange(me, 0, SeqCst, SeqCst).is_ok() {
                    break;
                }
            }
        };
        in_parallel(&Rc::default(), commit(1), commit(2));
    });
}

/// A thread that finds the lock taken leaves its work to the holder, which looks again after it unlocks.
#[test]
fn a_failed_try_lock_orders_two_seq_cst_fences() {
    passes(|| {
        let shared = Rc::new((Mutex::new(()), AtomicBool::new(false)));
        let guard = shared.0.lock().unwrap();
        let other = spawn_with(&shared, |(mutex, has_work)| {
            has_work.store(true, Relaxed);
            fence(SeqCst);
            mutex.try_lock().is_ok()
        });
        drop(guard);
        fence(SeqCst);
        assert!(shared.1.load(Relaxed) | other.join().unwrap());
    });
}
