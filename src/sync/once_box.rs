//! A box that is filled on first use. Unlike `OnceLock`, it makes nobody wait: racing threads each
//! build a value, and all but one throw theirs away.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use crate::sync::shim::AtomicPtr;

/// Any thread may build the value and any may drop it, so `T` must be `Send` as well as `Sync`.
pub struct OnceBox<T: Send + Sync> {
    /// Null, or from `Box::into_raw`.
    pointer: AtomicPtr<T>,
    owns: PhantomData<Box<T>>,
}

impl<T: Send + Sync> Default for OnceBox<T> {
    fn default() -> Self {
        Self { pointer: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }
}

impl<T: Send + Sync> OnceBox<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        // Ordering: it acquires the value from `fill`. SeqCst lets a notifier look for the table
        // without a fence.
        let pointer = self.pointer.load(SeqCst);
        // SAFETY: once set, the box stays until `self` is dropped.
        unsafe { pointer.as_ref() }
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.fill(make))
    }

    #[cold]
    fn fill(&self, make: impl FnOnce() -> T) -> &T {
        let ours = Box::into_raw(Box::new(make()));
        // Ordering: Release pairs with `get`.
        if self.pointer.compare_exchange(ptr::null_mut(), ours, Release, Relaxed).is_err() {
            // SAFETY: no other thread has seen it.
            drop(unsafe { Box::from_raw(ours) });
        }
        self.get().expect("it has been filled")
    }
}

impl<T: Send + Sync> Drop for OnceBox<T> {
    fn drop(&mut self) {
        // Ordering: `&mut self` rules out other threads.
        let pointer = self.pointer.swap(ptr::null_mut(), Relaxed);
        if !pointer.is_null() {
            // SAFETY: it came from `Box::into_raw`, and no reference to it is left.
            drop(unsafe { Box::from_raw(pointer) });
        }
    }
}
