//! Failures that need a remark, and a test for each extent of a search.

use loom::sync::atomic::AtomicUsize;
use loom::sync::atomic::Ordering::{Relaxed, SeqCst};
use loom::sync::{Arc, Condvar, Mutex};
use loom::{model, thread};

#[test]
fn early_write() {
    model(|| {
        let words = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        let theirs = words.clone();
        let other = thread::spawn(move || {
            let seen = theirs[1].swap(4, Relaxed);
            theirs[0].store(5, Relaxed);
            seen
        });
        words[0].store(2, Relaxed);
        words[1].swap(3, Relaxed);
        assert_ne!((other.join().unwrap(), words[0].swap(0, Relaxed)), (3, 2));
    });
}

#[test]
fn spurious_failure() {
    model(|| assert!(AtomicUsize::new(0).compare_exchange_weak(0, 1, SeqCst, SeqCst).is_ok()));
}

#[test]
fn spurious_wake_up() {
    model(|| {
        let pair = Arc::new((Mutex::new(false), Condvar::new()));
        let (theirs, guard) = (pair.clone(), pair.0.lock().unwrap());
        thread::spawn(move || {
            *theirs.0.lock().unwrap() = true;
            theirs.1.notify_one();
        });
        assert!(*pair.1.wait(guard).unwrap());
    });
}

/// Threads take turns on one word, in more orders than the extra searches can try.
fn count(turns: usize) {
    let count = Arc::new(AtomicUsize::new(0));
    for count in [count.clone(), count.clone(), count] {
        thread::spawn(move || (0..turns).for_each(|_| _ = count.fetch_add(1, SeqCst)));
    }
}

#[test]
fn extent_bounded() {
    let mut builder = model::Builder::new();
    builder.preemption_bound = Some(1);
    builder.check(|| count(6));
}

#[cfg(loom_explain)]
#[test]
fn extent_complete() {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    model(|| {
        thread::scope(|scope| (0..2).for_each(|_| _ = scope.spawn(|| COUNT.fetch_add(1, SeqCst))));
        assert_eq!(COUNT.load(SeqCst), 2);
    });
}

#[test]
fn extent_with_a_loop() {
    model(|| {
        let done = Arc::new(AtomicUsize::new(0));
        let theirs = done.clone();
        thread::spawn(move || theirs.store(1, SeqCst));
        while done.load(SeqCst) == 0 {
            thread::yield_now();
        }
    });
}

#[test]
fn relaxed_publication() {
    model(|| {
        let head = Arc::new(loom::sync::atomic::AtomicPtr::<AtomicUsize>::default());
        let theirs = head.clone();
        let reader = thread::spawn(move || {
            unsafe { theirs.load(Relaxed).as_ref() }.map(|node| node.load(Relaxed))
        });
        let node = AtomicUsize::new(1);
        head.store((&raw const node).cast_mut(), Relaxed);
        reader.join().unwrap();
    });
}

#[test]
fn unseen_publication() {
    model(|| {
        let slot = std::rc::Rc::new(std::sync::OnceLock::new());
        let theirs = slot.clone();
        thread::spawn(move || theirs.get().map(|word: &AtomicUsize| word.load(Relaxed)));
        slot.get_or_init(|| AtomicUsize::new(1));
    });
}

/// It acts as an allocator that reuses an address in only some executions.
#[test]
fn extent_with_reused_addresses() {
    static EXECUTIONS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    model(|| {
        let old = Box::new([0_u64; 2]);
        let new = &raw const old[EXECUTIONS.fetch_add(1, Relaxed) % 2];
        let head = Arc::new(AtomicUsize::new(new.addr()));
        if head.compare_exchange(old.as_ptr().addr(), 0, SeqCst, SeqCst).is_err() {
            head.store(0, SeqCst);
        }
        count(1);
    });
}
