//! A send whose item is made only once it is sure to go ahead: a permit, or the send arm of a select.
//!
//! Either waits for a *hold* on room, or for a partner, and then has a [`Permit`]. The item is made
//! afterwards, so that may take any time, use the channel, panic or return early.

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

/// Room for one item, from [`Sender::reserve`](super::Sender::reserve). Dropping it gives the room back.
///
/// It borrows nothing, and counts as a sender: the channel doesn't disconnect while it is held.
#[must_use = "dropping a permit gives its room back"]
pub struct Permit<T, F: Flavor = Bounded> {
    /// A handle of its own, because an arm's may be a temporary, or be needed to make the item.
    handle: Handle<T, F>,
    /// It is from that handle's channel, and is taken out once it has been used up or released.
    hold: Option<Hold>,
}

impl<T, F: Flavor> Permit<T, F> {
    /// # Safety
    /// The hold is from this handle's channel.
    #[inline]
    pub(super) unsafe fn new(handle: &Handle<T, F>, hold: Hold) -> Self {
        Self { handle: handle.clone(), hold: Some(hold) }
    }

    /// Sends `item`. It waits for no room and no receiver, so a task may call it. The item takes its place
    /// in the queue now, and not when the room was reserved.
    ///
    /// # Errors
    /// Hands the item back if the channel has been closed meanwhile, or has no receiver left.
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

    /// Repeats `attempt` until it succeeds or finds the channel closed. It waits for no room and no
    /// receiver, but only for a thread that is in mid-operation.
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

    /// This is a step of its own, so that the temporaries of the item's expression, such as a lock's
    /// guard, have gone before `finish` runs a waker.
    #[inline]
    pub fn put(&mut self, item: T) {
        self.item = Some(item);
    }

    /// If the channel has been closed meanwhile, the item comes back.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self) -> Result<(), SendError<T>> {
        if let Some(permit) = &mut self.permit {
            permit.push(&mut self.item);
        }
        self.permit = None;
        result_of_send(&mut self.item)
    }
}

/// Gets a send arm its permit. On a closed channel it ends without one.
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
