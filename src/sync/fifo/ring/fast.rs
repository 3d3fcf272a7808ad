//! The ring under `channel::bounded`. It is not lock-free: a thread that is suspended with a slot
//! reserved holds up the threads that reach that slot.
//!
//! This is Dmitry Vyukov's bounded MPMC queue, as in crossbeam's `ArrayQueue`. A thread reserves a
//! position by a CAS on the tail or the head, moves the item, and then publishes the slot's stamp:
//!
//! | Stamp of the slot for position `p` | Meaning | Next |
//! |---|---|---|
//! | The lap of `p` | Empty, or being filled if the tail is past `p`. | The sender of `p` adds `FULL`. |
//! | The lap of `p`, and `FULL` | Full, or being emptied if the head is past `p`. | The receiver of `p` stores the next lap. |
//!
//! So a stamp alone can't tell an empty ring from one whose next slot is being filled:
//!
//! 1. Sender A reserves position 0, and is suspended.
//! 2. Sender B reserves position 1, fills it and returns.
//! 3. A receiver finds position 0 not yet full. It must not answer "empty", since B has returned.
//!    To know that, it has to read the tail.
//!
//! `ArrayQueue` reads the tail on every poll, and each time takes that cache line away from the
//! sender. Here a thread that is going to wait anyway reads only the stamp ([`Check::Quick`]), and
//! reads the other end's position just before it sleeps.
//!
//! Every stamp starts as zero, so a large ring can take zeroed pages, and touch none before it must.
//!
//! [`ends`](super::ends) has the head and the tail, and what closing and a permit's hold do to them.
//! While room for `n` items is held, the `n` slots from the tail on are empty.
//!
//! Checked by `loom-tests/channel`.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Release};

use super::ends::{Ends, ONE_HELD, TailLock};
use super::position::{Laps, Position};
use super::prefetch::Prefetch;
use crate::sync::attempt::{Attempt, Check, Refusal};
use crate::sync::fifo::by_address;
use crate::sync::fifo::item_cell::{ItemCell, finish_move};
use crate::sync::fifo::memory::allocate_zeroed;
use crate::sync::shim::AtomicU64;

/// In a stamp.
pub const FULL: u64 = 1;
const MOST_SLOTS: u64 = 1 << 40;

pub struct FastRing<T> {
    pub ends: Ends,
    slots: Box<[StampedSlot<T>]>,
    laps: Laps,
    prefetch: Prefetch,
}

struct StampedSlot<T> {
    stamp: AtomicU64,
    item: ItemCell<T>,
}

impl<T> StampedSlot<T> {
    #[inline]
    fn stamp(&self) -> u64 {
        // Ordering: Acquire pairs with both stores of a stamp, so the last user of the slot's item
        // is done with it before we touch it.
        self.stamp.load(Acquire)
    }

    /// Copies the bytes of `item` in, and marks the slot full for the lap of `stamp`.
    ///
    /// # Safety
    /// The slot is empty, and the caller has reserved its position in that lap.
    #[inline]
    unsafe fn fill_slot(&self, item: &T, stamp: u64) {
        // SAFETY: the reservation made the cell ours, until the slot is stamped.
        unsafe { self.item.copy_from(item) };
        // Ordering: Release pairs with `stamp`, and publishes the item.
        self.stamp.store(stamp | FULL, Release);
    }

    /// Takes the item, and gives the slot the stamp `next`.
    ///
    /// # Safety
    /// The caller saw the slot full for a position, and then reserved that position.
    #[inline]
    unsafe fn empty_slot(&self, next: u64) -> T {
        // SAFETY: the reservation made the item ours, and no sender touches the slot until it is
        // stamped.
        let item = unsafe { self.item.take() };
        // Ordering: Release pairs with `stamp`, so the next sender writes after we have read.
        self.stamp.store(next, Release);
        item
    }
}

impl<T> FastRing<T> {
    #[inline]
    fn slot(&self, position: Position) -> &StampedSlot<T> {
        &self.slots[self.laps.index(position)]
    }

    /// A push when the tail has a flag.
    #[cold]
    #[inline(never)]
    fn push_beside_holds(&self, item: &mut Option<T>) -> Attempt {
        let lock = self.lock_beside_an_empty_slot()?;
        // SAFETY: the slots from the tail on are empty, as far as one past the held room.
        unsafe { self.fill_tail(lock, item) };
        Ok(())
    }

