//! Finds the calls that have led to a step.
//!
//! `Location::caller` gives one place for all that a macro or a `#[track_caller]` function does, and no
//! place in the user's code for a destructor or a waker. Return addresses tell all of those apart, and
//! the driver looks them up in the debug information. It builds with frame pointers, so reading them
//! takes nanoseconds, where a backtrace takes microseconds.

#![allow(unsafe_code)]

use std::ptr;

use super::{coroutine, driver};
use crate::steps::Callers;

/// Enough for the engine's own calls and several wrappers.
pub const OF_A_STEP: usize = 16;
/// Each type around a value adds a call to its drop.
pub const OF_A_DROP: usize = 48;

/// At most `depth` of them, and none unless the driver wants them.
#[inline]
pub fn here(depth: usize) -> Callers {
    if driver::wants_callers() { walk(depth) } else { Callers::new() }
}

/// A frame pointer points to two words: the caller's frame pointer, and the return address.
#[inline(never)]
// SAFETY: a program has one engine, and nothing else has this name.
#[unsafe(export_name = "loom_explain_anchor")]
fn walk(depth: usize) -> Callers {
    let mut callers = Callers::with_capacity(depth);
    let (mut lowest, mut frame) = ((&raw const callers).addr(), frame_pointer());
    // Code from a library that has no frame pointers may have left anything in that register.
    while callers.len() < depth
        && frame > lowest
        && frame.is_multiple_of(align_of::<usize>())
        && coroutine::is_in_the_running_stack(frame.saturating_add(size_of::<[usize; 2]>() - 1))
        && coroutine::is_in_the_running_stack(lowest)
    {
        let words = ptr::with_exposed_provenance::<[usize; 2]>(frame);
        // SAFETY: it is aligned, and in the part of the running thread's stack that is in use.
        let [outer, return_address] = unsafe { words.read_volatile() };
        let offset = return_address.wrapping_sub((walk as *const ()).addr()).cast_signed();
        // A shared library is further away.
        callers.extend(i32::try_from(offset));
        (lowest, frame) = (frame, outer);
    }
    callers
}

/// Zero on any other processor, so that no callers are found.
#[inline(always)]
fn frame_pointer() -> usize {
    #[allow(unused_mut, unused_assignments)]
    let mut frame = 0;
    // SAFETY: it only copies a register.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("mov {}, rbp", out(reg) frame, options(nomem, nostack, preserves_flags));
    }
    // SAFETY: it only copies a register.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("mov {}, x29", out(reg) frame, options(nomem, nostack, preserves_flags));
    }
    frame
}
