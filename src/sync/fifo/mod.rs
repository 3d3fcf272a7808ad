//! The FIFO queues that store the items of a channel.
//!
//! | Channel | FIFO |
//! |---|---|
//! | `bounded(n)` | `ring::fast` |
//! | `bounded(0)` | `rendezvous` |
//! | `unbounded()` | `list` |
//! | `after`, `at`, `tick`, `never` | `wait::Timer`, which stores only a due time |
//! | `lock_free(n)` | `ring::lock_free` |
//!
//! The first four rows have the same handle types, so `kind` chooses among them at run time.
//!
//! A push or a pop makes one attempt. If the FIFO is full or empty, the call returns a [`Refusal`],
//! and `wait` decides how to wait for the next attempt. A FIFO can still block its caller in these
//! cases:
//!
//! - A rendezvous and a timer take a mutex in each operation.
//! - The lock-free ring takes a mutex when a handle is created or dropped.
//! - A thread that receives on a rendezvous may sleep until a send arm has evaluated its item. This
//!   happens in `Rendezvous::take_promised_item`, which `pop_many` also calls.
//!
//! The fast ring has a lock on its tail, for permits and `force_push`. An attempt that finds the
//! tail locked doesn't wait: it returns [`Refusal::HalfFinished`].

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

/// The approximate limit on the unused item storage that a FIFO keeps for reuse.
const SPARE_BYTES: usize = 64 * 1024;

/// A permit's right to send one item later. A hold must be either used or released.
#[must_use]
pub enum Hold {
    /// Room for one item, which no other sender can take.
    Room,
    /// On a rendezvous, a send arm has been paired with a receiver. The two share this offer.
    Partner(OfferKey),
}

/// A queue on which each push or pop is one attempt, which may be refused. The module's
/// documentation lists the cases in which a call can block.
///
/// Each push, pop and close takes effect at one SeqCst read-modify-write, or under a mutex that a
/// waiter's last check also takes. So the caller can check for waiters afterwards without a fence.
///
/// Items are passed by reference. An unoptimised build copies a value into every stack frame that
/// it passes through, so a large item passed by value would overflow the stack.
///
/// A FIFO doesn't drop the items that are left in it. Its last receiver must pop them.
///
/// # Safety
/// The unsafe methods have two conditions:
///
/// - A `local` must come from this FIFO's [`attach`](Self::attach), and must not have been
///   detached. `channel::Handle` ensures this.
/// - A `hold` must come from this FIFO, and must not have been used or released. `channel::Permit`
///   ensures this.
#[allow(unsafe_code, clippy::missing_safety_doc)]
pub trait Fifo<T>: Readiness {
    /// The state that each handle owns and doesn't share.
    type Local;

    /// Panics if the FIFO can't have this capacity.
    #[track_caller]
    fn new(capacity: usize) -> Self;

    fn attach(&self) -> Self::Local;

    unsafe fn detach(&self, _local: &Self::Local) {}

    /// Moves the item out of `item`, which must be `Some`. A refusal leaves `item` unchanged.
    unsafe fn push(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Like [`push`](Self::push) with [`Check::Exact`], but a full FIFO removes its oldest item and
    /// leaves that in `item`.
    unsafe fn force_push(&self, local: &Self::Local, item: &mut Option<T>) -> Attempt;

    /// Moves the oldest item into `item`.
    unsafe fn pop(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Appends the oldest items to `items`: at least one, and at most `limit`. `limit` must not be
    /// zero, and `items` must have spare capacity for one item. The batch ends early if `items`
    /// can't grow.
    unsafe fn pop_many(
        &self,
        local: &Self::Local,
        items: &mut Vec<T>,
        limit: usize,
        check: Check,
    ) -> Attempt;

    /// Reserves room for the item of a send arm. The check for room is exact, as with
    /// [`Check::Exact`].
    fn hold(&self) -> Result<Hold, Refusal>;

    /// Like [`hold`](Self::hold), for a permit that the user may keep for any time. `receivers` is
    /// the receivers' table of wakers.
    fn reserve(&self, _receivers: &Wakers) -> Result<Hold, Refusal> {
        self.hold()
    }

    /// Pushes `item` into the room of `hold`, which uses the hold up. A refusal changes nothing,
    /// and is never `WouldBlock`. Returns whether the push also freed room, in which case the
    /// caller must notify the senders.
    unsafe fn push_held(
        &self,
        local: &Self::Local,
        hold: &Hold,
        item: &mut Option<T>,
    ) -> Result<bool, Refusal>;

    /// Releases a hold without a push. The possible refusals are those of
    /// [`push_held`](Self::push_held).
    unsafe fn release(&self, hold: &Hold) -> Attempt;

    /// Returns the FIFO as a rendezvous, if it is one. Only a rendezvous accepts offers.
    fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        None
    }

    /// Refuses all later pushes. Returns false if the FIFO was closed already.
    fn close(&self) -> bool;

    fn is_closed(&self) -> bool;

    fn len(&self) -> usize;

    fn capacity(&self) -> usize;
}