    #[inline(never)]
    fn hold_beside_holds(&self) -> Attempt {
        self.lock_beside_an_empty_slot()?.held += 1;
        Ok(())
    }

    /// # Safety
    /// The caller holds room in this ring.
    #[inline(never)]
    unsafe fn push_held_beside_holds(&self, item: &mut Option<T>) -> Attempt {
        let mut lock = self.ends.lock_tail()?;
        lock.held -= 1;
        // SAFETY: room was held, so the tail's slot is empty.
        unsafe { self.fill_tail(lock, item) };
        Ok(())
    }

    /// Locks the tail, if the slot after the held room is empty. Room doesn't count while a receiver is
    /// still emptying it: a send arm that had won would have to wait for that receiver, past its timeout.
    #[inline(always)]
    fn lock_beside_an_empty_slot(&self) -> Result<TailLock<'_>, Refusal> {
        let lock = self.ends.lock_if_there_is_room()?;
        let next = self.laps.after(lock.tail, lock.held as usize);
        let is_empty = self.slot(next).stamp() == self.laps.stamp(next);
        if is_empty { Ok(lock) } else { Err(Refusal::HalfFinished) }
    }

    /// Reserves the tail's position, unlocks, and fills the slot.
    ///
    /// # Safety
    /// That slot is empty.
    #[inline(always)]
    unsafe fn fill_tail(&self, mut lock: TailLock<'_>, item: &mut Option<T>) {
        let (value, tail) = (item.as_ref().expect("an item to push"), lock.tail);
        lock.tail = self.laps.next(tail);
        drop(lock);
        // SAFETY: the slot is empty for `tail`, and we alone reserved that position.
        unsafe { self.slot(tail).fill_slot(value, self.laps.stamp(tail)) };
        finish_move(item);
    }

    /// Takes the run of full slots at the head by one CAS, as far as the end of the lap. Returns its
    /// length, and the position after it.
    #[inline]
    fn pop_run(
        &self,
        items: &mut Vec<T>,
        limit: usize,
        check: Check,
    ) -> Result<(usize, Position), Refusal> {
        let (head, laps, prefetch) = (self.ends.head(), self.laps, self.prefetch);
        let (slots, full) = (&self.slots[laps.index(head)..], laps.stamp(head) | FULL);
        let count = match slots.iter().take(limit).take_while(|slot| slot.stamp() == full).count() {
            0 => return Err(self.ends.why_no_item(head, check)),
            ready if items.try_reserve(ready).is_ok() => ready,
            ready => ready.min(items.capacity() - items.len()),
        };
        let (next, empty) = (laps.advanced(head, count), laps.next_stamp(head));
        self.ends.move_head(head, next)?;
        items.extend(slots[..count].iter().map(|slot| {
            prefetch.beyond(slot);
            // SAFETY: each slot was full for its position, and we reserved them all.
            unsafe { slot.empty_slot(empty) }
        }));
        Ok((count, next))
    }
}

/// These are the methods of [`Fifo`](crate::sync::fifo::Fifo).
impl<T> FastRing<T> {
    #[track_caller]
    pub fn new(capacity: usize) -> Self {
        let index_bits = usize::BITS - capacity.leading_zeros();
        let laps = Laps::new(capacity, MOST_SLOTS, index_bits);
        let empty = |_| StampedSlot { stamp: AtomicU64::new(0), item: ItemCell::empty() };
        // SAFETY: `Laps` refuses a capacity of zero. An empty slot is a zero, and some bytes that
        // may hold anything.
        let slots = unsafe { allocate_zeroed(capacity, empty) };
        Self { ends: Ends::new(laps), slots, laps, prefetch: Prefetch::for_capacity(capacity) }
    }

    #[inline(always)]
    pub fn push(&self, item: &mut Option<T>, check: Check) -> Attempt {
        let ((tail, flags), laps, prefetch) = (self.ends.tail(), self.laps, self.prefetch);
        if flags != 0 {
            return by_address(item, |item| self.push_beside_holds(item));
        }
        let value = item.as_ref().expect("an item to push");
        let (slot, stamp) = (self.slot(tail), laps.stamp(tail));
        if slot.stamp() != stamp {
            return Err(self.ends.why_no_room(tail, check));
        }
        self.ends.move_tail(tail, laps.next(tail))?;
        prefetch.beyond(slot);
        // SAFETY: the slot was empty for its position, and we alone reserved that.
        unsafe { slot.fill_slot(value, stamp) };
        finish_move(item);
        Ok(())
    }

