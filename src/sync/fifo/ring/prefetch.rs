//! A prefetch, which starts moving a cache line to this core before it is needed.
//!
//! On x86 a CAS waits for the thread's earlier stores, so a ring's cache misses would otherwise
//! come one at a time. A prefetch changes no result. On other processors, and under loom, it does
//! nothing.

#![allow(unsafe_code)]

/// How far ahead to fetch. The other end is rarely this close in a ring of [`LARGE_RING`] slots.
const BYTES_AHEAD: usize = 256;

/// In a smaller ring, a prefetch mostly takes away a line that the other end is using.
const LARGE_RING: usize = 128;

/// Whether one ring prefetches.
#[derive(Clone, Copy)]
pub struct Prefetch(bool);

impl Prefetch {
    pub fn for_capacity(capacity: usize) -> Self {
        Self(capacity >= LARGE_RING)
    }

    /// Fetches what lies a little beyond `slot`. Both ends write slots, so both fetch for writing.
    #[inline(always)]
    pub fn beyond<S>(self, slot: &S) {
        if self.0 {
            for_writing(std::ptr::from_ref(slot).wrapping_byte_add(BYTES_AHEAD));
        }
    }
}

/// `address` need not be valid.
#[inline(always)]
fn for_writing<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(any(loom, miri))))]
    // SAFETY: a prefetch never faults and changes no memory. Intel processors that lack this one
    // treat it as a no-op, apart from the earliest 64-bit Pentium 4s, which stop the program.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}
