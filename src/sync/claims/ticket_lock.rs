//! A fair reader-writer lock in one word.
//!
//! It is a ticket lock: a thread takes the next number, and enters when that number is served and
//! the holders leave room for it. Consecutive sharers enter one after another and hold the lock
//! together. Mellor-Crummey and Scott describe locks of this kind in "Scalable Reader-Writer
//! Synchronization for Shared-Memory Multiprocessors" (PPoPP 1991).
//!
//! Taking a ticket and unlocking are read-modify-writes of the same word, so one sees the other:
//!
//! 1. If the unlock comes first, the waiter finds the lock free and does not sleep.
//! 2. If the ticket comes first, the unlocking thread finds a waiter and wakes the first one.
//!
//! Most of the SeqCst accesses prevent *store buffering*: two threads each write their own word and
//! then read the other thread's, and both read old values. On x86 they compile to the same
//! instructions as Acquire and Release.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::Word;
use super::state::{Mode, State};
use super::waiting_array::WaitingArray;
use crate::sync::claims::graph::Field;
use crate::sync::shim::spin_loop;

/// The length of the one spin before the first sleep. It outlasts a claim that does no work.
const PAUSES: u32 = 16;

/// One field's lock word, and the place where its waiters sleep.
pub struct TicketLock<'a, W> {
    pub word: &'a W,
    pub field: Field,
    pub sleepers: &'a WaitingArray,
}

impl<W: Word> TicketLock<'_, W> {
    #[inline]
    pub fn state(&self) -> State<W> {
        // Ordering: it acquires what the last holder did. SeqCst pairs with `try_exclusive` and
        // with `release_with_tag`.
        State::from_bits(self.word.load(SeqCst))
    }

    /// Locks exclusively, unless anybody holds the lock or waits for it.
    #[inline]
    pub fn try_exclusive(&self) -> bool {
        // Without a tag there is only one idle word, and the CAS needs no load before it.
        let tag = if W::TAG_BITS == 0 { 0 } else { self.state().tag() };
        let idle = State::<W>::idle(tag).bits();
        let locked = idle + State::<W>::holder(Mode::Exclusive);
        // Ordering: it acquires what the last holder did. SeqCst pairs with `state`, so that of two
        // fast claims on adjacent fields at least one sees the other.
        self.word.compare_exchange(idle, locked, SeqCst, Relaxed).is_ok()
    }

    /// Locks after everybody who asked earlier, asleep in the meantime. It first calls `queued`
    /// with its ticket.
    pub fn acquire(&self, mode: Mode, queued: impl FnOnce(u32)) {
        // Ordering: a ticket only fixes a place in the queue.
        let before = self.word.fetch_add(State::<W>::ONE_WAITER, Relaxed);
        let ticket = State::<W>::from_bits(before).next_ticket();
        queued(ticket);
        if !self.try_enter(mode, ticket) {
            (0..PAUSES).for_each(|_| spin_loop());
            self.sleepers.wait_until(self.field, ticket, || self.try_enter(mode, ticket));
        }
    }

    /// Locks if it is the turn of `ticket` and there is room.
    fn try_enter(&self, mode: Mode, ticket: u32) -> bool {
        // Ordering: the CAS checks this value. An old one only sends us to `wait_until`, whose
        // counter brings each later unlock.
        let mut state = State::<W>::from_bits(self.word.load(Relaxed));
        // The CAS fails only when a sharer leaves or a thread joins the queue, and neither can go
        // on for ever while we are at its head.
        while state.serving() == ticket && state.has_room_for(mode) {
            let entered = state.serve(mode);
            // Ordering: Acquire is enough for a lock. SeqCst is for `territory/history.rs`:
            // 1. The last holder changes its field's owner, and unlocks.
            // 2. We enter, find no snapshot open, and change our field's owner.
            // 3. A snapshot opens after our check, and reads both fields. It must not show our
            //    change without the holder's. A SeqCst CAS that reads step 1 comes after it in the
            //    SeqCst order, and so do our check and the snapshot's reads.
            match self.word.compare_exchange(state.bits(), entered.bits(), SeqCst, Relaxed) {
                Ok(_) => {
                    if mode == Mode::Shared {
                        // The next waiter may be able to share the lock with us.
                        self.wake_first_waiter(entered);
                    }
                    return true;
                }
                Err(bits) => state = State::from_bits(bits),
            }
        }
        false
    }

    #[inline]
    pub fn release(&self, mode: Mode) {
        // Ordering: Release puts all that the holder did before the next conflicting claim.
        let before = State::from_bits(self.word.fetch_sub(State::<W>::holder(mode), Release));
        if mode == Mode::Exclusive || before.sharers() == 1 {
            self.wake_first_waiter(before);
        }
    }

    /// Ends an exclusive hold and changes the tag, in one step.
    #[inline]
    pub fn release_with_tag(&self, old: u8, new: u8) {
        let [old, new] = [old, new].map(|tag| State::<W>::idle(tag).bits());
        let change = (old + State::<W>::holder(Mode::Exclusive)).wrapping_sub(new);
        // Ordering: SeqCst pairs with `state`. With less, two threads could each change one field's
        // tag, and then both read the other field's old tag.
        self.wake_first_waiter(State::from_bits(self.word.fetch_sub(change, SeqCst)));
    }

    #[inline]
    fn wake_first_waiter(&self, state: State<W>) {
        if state.waiters() > 0 {
            self.sleepers.wake(self.field, state.serving());
        }
    }
}
