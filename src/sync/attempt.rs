//! The types that describe an *attempt*, which is one try to push or pop an item.
//!
//! `fifo` makes single attempts. `wait` repeats an attempt that was refused.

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
}

/// How carefully an attempt must check the FIFO before it returns [`Refusal::WouldBlock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// `WouldBlock` may be wrong. The caller accepts this because it will make another attempt.
    Quick,
    /// `WouldBlock` must mean that the FIFO is open, and is really full or empty.
    Exact,
    /// Like `Exact`, for a task. The attempt never returns [`Refusal::Promised`], because a task
    /// can't block.
    InTask,
}

/// Why one attempt did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The FIFO is full, for a sender, or empty, for a receiver.
    WouldBlock,
    /// Another thread is in the middle of an operation that this attempt depends on. For example,
    /// it has reserved the next slot and has not yet filled it. No notification comes when that
    /// thread finishes, so the caller must retry.
    HalfFinished,
    /// Another thread changed this end first, so a new attempt may succeed at once.
    LostRace,
    /// On a rendezvous, a select's send arm is evaluating an item for this thread. The thread must
    /// wait for the item of this offer, and must not attempt any other operation.
    Promised(OfferKey),
    Closed,
}

/// Identifies an offer until it is withdrawn. An *offer* is the entry that a waiting sender or
/// receiver leaves in a rendezvous, so that the other end can complete the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OfferKey(pub u32);

/// The result of one attempt. `Ok` always means that the operation is complete.
pub type Attempt = Result<(), Refusal>;
