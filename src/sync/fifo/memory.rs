//! Allocates a FIFO's slices. If there is no memory for one, these panic rather than abort.

#![allow(unsafe_code)]

use std::alloc::{self, Layout, LayoutError};
use std::ptr;

const TOO_LARGE: &str = "the channel's capacity is too large";

#[track_caller]
pub fn allocate<E>(length: usize, element: impl FnMut(usize) -> E) -> Box<[E]> {
    let mut elements = Vec::new();
    if let Err(error) = elements.try_reserve_exact(length) {
        panic!("{TOO_LARGE}: {error}");
    }
    elements.extend((0..length).map(element));
    elements.into_boxed_slice()
}

/// Like [`allocate`], but it writes nothing, so the pages of a large slice stay untouched. If `E`
/// is aligned to more than 16 bytes, the system allocator clears them all the same.
///
/// # Safety
/// `E` has a size, and `length` isn't zero. Outside loom, zeroed bytes must be a valid `E`, and mean
/// the same as what `element` returns.
#[track_caller]
pub unsafe fn allocate_zeroed<E>(length: usize, element: impl FnMut(usize) -> E) -> Box<[E]> {
    // Loom's atomics are not plain numbers.
    if cfg!(loom) {
        return allocate(length, element);
    }
    // SAFETY: the size is not zero.
    let start = unsafe { zeroed_bytes(Layout::array::<E>(length)) }.cast::<E>();
    // SAFETY: the global allocator gave it this slice's layout, and zeroes are valid.
    unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(start, length)) }
}

/// # Safety
/// The size is not zero.
#[track_caller]
unsafe fn zeroed_bytes(layout: Result<Layout, LayoutError>) -> *mut u8 {
    let Ok(layout) = layout else { panic!("{TOO_LARGE}: its size overflows") };
    // SAFETY: the caller says so.
    let start = unsafe { alloc::alloc_zeroed(layout) };
    assert!(!start.is_null(), "{TOO_LARGE}: no memory for {} bytes", layout.size());
    start
}
