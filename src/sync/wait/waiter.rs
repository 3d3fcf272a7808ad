//! The steps of one operation that may have to wait. Tasks and selects take them all. A thread with one
//! operation registers with an event count instead, and so has no wake-up to pass on.
//!
//! ```text
//! attempt --refused--> register --> watch --woken--> unregister --> attempt ...
//!                                     |
//!                                     +--dropped, timed out, or another arm has won--> cancel
//! ```
//!
//! An item moves only in an attempt, and nothing points into a waiter. So cancelling one loses
//! nothing, and forgetting one is sound. The exception is an *offer* on a rendezvous, which the other
//! side may complete. Unregistering then says so.
//!
//! **Invariant.** While an end has `n` pieces of work, either `n` of its futures hold a wake-up, or
//! all its waiters have been woken. (A notify or a step that is under way counts as done.)
//!
//! 1. A new piece of work wakes one more future, or else every waiter: see `lists`.
//! 2. A future gives up its wake-up when it takes a piece of work: see [`Waiter::attempt`].
//! 3. Or it gives it up when it has registered again and found `n` to be zero. Only then does any
//!    waiter go to sleep: see [`Waiter::register`].
//! 4. Otherwise it passes its wake-up on: see [`Waiter::cancel`].
//!
//! That is not enough, because a future that holds a wake-up may be kept, and never polled again.
//! Nothing tells it from one that is only slow. So there is a second rule.
//!
//! **Invariant.** While a task holds the wake-up for some work, no two waiters sleep at opposite ends.
//! Each registers, issues a fence and looks at the other end, so the later of two sees the earlier. It
//! then *watches* that end, until no waiter is left there: see [`Waiter::watch`]. If permits hold all
//! the room, neither end has work, and it sleeps until a task is woken: see [`Waiter::join_the_stalled`].

use std::mem;
use std::task::Waker;

use super::lists::End;
use super::signal::Signal;
use super::wakers::{Exclusivity, Ticket, Wakers};
use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal};
use crate::sync::panics;

/// What a thread or a task waits to do.
pub trait Operation {
    /// Tries once. If that succeeds, it notifies the other end.
    fn try_once(&mut self, check: Check) -> Attempt;

    /// Registers with the FIFO itself. On a rendezvous, the other side may then complete the operation.
    fn offer(&mut self, caller: Caller) -> Offer {
        Offer::NotAllowed(caller)
    }

    /// Gives an offer a new waker. Returns false if the offer is no longer waiting.
    fn renew_offer(&mut self, _: OfferKey, _: &Waker) -> bool {
        false
    }

    /// Takes an offer back. `Ok` means that the other side has completed it. A promised offer stays.
    fn withdraw_offer(&mut self, _: OfferKey) -> Attempt {
        Err(Refusal::WouldBlock)
    }

    /// Blocks until the promise has been kept or broken, and takes the offer back.
    fn take_promised_item(&mut self, _: OfferKey) -> Attempt {
        Err(Refusal::LostRace)
    }
}

impl<F: FnMut(Check) -> Attempt> Operation for F {
    fn try_once(&mut self, check: Check) -> Attempt {
        self(check)
    }
}

/// What came of [`Operation::offer`].
pub enum Offer {
    Left(OfferKey),
    /// An attempt may now succeed.
    NotNeeded,
    /// This caller must wait in the table of wakers instead.
    NotAllowed(Caller),
}

/// What a waiter has found at the other end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    /// Nobody waits there, so it may sleep until it is woken.
    Done,
    /// Somebody still waits there. It must come back soon, even if it is not woken.
    Again,
    /// Somebody waits there, but neither end has work. That may last, so it must not keep coming back.
    Stalled,
}

/// Who is to be woken.
pub enum Caller {
    Thread(&'static Signal),
    Task(Waker, Exclusivity),
}

impl Caller {
    /// Returns whether the offer of this caller may be completed. A thread may have offers on several
    /// channels, and only the one that sets its signal may do so. A task has only one.
    pub fn choose(&self) -> bool {
        match self {
            Self::Thread(signal) => signal.set(),
            Self::Task(..) => true,
        }
    }

    /// For a caller that has been chosen.
    pub fn wake(self) {
        match self {
            Self::Thread(signal) => signal.end_sleep(),
            Self::Task(waker, _) => panics::contain(|| waker.wake()),
        }
    }

