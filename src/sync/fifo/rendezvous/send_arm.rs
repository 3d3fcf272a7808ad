//! A select's send arm on a rendezvous. It wins when it has a partner, and only then makes its item.
//!
//! An arm that finds no receiving thread leaves an *empty* offer. From its win until it has made
//! the item, the arm and its partner share one offer, whose [`Stage`] says what the partner does:
//!
//! | Stage | The partner | The item goes |
//! |---|---|---|
//! | `Promised` | A thread, which waits for this item and for nothing else | Into the offer |
//! | `Asked` | A task. It may still be dropped, or take another sender's item. | To a waiting thread, or else it is *kept* |
//! | `Abandoned` | It has left. | The same |
//!
//! Every receiver looks for a kept item first, even after a close. So the arm never waits for a
//! receiver. An arm is asked only while no item is kept, so there are never more kept items than arms
//! that were making theirs at the same time.
//!
//! Whichever of the two is the last to finish removes the offer. A close breaks every promise: the
//! arm gets its item back, and its partner is told "disconnected".
//!
//! A task that has asked waits in the offer, and not in the table of wakers. There it would be woken
//! for the next empty offer, and ask a second arm.
//!
//! Checked by `loom-tests/channel/send_arms.rs`.

use std::mem;
use std::ops::DerefMut;

use super::offers::{List, Stage};
use super::{Rendezvous, State, discard};
use crate::sync::attempt::{Attempt, OfferKey, Refusal, Role};
use crate::sync::wait::{Caller, Offer, policy};

/// How often a receiver looks for a promised item before it sleeps. Most take no time to make.
const LOOKS: u32 = if cfg!(loom) { 1 } else { 16 };

impl<T> State<T> {
    /// Makes the oldest waiting arm win. The caller must wake it.
    pub(super) fn ask_an_arm(&mut self, stage: Stage) -> Option<(OfferKey, Caller)> {
        let (key, arm) = self.offers.choose_sender(Stage::Empty)?;
        self.offers.set_stage(key, stage);
        Some((key, arm))
    }
}

/// The arm's steps.
impl<T> Rendezvous<T> {
    /// Wins by choosing a thread that waits to receive.
    pub fn promise(&self) -> Result<OfferKey, Refusal> {
        let mut state = self.lock();
        if state.is_closed {
            return Err(Refusal::Closed);
        }
        let (key, partner) = state.offers.choose(List::Receivers).ok_or(Refusal::WouldBlock)?;
        state.offers.set_stage(key, Stage::Promised);
        drop(state);
        partner.wake();
        Ok(key)
    }

    /// Takes an empty offer back. Returns false if a receiver has chosen it, so that the arm has won.
    pub fn withdraw_empty(&self, key: OfferKey) -> bool {
        let mut state = self.lock();
        let is_unchosen = state.offers.stage(key) == Stage::Empty;
        if is_unchosen {
            // Only a thread leaves an empty offer, so there is no waker to drop.
            state.remove(key);
        }
        is_unchosen
    }

    /// Ends the part of an arm that has won. With no item it gives up, and that is never refused.
    pub fn deliver(&self, key: OfferKey, item: &mut Option<T>) -> Attempt {
        let mut state = self.lock();
        if state.is_closed && item.is_some() {
            return Err(Refusal::Closed);
        }
        let stage = state.offers.stage(key);
        state.offers.set_stage(key, Stage::Plain);
        if stage == Stage::Promised {
            mem::swap(item, state.items.of(key));
            drop(state);
            self.promise_has_ended.notify_all();
            return Ok(());
        }
        let task = if stage == Stage::Asked { state.offers.unlist(key) } else { state.remove(key) };
        self.hand_over_or_keep(state, item);
        task.into_iter().for_each(Caller::wake);
        Ok(())
    }

    /// Gives `item`, if there is one, to a waiting thread or else to the next receiver. It unlocks.
    pub(super) fn hand_over_or_keep(
        &self,
        mut state: impl DerefMut<Target = State<T>>,
        item: &mut Option<T>,
    ) {
        let thread = item.is_some().then(|| state.offers.choose(List::Receivers)).flatten();
        match thread {
            Some((key, _)) => mem::swap(item, state.items.of(key)),
            None => state.items.keep(item),
        }
        self.wake_askers(state);
        thread.into_iter().for_each(|(_, thread)| thread.wake());
    }
}

/// The partner's steps.
impl<T> Rendezvous<T> {
    /// Blocks until the promise has been kept or broken, and withdraws the offer.
    pub fn take_promised_item(&self, key: OfferKey, item: &mut Option<T>) -> Attempt {
        let mut take = || match self.withdraw(Role::Receiver, key, item) {
            Err(Refusal::Promised(_)) => None,
            // There may be another sender, a kept item or a close, so the caller must try again.
            attempt => Some(attempt.map_err(|_| Refusal::LostRace)),
        };
        let soon = (0..LOOKS).find_map(|_| {
            policy::pause_briefly();
            take()
        });
        soon.unwrap_or_else(|| self.promise_has_ended.wait_until(take))
    }

    /// How a receiving task registers. If no arm is waiting, it must use the table of wakers.
    pub(super) fn ask_for_an_item(&self, task: Caller) -> Offer {
        let mut state = self.lock();
        if state.can_receive_at_once() {
            drop(state);
            discard(Some(task));
            return Offer::NotNeeded;
        }
        let Some((key, arm)) = state.ask_an_arm(Stage::Asked) else {
            return Offer::NotAllowed(task);
        };
        state.offers.set_caller(key, task);
        drop(state);
        arm.wake();
        Offer::Left(key)
    }

    /// Unlocks, and wakes the tasks that have asked, for as long as there is an item for them. It can't
    /// stop at the first, which may never be polled.
    pub(super) fn wake_askers(&self, state: impl DerefMut<Target = State<T>>) {
        fn next<T>(mut state: impl DerefMut<Target = State<T>>) -> Option<Caller> {
            let has_askers = state.offers.free(List::Askers, None).next().is_some();
            let is_worth_it = has_askers && state.can_receive_at_once();
            Some(is_worth_it.then(|| state.offers.choose(List::Askers))??.1)
        }
        let mut asker = next(state);
        while let Some(task) = asker {
            task.wake();
            asker = next(self.lock());
        }
    }
}
