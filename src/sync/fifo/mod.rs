//! What a channel runs on. A FIFO makes one attempt at a time, and leaves the waiting to `wait`.
//!
//! | Channel | FIFO |
//! |---|---|
//! | `bounded(n)` | `ring::fast` |
//! | `bounded(0)` | `rendezvous` |
//! | `unbounded()` | `list` |
//! | `lock_free(n)` | `ring::lock_free` |
//!
//! The first three share one pair of handles, so `kind` chooses among them at run time.

mod item_cell;
mod kind;
pub mod list;
mod rendezvous;
pub mod ring;

pub use item_cell::by_address;
pub use kind::Kind;
pub use rendezvous::Rendezvous;

use super::attempt::{Attempt, Check, Readiness};

/// About how much a FIFO keeps for later use, of memory whose size depends on the type of its items.
const SPARE_BYTES: usize = 64 * 1024;

/// A FIFO that never waits: a push or a pop is one attempt.
///
/// Each push, pop and close takes effect at one SeqCst read-modify-write, so the caller can look
/// for waiters afterwards without a fence.
///
/// Items are passed by reference, because an unoptimised build copies a value into every frame
/// that it passes through, and a large one would overflow the stack.
///
/// A FIFO doesn't drop the items that are left in it. Its last receiver must pop them.
///
/// # Safety
/// A `local` must come from this FIFO's [`attach`](Self::attach), and must not have been detached.
/// That is the condition of each unsafe method. `channel::Handle` keeps the two together.
#[allow(unsafe_code, clippy::missing_safety_doc)]
pub trait Fifo<T>: Readiness {
    /// What each handle keeps to itself.
    type Local;

    /// Panics if the FIFO can't have this capacity.
    #[track_caller]
    fn new(capacity: usize) -> Self;

    fn attach(&self) -> Self::Local;

    unsafe fn detach(&self, _local: &Self::Local) {}

    /// Moves the item out of `item`, which must be `Some`. A refusal leaves it there.
    unsafe fn push(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Like an exact [`push`](Self::push), but a full FIFO gives up its oldest item, which is left
    /// in `item`.
    unsafe fn force_push(&self, local: &Self::Local, item: &mut Option<T>) -> Attempt;

    /// Moves the oldest item into `item`.
    unsafe fn pop(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Appends the oldest items to `items`: at least one, and at most `limit`, which isn't zero.
    /// `items` has room for one, and this takes no more than it can make room for.
    unsafe fn pop_many(
        &self,
        local: &Self::Local,
        items: &mut Vec<T>,
        limit: usize,
        check: Check,
    ) -> Attempt;

    /// Where a caller that has to wait can leave an offer.
    fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        None
    }

    /// Refuses all later pushes. Returns false if the FIFO was closed already.
    fn close(&self) -> bool;

    fn is_closed(&self) -> bool;

    fn len(&self) -> usize;

    fn capacity(&self) -> usize;
}
