//! Tests that would pass, or be left out, without having been checked.

use std::sync::atomic::Ordering::SeqCst;

use loom::sync::Arc;
use loom::sync::atomic::AtomicUsize;
use loom::{model, thread};

/// Three threads take turns on one word, in more orders than any search here can try.
fn count() {
    let count = Arc::new(AtomicUsize::new(0));
    for count in [count.clone(), count.clone(), count] {
        thread::spawn(move || (0..50).for_each(|_| _ = count.fetch_add(1, SeqCst)));
    }
}

#[test]
fn cut_short_by_executions() {
    let mut builder = model::Builder::new();
    (builder.max_permutations, builder.checkpoint_interval) = (Some(10), 1);
    builder.check(count);
}

#[test]
fn cut_short_by_time() {
    let mut builder = model::Builder::new();
    (builder.max_duration, builder.checkpoint_interval) = (Some(std::time::Duration::ZERO), 5);
    builder.check(count);
}

#[test]
fn cut_short_by_an_exit() {
    model(|| std::process::exit(0));
}

#[test]
fn endless() {
    model(count);
}

#[test]
fn fails_at_once() {
    model(|| assert_eq!(AtomicUsize::new(0).load(SeqCst), 1));
}

#[test]
fn early_arc() {
    let count = Arc::new(AtomicUsize::new(0));
    model(move || _ = count.fetch_add(1, SeqCst));
}

#[test]
fn early_store() {
    let count = AtomicUsize::new(0);
    count.store(1, SeqCst);
    model(move || _ = count.fetch_add(1, SeqCst));
}

/// It starts afresh in each execution, so the model runs, and finds the lost update.
#[test]
fn early_atomic() {
    let count = std::sync::Arc::new(AtomicUsize::new(0));
    model(move || {
        let theirs = count.clone();
        let other = thread::spawn(move || theirs.store(theirs.load(SeqCst) + 1, SeqCst));
        count.store(count.load(SeqCst) + 1, SeqCst);
        other.join().unwrap();
        assert_eq!(count.load(SeqCst), 2);
    });
}

#[test]
fn early_cell_and_lock() {
    loom::cell::Cell::new(0).set(1);
    drop(loom::sync::Mutex::new(0).lock());
    model(count);
}

#[test]
fn early_failure() {
    assert_eq!(AtomicUsize::new(0).load(SeqCst), 1, "before the model");
    model(count);
}

#[test]
fn real_threads_of_std() {
    let count = Arc::new(AtomicUsize::new(0));
    let theirs = count.clone();
    std::thread::spawn(move || theirs.store(1, SeqCst));
    while count.load(SeqCst) == 0 {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

#[test]
fn real_threads_of_loom() {
    thread::spawn(|| ()).join().unwrap();
}

#[test]
fn real_threads_are_not_needed() {
    assert_eq!(AtomicUsize::new(3).load(SeqCst), 3);
}

#[test]
fn import_of_the_atomic_is_missing() {
    model(|| {
        let count = Arc::new(std::sync::atomic::AtomicUsize::new(0));
        let theirs = count.clone();
        let other = thread::spawn(move || theirs.store(theirs.load(SeqCst) + 1, SeqCst));
        count.store(count.load(SeqCst) + 1, SeqCst);
        other.join().unwrap();
        assert_eq!(count.load(SeqCst), 2);
    });
}

#[test]
fn import_of_everything_is_missing() {
    model(|| std::thread::spawn(|| ()).join().unwrap());
}

#[test]
fn import_is_missing_in_a_task() {
    model(|| {
        let mut polls = 0;
        loom::future::block_on(std::future::poll_fn(|context| {
            context.waker().wake_by_ref();
            polls += 1;
            if polls < 2 { std::task::Poll::Pending } else { std::task::Poll::Ready(()) }
        }));
    });
}

#[test]
fn import_is_not_missing_where_an_arc_is_the_subject() {
    model(|| {
        let value = Arc::new(());
        let theirs = value.clone();
        let other = thread::spawn(move || Arc::into_inner(theirs));
        assert!(Arc::into_inner(value).xor(other.join().unwrap()).is_some());
    });
}
