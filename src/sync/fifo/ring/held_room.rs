//! Room in a lock-free ring that a select holds while it makes its item.
//!
//! To hold room, a thread *marks* the first empty slot that has no mark, by one CAS. That makes a
//! plain sender's CAS on the slot fail. Marks are made in order, so they always start at the tail:
//!
//! ```text
//!   head          tail
//! | item | item | mark | mark | empty |
//! ```
//!
//! A mark belongs to nobody in particular. A holder fills the tail, whoever marked it. So a plain
//! sender that finds the tail marked first holds room of its own, and then fills the tail. Nobody
//! waits for a holder: to others, its room only looks taken.
//!
//! Taking a mark away could leave a gap among the marks. So a holder that gives up leaves its mark
//! where it is, and counts it as *abandoned*. The next thread that needs a mark takes that one.
//!
//! **Invariant.** marks = holders + abandoned. Only `force_push` breaks that, from its first CAS to
//! its second, and only a holder can have to wait for it.
//!
//! Checked by `loom-tests/channel/send_arms.rs`.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::lock_free::{LockFreeRing, Spare, Word};
use super::position::Position;
use crate::sync::attempt::{Attempt, Refusal};
use crate::sync::shim::AtomicU64;

/// The number of abandoned marks. It is below zero while the holders are a mark short.
#[derive(Default)]
pub struct Abandoned(AtomicU64);

impl Abandoned {
    pub fn add(&self, marks: i64) {
        let Self(abandoned) = self;
        // Ordering: this makes room, so SeqCst stands in for the fence before the caller's notify.
        abandoned.fetch_add(marks as u64, SeqCst);
    }

    fn count(&self) -> i64 {
        let Self(abandoned) = self;
        // Ordering: SeqCst puts this among the CASes of all threads, as for a slot.
        abandoned.load(SeqCst) as i64
    }

    /// `None` if there is none to take.
    fn take(&self) -> Option<Attempt> {
        let (Self(abandoned), count) = (self, self.count().max(0) as u64);
        let taken = abandoned.compare_exchange(count, count.checked_sub(1)?, Relaxed, Relaxed);
        Some(taken.map(drop).map_err(|_| Refusal::LostRace))
    }
}

impl<T> LockFreeRing<T> {
    /// The first position that has been neither filled nor marked, and its slot's word. If that word
    /// is taken, by the lap before, there is no room to mark.
    fn find_end_of_marks(&self) -> (Position, Word) {
        self.find_from_tail_hint(Word::is_taken)
    }

    pub(super) fn has_room_beside_marks(&self) -> bool {
        self.abandoned.count() > 0 || !self.find_end_of_marks().1.is_taken()
    }

    pub(super) fn hold_room(&self) -> Attempt {
        if self.find_tail().1.has(Word::CLOSED) {
            return Err(Refusal::Closed);
        }
        self.abandoned.take().unwrap_or_else(|| match self.find_end_of_marks() {
            (_, word) if word.is_taken() => Err(Refusal::WouldBlock),
            (end, word) => self.replace_word(end, word, word.marked()),
        })
    }

    /// After a refusal the room is still held.
    pub(super) fn fill_held_room(&self, spare: &Spare, item: &mut Option<T>) -> Attempt {
        let (tail, word) = self.find_tail();
        if word.has(Word::CLOSED) {
            return Err(Refusal::Closed);
        } else if word.has(Word::FULL) {
            // A `force_push` has used our mark, and has yet to make another.
            return Err(Refusal::HalfFinished);
        }
        self.fill(spare, tail, word, item)?;
        if !word.is_marked() {
            self.abandoned.add(1);
        }
        Ok(())
    }

    /// A plain push, when the tail is marked.
    #[cold]
    pub(super) fn push_beside_marks(&self, spare: &Spare, item: &mut Option<T>) -> Attempt {
        self.hold_room()?;
        loop {
            match self.fill_held_room(spare, item) {
                Err(Refusal::LostRace) => {}
                Err(Refusal::HalfFinished) => {
                    self.abandoned.add(1);
                    return Err(Refusal::LostRace);
                }
                other => return other,
            }
        }
    }

    /// A forced push, when the tail is marked. The oldest item is then in another slot, so this
    /// takes two CASes. The new item goes in first, so that a close finds us with only one item.
    #[cold]
    pub(super) fn force_beside_marks(&self, spare: &Spare, item: &mut Option<T>) -> Attempt {
        match self.push_beside_marks(spare, item) {
            Err(Refusal::WouldBlock) => {}
            other => return other,
        }
        match (self.find_tail(), self.find_end_of_marks().1) {
            // All the room is held, so the new item is the oldest one too.
            (_, oldest) if oldest.is_marked() => return Ok(()),
            ((tail, word), oldest) if oldest.has(Word::FULL) && word.is_open_and_marked() => {
                self.fill(spare, tail, word, item)?;
            }
            _ => return Err(Refusal::LostRace),
        }
        while self.replace_the_used_mark(spare, item).is_err() {}
        Ok(())
    }

    /// Marks a free slot, or else that of the oldest item, which it moves to `item`.
    fn replace_the_used_mark(&self, spare: &Spare, item: &mut Option<T>) -> Attempt {
        match self.find_end_of_marks() {
            (end, word) if word.has(Word::FULL) => {
                self.empty(spare, self.laps.lap_before(end), word, Word::MARKED, item)
            }
            (_, word) if word.is_marked() => {
                // Receivers have taken every item, and selects hold all that room.
                self.abandoned.add(-1);
                Ok(())
            }
            (end, word) => self.replace_word(end, word, word.marked()),
        }
    }
}
