//! A `Box` whose memory is not reused within an execution.
//!
//! Code that compares addresses then takes the same path whenever the checker repeats an execution, and a
//! read of a dropped value shows as a race, and not as a crash.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::{alloc, boxed};

use super::execution::{reset_by, thread_number};

std::thread_local!(static FREED: RefCell<Vec<Memory>> = reset_by(|| drop(FREED.take())));

struct Memory(*mut u8, alloc::Layout);

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: a box allocated this, and its value has been dropped.
        unsafe { alloc::dealloc(self.0, self.1) };
    }
}

pub struct Box<T>(*mut T);

impl<T> Box<T> {
    pub fn new(value: T) -> Self {
        const { assert!(size_of::<T>() > 0) };
        // This frees the memory of the last execution.
        thread_number();
        Self(boxed::Box::into_raw(boxed::Box::new(value)))
    }

    pub fn into_raw(this: Self) -> *mut T {
        ManuallyDrop::new(this).0
    }

    pub unsafe fn from_raw(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

impl<T> Deref for Box<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the box owns its value.
        unsafe { &*self.0 }
    }
}

impl<T> Drop for Box<T> {
    fn drop(&mut self) {
        let memory = Memory(self.0.cast(), alloc::Layout::new::<T>());
        FREED.with_borrow_mut(|freed| freed.push(memory));
        // SAFETY: the box owns its value.
        unsafe { self.0.drop_in_place() };
    }
}
