//! What a channel runs on. A FIFO makes one attempt at a time, and leaves the waiting to `wait`.
//!
//! | Channel | FIFO |
//! |---|---|
//! | `bounded(n)` | `ring::fast` |
//! | `bounded(0)` | `rendezvous` |
//! | `unbounded()` | `list` |
//! | `after`, `at`, `tick`, `never` | none, but `wait::Timer` |
//! | `lock_free(n)` | `ring::lock_free` |
//!
//! The first four share one pair of handles, so `kind` chooses among them at run time.

mod item_cell;
mod kind;
pub mod list;
mod memory;
mod rendezvous;
pub mod ring;

pub use item_cell::by_address;
pub use kind::Kind;
pub use rendezvous::Rendezvous;

use super::attempt::{Attempt, Check, OfferKey, Refusal};
use super::wait::Readiness;
use super::wait::wakers::Wakers;

/// About how much a FIFO keeps for later use, of memory whose size depends on the type of its items.
const SPARE_BYTES: usize = 64 * 1024;

/// The right of a permit to send one item, which is yet to be made. It must be used or released.
#[must_use]
pub enum Hold {
    /// No other sender can take this room.
    Room,
    /// On a rendezvous, a receiver has come for a send arm, which shares this offer with it.
    Partner(OfferKey),
}

/// A FIFO that never waits for room or for an item: a push or a pop is one attempt.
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
/// A `hold` must come from this FIFO too, and must not have been used up or released. Those are the
/// conditions of the unsafe methods. `channel::Handle` keeps the first, and `channel::Permit` the second.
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

    /// Like an exact [`push`](Self::push) whose item comes later.
    fn hold(&self) -> Result<Hold, Refusal>;

    /// The same, for a hold that may last for any time. `receivers` is their table of wakers.
    fn reserve(&self, _receivers: &Wakers) -> Result<Hold, Refusal> {
        self.hold()
    }

    /// Pushes by the right that `hold` gives, which is then used up. A refusal changes nothing, and is
    /// never `WouldBlock`. Returns whether it has also freed room, so that the senders must be notified.
    unsafe fn push_held(
        &self,
        local: &Self::Local,
        hold: &Hold,
        item: &mut Option<T>,
    ) -> Result<bool, Refusal>;

    /// Gives a hold up. It may be refused as [`push_held`](Self::push_held) may.
    unsafe fn release(&self, hold: &Hold) -> Attempt;

    /// For a FIFO whose waiters leave offers.
    fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        None
    }

    /// Refuses all later pushes. Returns false if the FIFO was closed already.
    fn close(&self) -> bool;

    fn is_closed(&self) -> bool;

    fn len(&self) -> usize;

    fn capacity(&self) -> usize;
}
