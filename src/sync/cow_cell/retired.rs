//! The retired values of one cell that a scan had to keep.
//!
//! A scan takes the whole list, and puts back what is still announced. Scans never wait for each
//! other: one that finds the list gone starts a new one. One that finds another's list in its place
//! takes that too, and looks at the slots again. A scan puts back even an empty list, so that a
//! slower scan has to look again, and sees that a reader has left.

use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{mem, ptr, thread};

use super::hazard::announced;
use crate::sync::shim::{AtomicPtr, Box, UnsafeCell};

/// The values are pointers and not boxes, because readers may still use them.
pub struct Retired<T> {
    /// The list has one owner at a time. Its `UnsafeCell` only lets loom check that.
    kept: AtomicPtr<UnsafeCell<Vec<*mut T>>>,
}

impl<T: RefUnwindSafe> UnwindSafe for Retired<T> {}

impl<T> Retired<T> {
    pub fn new() -> Self {
        Self { kept: AtomicPtr::new(ptr::null_mut()) }
    }

    /// Adds `batch`, and drops every value that no slot announces.
    ///
    /// # Safety
    /// The caller gives up these boxes, and only the holders of hazards can still reach them.
    #[cold]
    pub unsafe fn scan(&self, batch: impl IntoIterator<Item = *mut T>) {
        let (mut values, mut outcome) = (self.take(), Ok(()));
        values.extend(batch);
        loop {
            let (announced, mut garbage) = (announced(), Vec::with_capacity(values.len()));
            let unused = values.extract_if(.., |v| announced.binary_search(&v.cast()).is_err());
            // SAFETY: these values were replaced before `announced` found no reader of them.
            garbage.extend(unused.map(|value| unsafe { Box::from_raw(value) }));
            let put = self.put(values);
            // A destructor's panic has to wait, since we may still hold values that are in use.
            outcome = outcome.and(catch_unwind(AssertUnwindSafe(|| drop(garbage))));
            let Err(refused) = put else { break };
            values = refused;
            values.append(&mut self.take());
        }
        // If a closure's panic is already unwinding, a second one would abort the process.
        if let (Err(panic), false) = (outcome, thread::panicking()) {
            resume_unwind(panic);
        }
    }

    /// Drops `values` and all kept values. A `Vec` goes on if one destructor panics.
    ///
    /// # Safety
    /// The caller gives up these boxes, and no reader is left.
    pub unsafe fn drop_all(&mut self, values: impl Iterator<Item = *mut T>) {
        // SAFETY: we own all of them.
        drop(Vec::from_iter(values.chain(self.take()).map(|v| unsafe { Box::from_raw(v) })));
    }

    fn take(&self) -> Vec<*mut T> {
        // Ordering: Acquire pairs with `put`.
        let list = self.kept.swap(ptr::null_mut(), Acquire);
        // SAFETY: the swap made us the list's only owner.
        if list.is_null() { Vec::new() } else { unsafe { unbox(list) } }
    }

    /// Fails if another scan has put its list back first.
    fn put(&self, values: Vec<*mut T>) -> Result<(), Vec<*mut T>> {
        let list = Box::into_raw(Box::new(UnsafeCell::new(values)));
        // Ordering: Release passes the list and its values on to the next scan.
        let swap = self.kept.compare_exchange(ptr::null_mut(), list, Release, Relaxed);
        // SAFETY: after a failure, the list is still ours.
        swap.map(drop).map_err(|_| unsafe { unbox(list) })
    }
}

/// # Safety
/// The caller gives up this box.
unsafe fn unbox<T>(list: *mut UnsafeCell<Vec<T>>) -> Vec<T> {
    // SAFETY: nothing else can reach the list.
    unsafe {
        let list = Box::from_raw(list);
        list.with_mut(|values| mem::take(&mut *values))
    }
}
