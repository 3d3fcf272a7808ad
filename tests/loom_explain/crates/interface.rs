//! Uses all of loom's interface. Every test passes on loom, but for the one that says so.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::task::Poll;
use std::time::Duration;

use loom::cell::{Cell, ConstPtr, MutPtr, UnsafeCell};
use loom::future::{AtomicWaker, block_on};
use loom::sync::atomic::{self, AtomicBool, AtomicI8, AtomicPtr, AtomicU16, AtomicUsize};
use loom::sync::{Arc, Condvar, Mutex, MutexGuard, Notify, RwLock, RwLockReadGuard, mpsc};
use loom::{model, thread};

#[test]
fn on_loom_store_buffering_is_a_false_alarm() {
    model(|| {
        let words = Arc::new([AtomicBool::new(false), AtomicBool::new(false)]);
        let look = |words: Arc<[AtomicBool; 2]>, own: usize| {
            words[own].store(true, SeqCst);
            words[1 - own].load(SeqCst)
        };
        let theirs = words.clone();
        let other = thread::spawn(move || look(theirs, 1));
        assert!(look(words, 0) | other.join().unwrap());
    });
}

#[test]
#[should_panic(expected = "deadlock")]
fn a_deadlock_may_be_expected() {
    model(|| {
        let mutex = Mutex::new(());
        let _held = mutex.lock();
        thread::park();
    });
}

#[test]
fn panics_may_be_caught() {
    let panic = || panic!("{}", AtomicUsize::new(0).load(SeqCst));
    model(move || (0..2).for_each(|_| assert!(std::panic::catch_unwind(panic).is_err())));
}

#[test]
fn atomics() {
    model(|| {
        let mut small = AtomicI8::from(-128);
        assert_eq!([small.fetch_sub(1, AcqRel), small.fetch_min(-3, Relaxed)], [-128, 127]);
        assert_eq!([small.fetch_max(-9, Relaxed), small.fetch_nand(1, Release)], [-3, -3]);
        assert_eq!(small.compare_and_swap(-2, 5, AcqRel), -2);
        assert_eq!(small.compare_exchange_weak(4, 6, SeqCst, Acquire), Err(5));
        let change = || small.with_mut(|value| (*value += 1, panic!("on purpose")));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(change)).is_err());
        assert_eq!([unsafe { small.unsync_load() }, small.into_inner()], [6, 6]);
        let wide = AtomicU16::default();
        assert_eq!(wide.fetch_update(SeqCst, SeqCst, |old| old.checked_sub(1)), Err(0));
        assert_eq!([wide.fetch_xor(3, Relaxed), wide.swap(0, Relaxed)], [0, 3]);
        let (flag, mut value) = (AtomicBool::new(true), 1);
        assert_eq!([flag.fetch_nand(true, Relaxed), flag.fetch_xor(true, Relaxed)], [true, false]);
        let pointer = AtomicPtr::new(&raw mut value);
        assert_eq!(unsafe { *pointer.load(Acquire) }, 1);
        atomic::fence(AcqRel);
        loom::hint::spin_loop();
    });
}

#[test]
fn cells() {
    model(|| {
        let (a, b) = (Cell::new(1), Cell::from(2));
        a.swap(&b);
        assert!(a > b && a.clone() == a);
        assert_eq!([a.replace(3), a.take(), b.into_inner()], [2, 3, 1]);
        let cell: Box<UnsafeCell<[u8]>> = Box::new(UnsafeCell::from([1, 2]));
        MutPtr::with(&cell.get_mut(), |bytes| unsafe { (*bytes)[0] = 7 });
        assert!(unsafe { ConstPtr::deref(&cell.get()) == [7, 2] });
        assert_eq!(cell.with::<_, usize>(|bytes| bytes.len()), 2);
        assert_eq!(loom::alloc::Track::new(1).into_inner(), 1);
    });
}

#[test]
fn locks() {
    model(|| {
        let shared = Arc::new((Mutex::new(false), Condvar::default(), RwLock::from(1)));
        let theirs = shared.clone();
        let other = thread::spawn(move || {
            *theirs.2.write().unwrap() += 1;
            *theirs.0.lock().unwrap() = true;
            theirs.1.notify_all();
        });
        let mut done: MutexGuard<'_, bool> = shared.0.lock().unwrap();
        while !*done {
            done = shared.1.wait_timeout(done, Duration::ZERO).unwrap().0;
        }
        other.join().unwrap();
        let read: RwLockReadGuard<'_, i32> = shared.2.try_read().unwrap();
        assert!(*read == 2 && shared.2.try_write().is_err() && shared.0.try_lock().is_err());
    });
}

#[test]
fn waiting() {
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_branches) = (Some(2), 500);
    builder.check(|| {
        let shared = Arc::new((AtomicWaker::new(), Notify::new()));
        let (theirs, (sender, receiver)) = (shared.clone(), mpsc::channel());
        let other = thread::spawn(move || {
            theirs.0.wake();
            theirs.1.notify();
            sender.clone().send(thread::current().id()).unwrap();
        });
        assert_eq!(receiver.recv(), Ok(other.thread().id()));
        shared.1.wait();
        let mut polls = 0;
        block_on(std::future::poll_fn(|context| {
            shared.0.register_by_ref(context.waker());
            shared.0.wake();
            polls += 1;
            if polls < 2 { Poll::Pending } else { Poll::Ready(()) }
        }));
        other.join().unwrap();
    });
}

#[test]
fn statics() {
    struct CountsItsDrop(Arc<AtomicUsize>);

    impl Drop for CountsItsDrop {
        fn drop(&mut self) {
            self.0.fetch_add(LATE.with(|one| *one), SeqCst);
        }
    }

    loom::lazy_static! {
        static ref DROPS: Arc<AtomicUsize> = Arc::default();
    }
    loom::thread_local! {
        static KEY: u8 = 1;
        static LATE: usize = 1;
        static LOCAL: CountsItsDrop = CountsItsDrop(DROPS.clone())
    }
    model(|| {
        let other = thread::spawn(|| LOCAL.with(|local| local.0.load(SeqCst)));
        assert_eq!((other.join().unwrap(), KEY.try_with(|key| *key).ok()), (0, Some(1)));
    });
}
