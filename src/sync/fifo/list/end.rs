//! The head or the tail of the list: a packed word, and the block that goes with it.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::block::Block;
use crate::sync::attempt::Refusal;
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
/// | `closed` | the tail | No more pushes succeed. |
/// | `crossing` | both | The position is in a new block, but the pointer is still the old one's. |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u64);

impl Word {
    pub const CROSSING: u64 = 1;
    pub const CLOSED: u64 = 2;
    const VISITOR_SHIFT: u32 = 2;
    const POSITION_SHIFT: u32 = 14;
    const MOST_VISITORS: u64 = (1 << (Self::POSITION_SHIFT - Self::VISITOR_SHIFT)) - 1;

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
}

pub struct End<T> {
    /// A packed [`Word`].
    word: AtomicU64,
    /// It changes only while the word says `CROSSING`. The word's orderings cover it, so it is
    /// Relaxed.
    block: AtomicPtr<Block<T>>,
}

impl<T> End<T> {
    pub fn new(word: Word, block: *mut Block<T>) -> Self {
        Self { word: AtomicU64::new(word.0), block: AtomicPtr::new(block) }
    }

    #[inline]
    pub fn word(&self) -> Word {
        // Ordering: it acquires the block from `finish_crossing`. SeqCst puts it among the CASes of
        // all threads, so "empty" was true at one point of their order.
        Word(self.word.load(SeqCst))
    }

    /// The two belong together if the caller then replaces that very word.
    #[inline]
    pub fn read(&self) -> Result<(Word, *mut Block<T>), Refusal> {
        match self.word() {
            word if !word.has(Word::CLOSED | Word::CROSSING) => {
                Ok((word, self.block.load(Relaxed)))
            }
            word if word.has(Word::CLOSED) => Err(Refusal::Closed),
            _ => Err(Refusal::HalfFinished),
        }
    }

    /// A failure gives the word that was there instead.
    #[inline]
    pub fn replace(&self, old: Word, new: Word) -> Result<(), Word> {
        // Ordering: each visitor releases its reads of the block, and the receiver that leaves the
        // block acquires them. SeqCst also stands in for the fence before a notify.
        self.word.compare_exchange(old.0, new.0, SeqCst, Relaxed).map(drop).map_err(Word)
    }

    /// For the thread that stored `word`, which says `CROSSING`. Only a close can change it.
    pub fn finish_crossing(&self, mut word: Word, block: *mut Block<T>) {
        self.block.store(block, Relaxed);
        while let Err(found) = self.replace(word, Word(word.0 & !Word::CROSSING)) {
            word = found;
        }
    }

    /// Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let mut word = self.word();
        while !word.has(Word::CLOSED) {
            match self.replace(word, Word(word.0 | Word::CLOSED)) {
                Ok(()) => return true,
                // `word` acquires what an earlier closer did.
                Err(_) => word = self.word(),
            }
        }
        false
    }

    /// For the list's destructor.
    pub fn take_block(&mut self) -> *mut Block<T> {
        self.block.swap(ptr::null_mut(), Relaxed)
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
    fn the_visitors_never_spill_into_the_position() {
        let last = std::iter::successors(Some(Word(0)), |word| word.with_a_visitor()).last();
        assert_eq!(last.map(|word| (word.visitors(), word.position())), Some((4095, 0)));
    }
}
