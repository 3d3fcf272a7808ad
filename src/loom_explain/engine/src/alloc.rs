//! Allocations that an execution must free.

#![allow(unsafe_code)]

pub use std::alloc::Layout;
use std::panic::Location;

use crate::runtime::leaks::{Kind, MustDrop};
use crate::runtime::with;

#[track_caller]
fn track(block: *mut u8) -> *mut u8 {
    let site = Location::caller();
    with(|execution| {
        execution.has_checked = true;
        execution.allocations.add(Kind::Allocation, site, block.addr(), None)
    });
    block
}

/// # Safety
///
/// As for [`std::alloc::alloc`].
#[track_caller]
pub unsafe fn alloc(layout: Layout) -> *mut u8 {
    // SAFETY: the caller promises the same.
    track(unsafe { std::alloc::alloc(layout) })
}

/// # Safety
///
/// As for [`std::alloc::alloc_zeroed`].
#[track_caller]
pub unsafe fn alloc_zeroed(layout: Layout) -> *mut u8 {
    // SAFETY: the caller promises the same.
    track(unsafe { std::alloc::alloc_zeroed(layout) })
}

/// # Safety
///
/// As for [`std::alloc::dealloc`].
#[track_caller]
pub unsafe fn dealloc(block: *mut u8, layout: Layout) {
    let site = Location::caller();
    let was_allocated = with(|execution| {
        execution.note_free(site, None, block.addr()..block.addr() + layout.size());
        execution.allocations.free_at(block.addr())
    });
    assert!(
        was_allocated,
        "pointer not tracked: it was freed before, or is not from `loom::alloc`"
    );
    // SAFETY: the caller promises the same.
    unsafe { std::alloc::dealloc(block, layout) }
}

/// A value that must be dropped before the execution ends.
#[derive(Debug)]
pub struct Track<T> {
    value: T,
    _must_drop: MustDrop,
}

#[allow(missing_docs, reason = "they are as in loom")]
impl<T> Track<T> {
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self { value, _must_drop: MustDrop::new(Kind::Allocation, Location::caller()) }
    }

    pub fn get_ref(&self) -> &T {
        &self.value
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }

    pub fn into_inner(self) -> T {
        self.value
    }
}
