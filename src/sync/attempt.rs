//! One attempt to move an item: who makes it, and how it can end. `fifo` makes attempts, and `wait`
//! repeats them.

use std::time::Instant;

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

/// How sure an attempt must be before it answers [`Refusal::WouldBlock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// It may be wrong, because another attempt will follow.
    Quick,
    /// The FIFO must really be full or empty, and open.
    Exact,
    /// The same, for a task. It is never [`Refusal::Promised`].
    InTask,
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
    /// On a rendezvous, a select is making an item for this thread. The thread must wait for that
    /// offer, and do nothing else.
    Promised(OfferKey),
    Closed,
}

/// Names an offer until it is withdrawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OfferKey(pub u32);

/// How one attempt ended. `Ok` always means that it has done its work.
pub type Attempt = Result<(), Refusal>;

/// What the waiting code can ask of a FIFO without knowing the type of its items.
pub trait Readiness {
    /// Whether an exact attempt in this role would give [`Refusal::WouldBlock`]. It may wrongly say
    /// no, but only while another thread is changing the FIFO.
    fn would_block(&self, role: Role) -> bool;

    /// For a timer: when its next item is due. No notify will say so.
    fn due(&self) -> Option<Instant> {
        None
    }

    /// Tells a timer that a thread is going to sleep until then, and waits for nothing else.
    fn expect_a_receiver(&self) {}
}
