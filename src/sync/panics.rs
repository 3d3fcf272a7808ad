//! Keeps a panic in somebody else's code from leaving a channel's work half done.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and discards its panic. The panic hook has reported it by then.
#[inline]
pub fn contain(work: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
        && let Err(another) = catch_unwind(AssertUnwindSafe(|| drop(payload)))
    {
        // A payload's destructor has panicked with a new payload. That could go on for ever.
        mem::forget(another);
    }
}
