//! What is under `after`, `at`, `tick` and `never`: an item that comes when its time has come.
//!
//! Nobody sends it, so nobody notifies. A thread simply sleeps no longer than until it is due. A task
//! can't, so it sets an alarm.

use std::mem;
use std::ops::DerefMut;
use std::sync::PoisonError;
use std::task::Waker;
use std::time::{Duration, Instant};

use slab::Slab;

use crate::sync::attempt::{OfferKey, Refusal};
use crate::sync::panics;
use crate::sync::shim::{Mutex, now};
use crate::sync::wait::alarms::Alarm;
use crate::sync::wait::{Caller, Offer};

pub struct Timer {
    state: Mutex<State>,
    period: Option<Duration>,
    /// It was never going to be due.
    pub is_never: bool,
}

struct State {
    due: Option<Instant>,
    /// Whether a thread has gone to sleep only to take the item that is next due.
    is_awaited: bool,
    is_closed: bool,
    /// One for each task that waits.
    alarms: Slab<Alarm>,
}

impl State {
    fn is_due(&self) -> bool {
        self.due.is_some_and(|due| due <= now())
    }
}

impl Timer {
    pub fn new(due: Option<Instant>, period: Option<Duration>) -> Self {
        let state = State { due, is_awaited: false, is_closed: false, alarms: Slab::new() };
        Self { state: Mutex::new(state), period, is_never: due.is_none() }
    }

    fn lock(&self) -> impl DerefMut<Target = State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The item is the time at which it was due.
    pub fn take(&self) -> Result<Instant, Refusal> {
        let mut state = self.lock();
        let Some(due) = state.due.filter(|_| state.is_due()) else {
            return Err(if state.is_closed { Refusal::Closed } else { Refusal::WouldBlock });
        };
        // The next period starts when there is both a tick and a receiver. The time that a sleeper
        // takes to wake up doesn't count, so a loop of `recv` doesn't drift.
        let start = if mem::take(&mut state.is_awaited) { due } else { now() };
        let period = self.period.filter(|_| !state.is_closed);
        state.due = period.and_then(|period| start.checked_add(period));
        Ok(due)
    }

    pub fn due(&self) -> Option<Instant> {
        self.lock().due
    }

    pub fn expect_a_receiver(&self) {
        let mut state = self.lock();
        state.is_awaited |= !state.is_due();
    }

    pub fn offer(&self, caller: Caller) -> Offer {
        let Caller::Task(waker, kind) = caller else { return Offer::NotAllowed(caller) };
        let mut state = self.lock();
        match state.due {
            Some(due) => Offer::Left(OfferKey(state.alarms.insert(Alarm::set(due, waker)) as u32)),
            None => Offer::NotAllowed(Caller::Task(waker, kind)),
        }
    }

    /// Returns false if the task needn't wait any longer.
    pub fn renew(&self, OfferKey(key): OfferKey, waker: &Waker) -> bool {
        let alarm = self.lock().alarms[key as usize];
        alarm.replace_waker(waker.clone()) && self.would_block()
    }

    pub fn withdraw(&self, OfferKey(key): OfferKey) {
        let alarm = self.lock().alarms.remove(key as usize);
        panics::contain(|| drop(alarm.cancel()));
    }

    pub fn would_block(&self) -> bool {
        let state = self.lock();
        !state.is_closed && !state.is_due()
    }

    /// An item that is due already can still be taken.
    pub fn close(&self) -> bool {
        let mut state = self.lock();
        state.due = state.due.filter(|_| state.is_due());
        let was_closed = mem::replace(&mut state.is_closed, true);
        let wakers = Vec::from_iter(state.alarms.iter().filter_map(|(_, alarm)| alarm.cancel()));
        drop(state);
        wakers.into_iter().for_each(|waker| panics::contain(|| waker.wake()));
        !was_closed
    }

    pub fn is_closed(&self) -> bool {
        self.lock().is_closed
    }

    pub fn len(&self) -> usize {
        self.lock().is_due().into()
    }
}
