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
//! Closing sets a bit in the tail, so a sender's CAS comes either before the close or not at all.
//!
//! `force_push` has to move both ends. It first sets another bit in the tail, which keeps the other
//! senders out, and keeps receivers from answering "closed" while its item is still to come.
//!
//! Checked by `loom-tests/channel`.

#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crossbeam_utils::CachePadded;

use super::memory::allocate_zeroed;
use super::position::{Laps, Position};
use super::prefetch::Prefetch;
use crate::sync::attempt::{Attempt, Check, Refusal, Role};
use crate::sync::fifo::item_cell::{ItemCell, finish_move};
use crate::sync::shim::AtomicU64;

/// In a stamp.
pub const FULL: u64 = 1;
/// In the tail.
pub const CLOSED: u64 = 2;
/// In the tail, while a `force_push` is replacing the oldest item.
pub const FORCING: u64 = 4;
const MOST_SLOTS: u64 = 1 << 40;

pub struct FastRing<T> {
    /// The position of the next pop.
    head: CachePadded<AtomicU64>,
    /// The position of the next push, and the flags [`CLOSED`] and [`FORCING`].
    tail: CachePadded<AtomicU64>,
    slots: Box<[Slot<T>]>,
    laps: Laps,
    prefetch: Prefetch,
}

struct Slot<T> {
    stamp: AtomicU64,
    item: ItemCell<T>,
}

impl<T> Slot<T> {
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

/// Moves the head or the tail from `from` to `to`, unless another thread has moved it.
#[inline]
fn reserve(end: &AtomicU64, from: Position, to: Position) -> Attempt {
    // Ordering: SeqCst stands in for the fence before the caller looks for sleepers.
    end.compare_exchange(from.0, to.0, SeqCst, Relaxed).map(drop).map_err(|_| Refusal::LostRace)
}

impl<T> FastRing<T> {
    #[inline]
    fn slot(&self, position: Position) -> &Slot<T> {
        &self.slots[self.laps.index(position)]
    }

    #[inline]
    fn head(&self) -> Position {
        // Ordering: SeqCst puts this among the reservations of all threads, so "full" and "empty"
        // were true at one point of their order. On x86 it is a plain load.
        Position(self.head.load(SeqCst))
    }

    /// The tail, and its flags.
    #[inline]
    fn tail(&self) -> (Position, u64) {
        // Ordering: as in `head`. It also acquires what the closer wrote before closing.
        let word = self.tail.load(SeqCst);
        (Position(word & !(CLOSED | FORCING)), word & (CLOSED | FORCING))
    }

    /// Why the slot at `tail` isn't empty.
    #[cold]
    fn why_no_room(&self, tail: Position, check: Check) -> Refusal {
        if self.tail() != (tail, 0) {
            Refusal::LostRace
        } else if check == Check::Quick || self.laps.lap_after(self.head()) == tail {
            Refusal::WouldBlock
        } else {
            Refusal::HalfFinished
        }
    }

    /// Why the slot at `head` isn't full.
    #[cold]
    fn why_no_item(&self, head: Position, check: Check) -> Refusal {
        if self.head() != head {
            return Refusal::LostRace;
        }
        match (check == Check::Exact).then(|| self.tail()) {
            Some((tail, flags)) if tail != head || flags & FORCING != 0 => Refusal::HalfFinished,
            Some((_, CLOSED)) => Refusal::Closed,
            _ => Refusal::WouldBlock,
        }
    }

    /// The tail, if a sender may move it.
    #[inline]
    fn open_tail(&self) -> Result<Position, Refusal> {
        match self.tail() {
            (tail, 0) => Ok(tail),
            (_, FORCING) => Err(Refusal::HalfFinished),
            _ => Err(Refusal::Closed),
        }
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
        let (head, laps, prefetch) = (self.head(), self.laps, self.prefetch);
        let (slots, full) = (&self.slots[laps.index(head)..], laps.stamp(head) | FULL);
        let count = match slots.iter().take(limit).take_while(|slot| slot.stamp() == full).count() {
            0 => return Err(self.why_no_item(head, check)),
            ready if items.try_reserve(ready).is_ok() => ready,
            ready => ready.min(items.capacity() - items.len()),
        };
        let (next, empty) = (laps.advanced(head, count), laps.next_stamp(head));
        reserve(&self.head, head, next)?;
        items.extend(slots[..count].iter().map(|slot| {
            prefetch.beyond(slot);
            // SAFETY: each slot was full for its position, and we reserved them all.
            unsafe { slot.empty_slot(empty) }
        }));
        Ok((count, next))
    }

    /// Clears [`FORCING`], which the caller has set, and moves the tail. A close may race this.
    fn stop_forcing(&self, to: Position) {
        let attempt = |(tail, flags): (Position, u64)| {
            reserve(&self.tail, Position(tail.0 | flags), Position(to.0 | (flags & CLOSED)))
        };
        while attempt(self.tail()).is_err() {}
    }
}

/// These are the methods of [`Fifo`](crate::sync::fifo::Fifo).
impl<T> FastRing<T> {
    #[track_caller]
    pub fn new(capacity: usize) -> Self {
        let index_bits = usize::BITS - capacity.leading_zeros();
        let laps = Laps::new(capacity, MOST_SLOTS, index_bits);
        let first = || CachePadded::new(AtomicU64::new(laps.first(0).0));
        let empty = |_| Slot { stamp: AtomicU64::new(0), item: ItemCell::empty() };
        // SAFETY: `Laps` refuses a capacity of zero. An empty slot is a zero, and some bytes that
        // may hold anything.
        let slots = unsafe { allocate_zeroed(capacity, empty) };
        Self {
            head: first(),
            tail: first(),
            slots,
            laps,
            prefetch: Prefetch::for_capacity(capacity),
        }
    }

