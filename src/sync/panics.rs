//! Keeps a panic in somebody else's code from leaving a channel's work half done.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{mem, thread};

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

/// Calls `step` until it returns false, even if it panics. Then it passes on the first panic, unless
/// this thread is unwinding already: a second panic would abort the process.
pub fn repeat_despite_panics(step: &mut dyn FnMut() -> bool) {
    let mut first_panic = None;
    loop {
        match catch_unwind(AssertUnwindSafe(&mut *step)) {
            Ok(true) => {}
            Ok(false) => return first_panic.map_or((), |payload| resume_unwind(payload)),
            Err(payload) if first_panic.is_none() && !thread::panicking() => {
                first_panic = Some(payload);
            }
            Err(payload) => contain(|| drop(payload)),
        }
    }
}
