//! The three kinds of channel that share the plain handles.

use crate::sync::fifo::list::List;
use crate::sync::fifo::rendezvous::Rendezvous;
use crate::sync::fifo::ring::FastRing;
use crate::sync::fifo::{Attempt, Check, Fifo, Refusal, Role};

pub enum Kind<T> {
    Ring(FastRing<T>),
    List(List<T>),
    Rendezvous(Rendezvous<T>),
}

impl<T> Fifo<T> for Kind<T> {
    type Local = ();

    fn new(capacity: usize) -> Self {
        match capacity {
            0 => Self::Rendezvous(Rendezvous::new()),
            _ => Self::Ring(FastRing::new(capacity)),
        }
    }

    fn attach(&self) {}

    #[inline(always)]
    fn push(&self, (): &(), item: &mut Option<T>, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.push(&(), item, check),
            Self::List(list) => list.push(item),
            Self::Rendezvous(rendezvous) => rendezvous.meet(Role::Sender, item),
        }
    }

    fn force_push(&self, (): &(), item: &mut Option<T>) -> Attempt {
        match self {
            Self::Ring(ring) => ring.force_push(&(), item),
            // With no room at all, the new item is the oldest one too.
            _ => match self.push(&(), item, Check::Exact) {
                Err(Refusal::WouldBlock) => Ok(()),
                other => other,
            },
        }
    }

    #[inline(always)]
    fn pop(&self, (): &(), item: &mut Option<T>, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.pop(&(), item, check),
            Self::List(list) => list.pop(item, check),
            Self::Rendezvous(rendezvous) => rendezvous.meet(Role::Receiver, item),
        }
    }

    fn pop_many(&self, (): &(), items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.pop_many(&(), items, limit, check),
            Self::List(list) => list.pop_many(items, limit, check),
            Self::Rendezvous(rendezvous) => rendezvous.meet_senders(items, limit),
        }
    }

    fn would_block(&self, role: Role) -> bool {
        match self {
            Self::Ring(ring) => ring.would_block(role),
            Self::List(list) => list.would_block(role),
            Self::Rendezvous(rendezvous) => rendezvous.would_block(role),
        }
    }

    fn close(&self) -> bool {
        match self {
            Self::Ring(ring) => ring.close(),
            Self::List(list) => list.close(),
            Self::Rendezvous(rendezvous) => rendezvous.close(),
        }
    }

    fn is_closed(&self) -> bool {
        match self {
            Self::Ring(ring) => ring.is_closed(),
            Self::List(list) => list.is_closed(),
            Self::Rendezvous(rendezvous) => rendezvous.is_closed(),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Ring(ring) => ring.len(),
            Self::List(list) => list.len(),
            Self::Rendezvous(_) => 0,
        }
    }

    fn capacity(&self) -> usize {
        match self {
            Self::Ring(ring) => ring.capacity(),
            Self::List(_) => usize::MAX,
            Self::Rendezvous(_) => 0,
        }
    }
}
