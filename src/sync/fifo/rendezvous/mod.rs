//! What is under `channel::bounded(0)`: items pass straight from a sender to a receiver.
//!
//! This is a *dual* structure (Scherer and Scott, 2004): it holds not items but the offers of those
//! who wait. One short lock guards them, so it is not lock-free. None of a waker's or an item's
//! code runs under that lock.
//!
//! **Invariant.** An item changes hands when a running call, under the lock, chooses an offer of
//! the other side and swaps items with it. The offer's owner learns the outcome when it withdraws
//! the offer, under the same lock. So a timeout can't race a transfer:
//!
//! 1. A sender leaves an offer, and sleeps. Its time runs out just as a receiver comes.
//! 2. If the receiver gets the lock first, it takes the item. The sender then withdraws an empty
//!    offer, and returns `Ok`.
//! 3. If the sender gets it first, it takes its item back, and the receiver finds no offer.
//!
//! The item waits in the channel's own memory, so nothing points into a future that may be moved or
//! forgotten. A receiving *task* leaves no offer, since it could be dropped with an item that it had
//! been handed. It waits in the table of wakers, and takes a sender's offer inside its own `poll`.
//! A sending task does leave one, so its item can be taken between two of its polls.
//!
//! Checked by `loom-tests/channel/rendezvous.rs`.

mod items;
mod offers;

use std::mem;
use std::ops::DerefMut;
use std::sync::PoisonError;
use std::task::Waker;

use crate::sync::attempt::{Attempt, Refusal, Role};
use crate::sync::panics;
use crate::sync::shim::Mutex;
use crate::sync::wait::{Caller, Offer, OfferKey};
use items::Items;
use offers::Offers;

pub struct Rendezvous<T>(Mutex<State<T>>);

struct State<T> {
    offers: Offers,
    items: Items<T>,
    is_closed: bool,
}

impl<T> Rendezvous<T> {
    pub fn new() -> Self {
        Self(Mutex::new(State { offers: Offers::default(), items: Items::new(), is_closed: false }))
    }

    fn lock(&self) -> impl DerefMut<Target = State<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Swaps `item` with the oldest offer of the other side. A sender's is `Some`, and a
    /// receiver's is `None`.
    pub fn meet(&self, role: Role, item: &mut Option<T>) -> Attempt {
        let mut state = self.lock();
        if state.is_closed {
            return Err(Refusal::Closed);
        }
        let (key, partner) = state.offers.choose(role.other()).ok_or(Refusal::WouldBlock)?;
        mem::swap(item, state.items.of(key));
        drop(state);
        partner.wake();
        Ok(())
    }

    /// As [`Fifo::pop_many`](super::Fifo::pop_many), for the senders that are waiting.
    pub fn meet_senders(&self, items: &mut Vec<T>, limit: usize) -> Attempt {
        let (mut item, end) = (None, items.len().saturating_add(limit));
        self.meet(Role::Receiver, &mut item)?;
        while let Some(value) = item.take() {
            items.push(value);
            if items.len() < end && items.try_reserve(1).is_ok() {
                let _ = self.meet(Role::Receiver, &mut item);
            }
        }
        Ok(())
    }

    /// Leaves `item` for the other side to swap. If it leaves no offer, the caller keeps its item.
    pub fn offer(&self, role: Role, item: &mut Option<T>, caller: Caller) -> Offer {
        if let (Role::Receiver, Caller::Task(..)) = (role, &caller) {
            return Offer::NotAllowed(caller);
        }
        let mut state = self.lock();
        if state.is_closed || state.offers.any_is_free(role.other(), Some(&caller)) {
            drop(state);
            discard(Some(caller));
            return Offer::NotNeeded;
        }
        let (key, keys) = (state.offers.add(role, caller), state.offers.capacity());
        mem::swap(item, state.items.add(key, keys));
        Offer::Left(key)
    }

    /// Gives a task's offer a new waker, where it is. Returns false if it is no longer waiting.
    pub fn renew(&self, key: OfferKey, waker: &Waker) -> bool {
        let is_waiting = || self.lock().offers.caller(key).is_some();
        is_waiting() && {
            let mut waker = waker.clone();
            if let Some(Caller::Task(old, _)) = self.lock().offers.caller(key) {
                mem::swap(old, &mut waker);
            }
            panics::contain(|| drop(waker));
            is_waiting()
        }
    }

    /// Moves what the offer now holds into `item`, which is `None`. Returns whether it was met.
    pub fn withdraw(&self, role: Role, key: OfferKey, item: &mut Option<T>) -> bool {
        let mut state = self.lock();
        mem::swap(item, state.items.of(key));
        state.items.remove(key);
        let caller = state.offers.remove(role, key);
        drop(state);
        discard(caller);
        item.is_some() == (role == Role::Receiver)
    }

    pub fn would_block(&self, role: Role) -> bool {
        let state = self.lock();
        !state.is_closed && !state.offers.any_is_free(role.other(), None)
    }

    /// Wakes the owner of every offer. Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let was_closed = mem::replace(&mut self.lock().is_closed, true);
        let next = |role| self.lock().offers.choose(role);
        while let Some((_, caller)) = next(Role::Sender).or_else(|| next(Role::Receiver)) {
            caller.wake();
        }
        !was_closed
    }

    pub fn is_closed(&self) -> bool {
        self.lock().is_closed
    }
}

/// Dropping a waker runs somebody else's code, so the lock must not be held.
fn discard(caller: Option<Caller>) {
    panics::contain(|| drop(caller));
}
