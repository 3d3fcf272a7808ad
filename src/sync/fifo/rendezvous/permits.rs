//! Permits on a rendezvous. Each receiver that waits is room for one.
//!
//! A permit may be held for any time, even by the thread that is going to receive. So unlike a send arm it
//! binds no receiver: that may time out, or take another sender's item. The permit's item then goes to the
//! next receiver, and is kept until one comes.
//!
//! A reserve leaves no offer. It waits for room in the senders' table of wakers, as on any other channel.
//! So a future that is kept and never polled holds no room.
//!
//! A receiver that never has to wait would never be room. So while a reserve is waiting, and no room is
//! taken, an attempt to receive is room for one permit too. The channel notifies the senders after every
//! such attempt, whatever its result.
//!
//! Checked by `loom-tests/channel/permits.rs`.

use super::offers::List;
use super::{Rendezvous, State};
use crate::sync::attempt::{Attempt, Refusal, Role};
use crate::sync::wait::wakers::Wakers;

#[derive(Default)]
pub struct Permits {
    held: usize,
    /// How many reserves have had to wait, and have not ended.
    wanted: usize,
    /// Whether a receiver has made an attempt since the last permit was given.
    has_a_receiver_come: bool,
}

impl Permits {
    /// For an attempt to receive that has found no kept item.
    pub fn note_a_receiver(&mut self) {
        self.has_a_receiver_come |= self.wanted > 0 && self.held == 0;
    }
}

impl<T> State<T> {
    /// `tasks` is the receivers' table of wakers.
    fn has_room(&self, tasks: &Wakers) -> bool {
        let taken = self.permits.held + self.items.kept();
        let threads = self.offers.free(List::Receivers, None).take(taken + 1).count();
        threads > taken
            || taken == 0 && self.permits.has_a_receiver_come
            || tasks.has_more_waiters_than(taken - threads)
    }
}

impl<T> Rendezvous<T> {
    pub fn reserve(&self, tasks: &Wakers) -> Attempt {
        let mut state = self.lock();
        if state.is_closed {
            return Err(Refusal::Closed);
        } else if !state.has_room(tasks) {
            return Err(Refusal::WouldBlock);
        }
        state.permits.held += 1;
        state.permits.has_a_receiver_come = false;
        Ok(())
    }

    /// Only a reserve waits in the senders' table. So while one does, this answers for it.
    pub fn lacks_room(&self, tasks: &Wakers) -> bool {
        let state = self.lock();
        match state.permits.wanted {
            0 => state.would_block(Role::Sender, None),
            _ => !(state.is_closed || state.has_room(tasks)),
        }
    }

    /// Whether a receiver may be waiting though it is no room: for a permit's item, or for an arm's.
    pub fn has_held_room(&self) -> bool {
        let state = self.lock();
        state.permits.held > 0 || state.offers.free(List::Askers, None).next().is_some()
    }

    /// Call this before a reserve first waits.
    pub fn begin_to_want_a_permit(&self) {
        self.lock().permits.wanted += 1;
    }

    pub fn cease_to_want_a_permit(&self) {
        let permits = &mut self.lock().permits;
        permits.wanted -= 1;
        permits.has_a_receiver_come &= permits.wanted > 0;
    }

    /// Uses a permit up. With no item it gives the room back, and that is never refused.
    pub fn end_permit(&self, item: &mut Option<T>) -> Attempt {
        let mut state = self.lock();
        if state.is_closed && item.is_some() {
            return Err(Refusal::Closed);
        }
        state.permits.held -= 1;
        self.hand_over_or_keep(state, item);
        Ok(())
    }
}
