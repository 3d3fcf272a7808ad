//! The numbered cells of a lock-free ring: one for each slot, and one for each handle.
//!
//! Cells never move, and finding one takes no lock. Only cloning and dropping a handle take the
//! mutex. A dropped handle's cell goes to the next clone, or is freed if there are enough of those.

#![allow(unsafe_code)]

use std::ptr;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::fifo::SPARE_BYTES;
use crate::sync::fifo::item_cell::ItemCell;
use crate::sync::fifo::memory::allocate;
use crate::sync::segments::Segments;
use crate::sync::shim::{AtomicPtr, Mutex};

/// The bits of a cell's number.
pub const CELL_BITS: u32 = 28;
/// A channel starts with a sender and a receiver.
const FIRST_HANDLES: usize = 2;

pub struct CellPool<T> {
    first: Box<[ItemCell<T>]>,
    /// The cells that follow `first`. Each is null, or from `Box::into_raw`. Only a number's owner
    /// touches its pointer, and handing a number over orders that, so every access is Relaxed.
    later: Segments<AtomicPtr<ItemCell<T>>>,
    unused: Mutex<Unused>,
}

/// The numbers that no slot and no handle has.
struct Unused {
    with_a_cell: Vec<u32>,
    without_a_cell: Vec<u32>,
    /// No number from this one on has been handed out.
    fresh: usize,
}

impl<T> CellPool<T> {
    /// The cells below `slots` count as handed out.
    #[track_caller]
    pub fn new(slots: usize) -> Self {
        let unused = Unused { with_a_cell: Vec::new(), without_a_cell: Vec::new(), fresh: slots };
        Self {
            first: allocate(slots + FIRST_HANDLES, |_| ItemCell::empty()),
            later: Segments::default(),
            unused: Mutex::new(unused),
        }
    }

    /// # Safety
    /// The caller owns this number for as long as it uses the cell.
    #[inline]
    pub unsafe fn cell(&self, number: usize) -> &ItemCell<T> {
        // SAFETY: a number that was handed out has a cell, until its owner gives it back.
        self.first.get(number).unwrap_or_else(|| unsafe { &*self.pointer(number).load(Relaxed) })
    }

    /// The number of a cell that nobody else has.
    pub fn hand_out(&self) -> usize {
        let mut unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(number) = unused.with_a_cell.pop() {
            return number as usize;
        }
        let number = unused.without_a_cell.pop().map_or(unused.fresh, |number| number as usize);
        assert!(number < 1 << CELL_BITS, "the channel has too many handles");
        unused.fresh = unused.fresh.max(number + 1);
        if number >= self.first.len() {
            self.pointer(number).store(Box::into_raw(Box::new(ItemCell::empty())), Relaxed);
        }
        number
    }

    /// # Safety
    /// The caller owns this number, and doesn't use it again.
    pub unsafe fn take_back(&self, number: usize) {
        let mut unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = unused.with_a_cell.len();
        if number < self.first.len() || kept < FIRST_HANDLES || kept * size_of::<T>() < SPARE_BYTES
        {
            unused.with_a_cell.push(number as u32);
        } else {
            // SAFETY: the caller says so.
            unsafe { self.free(number) };
            unused.without_a_cell.push(number as u32);
        }
    }

    /// # Safety
    /// No other thread can use this number, which is not one of the first.
    unsafe fn free(&self, number: usize) {
        let cell = self.pointer(number).swap(ptr::null_mut(), Relaxed);
        if !cell.is_null() {
            // SAFETY: it came from `Box::into_raw`, and is ours alone.
            drop(unsafe { Box::from_raw(cell) });
        }
    }

    #[inline]
    fn pointer(&self, number: usize) -> &AtomicPtr<ItemCell<T>> {
        self.later.at(number - self.first.len())
    }
}

impl<T> Drop for CellPool<T> {
    fn drop(&mut self) {
        let fresh = self.unused.lock().unwrap_or_else(PoisonError::into_inner).fresh;
        // SAFETY: `&mut self` rules out other threads.
        (self.first.len()..fresh).for_each(|number| unsafe { self.free(number) });
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_used_again_and_only_a_few_large_cells_are_kept() {
        let pool = CellPool::<[u8; SPARE_BYTES]>::new(1);
        let numbers = [(); 6].map(|()| pool.hand_out());
        assert_eq!(numbers, [1, 2, 3, 4, 5, 6]);
        // SAFETY: each was handed out to us.
        [3, 4, 5, 1].into_iter().for_each(|number| unsafe { pool.take_back(number) });
        let has_a_cell = |number| !pool.pointer(number).load(Relaxed).is_null();
        assert_eq!([3, 4, 5, 6].map(has_a_cell), [true, true, false, true]);
        assert_eq!([(); 5].map(|()| pool.hand_out()), [1, 4, 3, 5, 7]);
        assert!(has_a_cell(5) && has_a_cell(7));
    }
}
