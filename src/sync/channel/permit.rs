//! Sends that get room first and create their item later: permits, and the send arms of a select.
//!
//! Both wait for a [`Hold`], which is the right to send one item, and keep it in a [`Permit`]. The
//! user's code creates the item afterwards. That code may take any time, use the channel, panic or
//! return early.

#![allow(unsafe_code)]

use std::fmt;
use std::sync::mpsc::SendError;

use super::flavor::{Bounded, Flavor};
use super::shared::Handle;
use super::transfer::result_of_send;
use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal, Role};
use crate::sync::fifo::{Fifo, Hold};
use crate::sync::wait::thread::{Wait, block_on};
use crate::sync::wait::{Caller, Offer, Operation};

/// Reserved room for one item. [`Sender::reserve`](super::Sender::reserve) creates it, and dropping
/// it releases the room.
///
/// A permit borrows nothing. It counts as a sender, so dropping all the `Sender`s doesn't close the
/// channel while a permit exists.
#[must_use = "dropping a permit gives its room back"]
pub struct Permit<T, F: Flavor = Bounded> {
    /// The permit has its own handle, because a send arm's handle may be a temporary, or the item's
    /// expression may need it.
    handle: Handle<T, F>,
    /// The hold comes from the channel of `handle`. It is `None` once it is used or released.
    hold: Option<Hold>,
}

impl<T, F: Flavor> Permit<T, F> {
    /// # Safety
    /// The hold is from this handle's channel.
    #[inline]
    pub(super) unsafe fn new(handle: &Handle<T, F>, hold: Hold) -> Self {
        Self { handle: handle.clone(), hold: Some(hold) }
    }

    /// Sends `item` into the reserved room. The item's position in the queue is decided now, and
    /// not when the room was reserved.
    ///
    /// This call never waits for room or for a receiver, so a task may make it. It can still wait
    /// for another thread that is in the middle of an operation.
    ///
    /// # Errors
    /// Returns the item in the error if the channel has been closed since the reservation, or has
    /// no receiver left.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, SendError};
    ///
    /// let (tx, rx) = channel::bounded(2);
    /// let [first, second] = [(); 2].map(|()| tx.reserve().unwrap());
    /// assert_eq!(first.send(1), Ok(()));
    /// rx.close();
    /// assert_eq!(second.send(2), Err(SendError(2)));
    /// ```
    #[inline]
    pub fn send(mut self, item: T) -> Result<(), SendError<T>> {
        let mut item = Some(item);
        self.push(&mut item);
        result_of_send(&mut item)
    }

    #[inline]
    fn push(&mut self, item: &mut Option<T>) {
        // SAFETY: see `hold`.
        self.end_hold(|handle, hold| unsafe { handle.push_held(hold, item) });
    }

    /// Repeats `attempt` until it succeeds or finds the channel closed. This waits only for a
    /// thread that is in the middle of an operation, and never for room or for a receiver.
    #[inline]
    fn end_hold(&mut self, mut attempt: impl FnMut(&Handle<T, F>, &Hold) -> Attempt) {
        let Self { handle, hold } = self;
        hold.take_if(|hold| {
            let (first, end) = (attempt(handle, hold).err(), handle.end(Role::Sender));
            first.is_none() || block_on(end, Wait::Never, first, |_| attempt(handle, hold)).is_ok()
        });
    }

    #[cold]
    fn release(&mut self) {
        self.end_hold(|handle, hold| {
            // SAFETY: see `hold`.
            unsafe { handle.fifo().release(hold)? };
            handle.end(Role::Sender).notify(1);
            Ok(())
        });
    }
}

impl<T, F: Flavor> Drop for Permit<T, F> {
    #[inline]
    fn drop(&mut self) {
        if self.hold.is_some() {
            self.release();
        }
    }
}

impl<T, F: Flavor> fmt::Debug for Permit<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.handle.describe("Permit", f)
    }
}

/// A send arm that has won. It has no permit if the channel is closed.
pub struct WinningSend<T, F: Flavor> {
    permit: Option<Permit<T, F>>,
    item: Option<T>,
}

impl<T, F: Flavor> WinningSend<T, F> {
    #[inline]
    pub(super) fn new(permit: Option<Permit<T, F>>) -> Self {
        Self { permit, item: None }
    }

    /// Stores the item. This is separate from `finish`, so that the temporaries of the item's
    /// expression, such as a mutex guard, are dropped before `finish` runs a waker.
    #[inline]
    pub fn put(&mut self, item: T) {
        self.item = Some(item);
    }

    /// Sends the item, or returns it in the error if the channel has been closed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self) -> Result<(), SendError<T>> {
        if let Some(permit) = &mut self.permit {
            permit.push(&mut self.item);
        }
        self.permit = None;
        result_of_send(&mut self.item)
    }
}

/// The operation that gets a permit for a send arm. On a closed channel it ends with no permit.
pub struct GetHold<'a, T, F: Flavor> {
    pub handle: &'a Handle<T, F>,
    pub permit: &'a mut Option<Permit<T, F>>,
}

impl<T, F: Flavor> GetHold<'_, T, F> {
    #[inline]
    fn keep(&mut self, hold: Hold) {
        // SAFETY: both callers have it from this channel.
        *self.permit = Some(unsafe { Permit::new(self.handle, hold) });
    }
}

impl<T, F: Flavor> Operation for GetHold<'_, T, F> {
    #[inline]
    fn try_once(&mut self, _: Check) -> Attempt {
        self.handle.fifo().hold().map(|hold| self.keep(hold))
    }

    fn offer(&mut self, caller: Caller) -> Offer {
        match self.handle.fifo().rendezvous() {
            Some(rendezvous) => rendezvous.offer(Role::Sender, &mut None, caller),
            None => Offer::NotAllowed(caller),
        }
    }

    fn withdraw_offer(&mut self, key: OfferKey) -> Attempt {
        if self.handle.rendezvous().withdraw_empty(key) {
            return Err(Refusal::WouldBlock);
        }
        self.keep(Hold::Partner(key));
        Ok(())
    }
}
