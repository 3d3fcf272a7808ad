//! A test for each kind of failure.

use loom::cell::UnsafeCell;
use loom::sync::atomic::Ordering::{Relaxed, SeqCst};
use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use loom::sync::{Arc, Condvar, Mutex, mpsc};
use loom::{model, thread};

#[test]
fn data_race() {
    model(|| {
        let counter = Arc::new(UnsafeCell::new(0));
        let theirs = counter.clone();
        let helper = thread::spawn(move || theirs.with_mut(|_| ()));
        counter.with(|_| ());
        helper.join().unwrap();
    });
}

#[test]
fn old_value() {
    model(|| {
        let ready = Arc::new(AtomicBool::new(false));
        let data = Arc::new(AtomicUsize::new(0));
        let (their_ready, their_data) = (ready.clone(), data.clone());
        let writer = thread::Builder::new().name("the writer".into());
        let write = move || {
            their_data.store(7, Relaxed);
            their_ready.store(true, Relaxed);
        };
        writer.spawn(write).unwrap();
        if ready.load(Relaxed) {
            assert_eq!(data.load(Relaxed), 7);
        }
    });
}

#[test]
fn lost_update() {
    model(|| {
        let count = Arc::new(AtomicUsize::new(0));
        let add = |count: Arc<AtomicUsize>| move || count.store(count.load(SeqCst) + 1, SeqCst);
        let threads = [count.clone(), count.clone()].map(|count| thread::spawn(add(count)));
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert!(count.load(SeqCst) == 2, "2 * 1 * 1 \x1b[31m\u{202e}</script><img src=x>");
    });
}

#[test]
fn lock_order() {
    model(|| {
        let left = Arc::new(Mutex::new(()));
        let right = Arc::new(Mutex::new(()));
        let (first, second) = (right.clone(), left.clone());
        let other = thread::spawn(move || drop((first.lock(), second.lock())));
        drop((left.lock(), right.lock()));
        other.join().unwrap();
    });
}

#[test]
fn lost_notify() {
    model(|| {
        let pair = Arc::new((Mutex::new(()), Condvar::new()));
        let theirs = pair.clone();
        let waiter = thread::spawn(move || {
            let (mutex, changed) = &*theirs;
            drop(changed.wait(mutex.lock().unwrap()));
        });
        pair.1.notify_one();
        waiter.join().unwrap();
    });
}

#[test]
fn never_unparked() {
    model(|| {
        let sleeper = thread::spawn(|| (0..2).for_each(|_| thread::park()));
        sleeper.thread().unpark();
        sleeper.join().unwrap();
    });
}

#[test]
fn never_sent() {
    model(|| {
        let (_sender, replies) = mpsc::channel::<()>();
        replies.recv().unwrap();
    });
}

#[test]
fn endless_loop() {
    model(|| {
        let done = Arc::new(AtomicBool::new(false));
        let theirs = done.clone();
        thread::spawn(move || theirs.store(false, SeqCst));
        while !done.load(SeqCst) {}
    });
}

#[test]
fn leak() {
    model(|| std::mem::forget(Arc::new(())));
}

#[test]
fn pointer() {
    model(|| {
        let head = Arc::new(AtomicPtr::<u64>::default());
        let theirs = head.clone();
        let pusher = thread::spawn(move || theirs.store(Box::leak(Box::new(1)), SeqCst));
        pusher.join().unwrap();
        assert!(head.load(SeqCst).is_null());
    });
}

#[test]
fn after_its_model() {
    model(|| ());
    panic!("this is no fault of a model");
}

#[test]
fn for_real_threads() {
    AtomicBool::new(true).load(SeqCst);
}

#[test]
fn a_caught_panic_comes_first() {
    model(|| {
        let steps = AtomicUsize::new(0);
        assert!(std::panic::catch_unwind(|| panic!("caught")).is_err());
        assert!(steps.load(SeqCst) == 1, "not caught");
    });
}

#[test]
fn use_after_free() {
    model(|| {
        let mut node = std::mem::MaybeUninit::new(AtomicUsize::new(1));
        // This is what an allocator may do to freed memory.
        unsafe { node.as_mut_ptr().write_bytes(0x55, 1) };
        unsafe { node.assume_init_ref() }.load(SeqCst);
    });
}
