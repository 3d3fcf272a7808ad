//! Failures whose cause is not the step at which they show.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use loom::cell::{Cell, UnsafeCell};
use loom::future::{AtomicWaker, block_on};
use loom::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, fence};
use loom::sync::{Arc, Mutex};
use loom::{model, thread};

#[derive(Default)]
struct Mailbox {
    letter: Cell<u8>,
    is_full: AtomicBool,
    is_passed_on: AtomicBool,
}

fn deliver(put: fn(&Mailbox), take: fn(&Mailbox)) {
    model(move || {
        let mailbox = Rc::new(Mailbox::default());
        let theirs = mailbox.clone();
        thread::spawn(move || take(&theirs));
        mailbox.letter.set(7);
        put(&mailbox);
    });
}

#[test]
fn order_load() {
    deliver(
        |mailbox| mailbox.is_full.store(true, Release),
        |mailbox| _ = mailbox.is_full.load(Relaxed).then(|| mailbox.letter.get()),
    );
}

#[test]
fn order_both() {
    deliver(
        |mailbox| mailbox.is_full.store(true, Relaxed),
        |mailbox| _ = mailbox.is_full.load(Relaxed).then(|| mailbox.letter.get()),
    );
}

/// The first pair is ordered by fences, and the second is not.
#[test]
fn order_chain() {
    model(|| {
        let mailbox = Rc::new(Mailbox::default());
        let (second, third) = (mailbox.clone(), mailbox.clone());
        thread::spawn(move || {
            if second.is_full.load(Relaxed) {
                fence(Acquire);
                second.is_passed_on.swap(true, Acquire);
            }
        });
        thread::spawn(move || third.is_passed_on.load(Acquire).then(|| third.letter.get()));
        mailbox.letter.set(7);
        fence(Release);
        mailbox.is_full.store(true, Relaxed);
    });
}

/// No read orders these threads. One of the four accesses is too weak.
#[test]
fn order_store_buffering() {
    model(|| {
        let mailbox = Rc::new(Mailbox::default());
        let theirs = mailbox.clone();
        let other = thread::spawn(move || {
            theirs.is_full.store(true, Release);
            theirs.is_passed_on.load(SeqCst)
        });
        mailbox.is_passed_on.store(true, SeqCst);
        assert!(mailbox.is_full.load(SeqCst) | other.join().unwrap());
    });
}

#[test]
fn order_cannot_help() {
    deliver(|mailbox| mailbox.is_full.store(true, Relaxed), |mailbox| _ = mailbox.letter.get());
}

/// Release would do for the store, but the load gets the same ordering.
#[test]
fn order_through_a_wrapper() {
    fn toggle(flag: &AtomicBool, ordering: Ordering) {
        flag.store(!flag.load(ordering), ordering);
    }
    deliver(
        |mailbox| toggle(&mailbox.is_full, Relaxed),
        |mailbox| _ = mailbox.is_full.load(Acquire).then(|| mailbox.letter.get()),
    );
}

struct Node {
    key: AtomicUsize,
}

#[test]
fn use_after_free() {
    model(|| {
        let head = Rc::new(AtomicPtr::new(Box::into_raw(Box::new(Node { key: 1.into() }))));
        let theirs = head.clone();
        let reader = thread::spawn(move || {
            unsafe { theirs.load(Acquire).as_ref() }.map(|node| node.key.load(Relaxed))
        });
        let node = unsafe { Box::from_raw(head.swap(std::ptr::null_mut(), SeqCst)) };
        assert_eq!(node.key.load(Relaxed), 1);
        drop(node);
        reader.join().unwrap();
    });
}

#[test]
fn wake_too_early() {
    model(|| {
        let shared = Arc::new((AtomicWaker::new(), AtomicBool::new(false)));
        let theirs = shared.clone();
        thread::spawn(move || {
            let (slot, is_done) = &*theirs;
            if let Some(waker) = slot.take_waker() {
                waker.wake();
            }
            is_done.store(true, SeqCst);
        });
        block_on(poll_fn(|context| {
            let (slot, is_done) = &*shared;
            slot.register_by_ref(context.waker());
            if is_done.load(SeqCst) { Poll::Ready(()) } else { Poll::Pending }
        }));
    });
}

struct Task(UnsafeCell<u8>);

impl Task {
    fn with_task(&self) {
        self.0.with_mut(|_| ());
    }

    fn set_task(&self) {
        self.with_task();
    }
}

struct End {
    position: AtomicUsize,
}

impl End {
    fn advance(&self) {
        self.position.fetch_add(1, Relaxed);
    }
}

struct Channel {
    state: AtomicUsize,
    tx_task: Task,
    rx_task: Task,
    head: End,
    tail: End,
}

/// All its words have the place of its caller.
#[track_caller]
fn channel() -> Arc<Channel> {
    let [tx_task, rx_task] = [0, 0].map(|first| Task(UnsafeCell::new(first)));
    let [head, tail] = [0, 0].map(|first| End { position: AtomicUsize::new(first) });
    Arc::new(Channel { state: AtomicUsize::new(0), tx_task, rx_task, head, tail })
}

fn look(cell: &AtomicUsize, order: Ordering) {
    cell.load(order);
}

#[test]
fn names_behind_wrappers() {
    model(|| {
        let inner = channel();
        look(&inner.state, SeqCst);
        inner.tx_task.set_task();
        inner.rx_task.set_task();
        inner.head.advance();
        inner.tail.advance();
        panic!();
    });
}

#[test]
fn names_of_other_threads() {
    fn lock_both(first: &Mutex<()>, second: &Mutex<()>) {
        drop((first.lock(), second.lock()));
    }
    model(|| {
        let new = || Arc::new(Mutex::new(()));
        let (left, right) = (new(), new());
        let (a, b) = (right.clone(), Arc::clone(&left));
        thread::spawn(move || lock_both(&a, &b));
        thread::spawn(move || lock_both(&left, &right));
    });
}

#[test]
fn loop_over_a_cell() {
    model(|| {
        let is_done = Rc::new(Cell::new(false));
        let theirs = is_done.clone();
        thread::spawn(move || theirs.set(true));
        while !is_done.get() {}
    });
}

#[test]
fn loop_that_is_only_long() {
    model(|| {
        let count = AtomicUsize::new(0);
        (0..7_000).for_each(|_| _ = count.fetch_add(1, Relaxed));
    });
}

#[test]
fn many_steps() {
    let steps = std::env::var("STEPS").map_or(10_000, |steps| steps.parse().unwrap());
    let mut builder = model::Builder::new();
    builder.max_branches = steps;
    builder.check(move || {
        let (count, mailbox) = (Rc::new(AtomicUsize::new(0)), Rc::new(Mailbox::default()));
        let work = move |count: &AtomicUsize| {
            for _ in 0..steps / 6 {
                count.fetch_add(count.load(Acquire) % 2 + 1, Release);
                AtomicUsize::new(0).store(1, Relaxed);
            }
        };
        let theirs = (count.clone(), mailbox.clone());
        thread::spawn(move || (work(&theirs.0), theirs.1.letter.get()));
        work(&count);
        mailbox.letter.set(1);
    });
}
