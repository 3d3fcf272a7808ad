//! The head and the tail of the list. Each is a packed word, and the block that goes with it.
//!
//! Neither looks inside a block, so their pointers have no type, and a program has one copy of this.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::{array, ptr};

use crate::sync::attempt::Refusal;
use crate::sync::once_box::OnceBox;
use crate::sync::segments::Segments;
use crate::sync::shim::{AtomicPtr, AtomicU64};

/// ```text
///  63       14 13       2     1         0
/// | position  | visitors | closed | crossing |
/// ```
///
/// | Field | In | Meaning |
/// |---|---|---|
/// | `position` | both | How many items have passed this end. It wraps after 2⁵⁰. |
/// | `visitors` | the head | The receivers that may be looking at the head's block. |
/// | `place`, in the same bits | the tail | Which of the tail's pointers is its block's. |
/// | `closed` | the tail | No more pushes succeed. |
/// | `crossing` | the head | The position is in a new block, but the pointer is still the old one's. |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u64);

impl Word {
    pub const CROSSING: u64 = 1;
    pub const CLOSED: u64 = 2;
    const VISITOR_SHIFT: u32 = 2;
    const POSITION_SHIFT: u32 = 14;
    const MOST_VISITORS: u64 = (1 << (Self::POSITION_SHIFT - Self::VISITOR_SHIFT)) - 1;
    const PLACES: u64 = Self::MOST_VISITORS + 1;

    /// A list starts one block before the wrap, so that tests and models cross it.
    pub fn first(slots: u64) -> Self {
        Self(0).advanced(slots.wrapping_neg())
    }

    #[inline]
    pub fn has(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    #[inline]
    pub fn position(self) -> u64 {
        self.0 >> Self::POSITION_SHIFT
    }

    /// Tells apart the blocks that an end can have: each is that of the position before its own.
    #[inline]
    pub fn block_number(self, slots: u64) -> u64 {
        self.advanced(slots - 1).position() / slots
    }

    pub fn distance_to(self, later: Self) -> u64 {
        later.advanced(self.position().wrapping_neg()).position()
    }

    #[inline]
    pub fn advanced(self, items: u64) -> Self {
        Self(self.0.wrapping_add(items << Self::POSITION_SHIFT))
    }

    /// One position further on, in a new block that has no visitors.
    pub fn crossing(self) -> Self {
        Self(Self::CROSSING).advanced(self.position() + 1)
    }

    #[inline]
    pub fn visitors(self) -> u64 {
        (self.0 >> Self::VISITOR_SHIFT) & Self::MOST_VISITORS
    }

    /// `None` if the count is full.
    #[inline]
    pub fn with_a_visitor(self) -> Option<Self> {
        (self.visitors() < Self::MOST_VISITORS).then(|| Self(self.0 + (1 << Self::VISITOR_SHIFT)))
    }

    #[inline]
    pub fn without_a_visitor(self) -> Self {
        Self(self.0 - (1 << Self::VISITOR_SHIFT))
    }

    #[inline]
    pub fn place(self) -> u64 {
        self.visitors()
    }

    fn with_place(self, place: u64) -> Self {
        Self(self.0 & !(Self::MOST_VISITORS << Self::VISITOR_SHIFT) | place << Self::VISITOR_SHIFT)
    }
}

/// A packed [`Word`].
pub struct AtomicWord {
    word: AtomicU64,
}

impl AtomicWord {
    fn new(word: Word) -> Self {
        Self { word: AtomicU64::new(word.0) }
    }

    #[inline]
    pub fn word(&self) -> Word {
        // Ordering: it acquires the pointer to the block. SeqCst puts it among the CASes of all
        // threads, so "empty" was true at one point of their order.
        Word(self.word.load(SeqCst))
    }

    /// A failure gives the word that was there instead.
    #[inline]
    pub fn replace(&self, old: Word, new: Word) -> Result<(), Word> {
        // Ordering: each visitor releases its reads of the block, and the receiver that leaves the
        // block acquires them. SeqCst also stands in for the fence before a notify.
        self.word.compare_exchange(old.0, new.0, SeqCst, Relaxed).map(drop).map_err(Word)
    }
}

pub struct Head {
    pub end: AtomicWord,
    /// It changes only while the word says `CROSSING`. The word's orderings cover it, so it is
    /// Relaxed.
    block: AtomicPtr<()>,
}

impl Head {
    pub fn new(word: Word, block: *mut ()) -> Self {
        Self { end: AtomicWord::new(word), block: AtomicPtr::new(block) }
    }

    /// The two belong together if the caller then replaces that very word.
    #[inline]
    pub fn read(&self) -> Result<(Word, *mut ()), Refusal> {
        match self.end.word() {
            word if word.has(Word::CROSSING) => Err(Refusal::HalfFinished),
            word => Ok((word, self.block.load(Relaxed))),
        }
    }