    #[inline]
    pub fn hold(&self) -> Attempt {
        match self.ends.tail() {
            (tail, 0) if self.slot(tail).stamp() == self.laps.stamp(tail) => {
                self.ends.begin_the_only_hold(tail)
            }
            (tail, 0) => Err(self.ends.why_no_room(tail, Check::Exact)),
            _ => self.hold_beside_holds(),
        }
    }

    /// # Safety
    /// The caller holds room in this ring.
    #[inline]
    pub unsafe fn push_held(&self, item: &mut Option<T>) -> Attempt {
        let (tail, ONE_HELD) = self.ends.tail() else {
            // SAFETY: the caller's condition is the same.
            return by_address(item, |item| unsafe { self.push_held_beside_holds(item) });
        };
        let value = item.as_ref().expect("an item to push");
        self.ends.end_the_only_hold(tail, self.laps.next(tail))?;
        // SAFETY: room was held, so the tail's slot is empty, and we alone reserved its position.
        unsafe { self.slot(tail).fill_slot(value, self.laps.stamp(tail)) };
        finish_move(item);
        Ok(())
    }

    /// Once the ring is closed, the count no longer matters.
    pub fn release(&self) -> Attempt {
        self.ends.lock_tail()?.held -= 1;
        Ok(())
    }

    /// It has to move both ends, so it locks the tail.
    pub fn force_push(&self, item: &mut Option<T>) -> Attempt {
        match self.push(item, Check::Exact) {
            Err(Refusal::WouldBlock) => {}
            other => return other,
        }
        let lock = self.ends.lock_tail()?;
        let (head, tail, laps) = (self.ends.head(), lock.tail, self.laps);
        if lock.free_room(head) > 0 {
            return Err(Refusal::LostRace);
        } else if head == tail {
            // All the room is held, so the new item is the oldest one too.
            return Ok(());
        }
        if self.slot(head).stamp() != laps.stamp(head) | FULL {
            let has_moved = self.ends.head() != head;
            return Err(if has_moved { Refusal::LostRace } else { Refusal::HalfFinished });
        }
        self.ends.move_head(head, laps.next(head))?;
        // SAFETY: the head's slot was full, and we reserved its position. It is the slot after the held
        // room, so once it is empty, so is the tail's.
        unsafe {
            let oldest = self.slot(head).empty_slot(laps.next_stamp(head));
            self.fill_tail(lock, item);
            *item = Some(oldest);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pop(&self, item: &mut Option<T>, check: Check) -> Attempt {
        let head = self.ends.head();
        let (slot, laps, prefetch) = (self.slot(head), self.laps, self.prefetch);
        if slot.stamp() != laps.stamp(head) | FULL {
            return Err(self.ends.why_no_item(head, check));
        }
        self.ends.move_head(head, laps.next(head))?;
        prefetch.beyond(slot);
        // SAFETY: the slot was full for `head`, and we reserved that position.
        *item = Some(unsafe { slot.empty_slot(laps.next_stamp(head)) });
        Ok(())
    }

    #[inline]
    pub fn pop_many(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        let (count, next) = self.pop_run(items, limit, check)?;
        let left = limit.min(self.slots.len()) - count;
        if left > 0 && self.laps.index(next) == 0 {
            let _ = self.pop_run(items, left, Check::Quick);
        }
        Ok(())
    }

    pub fn capacity(&self) -> usize {
        self.laps.capacity()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn an_exact_check_tells_a_half_finished_slot_from_a_full_or_empty_ring() {
        let ring = FastRing::<u8>::new(1);
        let first = ring.laps.first(0);
        let checks = [Check::Quick, Check::Exact];
        let push = |check| ring.push(&mut Some(1), check).unwrap_err();
        let pop = |check| ring.pop(&mut None, check).unwrap_err();
        assert_eq!(checks.map(pop), [Refusal::WouldBlock; 2]);

        ring.ends.move_tail(first, ring.laps.next(first)).unwrap();
        assert_eq!(checks.map(pop), [Refusal::WouldBlock, Refusal::HalfFinished]);
        assert_eq!(checks.map(push), [Refusal::WouldBlock; 2]);

        ring.slot(first).stamp.store(FULL, Relaxed);
        ring.ends.move_head(first, ring.laps.next(first)).unwrap();
        assert_eq!(checks.map(push), [Refusal::WouldBlock, Refusal::HalfFinished]);
        assert_eq!(checks.map(pop), [Refusal::WouldBlock; 2]);
    }
}
