//! Ways in which a channel ends.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use lockfree_games::sync::channel::{SendError, select};

use super::kinds::Kind;
use super::waiters::Task;

on!(all:
    a_producer_that_returns_early_ends_the_consumers,
    every_accepted_job_is_run_before_the_workers_stop,
    a_thread_locals_destructor_can_use_a_channel,
);
on!(limited: a_consumer_that_panics_ends_the_producers_and_drops_the_items);
on!(buffered:
    panicking_destructors_leak_no_item,
    payloads_whose_destructors_panic_too_do_not_abort,
    the_last_receiver_drops_a_long_backlog,
    a_queued_sender_does_not_keep_its_own_channel_alive,
);

fn a_producer_that_returns_early_ends_the_consumers<K: Kind>() {
    let (tx, rx) = K::channel::<u32>(1);
    let consumers = [rx.clone(), rx].map(|rx| thread::spawn(move || rx.iter().sum::<u32>()));
    let produce =
        move || ["1", "2", "x", "4"].iter().try_for_each(|n| tx.send(n.parse().ok()?).ok());
    assert_eq!(thread::spawn(produce).join().unwrap(), None);
    assert_eq!(consumers.map(|consumer| consumer.join().unwrap()).iter().sum::<u32>(), 3);
}

fn a_consumer_that_panics_ends_the_producers_and_drops_the_items<K: Kind>() {
    let ((tx, rx), token) = (K::channel(2), Arc::new(()));
    let consumer = thread::spawn(move || {
        while !rx.is_full() {
            thread::yield_now();
        }
        panic!("on purpose");
    });
    let refused = (0..).find_map(|_| tx.send(Arc::clone(&token)).err());
    assert!(matches!(refused, Some(SendError(_))) && consumer.join().is_err());
    drop(refused);
    assert_eq!(Arc::strong_count(&token), 1);
}

fn every_accepted_job_is_run_before_the_workers_stop<K: Kind>() {
    for seed in crate::seeds() {
        let (tx, rx) = K::channel(1 + seed as usize % 4);
        let producers = [0, 1, 2, 3].map(|id| {
            let tx = tx.clone();
            thread::spawn(move || (0..).take_while(|&n| tx.send((id, n)).is_ok()).count())
        });
        let other = rx.clone();
        let worker = thread::spawn(move || Vec::from_iter(other));
        let mut run = Vec::from_iter(rx.iter().take(seed as usize % 20));
        rx.close();
        run.extend(rx.iter().chain(worker.join().unwrap()));
        run.sort();
        let accepted = producers.map(|producer| producer.join().unwrap());
        let jobs = |id| (0..accepted[id]).map(move |n| (id, n));
        assert!(run.into_iter().eq((0..4).flat_map(jobs)), "seed {seed}");
    }
}

fn panicking_destructors_leak_no_item<K: Kind>() {
    struct Item(u8, #[expect(dead_code, reason = "it is counted")] Arc<()>);

    impl Drop for Item {
        fn drop(&mut self) {
            if self.0 % 2 == 1 {
                panic_any(self.0);
            }
        }
    }

    for (unwinding, expected) in [(false, 1), (true, 99)] {
        let ((tx, rx), token) = (K::channel(5), Arc::new(()));
        (0..5).for_each(|n| tx.send(Item(n, Arc::clone(&token))).unwrap());
        let panic = catch_unwind(AssertUnwindSafe(move || {
            let _dropped_here = rx;
            if unwinding {
                panic_any(99_u8);
            }
        }));
        assert_eq!(panic.unwrap_err().downcast_ref::<u8>(), Some(&expected));
        assert_eq!((Arc::strong_count(&token), tx.len()), (1, 0));
    }
}

fn a_queued_sender_does_not_keep_its_own_channel_alive<K: Kind>() {
    let ((tx, rx), token) = (K::channel::<Box<dyn Send>>(1), Arc::new(()));
    tx.send(Box::new((tx.clone(), Arc::clone(&token)))).unwrap();
    drop((tx, rx));
    assert_eq!(Arc::strong_count(&token), 1);
}

fn payloads_whose_destructors_panic_too_do_not_abort<K: Kind>() {
    /// Its destructor panics with another of its kind, whose number is one less.
    struct Chain(u8);

    impl Drop for Chain {
        fn drop(&mut self) {
            if self.0 > 0 {
                panic_any(Self(self.0 - 1));
            }
        }
    }

    for (length, unwinding) in [(2, false), (2, true), (5, false), (5, true)] {
        let ((tx, rx), token) = (K::channel(3), Arc::new(()));
        (0..3).for_each(|_| tx.send((Chain(length), Arc::clone(&token))).unwrap());
        let panic = catch_unwind(AssertUnwindSafe(move || {
            let _dropped_here = rx;
            if unwinding {
                panic_any(Chain(99));
            }
        }));
        let number = std::mem::take(&mut panic.unwrap_err().downcast::<Chain>().unwrap().0);
        assert_eq!(number, if unwinding { 99 } else { length - 1 });
        assert_eq!((Arc::strong_count(&token), tx.len()), (1, 0));
    }
}

fn the_last_receiver_drops_a_long_backlog<K: Kind>() {
    let ((tx, rx), token) = (K::channel(5000), Arc::new(()));
    (0..5000).for_each(|_| tx.send(Arc::clone(&token)).unwrap());
    drop(rx);
    assert_eq!((Arc::strong_count(&token), tx.len()), (1, 0));
}

fn a_thread_locals_destructor_can_use_a_channel<K: Kind>() {
    struct AtExit(Option<Box<dyn FnOnce()>>);

    impl Drop for AtExit {
        fn drop(&mut self) {
            self.0.take().unwrap()();
        }
    }

    thread_local!(static AT_EXIT: Cell<Option<AtExit>> = const { Cell::new(None) });

    // Ours is destroyed before the library's thread-locals in one order, and after them in the other.
    for waits_first in [false, true] {
        let ((requests, requested), (replies, replied)) = (K::channel(1), K::channel(1));
        let thread = thread::spawn(move || {
            let idle = K::channel::<u32>(1);
            let wait = move || {
                let (_tx, rx) = &idle;
                select! { recv(rx) -> _ => panic!(), default(Duration::from_millis(5)) => {} }
                assert!(rx.recv_timeout(Duration::from_millis(1)).is_err());
                Task::receiving::<K>(rx).waiting();
            };
            if waits_first {
                wait();
            }
            let again = wait.clone();
            AT_EXIT.set(Some(AtExit(Some(Box::new(move || {
                again();
                requests.send(1).unwrap();
                let reply = select! { recv(replied) -> reply => reply.unwrap() };
                select! { send(requests, reply + 1) -> sent => sent.unwrap() }
                requests.send(replied.recv().unwrap() + 1).unwrap();
            })))));
            wait();
        });
        for n in [1, 3] {
            assert_eq!((requested.recv(), replies.send(n + 1)), (Ok(n), Ok(())));
        }
        assert!(requested.iter().eq([5]));
        thread.join().unwrap();
    }
}
