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
//! forgotten. A receiving *task* is never handed an item, since it could be dropped with it. It waits
//! in the table of wakers, and takes a sender's offer inside its own `poll`. A sending task does
//! leave an offer, so its item can be taken between two of its polls.
//!
//! A select's send arm has no item until it has a partner. [`send_arm`] has the steps that this adds, and
//! [`permits`] those of `reserve`.
//!
//! Checked by `loom-tests/channel/rendezvous.rs`.

mod items;
mod offers;
mod permits;
mod send_arm;

use std::mem;
use std::ops::DerefMut;
use std::sync::PoisonError;
use std::task::Waker;

use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal, Role};
use crate::sync::shim::Mutex;
use crate::sync::wait::wakers::Exclusivity;
use crate::sync::wait::{Caller, Offer};
use crate::sync::{EventCount, panics};
use items::Items;
use offers::{List, Offers, Stage};
use permits::Permits;

pub struct Rendezvous<T> {
    state: Mutex<State<T>>,
    /// Notified when a promise is kept or broken.
    promise_has_ended: EventCount,
}

struct State<T> {
    offers: Offers,
    items: Items<T>,
    permits: Permits,
    is_closed: bool,
}

impl<T> State<T> {
    /// Whether a receive could end now, without waiting for a send arm to make an item.
    fn can_receive_at_once(&self) -> bool {
        let mut senders = self.offers.free(List::Senders, None);
        self.is_closed || self.items.kept() > 0 || senders.any(|stage| stage == Stage::Plain)
    }

    /// Whether an attempt would be refused. `thread` can't meet its own offers.
    fn would_block(&self, role: Role, thread: Option<&Caller>) -> bool {
        let has_a_partner = self.offers.free(role.other().into(), thread).next().is_some();
        !(self.is_closed || has_a_partner || role == Role::Receiver && self.items.kept() > 0)
    }

    /// The offer's room must be empty. Returns its caller, if it was still in a list.
    fn remove(&mut self, key: OfferKey) -> Option<Caller> {
        self.items.remove(key);
        self.offers.remove(key)
    }
}

impl<T> Rendezvous<T> {
    pub fn new() -> Self {
        let (offers, permits) = (Offers::default(), Permits::default());
        let state = State { offers, items: Items::new(), permits, is_closed: false };
        Self { state: Mutex::new(state), promise_has_ended: EventCount::new() }
    }

    fn lock(&self) -> impl DerefMut<Target = State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Swaps `item` with the oldest offer of the other side. A sender's is `Some`, and a
    /// receiver's is `None`.
    pub fn meet(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        let mut state = self.lock();
        if role == Role::Receiver && state.items.take_kept(item) {
            return Ok(());
        } else if state.is_closed {
            return Err(Refusal::Closed);
        } else if role == Role::Receiver {
            state.permits.note_a_receiver();
            if check == Check::InTask {
                return Self::receive_in_task(state, item);
            }
        }
        let (key, partner) = state.offers.choose(role.other().into()).ok_or(Refusal::WouldBlock)?;
        let attempt = if state.offers.stage(key) == Stage::Empty {
            state.offers.set_stage(key, Stage::Promised);
            Err(Refusal::Promised(key))
        } else {
            mem::swap(item, state.items.of(key));
            Ok(())
        };
        drop(state);
        partner.wake();
        attempt
    }

    /// A task can't wait inside its poll, so it takes the oldest offer that has its item already.
    fn receive_in_task(
        mut state: impl DerefMut<Target = State<T>>,
        item: &mut Option<T>,
    ) -> Attempt {
        let overtakes_an_arm = state.offers.free(List::Senders, None).next() == Some(Stage::Empty);
        let (key, partner) = state.offers.choose_sender(Stage::Plain).ok_or(Refusal::WouldBlock)?;
        mem::swap(item, state.items.of(key));
        // It was that arm's turn. If it didn't win now, plain senders could overtake it for ever.
        let arm = overtakes_an_arm.then(|| state.ask_an_arm(Stage::Abandoned)).flatten();
        drop(state);
        partner.wake();
        arm.into_iter().for_each(|(_, arm)| arm.wake());
        Ok(())
    }

