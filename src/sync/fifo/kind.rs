//! The three kinds of FIFO that share the plain handles.

#![allow(unsafe_code)]

use super::Fifo;
use super::item_cell::by_address;
use super::list::List;
use super::rendezvous::Rendezvous;
use super::ring::FastRing;
use crate::sync::attempt::{Attempt, Check, Readiness, Refusal, Role};

pub enum Kind<T> {
    Ring(FastRing<T>),
    List(List<T>),
    Rendezvous(Rendezvous<T>),
}

impl<T> Kind<T> {
    /// Only a ring's attempt is inlined into each caller, so the other kinds cost it one branch.
    #[inline(never)]
    fn attempt_out_of_line(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        match (self, role) {
            (Self::Ring(_), _) => unreachable!("a ring's attempt is inlined"),
            (Self::List(list), Role::Sender) => list.push(item),
            (Self::List(list), Role::Receiver) => list.pop(item, check),
            (Self::Rendezvous(rendezvous), _) => rendezvous.meet(role, item),
        }
    }
}

/// None of these has a `local`, so they have no condition.
impl<T> Fifo<T> for Kind<T> {
    type Local = ();

    fn new(capacity: usize) -> Self {
        match capacity {
            0 => Self::Rendezvous(Rendezvous::new()),
            _ => Self::Ring(FastRing::new(capacity)),
        }
    }

    fn attach(&self) {}

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn push(&self, (): &(), item: &mut Option<T>, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.push(item, check),
            _ => by_address(item, |item| self.attempt_out_of_line(Role::Sender, item, check)),
        }
    }

    unsafe fn force_push(&self, (): &(), item: &mut Option<T>) -> Attempt {
        match self {
            Self::Ring(ring) => ring.force_push(item),
            // With no room at all, the new item is the oldest one too.
            _ => match self.attempt_out_of_line(Role::Sender, item, Check::Exact) {
                Err(Refusal::WouldBlock) => Ok(()),
                other => other,
            },
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn pop(&self, (): &(), item: &mut Option<T>, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.pop(item, check),
            _ => by_address(item, |item| self.attempt_out_of_line(Role::Receiver, item, check)),
        }
    }

    unsafe fn pop_many(&self, (): &(), items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        match self {
            Self::Ring(ring) => ring.pop_many(items, limit, check),
            Self::List(list) => list.pop_many(items, limit, check),
            Self::Rendezvous(rendezvous) => rendezvous.meet_senders(items, limit),
        }
    }

    fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        if let Self::Rendezvous(rendezvous) = self { Some(rendezvous) } else { None }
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

impl<T> Readiness for Kind<T> {
    fn would_block(&self, role: Role) -> bool {
        match self {
            Self::Ring(ring) => ring.would_block(role),
            Self::List(list) => list.would_block(role),
            Self::Rendezvous(rendezvous) => rendezvous.would_block(role),
        }
    }
}
