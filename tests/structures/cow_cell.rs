//! The copy-on-write cell. `tests/garbage.rs` checks when it drops its values.

use std::cell::RefCell;
use std::marker::PhantomPinned;
use std::panic::{RefUnwindSafe, UnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::thread;

use lockfree_games::sync::CowCell;

#[test]
fn an_update_says_whether_it_replaced_the_value() {
    let cell = CowCell::new(1);
    assert!(cell.update(|n| Some(n + 1)));
    assert!(!cell.update(|_| None));
    assert_eq!(format!("{cell:?}"), "CowCell(2)");
}

#[test]
fn an_update_that_loses_a_race_starts_again_from_the_new_value() {
    let (cell, mut seen) = (CowCell::new(1), Vec::new());
    assert!(cell.update(|&n| {
        seen.push(n);
        cell.update(|&n| (n == 1).then_some(5));
        Some(n * 10)
    }));
    assert_eq!((seen, cell.read(|&n| n)), (vec![1, 5], 50));
}

#[test]
fn an_update_starts_again_for_as_long_as_its_closure_updates_the_cell() {
    let (cell, mut tries) = (CowCell::new(0), 0);
    assert!(!cell.update(|_| {
        tries += 1;
        cell.update(|&n| (n < 1000).then_some(n + 1)).then_some(-1)
    }));
    assert_eq!((tries, cell.read(|&n| n)), (1001, 1000));
}

#[test]
fn a_panic_in_a_closure_leaves_the_cell_usable() {
    let cell = CowCell::new(1);
    catch_unwind(|| cell.update(|_| panic!("this update is meant to panic"))).unwrap_err();
    assert!(cell.update(|n| Some(n + 1)));
    assert_eq!(cell.read(|&n| n), 2);
}

#[test]
fn the_cell_keeps_its_auto_traits() {
    fn shareable<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    shareable::<CowCell<(String, PhantomPinned)>>();
}

#[test]
fn reads_of_many_cells_can_nest() {
    fn sum(cells: &[CowCell<Vec<i32>>]) -> i32 {
        let Some((cell, rest)) = cells.split_first() else { return 0 };
        cell.read(|old| {
            (0..20).for_each(|_| assert!(cell.update(|v| Some(vec![v[0] + 1]))));
            sum(rest) + old[0]
        })
    }

    let cells: Vec<_> = (0..100).map(|n| CowCell::new(vec![n])).collect();
    assert_eq!([sum(&cells), sum(&cells)], [4950, 6950]);
}

#[test]
fn the_destructor_of_a_value_can_use_its_own_cell() {
    static CELL: LazyLock<CowCell<Counts>> = LazyLock::new(|| CowCell::new(Counts(0)));

    /// The first value's destructor makes 20 updates.
    struct Counts(u32);

    fn count(times: u32) {
        (0..times).for_each(|_| assert!(CELL.update(|n| Some(Counts(n.0 + 1)))));
    }

    impl Drop for Counts {
        fn drop(&mut self) {
            count(if self.0 == 0 { 20 } else { 0 });
        }
    }

    count(6);
    assert_eq!(CELL.read(|n| n.0), 26);
}

#[test]
fn the_destructor_of_a_thread_local_can_use_a_cell() {
    struct AddsOnDrop(Arc<CowCell<u32>>);

    impl Drop for AddsOnDrop {
        fn drop(&mut self) {
            self.0.read(|old| {
                (0..20).for_each(|_| assert!(self.0.update(|n| Some(n + 1))));
                assert_eq!(*std::hint::black_box(old), 1);
            });
        }
    }

    thread_local!(static LAST: RefCell<Option<AddsOnDrop>> = const { RefCell::new(None) });
    let cell = Arc::new(CowCell::new(0));
    let shared = Arc::clone(&cell);
    let work = move || {
        // Thread-locals are usually dropped in the reverse order of their first use.
        LAST.set(Some(AddsOnDrop(Arc::clone(&shared))));
        shared.update(|n| Some(n + 1));
    };
    thread::spawn(work).join().unwrap();
    assert_eq!(cell.read(|&n| n), 21);
}

/// Each value is on the heap and is wiped by its destructor, so a read after that shows.
#[test]
fn racing_readers_see_whole_values_in_order_and_no_update_is_lost() {
    struct Wiped(Vec<usize>);

    impl Drop for Wiped {
        fn drop(&mut self) {
            std::hint::black_box(&mut self.0).fill(usize::MAX);
            std::hint::black_box(&self.0);
        }
    }

    let updates = 50 * crate::seeds().count();
    let cell = CowCell::new(Wiped(vec![0; 8]));
    let number = |value: &Wiped| {
        assert!(value.0[0] <= 3 * updates && value.0 == [value.0[0]; 8], "{:?}", value.0);
        value.0[0]
    };
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..updates {
                    assert!(cell.update(|old| Some(Wiped(vec![number(old) + 1; 8]))));
                }
            });
            scope.spawn(|| assert!((0..updates).map(|_| cell.read(number)).is_sorted()));
        }
    });
    assert_eq!(cell.read(number), 3 * updates);
}
