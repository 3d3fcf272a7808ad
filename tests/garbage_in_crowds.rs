//! What a `CowCell` keeps when many threads use it. All cells share one list of slots, so one test
//! runs at a time. Each joins its threads, because the end of a scope doesn't wait for their
//! thread-locals' destructors.

#![cfg(not(loom))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, MutexGuard, PoisonError};
use std::thread;

use lockfree_games::sync::CowCell;

/// Counts the bytes that all threads together hold.
struct Heap(AtomicUsize);

#[global_allocator]
static HEAP: Heap = Heap(AtomicUsize::new(0));

// SAFETY: every call goes to the system's allocator unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller promises the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller promises the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

fn alone() -> MutexGuard<'static, ()> {
    static ONE_TEST: Mutex<()> = Mutex::new(());
    ONE_TEST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every value is a clone of one `Arc`, which so counts them.
type Cell = CowCell<Arc<()>>;

fn alive(cell: &Cell) -> usize {
    cell.read(Arc::strong_count)
}

/// Returns the most values that were alive at one of the updates.
fn update(cell: &Cell, times: usize) -> usize {
    let mut peak = 0;
    for _ in 0..times {
        assert!(cell.update(|old| {
            let new = Arc::clone(old);
            peak = peak.max(Arc::strong_count(&new));
            Some(new)
        }));
    }
    peak
}

#[test]
fn a_crowd_of_blocked_readers_keeps_one_value_each_and_leaves_none() {
    const READERS: usize = 1200;
    let _alone = alone();
    let cell = Cell::new(Arc::default());
    let (reading, leave) = (Barrier::new(2), Barrier::new(READERS + 1));
    let peak = thread::scope(|scope| {
        let mut readers = Vec::new();
        for _ in 0..READERS {
            readers.push(scope.spawn(|| cell.read(|_| _ = [&reading, &leave].map(Barrier::wait))));
            reading.wait();
            update(&cell, 1);
        }
        let peak = update(&cell, 60);
        leave.wait();
        readers.into_iter().for_each(|reader| reader.join().unwrap());
        peak
    });
    assert_eq!((peak, alive(&cell)), (READERS + 7, 1));
}

/// A slot takes 128 bytes, and a registration with crossbeam-epoch 2 KB, so a leak of either shows.
#[test]
fn threads_that_come_and_go_leave_no_memory_behind() {
    let _alone = alone();
    let cell = Cell::new(Arc::default());
    let read: fn(&Cell) = |cell| assert!(cell.read(|_| alive(cell)) <= 6);
    for work in [read, |cell| assert!(update(cell, 7) <= 7)] {
        let _another_crates_pin = crossbeam_epoch::pin();
        // The first round frees what other tests have left, which could hide a leak.
        let [before, after] = [1000, 2000].map(|threads| {
            for _ in 0..threads {
                thread::scope(|scope| scope.spawn(|| work(&cell)).join().unwrap());
            }
            HEAP.0.load(Relaxed)
        });
        let growth = after.saturating_sub(before);
        assert!(growth < 100_000, "{growth} bytes were left");
    }
}

/// No closure blocks, but with few cores many threads are preempted inside a call.
#[test]
fn garbage_stays_bounded_under_busy_threads() {
    const UPDATES: usize = 64_000;
    let _alone = alone();
    for (writers, readers) in [(1, 4), (4, 0), (32, 32)] {
        let (cell, calls) = (Cell::new(Arc::default()), writers + readers);
        let (start, is_over) = (Barrier::new(calls), AtomicBool::new(false));
        let read = || {
            start.wait();
            while !is_over.load(Relaxed) {
                cell.read(|_| ());
            }
        };
        let write = || {
            start.wait();
            update(&cell, UPDATES / writers)
        };
        let peaks = thread::scope(|scope| {
            let readers = Vec::from_iter((0..readers).map(|_| scope.spawn(read)));
            let writers = Vec::from_iter((0..writers).map(|_| scope.spawn(write)));
            let peaks = Vec::from_iter(writers.into_iter().map(|writer| writer.join()));
            is_over.store(true, Relaxed);
            readers.into_iter().for_each(|reader| reader.join().unwrap());
            peaks
        });
        let peak = peaks.into_iter().map(Result::unwrap).max().unwrap();
        let bound = 6 + calls + calls * (2 * calls + 6);
        assert!(peak <= bound, "{peak} values were alive under {calls} threads");
    }
}
