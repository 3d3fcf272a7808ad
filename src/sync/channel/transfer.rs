//! One send or receive that can wait without holding its thread. Futures and selects are built on it.
//!
//! It goes round three steps: *attempt*, *register* for a wake-up, and *unregister*. An item moves
//! only in an attempt, and nothing points into a transfer. So dropping one loses nothing, and
//! forgetting one is sound. (The exception is an offer on a rendezvous, which the other side may
//! complete. Unregistering then says so.)
//!
//! **The rule for wake-ups.** Each operation wakes one waiter. A transfer that was woken holds that
//! wake-up until it has either moved an item, or registered again and found that it still must
//! wait. If it stops before that, or is given a second, it passes one on.

use std::borrow::Borrow;
use std::marker::PhantomData;
use std::mem;

use super::flavor::Flavor;
use super::handle::Handle;
use crate::sync::fifo::rendezvous::Key;
use crate::sync::fifo::{Attempt, Check, Fifo, Refusal, Role};
use crate::sync::wait::blocking::WaitingEnd;
use crate::sync::wait::signal::Waiter;
use crate::sync::wait::wakers::Ticket;

/// `H` is a handle, or a reference to one.
pub struct Transfer<T, F: Flavor, H: Borrow<Handle<T, F>>> {
    handle: H,
    /// What is still to be sent, or what has been received. Once the transfer has ended, this alone
    /// tells success from "closed".
    pub item: Option<T>,
    registration: Option<Place>,
    holds_a_wake_up: bool,
    flavor: PhantomData<fn() -> F>,
}

/// Where a transfer waits.
enum Place {
    Waker(Ticket),
    Offer(Key),
}

/// A transfer, whatever its item and its channel.
pub trait Steps {
    /// `Ok` means that the transfer has ended: its item has moved, or the channel is closed.
    fn attempt(&mut self, check: Check) -> Attempt;

    /// Asks for a wake-up. False means that an attempt may now succeed, so the caller must not wait.
    /// Either way, it must unregister before its next attempt.
    fn register(&mut self, waiter: Waiter) -> bool;

    /// Returns whether the other side of a rendezvous has completed the transfer.
    fn unregister(&mut self) -> bool;

    /// Gives up waiting, and passes on any wake-up. Returns what `unregister` does.
    fn cancel(&mut self) -> bool;

    fn own_end(&self) -> &WaitingEnd;

    fn other_end(&self) -> &WaitingEnd;

    /// As [`Blocking::polled_capacity`](crate::sync::wait::blocking::Blocking::polled_capacity).
    fn polled_capacity(&self) -> Option<usize>;
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Transfer<T, F, H> {
    #[inline(always)]
    pub fn new(handle: H, item: Option<T>) -> Self {
        Self { handle, item, registration: None, holds_a_wake_up: false, flavor: PhantomData }
    }

    #[inline(always)]
    pub fn handle(&self) -> &Handle<T, F> {
        self.handle.borrow()
    }

    /// [`Steps::attempt`], for a caller that knows the handle's role.
    #[inline(always)]
    pub fn attempt_as(&mut self, role: Role, check: Check) -> Attempt {
        let handle = self.handle.borrow();
        match handle.attempt(role, &mut self.item, check) {
            Ok(()) => _ = handle.blocking().waiters(role.other()).notify(1),
            Err(Refusal::Closed) => {}
            refused => return refused,
        }
        self.holds_a_wake_up = false;
        Ok(())
    }
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Steps for Transfer<T, F, H> {
    #[inline]
    fn attempt(&mut self, check: Check) -> Attempt {
        self.attempt_as(self.handle().role, check)
    }

    #[inline]
    fn register(&mut self, waiter: Waiter) -> bool {
        let handle = self.handle.borrow();
        let is_receiving_task = matches!((handle.role, &waiter), (Role::Receiver, Waiter::Task(_)));
        if let Some(rendezvous) = handle.rendezvous().filter(|_| !is_receiving_task) {
            let key = rendezvous.offer(handle.role, &mut self.item, waiter);
            self.registration = key.map(Place::Offer);
            if self.registration.is_some() {
                // Receiving tasks leave no offers, so they must be told of this one.
                self.other_end().wakers.wake(1);
            }
            return self.registration.is_some();
        }
        let ticket = self.own_end().wakers.arm(waiter.into_waker());
        self.registration = Some(Place::Waker(ticket));
        let must_wait = handle.fifo().would_block(handle.role);
        if must_wait {
            self.holds_a_wake_up = false;
        }
        must_wait
    }

    #[inline]
    fn unregister(&mut self) -> bool {
        let handle = self.handle.borrow();
        match (self.registration.take(), handle.rendezvous()) {
            (Some(Place::Offer(key)), Some(rendezvous)) => {
                rendezvous.withdraw(handle.role, key, &mut self.item)
            }
            (Some(Place::Waker(ticket)), _) => {
                let was_woken = !self.own_end().wakers.disarm(ticket);
                if was_woken && self.holds_a_wake_up {
                    self.own_end().wakers.pass_on();
                }
                self.holds_a_wake_up |= was_woken;
                false
            }
            _ => false,
        }
    }

    #[inline(never)]
    fn cancel(&mut self) -> bool {
        let was_completed = self.unregister();
        if mem::take(&mut self.holds_a_wake_up) {
            self.own_end().wakers.pass_on();
        }
        was_completed
    }

    fn own_end(&self) -> &WaitingEnd {
        self.handle().blocking().waiters(self.handle().role)
    }

    fn other_end(&self) -> &WaitingEnd {
        self.handle().blocking().waiters(self.handle().role.other())
    }

    fn polled_capacity(&self) -> Option<usize> {
        self.handle().blocking().polled_capacity()
    }
}

impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Drop for Transfer<T, F, H> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.registration.is_some() || self.holds_a_wake_up {
            self.cancel();
        }
    }
}

// The item is moved in and out, and never pinned.
impl<T, F: Flavor, H: Borrow<Handle<T, F>>> Unpin for Transfer<T, F, H> {}
