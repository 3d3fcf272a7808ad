//! What the channels ask of the FIFO under them, and how one attempt on it can end.

pub mod item_cell;
pub mod kind;
pub mod list;
pub mod rendezvous;
pub mod ring;

/// Which end of a FIFO a thread or a task is at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Sender,
    Receiver,
}

impl Role {
    #[inline]
    pub fn other(self) -> Self {
        match self {
            Self::Sender => Self::Receiver,
            Self::Receiver => Self::Sender,
        }
    }

    /// Whether a sender's item has gone, or a receiver's has come.
    pub fn has_moved<T>(self, item: &Option<T>) -> bool {
        item.is_some() == (self == Self::Receiver)
    }
}

/// How sure an attempt must be before it answers [`Refusal::WouldBlock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// It may be wrong, because another attempt will follow.
    Quick,
    /// The FIFO must really be full or empty, and open.
    Exact,
}

/// Why one attempt did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The FIFO is full, for a sender, or empty, for a receiver.
    WouldBlock,
    /// Another thread has reserved the next slot and has not finished with it. No notify will say
    /// when it has.
    HalfFinished,
    /// Another thread changed this end first, so a new attempt may succeed at once.
    LostRace,
    Closed,
}

/// How one attempt ended.
pub type Attempt = Result<(), Refusal>;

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
/// The calls that take a `local` are sound only with one that this FIFO's [`attach`](Self::attach)
/// gave, and that has not been detached. `channel::Handle` keeps the two together.
pub trait Fifo<T> {
    /// What each handle keeps to itself.
    type Local;

    /// Panics if the FIFO can't have this capacity.
    #[track_caller]
    fn new(capacity: usize) -> Self;

    fn attach(&self) -> Self::Local;

    fn detach(&self, _local: &Self::Local) {}

    /// Moves the item out of `item`, which must be `Some`. A refusal leaves it there.
    fn push(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Like an exact [`push`](Self::push), but a full FIFO gives up its oldest item, which is left
    /// in `item`.
    fn force_push(&self, local: &Self::Local, item: &mut Option<T>) -> Attempt;

    /// Moves the oldest item into `item`.
    fn pop(&self, local: &Self::Local, item: &mut Option<T>, check: Check) -> Attempt;

    /// Appends the oldest items to `items`: at least one, and at most `limit`, which isn't zero.
    /// `items` has room for one, and this takes no more than it can make room for.
    fn pop_many(
        &self,
        local: &Self::Local,
        items: &mut Vec<T>,
        limit: usize,
        check: Check,
    ) -> Attempt;

    /// Whether an exact attempt in this role would give [`Refusal::WouldBlock`]. It may wrongly say
    /// no, but only while another thread is changing the FIFO.
    fn would_block(&self, role: Role) -> bool;

    /// Refuses all later pushes. Returns false if the FIFO was closed already.
    fn close(&self) -> bool;

    fn is_closed(&self) -> bool;

    fn len(&self) -> usize;

    fn capacity(&self) -> usize;
}
