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

mod offers;

use std::mem;
use std::ops::DerefMut;
use std::sync::PoisonError;

use crate::sync::fifo::{Attempt, Refusal, Role};
use crate::sync::panics;
use crate::sync::shim::Mutex;
use crate::sync::wait::signal::Waiter;
pub use offers::Key;
use offers::Offers;

pub struct Rendezvous<T>(Mutex<State<T>>);

struct State<T> {
    /// Those of each [`Role`].
    offers: [Offers<T>; 2],
    is_closed: bool,
}

impl<T> State<T> {
    fn would_block(&self, role: Role, asker: Option<&Waiter>) -> bool {
        let partners = &self.offers[role.other() as usize];
        !self.is_closed && partners.oldest(|partner| partner.is_free_for(asker)).is_none()
    }
}

impl<T> Rendezvous<T> {
    pub fn new() -> Self {
        Self(Mutex::new(State { offers: [Offers::new(), Offers::new()], is_closed: false }))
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
        let partners = &mut state.offers[role.other() as usize];
        // The search stops at the first waiter that it has been able to choose.
        let key = partners.oldest(Waiter::choose).ok_or(Refusal::WouldBlock)?;
        mem::swap(item, partners.item(&key));
        let partner = partners.take_waiter(&key);
        drop(state);
        partner.into_iter().for_each(Waiter::wake);
        Ok(())
    }

    /// As [`Fifo::pop_many`](crate::sync::fifo::Fifo::pop_many), for the senders that are waiting.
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

    /// Leaves `item` for the other side to swap. `None` means that the caller should try to
    /// [`meet`](Self::meet) instead, and then it still has its item.
    pub fn offer(&self, role: Role, item: &mut Option<T>, waiter: Waiter) -> Option<Key> {
        let mut state = self.lock();
        if !state.would_block(role, Some(&waiter)) {
            drop(state);
            panics::contain(|| drop(waiter));
            return None;
        }
        let offers = &mut state.offers[role as usize];
        let key = offers.add(waiter);
        mem::swap(item, offers.item(&key));
        Some(key)
    }

    /// Moves what the offer now holds into `item`, which is `None`. Returns whether it was met.
    pub fn withdraw(&self, role: Role, key: Key, item: &mut Option<T>) -> bool {
        let mut state = self.lock();
        let offers = &mut state.offers[role as usize];
        mem::swap(item, offers.item(&key));
        let waiter = offers.take_waiter(&key);
        offers.free(key);
        drop(state);
        panics::contain(|| drop(waiter));
        role.has_moved(item)
    }

    pub fn would_block(&self, role: Role) -> bool {
        self.lock().would_block(role, None)
    }

    /// Wakes the owner of every offer. Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let was_closed = mem::replace(&mut self.lock().is_closed, true);
        let take = |offers: &mut Offers<T>| offers.take_waiter(&offers.oldest(|_| true)?);
        let next = || self.lock().offers.iter_mut().find_map(take);
        std::iter::from_fn(next).for_each(Waiter::wake);
        !was_closed
    }

    pub fn is_closed(&self) -> bool {
        self.lock().is_closed
    }
}
