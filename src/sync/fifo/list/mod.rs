//! What is under `channel::unbounded`: a linked list of blocks of slots, freed without epochs.
//!
//! **Promise.** Its memory follows its items. Beside the blocks that hold them it keeps the last
//! block, a few spare ones, and at most one for each thread that is suspended inside an operation.
//!
//! **Prior work.** The blocks, and the CAS that reserves a slot, are as in crossbeam's `SegQueue`.
//! They are freed by *split reference counting* (Williams, *C++ Concurrency in Action*, 7.2.4).
//!
//! **The race.** A receiver must see that a slot is full before it takes it, or it would be stuck
//! with a slot that a suspended sender has yet to fill. But looking is not safe in itself:
//!
//! 1. Receiver A reads the head's block, and is suspended.
//! 2. Receiver B takes the rest of that block's items, moves on, and frees the block.
//! 3. A looks at a slot in freed memory.
//!
//! A count inside the block doesn't help, since A would have to touch the block to raise it. So the
//! count is in the head's own word, where one CAS checks the position and adds a *visitor*:
//!
//! 1. A adds itself to the visitors. Now the block can't be freed.
//! 2. A looks at the slot, and copies the item. One more CAS advances the head, which makes the
//!    copy the real item, and takes A off the count. If another receiver was faster, A only leaves.
//! 3. A receiver that moves the head to the next block resets the count, and adds the visitors that
//!    were still there to the old block's `debt`. Each of those sees that the head has moved on, and
//!    subtracts itself there. Whoever brings the debt to zero frees the block.
//!
//! A sender needs no count. It writes to a shared block only to fill the slot that it has reserved,
//! or to link the next block. The head can't leave the block before that write is done.
//!
//! **Progress.** A push is lock-free, apart from the allocator, while fewer than 4,095 senders are
//! suspended between two blocks. A pop is not: it waits for a sender that has reserved its slot, and
//! for a receiver that is between two blocks.
//!
//! Checked by `loom-tests/channel/unbounded.rs`.

#![allow(unsafe_code)]

mod block;
mod end;

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use crossbeam_utils::CachePadded;

use crate::sync::attempt::{Attempt, Check, Refusal, Role};
use crate::sync::fifo::item_cell::{ItemCell, finish_move};
use block::{Block, Spares};
#[cfg(all(feature = "loom-explain", not(loom)))]
pub use end::Word as EndWord;
use end::{Head, Tail, Word};

pub struct List<T> {
    /// The position of the next pop, and the block of the position before it.
    head: CachePadded<Head>,
    /// The same for the next push. The spare blocks share its padding, which keeps a channel small.
    tail: CachePadded<(Tail, Spares<T>)>,
    items: PhantomData<ItemCell<T>>,
}

/// A receiver's right to look at a block.
struct Visit<T> {
    /// The head, just after the receiver was counted.
    word: Word,
    block: *mut Block<T>,
}

impl<T> List<T> {
    const SLOTS: u64 = Block::<T>::SLOTS as u64;

    pub fn new() -> Self {
        let (word, block) = (Word::first(Self::SLOTS), Block::<T>::without_slots().cast());
        let (head, tail) = (Head::new(word, block), Tail::new(word, block));
        Self { head: head.into(), tail: (tail, Spares::new()).into(), items: PhantomData }
    }

    #[inline]
    fn tail(&self) -> &Tail {
        &self.tail.0
    }

    fn spares(&self) -> &Spares<T> {
        &self.tail.1
    }

    #[inline]
    fn index(word: Word) -> usize {
        (word.position() % Self::SLOTS) as usize
    }

    /// As [`Fifo::push`](crate::sync::fifo::Fifo::push).
    #[inline(always)]
    pub fn push(&self, item: &mut Option<T>) -> Attempt {
        let (word, block) = self.tail().read()?;
        let block = block.cast();
        if Self::index(word) == 0 {
            return self.push_into_a_new_block(word, block, item);
        }
        self.tail().end.replace(word, word.advanced(1)).map_err(|_| Refusal::LostRace)?;
        // SAFETY: the tail hadn't moved, so `block` is its block, and the slot is ours to fill.
        unsafe { Block::fill(block, Self::index(word), item.as_ref().expect("an item to push")) };
        finish_move(item);
        Ok(())
    }

    #[cold]
    fn push_into_a_new_block(
        &self,
        word: Word,
        last: *mut Block<T>,
        item: &mut Option<T>,
    ) -> Attempt {
        let (value, new) = (item.as_ref().expect("an item to push"), self.spares().take());
        // SAFETY: no other thread knows of this block.
        unsafe { Block::fill(new, 0, value) };
        if let Err(refusal) = self.tail().cross(word, new.cast()) {
            // SAFETY: the block is still ours alone. The caller keeps the item, and its copy in
            // the block is never read.
            unsafe { self.spares().give_back(new) };
            return Err(refusal);
        }
        finish_move(item);
        // SAFETY: the tail was at the end of `last`, and the head can't leave it before this.
        unsafe { Block::link(last, new) };
        Ok(())
    }

