//! The four kinds of FIFO that share the plain handles.

#![allow(unsafe_code)]

use std::time::Instant;

use super::item_cell::by_address;
use super::list::List;
use super::rendezvous::Rendezvous;
use super::ring::FastRing;
use super::{Fifo, Hold};
use crate::sync::attempt::{Attempt, Check, Refusal, Role};
use crate::sync::wait::wakers::Wakers;
use crate::sync::wait::{Readiness, Timer};

#[cfg_attr(loom_explain, expect(clippy::large_enum_variant, reason = "large atomics"))]
pub enum Kind<T> {
    Ring(FastRing<T>),
    List(List<T>),
    Rendezvous(Rendezvous<T>),
    /// It has no sender. The function makes its items.
    Timer(Timer, fn(Instant) -> T),
}

impl<T> Kind<T> {
    /// Only a ring's attempt is inlined into each caller, so the other kinds cost it one branch.
    #[inline(never)]
    fn attempt_out_of_line(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        match (self, role) {
            (Self::Ring(_), _) => unreachable!("a ring's attempt is inlined"),
            (Self::List(list), Role::Sender) => list.push(item),
            (Self::List(list), Role::Receiver) => list.pop(item, check),
            (Self::Rendezvous(rendezvous), _) => rendezvous.meet(role, item, check),
            (Self::Timer(timer, make), _) => timer.take().map(|due| *item = Some(make(due))),
        }
    }
}

/// None of these has a `local`.
impl<T> Fifo<T> for Kind<T> {
    type Local = ();

    fn new(capacity: usize) -> Self {
        match capacity {
            0 => Self::Rendezvous(Rendezvous::new()),
            usize::MAX => Self::List(List::new()),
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
            Self::Rendezvous(rendezvous) => rendezvous.meet_senders(items, limit, check),
            Self::Timer(timer, make) => timer.take().map(|due| items.push(make(due))),
        }
    }

    #[inline]
    fn hold(&self) -> Result<Hold, Refusal> {
        match self {
            Self::Ring(ring) => ring.hold().map(|()| Hold::Room),
            Self::Rendezvous(rendezvous) => rendezvous.promise().map(Hold::Partner),
            _ if self.is_closed() => Err(Refusal::Closed),
            _ => Ok(Hold::Room),
        }
    }

    #[inline]
    fn reserve(&self, receivers: &Wakers) -> Result<Hold, Refusal> {
        match self {
            Self::Rendezvous(rendezvous) => rendezvous.reserve(receivers).map(|()| Hold::Room),
            _ => self.hold(),
        }
    }

    #[inline]
    unsafe fn push_held(
        &self,
        (): &(),
        hold: &Hold,
        item: &mut Option<T>,
    ) -> Result<bool, Refusal> {
        match (self, hold) {
            // SAFETY: the caller says that the hold is from this ring.
            (Self::Ring(ring), _) => unsafe { ring.push_held(item) },
            (Self::Rendezvous(rendezvous), &Hold::Partner(key)) => rendezvous.deliver(key, item),
            (Self::Rendezvous(rendezvous), Hold::Room) => rendezvous.end_permit(item),
            _ => self.attempt_out_of_line(Role::Sender, item, Check::Exact),
        }?;
        Ok(false)
    }

    unsafe fn release(&self, hold: &Hold) -> Attempt {
        match (self, hold) {
            (Self::Ring(ring), _) => ring.release(),
            (Self::Rendezvous(rendezvous), &Hold::Partner(key)) => {
                rendezvous.deliver(key, &mut None)
            }
            (Self::Rendezvous(rendezvous), Hold::Room) => rendezvous.end_permit(&mut None),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        if let Self::Rendezvous(rendezvous) = self { Some(rendezvous) } else { None }
    }

    fn close(&self) -> bool {
        match self {
            Self::Ring(ring) => ring.ends.close(),
            Self::List(list) => list.close(),
            Self::Rendezvous(rendezvous) => rendezvous.close(),
            Self::Timer(timer, _) => timer.close(),
        }
    }

    fn is_closed(&self) -> bool {
        match self {
            Self::Ring(ring) => ring.ends.is_closed(),
            Self::List(list) => list.is_closed(),
            Self::Rendezvous(rendezvous) => rendezvous.is_closed(),
            Self::Timer(timer, _) => timer.is_closed(),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Ring(ring) => ring.ends.len(),
            Self::List(list) => list.len(),
            Self::Timer(timer, _) => timer.len(),
            Self::Rendezvous(rendezvous) => rendezvous.len(),
        }
    }

    fn capacity(&self) -> usize {
        match self {
            Self::Ring(ring) => ring.capacity(),
            Self::List(_) => usize::MAX,
            Self::Timer(timer, _) => usize::from(!timer.is_never),
            Self::Rendezvous(_) => 0,
        }
    }
}

impl<T> Readiness for Kind<T> {
    #[inline]
    fn would_block(&self, role: Role) -> bool {
        match self {
            Self::Ring(ring) => ring.ends.would_block(role),
            Self::List(list) => list.would_block(role),
            Self::Rendezvous(rendezvous) => rendezvous.would_block(role),
            Self::Timer(timer, _) => role == Role::Sender || timer.would_block(),
        }
    }

    #[inline]
    fn lacks_room(&self, receivers: &Wakers) -> bool {
        match self {
            Self::Rendezvous(rendezvous) => rendezvous.lacks_room(receivers),
            _ => self.would_block(Role::Sender),
        }
    }

    fn has_held_room(&self) -> bool {
        match self {
            Self::Ring(ring) => ring.ends.has_held_room(),
            Self::Rendezvous(rendezvous) => rendezvous.has_held_room(),
            Self::List(_) | Self::Timer(..) => false,
        }
    }

    #[inline]
    fn timer(&self) -> Option<&Timer> {
        if let Self::Timer(timer, _) = self { Some(timer) } else { None }
    }
}