    #[inline]
    fn into_waker(self) -> (Waker, Exclusivity) {
        match self {
            Self::Thread(signal) => (signal.waker(), Exclusivity::Exclusive),
            Self::Task(waker, exclusivity) => (waker, exclusivity),
        }
    }
}

/// What an operation remembers between its steps. A future keeps it from one poll to the next.
#[derive(Default)]
pub struct WaitState {
    registration: Option<Registration>,
    /// An offer for which a select is making an item.
    promise: Option<OfferKey>,
    instead_of_watching: Option<NotWatching>,
    holds_a_wake_up: bool,
    /// How often it has been woken, only to find that another had taken the work.
    futile_wake_ups: u32,
    /// It has succeeded, or has found the FIFO closed.
    has_ended: bool,
}

/// Why a waiter doesn't watch the other end, though somebody waits there.
enum NotWatching {
    /// It has a place in [`WaitLists::stalled`](super::WaitLists::stalled).
    Stalled(Ticket),
    /// See [`Waiter::put_off_watching`].
    PutOff,
}

/// Where an operation is registered.
enum Registration {
    Table(Ticket),
    Offer(OfferKey),
}

impl WaitState {
    #[inline]
    pub fn ended() -> Self {
        Self { has_ended: true, ..Self::default() }
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// If not, the operation may be attempted at once, and needs no [`Waiter::cancel`].
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.registration.is_some() || self.holds_a_wake_up
    }

    /// Whether an attempt may be made now. A waiter that has been woken is unregistered for that.
    /// One that is among the stalled has to leave them too, which is left to [`Waiter::unregister`].
    #[inline]
    pub fn may_attempt(&mut self, wakers: &Wakers) -> bool {
        match &self.registration {
            Some(Registration::Table(ticket))
                if !matches!(self.instead_of_watching, Some(NotWatching::Stalled(_)))
                    && wakers.has_chosen(ticket) =>
            {
                (self.registration, self.holds_a_wake_up) = (None, true);
                true
            }
            registration => registration.is_none(),
        }
    }
}

/// An operation, at its end of a FIFO.
pub struct Waiter<'a, O: ?Sized = dyn Operation + 'a> {
    pub end: End<'a>,
    pub state: &'a mut WaitState,
    pub operation: O,
}

impl Waiter<'_> {
    /// It must not come between `register` and `unregister`: the waiter could then be woken for other
    /// work meanwhile.
    #[inline]
    pub fn attempt(&mut self, check: Check) -> Attempt {
        let attempt = self.operation.try_once(check);
        self.record(attempt)
    }

    /// Keeps the state in step with how an attempt has ended.
    #[inline]
    pub fn record(&mut self, attempt: Attempt) -> Attempt {
        match attempt {
            Ok(()) | Err(Refusal::Closed) => *self.state = WaitState::ended(),
            Err(Refusal::Promised(key)) => self.state.promise = Some(key),
            Err(_) => {}
        }
        attempt
    }

    /// Asks to be woken, and returns whether the caller must wait for that. It must then call
    /// [`watch`](Self::watch). If not, the waiter is not registered, and an attempt may now succeed.
    #[inline(always)]
    pub fn register(&mut self, caller: Caller) -> bool {
        match self.operation.offer(caller) {
            Offer::Left(key) => self.state.registration = Some(Registration::Offer(key)),
            Offer::NotNeeded => return false,
            Offer::NotAllowed(caller) => {
                let (waker, exclusivity) = caller.into_waker();
                let WaitState { futile_wake_ups, holds_a_wake_up, .. } = *self.state;
                let futile_wake_ups = futile_wake_ups.saturating_add(holds_a_wake_up.into());
                let ticket = self.end.list().wakers.arm(waker, exclusivity, futile_wake_ups);
                self.state.registration = Some(Registration::Table(ticket));
                if !self.end.would_block() {
                    let _ = self.unregister();
                    return false;
                }
                self.state.futile_wake_ups = futile_wake_ups;
            }
        }
        self.state.holds_a_wake_up = false;
        true
    }

    /// The last step before a wait. If the other end has work and waiters, this wakes one of them. An
    /// offer is work for that end, so this is also how a waiting task learns of it.
    #[inline]
    pub fn watch(&mut self) -> Watch {
        self.leave_the_stalled();
        self.state.instead_of_watching = None;
        if self.other_end_has_waiters() { self.watch_waiters() } else { Watch::Done }
    }