    /// As [`Fifo::pop`](crate::sync::fifo::Fifo::pop).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pop(&self, item: &mut Option<T>, check: Check) -> Attempt {
        let mut room = MaybeUninit::uninit();
        self.take(slice::from_mut(&mut room), check)?;
        // SAFETY: `take` has moved an item there.
        *item = Some(unsafe { room.assume_init() });
        Ok(())
    }

    /// As [`Fifo::pop_many`](crate::sync::fifo::Fifo::pop_many). It makes one visit for each block.
    pub fn pop_many(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        // Senders may add items as fast as we take them, so stop at those that are there now.
        let limit = if limit > Block::<T>::SLOTS { limit.min(self.len().max(1)) } else { limit };
        let mut taken = 0;
        while taken < limit {
            // If this fails, we use the room that there is.
            let _ = items.try_reserve((limit - taken).min(Block::<T>::SLOTS));
            let room = items.spare_capacity_mut();
            let most = room.len().min(limit - taken);
            match self.take(&mut room[..most], check) {
                Ok(count) => {
                    // SAFETY: `take` has moved that many items to the end.
                    unsafe { items.set_len(items.len() + count) };
                    taken += count;
                }
                Err(refusal) if taken == 0 => return Err(refusal),
                Err(_) => break,
            }
        }
        Ok(())
    }

    /// Moves the oldest items to the start of `room`, and returns how many: at least one. With no
    /// room, it refuses as it would with no item.
    #[inline(always)]
    fn take(&self, room: &mut [MaybeUninit<T>], check: Check) -> Result<usize, Refusal> {
        let visit = self.visit()?;
        let index = Self::index(visit.word);
        if let ([first, ..], 0) = (&mut *room, index) {
            return self.take_from_the_next_block(visit, first, check);
        }
        // SAFETY: our visit keeps the block alive.
        let (block, mut count) = (unsafe { &*visit.block }, 0);
        while count < room.len() && block.copy_if_full(index + count, &mut room[count]) {
            count += 1;
        }
        if count == 0 {
            return Err(self.leave_without_an_item(visit, check));
        }
        self.leave(visit, |head| head.without_a_visitor().advanced(count as u64))?;
        Ok(count)
    }

    /// Here the head moves first, since only that keeps the next block alive for the copy.
    #[cold]
    fn take_from_the_next_block(
        &self,
        visit: Visit<T>,
        room: &mut MaybeUninit<T>,
        check: Check,
    ) -> Result<usize, Refusal> {
        let old = visit.block;
        // SAFETY: our visit keeps the block alive.
        let next = unsafe { &*old }.next();
        if next.is_null() {
            return Err(self.leave_without_an_item(visit, check));
        }
        let before = self.leave(visit, Word::crossing)?;
        // SAFETY: no other receiver can reach `next` until the crossing is finished.
        let is_full = unsafe { &*next }.copy_if_full(0, room);
        assert!(is_full, "a block is linked with its first item in it");
        self.head.finish_crossing(before.crossing(), next.cast());
        // SAFETY: the head has left `old`, and these are the visitors that were still there.
        unsafe { self.spares().settle(old, before.without_a_visitor().visitors() as i32) };
        Ok(1)
    }

    #[inline(always)]
    fn visit(&self) -> Result<Visit<T>, Refusal> {
        let (before, block) = self.head.read()?;
        let word = before.with_a_visitor().ok_or(Refusal::HalfFinished)?;
        self.head.end.replace(before, word).map_err(|_| Refusal::LostRace)?;
        Ok(Visit { word, block: block.cast() })
    }

    /// Ends a visit. If the head is still at the visit's position, `step` gives its new word, and
    /// this returns the word that was replaced.
    #[inline(always)]
    fn leave(&self, visit: Visit<T>, step: impl Fn(Word) -> Word) -> Result<Word, Refusal> {
        match self.head.end.replace(visit.word, step(visit.word)) {
            Ok(()) => Ok(visit.word),
            Err(head) => self.leave_after_others(visit, head, &step),
        }
    }

    /// The same, when other receivers have changed the head's word to `head`.
    #[cold]
    fn leave_after_others(
        &self,
        visit: Visit<T>,
        head: Word,
        step: &dyn Fn(Word) -> Word,
    ) -> Result<Word, Refusal> {
        self.head.leave_after_others(visit.word, head, Self::SLOTS, step).unwrap_or_else(|| {
            // SAFETY: the receiver that moved the head on counts us in this block's debt.
            unsafe { self.spares().settle(visit.block, -1) };
            Err(Refusal::LostRace)
        })
    }

    #[cold]
    fn leave_without_an_item(&self, visit: Visit<T>, check: Check) -> Refusal {
        let left = self.leave(visit, Word::without_a_visitor);
        left.map_or_else(|refusal| refusal, |head| self.why_no_item(head, check))
    }

    /// Why the slot at `head` wasn't full.
    #[cold]
    fn why_no_item(&self, head: Word, check: Check) -> Refusal {
        match (check != Check::Quick).then(|| self.tail().end.word()) {
            Some(tail) if tail.position() != head.position() => {
                let has_moved = self.head.end.word().position() != head.position();
                if has_moved { Refusal::LostRace } else { Refusal::HalfFinished }
            }
            Some(tail) if tail.has(Word::CLOSED) => Refusal::Closed,
            _ => Refusal::WouldBlock,
        }
    }

    /// As [`Readiness::would_block`](crate::sync::wait::Readiness::would_block).
    pub fn would_block(&self, role: Role) -> bool {
        role == Role::Receiver
            && self.why_no_item(self.head.end.word(), Check::Exact) == Refusal::WouldBlock
    }

    /// Returns false if it was closed already.
    pub fn close(&self) -> bool {
        self.tail().close()
    }

    pub fn is_closed(&self) -> bool {
        self.tail().end.word().has(Word::CLOSED)
    }

    /// If the tail stood still while we read the head, the two were true at one instant.
    pub fn len(&self) -> usize {
        loop {
            let (tail, head) = (self.tail().end.word(), self.head.end.word());
            if self.tail().end.word().position() == tail.position() {
                return head.distance_to(tail) as usize;
            }
        }
    }
}

impl<T> Drop for List<T> {
    fn drop(&mut self) {
        // SAFETY: no thread is inside the list, so the blocks from the head's on belong to it alone.
        unsafe { Block::<T>::free_all(self.head.take_block().cast()) };
    }
}
