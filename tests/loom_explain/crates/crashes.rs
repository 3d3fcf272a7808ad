//! Models that would crash or hang their process.

use std::hint::black_box;
use std::panic::catch_unwind;
use std::sync::mpsc;
use std::time::Duration;

use loom::sync::atomic::AtomicUsize;
use loom::sync::atomic::Ordering::SeqCst;
use loom::{model, thread};

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("the second panic");
    }
}

fn panic_twice() {
    let _bomb = Bomb;
    panic!("the first panic");
}

#[test]
fn double_panic() {
    model(panic_twice);
}

#[test]
fn null_pointer() {
    model(|| _ = black_box(unsafe { *black_box(std::ptr::null::<u64>()) }));
}

/// The second thread can't end, and the first needs it while it unwinds.
#[test]
fn panic_and_then_deadlock() {
    model(|| {
        thread::scope(|scope| {
            scope.spawn(|| (0..2).for_each(|_| thread::park()));
            panic!("the cause");
        })
    });
}

#[test]
#[should_panic = "the first panic"]
fn passes_with_an_expected_double_panic() {
    model(panic_twice);
}

#[test]
fn passes_with_models_after_a_double_panic() {
    for _ in 0..2 {
        assert!(catch_unwind(|| model(panic_twice)).is_err());
    }
    model(|| thread::spawn(|| ()).join().unwrap());
}

/// A wait that ends by itself is not blocked, though no other thread ends it.
#[test]
fn passes_after_a_long_timed_wait() {
    let (_sender, receiver) = mpsc::channel::<()>();
    assert!(receiver.recv_timeout(Duration::from_secs(1)).is_err());
    model(|| _ = AtomicUsize::new(0).load(SeqCst));
}

#[test]
fn nine_threads() {
    model(|| (0..8).for_each(|_| drop(thread::spawn(|| ()))));
}

#[test]
fn stack_overflow() {
    fn depth(so_far: u64) -> u64 {
        if so_far == u64::MAX { 0 } else { black_box(depth(so_far + 1)) + 1 }
    }
    model(|| _ = thread::spawn(|| depth(0)).join());
}

#[cfg(target_os = "linux")]
#[test]
fn std_mutex_around_a_step() {
    model(|| {
        let shared = std::rc::Rc::new((std::sync::Mutex::new(()), AtomicUsize::new(0)));
        for shared in [shared.clone(), shared] {
            thread::spawn(move || {
                let _guard = shared.0.lock().unwrap();
                shared.1.fetch_add(1, SeqCst);
            });
        }
    });
}