    /// As [`Fifo::pop_many`](super::Fifo::pop_many), for the senders that are waiting.
    pub fn meet_senders(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        let (mut item, end) = (None, items.len().saturating_add(limit));
        let meet = |item: &mut _| match self.meet(Role::Receiver, item, check) {
            Err(Refusal::Promised(key)) => self.take_promised_item(key, item),
            other => other,
        };
        meet(&mut item)?;
        while let Some(value) = item.take() {
            items.push(value);
            if items.len() < end && items.try_reserve(1).is_ok() {
                let _ = meet(&mut item);
            }
        }
        Ok(())
    }

    /// Leaves `item` for the other side to swap. If it leaves no offer, the caller keeps its item.
    /// A sender with no item offers to make one.
    pub fn offer(&self, role: Role, item: &mut Option<T>, caller: Caller) -> Offer {
        if let (Role::Receiver, Caller::Task(..)) = (role, &caller) {
            return self.ask_for_an_item(caller);
        }
        let mut state = self.lock();
        if !state.would_block(role, Some(&caller)) {
            drop(state);
            discard(Some(caller));
            return Offer::NotNeeded;
        }
        let stage =
            if role == Role::Sender && item.is_none() { Stage::Empty } else { Stage::Plain };
        let (key, keys) = (state.offers.add(role.into(), caller, stage), state.offers.capacity());
        mem::swap(item, state.items.add(key, keys));
        self.wake_askers(state);
        Offer::Left(key)
    }

    /// Gives a task's offer a new waker, where it is. Returns false if the task needn't wait.
    pub fn renew(&self, key: OfferKey, waker: &Waker) -> bool {
        let must_wait = |state: &State<T>| match state.offers.stage(key) {
            Stage::Asked => !state.can_receive_at_once(),
            _ => state.offers.is_listed(key),
        };
        if !must_wait(&self.lock()) {
            return false;
        }
        let task = Caller::Task(waker.clone(), Exclusivity::Exclusive);
        let mut state = self.lock();
        let is_renewed = must_wait(&state);
        let unused = if is_renewed { state.offers.set_caller(key, task) } else { Some(task) };
        drop(state);
        // The old waker's destructor may use the channel.
        discard(unused);
        is_renewed && must_wait(&self.lock())
    }

    /// Moves what the offer now holds into `item`, which is `None`. `Ok` means that it was met.
    pub fn withdraw(&self, role: Role, key: OfferKey, item: &mut Option<T>) -> Attempt {
        let mut state = self.lock();
        let caller = match state.offers.stage(key) {
            Stage::Promised if !state.is_closed => return Err(Refusal::Promised(key)),
            Stage::Promised | Stage::Asked => {
                state.offers.set_stage(key, Stage::Abandoned);
                state.offers.unlist(key)
            }
            _ => {
                mem::swap(item, state.items.of(key));
                state.remove(key)
            }
        };
        drop(state);
        discard(caller);
        if item.is_some() == (role == Role::Receiver) { Ok(()) } else { Err(Refusal::WouldBlock) }
    }

    pub fn would_block(&self, role: Role) -> bool {
        self.lock().would_block(role, None)
    }

    /// Wakes the owner of every offer. Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let was_closed = mem::replace(&mut self.lock().is_closed, true);
        self.promise_has_ended.notify_all();
        let next = || {
            let mut state = self.lock();
            List::ALL.into_iter().find_map(|list| state.offers.choose(list))
        };
        while let Some((_, caller)) = next() {
            caller.wake();
        }
        !was_closed
    }

    pub fn is_closed(&self) -> bool {
        self.lock().is_closed
    }

    /// The items that are kept for the next receivers.
    pub fn len(&self) -> usize {
        self.lock().items.kept()
    }
}

/// Dropping a waker runs somebody else's code, so the lock must not be held.
fn discard(caller: Option<Caller>) {
    panics::contain(|| drop(caller));
}