    /// Ends the visit that began with the word `visit`, when other receivers have changed that to
    /// `head`. If its position is still the same, `step` gives the new word, and this returns the one
    /// that was replaced. `None` means that the head has left the visited block, of this many slots.
    #[cold]
    pub fn leave_after_others(
        &self,
        visit: Word,
        mut head: Word,
        slots: u64,
        step: &dyn Fn(Word) -> Word,
    ) -> Option<Result<Word, Refusal>> {
        while head.block_number(slots) == visit.block_number(slots) {
            let is_first = head.position() == visit.position();
            let new = if is_first { step(head) } else { head.without_a_visitor() };
            match self.end.replace(head, new) {
                Ok(()) => return Some(is_first.then_some(head).ok_or(Refusal::LostRace)),
                Err(found) => head = found,
            }
        }
        None
    }

    /// For the thread that stored `word`, which says `CROSSING`.
    pub fn finish_crossing(&self, word: Word, block: *mut ()) {
        self.block.store(block, Relaxed);
        let finished = self.end.replace(word, Word(word.0 & !Word::CROSSING));
        finished.expect("no other thread changes a head that is crossing");
    }

    /// For the list's destructor.
    pub fn take_block(&mut self) -> *mut () {
        self.block.swap(ptr::null_mut(), Relaxed)
    }
}

/// One for the tail's block, and the others for senders that are moving the tail to a new block.
const FIRST_PLACES: usize = 4;

/// A sender puts a new block's pointer in a free place first. One CAS on the word then changes the
/// position and the block together, so no sender ever waits for another.
///
/// A place is null while it is free. The word's orderings cover the places, so they are Relaxed.
pub struct Tail {
    pub end: AtomicWord,
    first: [AtomicPtr<()>; FIRST_PLACES],
    later: OnceBox<Segments<AtomicPtr<()>>>,
}

impl Tail {
    pub fn new(word: Word, block: *mut ()) -> Self {
        let word = word.with_place(1);
        let pointer = |place| if place as u64 == word.place() { block } else { ptr::null_mut() };
        let first = array::from_fn(|place| AtomicPtr::new(pointer(place)));
        Self { end: AtomicWord::new(word), first, later: OnceBox::default() }
    }

    /// The two belong together if the caller then replaces that very word.
    #[inline]
    pub fn read(&self) -> Result<(Word, *mut ()), Refusal> {
        match self.end.word() {
            word if word.has(Word::CLOSED) => Err(Refusal::Closed),
            word => Ok((word, self.place(word.place()).load(Relaxed))),
        }
    }

    /// Moves the tail from `word` to the next position, in `block`.
    pub fn cross(&self, word: Word, block: *mut ()) -> Result<(), Refusal> {
        let take = |&place: &u64| {
            self.place(place).compare_exchange(ptr::null_mut(), block, Relaxed, Relaxed).is_ok()
        };
        let ours = (0..Word::PLACES).find(take).ok_or(Refusal::HalfFinished)?;
        let crossed = self.end.replace(word, word.advanced(1).with_place(ours));
        let unused = if crossed.is_ok() { word.place() } else { ours };
        // A store would do, but loom can't order one against another sender's CAS.
        self.place(unused).swap(ptr::null_mut(), Relaxed);
        crossed.map_err(|_| Refusal::LostRace)
    }

    /// Returns false if it was closed already.
    pub fn close(&self) -> bool {
        loop {
            // This acquires what an earlier closer did.
            let word = self.end.word();
            if word.has(Word::CLOSED) || self.end.replace(word, Word(word.0 | Word::CLOSED)).is_ok()
            {
                return !word.has(Word::CLOSED);
            }
        }
    }

    #[inline]
    fn place(&self, place: u64) -> &AtomicPtr<()> {
        self.first.get(place as usize).unwrap_or_else(|| self.later_place(place as usize))
    }

    #[cold]
    fn later_place(&self, place: usize) -> &AtomicPtr<()> {
        self.later.get_or_init(Segments::default).at(place - FIRST_PLACES)
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn positions_and_blocks_hold_across_the_wrap() {
        let first = Word::first(4);
        let words = [0, 1, 4, 5, 8, 9].map(|items| first.advanced(items).with_a_visitor().unwrap());
        assert_eq!(words.map(|word| first.distance_to(word)), [0, 1, 4, 5, 8, 9]);
        let [before_the_wrap, after @ ..] = words.map(|word| word.block_number(4));
        assert_eq!((before_the_wrap, after), ((1 << 48) - 1, [0, 0, 1, 1, 2]));
    }

    #[test]
    fn senders_that_are_suspended_with_a_place_stop_no_other() {
        let [old, suspended, new] = [1, 2, 3].map(ptr::without_provenance_mut);
        let tail = Tail::new(Word::first(2), old);
        [0, 2, 3, 4].into_iter().for_each(|place| tail.place(place).store(suspended, Relaxed));
        let (word, _) = tail.read().unwrap();
        assert_eq!([new, suspended].map(|b| tail.cross(word, b)), [Ok(()), Err(Refusal::LostRace)]);
        assert_eq!(tail.read(), Ok((word.advanced(1).with_place(5), new)));
        assert!(tail.place(1).load(Relaxed).is_null());
    }

    #[test]
    fn the_visitors_never_spill_into_the_position() {
        let last = std::iter::successors(Some(Word(0)), |word| word.with_a_visitor()).last();
        assert_eq!(last.map(|word| (word.visitors(), word.position())), Some((4095, 0)));
    }
}
