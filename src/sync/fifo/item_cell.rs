//! Room for one item. The FIFO around it knows whether it is filled, and who may touch it.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::sync::shim::UnsafeCell;

/// Under loom, taking the item counts as a write, so it must be ordered with every other access.
pub struct ItemCell<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: items only move through the cell. No thread ever gets a reference to one that is in it.
// Several may copy its bytes at once, but only one of them goes on to use its copy.
unsafe impl<T: Send> Sync for ItemCell<T> {}

// No code of the user's runs while an item is being moved, so a panic can't leave half of one.
impl<T> RefUnwindSafe for ItemCell<T> {}
impl<T> UnwindSafe for ItemCell<T> {}

impl<T> ItemCell<T> {
    pub fn empty() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    /// Copies the bytes of `item`. Then call [`finish_move`].
    ///
    /// # Safety
    /// No other thread may be using the cell.
    #[inline]
    pub unsafe fn copy_from(&self, item: &T) {
        // SAFETY: the caller has the cell to itself, and `item` can't point into it.
        self.0.with_mut(|cell| unsafe { cell.cast::<T>().copy_from_nonoverlapping(item, 1) });
    }

    /// Copies the cell's bytes out.
    ///
    /// # Safety
    /// No other thread may be writing the cell. Of all the copies, at most one may be used as a `T`.
    #[inline]
    pub unsafe fn copy_to(&self, room: &mut MaybeUninit<T>) {
        // SAFETY: nobody writes the cell, and `room` can't point into it.
        self.0.with(|cell| unsafe { cell.copy_to_nonoverlapping(room, 1) });
    }

    /// # Safety
    /// No other thread may be using the cell, and it must hold an item that nobody has taken.
    #[inline]
    pub unsafe fn take(&self) -> T {
        // SAFETY: the caller has the cell to itself, and it is filled.
        self.0.with_mut(|cell| unsafe { cell.cast::<T>().read() })
    }
}

/// Makes `item` `None` without dropping it, because its copy in a cell now stands for it.
#[inline]
pub fn finish_move<T>(item: &mut Option<T>) {
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::from_mut(item).write(None) };
}

/// Lends `item` to a call that is not inlined. In an optimised build it lends a copy. Only the copy
/// then needs an address, so on the caller's other paths a small item stays in registers.
#[inline(always)]
pub fn by_address<T, R>(item: &mut Option<T>, call: impl FnOnce(&mut Option<T>) -> R) -> R {
    #[cfg(debug_assertions)]
    return call(item);
    #[cfg(not(debug_assertions))]
    {
        let mut copy = item.take();
        let result = call(&mut copy);
        *item = copy;
        result
    }
}
