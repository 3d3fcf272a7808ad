//! How much memory a channel holds. `--nocapture` prints the figures.

#![cfg(not(loom))]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Barrier, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use futures::FutureExt;
use lockfree_games::sync::channel;

/// allocation-counter would not do: it has no total over threads, and it writes to zeroed memory.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

// The test harness allocates on other threads meanwhile.
thread_local!(static IS_COUNTED: Cell<bool> = const { Cell::new(false) });

fn count(bytes: isize) {
    if IS_COUNTED.get() {
        PEAK.fetch_max(LIVE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Sets the counts to zero. They belong to the caller for as long as it keeps the guard.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let guard = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    LIVE.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    guard
}

/// The bytes that `work` has allocated and not freed, and its result.
fn growth<R>(work: impl FnOnce() -> R) -> (isize, R) {
    let before = LIVE.load(Relaxed);
    IS_COUNTED.set(true);
    let result = work();
    IS_COUNTED.set(false);
    (LIVE.load(Relaxed) - before, result)
}

#[test]
fn a_new_channel_is_small() {
    let _alone = alone();
    let bounded = growth(|| channel::bounded::<u64>(1)).0;
    let rendezvous = growth(|| channel::bounded::<u64>(0)).0;
    let unbounded = growth(channel::unbounded::<u64>).0;
    let lock_free = growth(|| channel::lock_free::<u64>(1)).0;
    println!(
        "bounded {bounded}, rendezvous {rendezvous}, unbounded {unbounded}, lock_free {lock_free}"
    );
    assert!((1..800).contains(&bounded) && rendezvous < 800);
    assert!(unbounded < 4096 && lock_free <= 2208);
}

#[test]
fn a_slot_costs_little_more_than_its_item() {
    const SLOTS: usize = 1 << 16;
    let _alone = alone();
    let fill = |slots| {
        let ends = channel::unbounded();
        (0..slots).for_each(|_| ends.0.send(0_u64).unwrap());
        ends
    };
    let per_slot =
        |bytes: &dyn Fn(usize) -> isize| (bytes(2 * SLOTS) - bytes(SLOTS)) as f64 / SLOTS as f64;
    let bounded = per_slot(&|slots| growth(|| channel::bounded::<u64>(slots)).0);
    let lock_free = per_slot(&|slots| growth(|| channel::lock_free::<u64>(slots)).0);
    let unbounded = per_slot(&|slots| growth(|| fill(slots)).0);
    println!("per slot: bounded {bounded}, lock_free {lock_free}, unbounded {unbounded}");
    assert!(
        bounded == 16.0 && (8.0..=32.0).contains(&lock_free) && (8.0..17.0).contains(&unbounded)
    );
}

/// A home cell would double the memory, and setting up the slots' words would touch all of it.
#[test]
fn a_lock_free_channel_has_one_cell_for_each_large_item() {
    let _alone = alone();
    let (bytes, _ends) = growth(|| channel::lock_free::<[u8; 312]>(1024));
    assert!((312 * 1024..330 * 1024).contains(&bytes));
}

#[test]
fn the_table_of_wakers_is_small_and_is_freed_with_its_channel() {
    let _alone = alone();
    let (_, (tx, rx)) = growth(|| channel::bounded::<u64>(1));
    let wait = || assert!(rx.recv_async().now_or_never().is_none());
    let (table, ()) = growth(wait);
    println!("the table of wakers after one wait: {table}");
    assert!((1..512).contains(&table));
    assert_eq!(growth(|| (0..10_000).for_each(|_| wait())).0, 0);
    growth(|| {
        let mut crowd = Vec::from_iter((0..1000).map(|_| rx.recv_async()));
        assert!(crowd.iter_mut().all(|receiving| receiving.now_or_never().is_none()));
    });
    growth(|| drop((tx, rx)));
    assert_eq!(LIVE.load(Relaxed), 0);
}

/// The bytes that a channel has kept, per sender, after a crowd of them has waited and gone.
macro_rules! kept_after_a_crowd {
    ($make:expr, $senders:expr) => {{
        let (tx, _rx) = $make;
        (0..tx.capacity()).for_each(|_| tx.send([0_u8; 512]).unwrap());
        let (kept, ()) = growth(|| {
            let mut handles = vec![tx.clone(); $senders];
            let mut crowd = Vec::from_iter(handles.iter_mut().map(|tx| tx.send_async([1; 512])));
            assert!(crowd.iter_mut().all(|sending| sending.now_or_never().is_none()));
        });
        kept / $senders as isize
    }};
}

#[test]
fn a_crowd_of_large_items_leaves_little_behind() {
    let _alone = alone();
    // The second number is just past a size at which the table of wakers grows.
    for senders in [70_000, 65_540] {
        let bounded = kept_after_a_crowd!(channel::bounded(16), senders);
        let rendezvous = kept_after_a_crowd!(channel::bounded(0), senders);
        let lock_free = kept_after_a_crowd!(channel::lock_free(16), senders);
        println!("per sender: bounded {bounded}, rendezvous {rendezvous}, lock_free {lock_free}");
        // Each sender of a lock-free channel was a handle as well as a waiter.
        assert!(bounded <= 64 && rendezvous <= 64 && lock_free <= 2 * 64);
    }
}

#[test]
fn timers_that_come_and_go_leave_nothing_behind() {
    let _alone = alone();
    let (hour, moment) = (Duration::from_secs(3600), Duration::from_micros(50));
    let round = || {
        assert!(channel::after(hour).recv_async().now_or_never().is_none());
        channel::select! {
            recv(channel::tick(hour)) -> _ => panic!(),
            recv(channel::after(moment)) -> due => assert!(due.is_ok()),
        }
    };
    // This keeps the timers' thread alive, which is allocated here and freed there.
    let timer = channel::after(hour);
    let mut waiting = timer.recv_async();
    assert!((&mut waiting).now_or_never().is_none());
    assert_eq!(growth(|| (0..2000).for_each(|_| round())).0, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn the_timers_thread_ends_soon_after_a_distant_timer_is_dropped() {
    let _alone = alone();
    let wait_until_it_runs = |wanted: bool| {
        let is_it = |task: fs::DirEntry| {
            fs::read(task.path().join("comm")).is_ok_and(|name| name == b"channel timers\n")
        };
        let runs = || fs::read_dir("/proc/self/task").unwrap().flatten().any(is_it);
        let start = Instant::now();
        while runs() != wanted {
            assert!(start.elapsed() < Duration::from_secs(30), "it runs: {}", !wanted);
            thread::sleep(Duration::from_millis(10));
        }
    };
    let timer = channel::after(Duration::from_secs(3600));
    let mut waiting = timer.recv_async();
    assert!((&mut waiting).now_or_never().is_none());
    // After it has rung this one, the thread plans its next look for the distant timer.
    futures::executor::block_on(channel::after(Duration::from_millis(20)).recv_async()).unwrap();
    wait_until_it_runs(true);
    drop(waiting);
    drop(timer);
    wait_until_it_runs(false);
}

#[test]
fn an_unbounded_channel_gives_a_burst_back() {
    const BURST: u64 = 5_000_000;
    let _alone = alone();
    let (_, (tx, rx)) = growth(channel::unbounded);
    let (full, ()) = growth(|| (0..BURST).for_each(|n| tx.send(n).unwrap()));
    growth(|| assert!(rx.try_iter().eq(0..BURST)));
    let drained = LIVE.load(Relaxed);
    println!("a burst takes {full}, and leaves {drained}");
    assert!(full >= 8 * BURST as isize && drained < 32 << 10);

    // The last receiver gives a backlog back too, and the last handle frees the rest.
    growth(|| (0..100_000).for_each(|n| tx.send(n).unwrap()));
    growth(|| drop(rx));
    assert!(LIVE.load(Relaxed) < 32 << 10);
    growth(|| drop(tx));
    assert_eq!(LIVE.load(Relaxed), 0);
}

#[test]
fn an_empty_unbounded_channel_keeps_few_large_slots() {
    const ITEM: usize = 64 << 10;
    let _alone = alone();
    let (_, (tx, rx)) = growth(channel::unbounded);
    growth(|| (0..100).for_each(|_| assert!(tx.send([0_u8; ITEM]).is_ok())));
    growth(|| assert_eq!(rx.try_iter().count(), 100));
    assert!(LIVE.load(Relaxed) < 5 * ITEM as isize);
}

/// Threads are preempted inside the channel all the time here, which makes epochs pile up garbage.
#[test]
fn sixty_four_busy_threads_do_not_make_an_unbounded_channel_grow() {
    let _alone = alone();
    let ((_, (tx, rx)), start) = (growth(channel::unbounded::<u64>), Barrier::new(64));
    let go_round = |n| assert!(tx.send(n).is_ok() && rx.recv().is_ok());
    thread::scope(|scope| {
        for _ in 0..64 {
            scope.spawn(|| {
                start.wait();
                growth(|| (0..30_000).for_each(go_round));
            });
        }
    });
    let peak = PEAK.load(Relaxed);
    println!("64 threads: at most {peak}");
    // Each suspended thread may keep one block of about 2 KiB. The items add up to 30 MB.
    assert!(peak < 256 << 10);
    growth(|| drop((tx, rx)));
    assert_eq!(LIVE.load(Relaxed), 0);
}

/// Only the kernel knows which pages have been touched.
#[cfg(target_os = "linux")]
#[test]
fn a_large_bounded_channel_touches_its_memory_only_as_it_uses_it() {
    let _alone = alone();
    let resident_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<i64>().unwrap()
    };
    let before = resident_kib();
    let (reserved, (tx, rx)) = growth(|| channel::bounded::<[u8; 312]>(524_288));
    assert_eq!((tx.send([1; 312]), rx.recv()), (Ok(()), Ok([1; 312])));
    let touched = resident_kib() - before;
    println!("{reserved} bytes reserved, {touched} KiB touched");
    // This leaves room for a few huge pages.
    assert!(reserved >= 312 * 524_288 && touched < 8 << 10);
}
