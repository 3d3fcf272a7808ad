//! A model checker with the interface of [loom](https://docs.rs/loom) 0.5 to 0.7.
//!
//! [`model`](fn@model) runs a closure again and again, with each schedule of its threads and each value
//! that the memory model lets a load read. `loom-explain` carries this crate as source, and builds it in
//! loom's place. `docs/engine.md` says how it works, and in which order to read it.

pub mod alloc;
pub mod cell;
pub mod future;
pub mod lazy_static;
pub mod model;
mod runtime;
#[allow(dead_code, missing_docs, reason = "the rest is for the program that reads the traces")]
mod steps;
pub mod sync;
pub mod thread;

pub use model::model;
pub use runtime::clock::MAX_THREADS;

/// In place of `std::hint`.
pub mod hint {
    pub use crate::thread::yield_now as spin_loop;

    /// Panics, where std's has undefined behaviour.
    ///
    /// # Safety
    ///
    /// It is always safe to call. It is `unsafe` only because std's is.
    #[allow(unsafe_code)]
    #[track_caller]
    pub unsafe fn unreachable_unchecked() -> ! {
        unreachable!("unreachable_unchecked was reached!");
    }
}

/// Adds a row to the trace, for something that the running thread does at `site`.
#[doc(hidden)]
pub fn note(site: &'static std::panic::Location<'static>, text: &'static str) {
    runtime::with(|execution| execution.record(site, None, steps::Action::Note(text)));
}

/// From here on, the search tries alternatives again. See [`stop_exploring`].
pub fn explore() {
    runtime::with(|execution| execution.set_exploring(true));
}

/// Until [`explore`], the search takes only its first choice of each thread and each value.
pub fn stop_exploring() {
    runtime::with(|execution| execution.set_exploring(false));
}

/// As [`stop_exploring`], for all the rest of this execution.
pub fn skip_branch() {
    runtime::with(|execution| {
        execution.is_skipping = true;
        execution.set_exploring(false);
    });
}
