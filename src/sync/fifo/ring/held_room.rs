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
//! **Invariant.** marks = holders + abandoned. So a holder always finds a mark at the tail.
//!
//! Checked by `loom-tests/channel/send_arms.rs`.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::lock_free::{LockFreeRing, Spare, Word};
use super::position::Position;
use crate::sync::attempt::{Attempt, Refusal};
use crate::sync::shim::AtomicU64;

/// The number of abandoned marks.
#[derive(Default)]
pub struct Abandoned(AtomicU64);

impl Abandoned {
    pub fn add(&self) {
        let Self(abandoned) = self;
        // Ordering: this makes room, so SeqCst stands in for the fence before the caller's notify.
        abandoned.fetch_add(1, SeqCst);
    }

    fn count(&self) -> u64 {
        let Self(abandoned) = self;
        // Ordering: SeqCst puts this among the CASes of all threads, as for a slot.
        abandoned.load(SeqCst)
    }

    /// `None` if there is none to take.
    fn take(&self) -> Option<Attempt> {
        let (Self(abandoned), count) = (self, self.count());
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
        match self.find_tail() {
            (_, word) if word.has(Word::CLOSED) => Err(Refusal::Closed),
            (tail, word) if word.is_marked() => self.fill(spare, tail, word, item),
            // Taking an abandoned mark is Relaxed, so we may not have seen that mark yet.
            _ => Err(Refusal::LostRace),
        }
    }

    /// A plain push, when the tail is marked.
    #[cold]
    pub(super) fn push_beside_marks(&self, spare: &Spare, item: &mut Option<T>) -> Attempt {
        self.hold_room()?;
        loop {
            match self.fill_held_room(spare, item) {
                Err(Refusal::LostRace) => {}
                other => return other,
            }
        }
    }
}