    /// For a task that has just registered. If this says yes, it wakes itself in place of a
    /// [`watch`](Self::watch), and watches at its next poll.
    ///
    /// Whoever was woken for the other end's work usually runs in between, so one more waiter would be
    /// woken in vain. On a rendezvous nobody has been woken yet.
    #[inline]
    pub fn put_off_watching(&mut self) -> bool {
        let is_worth_it = self.state.instead_of_watching.is_none()
            && self.end.lists.capacity > 0
            && self.other_end_has_waiters()
            && !self.end.other().would_block();
        if is_worth_it {
            self.state.instead_of_watching = Some(NotWatching::PutOff);
        }
        is_worth_it
    }

    #[inline]
    fn other_end_has_waiters(&self) -> bool {
        let (list, is_on_an_event_count) =
            (self.end.other().list(), self.state.registration.is_none());
        // No future can keep a wake-up from a thread on an event count, so two such threads needn't
        // watch each other.
        list.wakers.may_have_waiters() || !is_on_an_event_count && list.threads.needs_a_wake_call()
    }

    fn watch_waiters(&self) -> Watch {
        let other = self.end.other();
        if other.would_block() {
            // A rendezvous is often without work at both ends, so no notify comes to clear the places of
            // waiters that have left.
            if self.end.lists.capacity == 0 && !other.list().wakers.has_more_waiters_than(0) {
                return Watch::Done;
            }
            return if self.end.is_stalled() { Watch::Stalled } else { Watch::Again };
        }
        other.notify(1);
        if self.other_end_has_waiters() { Watch::Again } else { Watch::Done }
    }

    /// [`watch`](Self::watch), for a waiter that is registered with `waker`. Returns whether the caller
    /// must come back soon, even if it is not woken.
    #[inline]
    pub fn watch_or_join_the_stalled(&mut self, waker: &Waker) -> bool {
        match self.watch() {
            Watch::Done => false,
            Watch::Again => true,
            Watch::Stalled => !self.join_the_stalled(waker),
        }
    }

    /// Returns whether the stall still lasts, so that the caller may sleep.
    #[cold]
    pub fn join_the_stalled(&mut self, waker: &Waker) -> bool {
        let ticket = self.end.lists.stalled.arm(waker.clone(), Exclusivity::NonExclusive, 0);
        self.state.instead_of_watching = Some(NotWatching::Stalled(ticket));
        self.end.is_stalled()
    }

    #[inline]
    fn leave_the_stalled(&mut self) {
        let is_stalled = |reason: &mut _| matches!(reason, NotWatching::Stalled(_));
        if let Some(NotWatching::Stalled(ticket)) =
            self.state.instead_of_watching.take_if(is_stalled)
        {
            self.end.lists.stalled.disarm(ticket);
        }
    }

    /// For a task that is polled again. If it is still registered and still has to wait, this gives
    /// its place the new waker, and returns true.
    #[inline]
    pub fn keep_place(&mut self, waker: &Waker) -> bool {
        match &mut self.state.registration {
            Some(Registration::Table(ticket)) => {
                self.end.list().wakers.renew(ticket, waker) && self.end.would_block()
            }
            Some(Registration::Offer(key)) => self.operation.renew_offer(*key, waker),
            None => false,
        }
    }

    /// It gives `WouldBlock`, unless the other side of a rendezvous has chosen the operation's offer.
    #[inline]
    pub fn unregister(&mut self) -> Attempt {
        self.leave_the_stalled();
        self.end.fifo.timer().inspect(|timer| timer.record_end_of_wait());
        match self.state.registration.take() {
            Some(Registration::Offer(key)) => {
                let attempt = self.operation.withdraw_offer(key);
                return self.record(attempt);
            }
            Some(Registration::Table(ticket)) => {
                let was_woken = !self.end.list().wakers.disarm(ticket);
                // One operation can use only one wake-up.
                if was_woken && mem::replace(&mut self.state.holds_a_wake_up, true) {
                    self.end.pass_on();
                }
            }
            None => {}
        }
        Err(Refusal::WouldBlock)
    }

    /// If it has been promised an item, waits until the select has made that or has given up.
    pub fn take_promised_item(&mut self) -> Option<Attempt> {
        let key = self.state.promise.take()?;
        let attempt = self.operation.take_promised_item(key);
        Some(self.record(attempt))
    }

    /// Stops waiting, and passes on any wake-up.
    pub fn cancel(&mut self) {
        let _ = self.unregister();
        if mem::take(&mut self.state.holds_a_wake_up) {
            self.end.pass_on();
        }
        if let Some(NotWatching::PutOff) = self.state.instead_of_watching.take() {
            self.end.other().wake_one_more();
        }
    }
}