    #[inline(always)]
    pub fn push(&self, item: &mut Option<T>, check: Check) -> Attempt {
        let value = item.as_ref().expect("an item to push");
        let tail = self.open_tail()?;
        let (slot, next) = (self.slot(tail), self.laps.next(tail));
        let (stamp, prefetch) = (self.laps.stamp(tail), self.prefetch);
        if slot.stamp() != stamp {
            return Err(self.why_no_room(tail, check));
        }
        reserve(&self.tail, tail, next)?;
        prefetch.beyond(slot);
        // SAFETY: the slot was empty for `tail`, and we alone reserved that position.
        unsafe { slot.fill_slot(value, stamp) };
        finish_move(item);
        Ok(())
    }

    pub fn force_push(&self, item: &mut Option<T>) -> Attempt {
        match self.push(item, Check::Exact) {
            Err(Refusal::WouldBlock) => {}
            other => return other,
        }
        let (laps, tail) = (self.laps, self.open_tail()?);
        let (slot, head) = (self.slot(tail), laps.lap_before(tail));
        match slot.stamp() {
            stamp if stamp == laps.stamp(head) | FULL => {}
            stamp if stamp == laps.stamp(tail) || self.tail() != (tail, 0) => {
                return Err(Refusal::LostRace);
            }
            // The oldest item is still being written, by a push or by another `force_push`.
            _ => return Err(Refusal::HalfFinished),
        }
        reserve(&self.tail, tail, Position(tail.0 | FORCING))?;
        reserve(&self.head, head, laps.next(head)).inspect_err(|_| self.stop_forcing(tail))?;
        self.stop_forcing(laps.next(tail));
        // SAFETY: the slot was full for `head`, and we reserved both that position and `tail`.
        unsafe {
            let oldest = slot.item.take();
            slot.fill_slot(item.as_ref().expect("`push` found an item"), laps.stamp(tail));
            finish_move(item);
            *item = Some(oldest);
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn pop(&self, item: &mut Option<T>, check: Check) -> Attempt {
        let head = self.head();
        let (slot, laps, prefetch) = (self.slot(head), self.laps, self.prefetch);
        if slot.stamp() != laps.stamp(head) | FULL {
            return Err(self.why_no_item(head, check));
        }
        reserve(&self.head, head, laps.next(head))?;
        prefetch.beyond(slot);
        // SAFETY: the slot was full for `head`, and we reserved that position.
        *item = Some(unsafe { slot.empty_slot(laps.next_stamp(head)) });
        Ok(())
    }

    #[inline]
    pub fn pop_many(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        let (count, next) = self.pop_run(items, limit, check)?;
        let left = limit.min(self.capacity()) - count;
        if left > 0 && self.laps.index(next) == 0 {
            let _ = self.pop_run(items, left, Check::Quick);
        }
        Ok(())
    }

    pub fn would_block(&self, role: Role) -> bool {
        let refusal = match role {
            Role::Sender => self.why_no_room(self.tail().0, Check::Exact),
            Role::Receiver => self.why_no_item(self.head(), Check::Exact),
        };
        refusal == Refusal::WouldBlock
    }

    pub fn close(&self) -> bool {
        // Ordering: SeqCst puts the close among the reservations, and publishes all earlier work.
        self.tail.fetch_or(CLOSED, SeqCst) & CLOSED == 0
    }

    pub fn is_closed(&self) -> bool {
        self.tail().1 & CLOSED != 0
    }

    pub fn len(&self) -> usize {
        super::len(self.laps, || self.head(), || self.tail().0)
    }

    pub fn capacity(&self) -> usize {
        self.laps.capacity()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn an_exact_check_tells_a_half_finished_slot_from_a_full_or_empty_ring() {
        let ring = FastRing::<u8>::new(1);
        let first = ring.laps.first(0);
        let checks = [Check::Quick, Check::Exact];
        let push = |check| ring.push(&mut Some(1), check).unwrap_err();
        let pop = |check| ring.pop(&mut None, check).unwrap_err();
        assert_eq!(checks.map(pop), [Refusal::WouldBlock; 2]);

        reserve(&ring.tail, first, ring.laps.next(first)).unwrap();
        assert_eq!(checks.map(pop), [Refusal::WouldBlock, Refusal::HalfFinished]);
        assert_eq!(checks.map(push), [Refusal::WouldBlock; 2]);

        ring.slot(first).stamp.store(FULL, Relaxed);
        reserve(&ring.head, first, ring.laps.next(first)).unwrap();
        assert_eq!(checks.map(push), [Refusal::WouldBlock, Refusal::HalfFinished]);
        assert_eq!(checks.map(pop), [Refusal::WouldBlock; 2]);
    }
}
