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
//! **A select's send arm** has no item until it has a partner, so it leaves an *empty* offer.
//!
//! | Its partner is | What happens |
//! |---|---|
//! | A thread | The chosen offer becomes *promised*, and belongs to the thread. That waits until the select has filled it, or has given up. |
//! | A task | It can't wait like that. The select makes its item, and leaves a plain offer at the front. Meanwhile tasks take no other. If the task has gone by then, the offer waits for the next receiver. |
//!
//! Checked by `loom-tests/channel/rendezvous.rs` and `send_arms.rs`.

mod items;
mod offers;

use std::mem;
use std::ops::DerefMut;
use std::sync::PoisonError;
use std::task::Waker;

use super::{Hold, Turn};
use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal, Role};
use crate::sync::shim::Mutex;
use crate::sync::wait::{Caller, Offer, policy};
use crate::sync::{EventCount, panics};
use items::Items;
use offers::{Offers, Stage};

/// How often a receiver looks for a promised item before it sleeps. Most take no time to make.
const LOOKS: u32 = if cfg!(loom) { 1 } else { 16 };

pub struct Rendezvous<T> {
    state: Mutex<State<T>>,
    /// Notified when an offer stops being promised.
    settled: EventCount,
}

struct State<T> {
    offers: Offers,
    items: Items<T>,
    is_closed: bool,
    /// Whether a select has [`Hold::Tasks`].
    tasks_are_held: bool,
}

impl<T> Rendezvous<T> {
    pub fn new() -> Self {
        let (offers, items) = (Offers::default(), Items::new());
        let state = State { offers, items, is_closed: false, tasks_are_held: false };
        Self { state: Mutex::new(state), settled: EventCount::new() }
    }

    fn lock(&self) -> impl DerefMut<Target = State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Swaps `item` with the oldest offer of the other side. A sender's is `Some`, and a
    /// receiver's is `None`.
    pub fn meet(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        let mut state = self.lock();
        if state.is_closed {
            return Err(Refusal::Closed);
        } else if state.tasks_are_held && (role, check) == (Role::Receiver, Check::InTask) {
            return Err(Refusal::WouldBlock);
        }
        let (key, partner) = state.offers.choose(role.other()).ok_or(Refusal::WouldBlock)?;
        let stage = match *state.offers.stage(key) {
            Stage::Empty if check == Check::InTask => Stage::ForTasks,
            Stage::Empty => Stage::Promised,
            plain => plain,
        };
        *state.offers.stage(key) = stage;
        state.tasks_are_held |= stage == Stage::ForTasks;
        mem::swap(item, state.items.of(key));
        drop(state);
        partner.wake();
        match stage {
            Stage::ForTasks => Err(Refusal::WouldBlock),
            Stage::Promised => Err(Refusal::Promised(key)),
            _ => Ok(()),
        }
    }

    /// Chooses a receiving thread, for an item that is still to be made.
    pub fn hold(&self) -> Result<Hold, Refusal> {
        let mut state = self.lock();
        if state.is_closed {
            return Err(Refusal::Closed);
        }
        let (key, partner) = state.offers.choose(Role::Receiver).ok_or(Refusal::WouldBlock)?;
        *state.offers.stage(key) = Stage::Promised;
        drop(state);
        partner.wake();
        Ok(Hold::Thread(key))
    }

    /// Gives a promised offer its item, or none. The two sides have met, so a close changes nothing.
    pub fn settle(&self, key: OfferKey, item: &mut Option<T>) {
        let mut state = self.lock();
        mem::swap(item, state.items.of(key));
        *state.offers.stage(key) = Stage::Plain;
        drop(state);
        self.settled.notify_all();
    }

    /// Ends a [`Hold::Tasks`]. Returns how many offers the tasks may have been kept from.
    pub fn release_tasks(&self) -> usize {
        let mut state = self.lock();
        state.tasks_are_held = false;
        state.offers.len()
    }

    /// As [`Fifo::pop_many`](super::Fifo::pop_many), for the senders that are waiting.
    pub fn meet_senders(&self, items: &mut Vec<T>, limit: usize) -> Attempt {
        let (mut item, end) = (None, items.len().saturating_add(limit));
        let meet = |item: &mut _| match self.meet(Role::Receiver, item, Check::Exact) {
            Err(Refusal::Promised(key)) => {
                self.wait_until_settled(key);
                self.withdraw(Role::Receiver, key, item)
            }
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
    pub fn offer(&self, role: Role, item: &mut Option<T>, caller: Caller, turn: Turn) -> Offer {
        if let (Role::Receiver, Caller::Task(..)) = (role, &caller) {
            return Offer::NotAllowed(caller);
        }
        let mut state = self.lock();
        if state.is_closed || state.offers.any_is_free(role.other(), Some(&caller)) {
            drop(state);
            discard(Some(caller));
            return Offer::NotNeeded;
        }
        let stage =
            if role == Role::Sender && item.is_none() { Stage::Empty } else { Stage::Plain };
        let (key, keys) = (state.offers.add(role, caller, stage, turn), state.offers.capacity());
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

    /// Moves what the offer now holds into `item`, which is `None`. `Ok` means that it was met.
    pub fn withdraw(&self, role: Role, key: OfferKey, item: &mut Option<T>) -> Attempt {
        let mut state = self.lock();
        if *state.offers.stage(key) == Stage::Promised {
            return Err(Refusal::Promised(key));
        }
        mem::swap(item, state.items.of(key));
        state.items.remove(key);
        let caller = state.offers.remove(role, key);
        drop(state);
        discard(caller);
        if item.is_some() == (role == Role::Receiver) { Ok(()) } else { Err(Refusal::WouldBlock) }
    }

    pub fn wait_until_settled(&self, key: OfferKey) {
        wait_until(&self.settled, &|| *self.lock().offers.stage(key) != Stage::Promised);
    }

    /// Takes an empty offer back, unless it now belongs to a receiving thread.
    pub fn withdraw_empty(&self, key: OfferKey) -> Option<Hold> {
        let mut state = self.lock();
        let stage = *state.offers.stage(key);
        if stage == Stage::Promised {
            return Some(Hold::Thread(key));
        }
        state.items.remove(key);
        // Only a thread leaves an empty offer, so there is no waker to drop.
        state.offers.remove(Role::Sender, key);
        (stage == Stage::ForTasks).then_some(Hold::Tasks)
    }

    /// Only tasks ask this, or have it asked for them.
    pub fn would_block(&self, role: Role) -> bool {
        let state = self.lock();
        let is_held = role == Role::Receiver && state.tasks_are_held;
        !state.is_closed && (is_held || !state.offers.any_is_free(role.other(), None))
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

fn wait_until(event: &EventCount, is_true: &dyn Fn() -> bool) {
    for _ in 0..LOOKS {
        policy::pause_briefly();
        if is_true() {
            return;
        }
    }
    event.wait_until(|| is_true().then_some(()));
}

/// Dropping a waker runs somebody else's code, so the lock must not be held.
fn discard(caller: Option<Caller>) {
    panics::contain(|| drop(caller));
}
