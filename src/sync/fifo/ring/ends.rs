//! The head and the tail of the fast ring, and the count of the room that permits hold.
//!
//! The tail has the flag [`CLOSED`], so a sender's CAS comes either before the close, or not at all. Two
//! more of its bits are one of these states:
//!
//! | State | Meaning |
//! |---|---|
//! | 0 | No room is held. |
//! | [`ONE_HELD`] | Room for one item is held. A lone permit is taken by one CAS, and sends by one more. |
//! | [`MORE_HELD`] | Room for several is held, and `held` has their number. |
//! | [`LOCKED`] | One thread is counting the room, or replacing the oldest item. Other senders stay out, and receivers don't answer "closed" while its item may still come. |
//!
//! A plain send expects all three bits to be clear, so setting one makes its CAS fail. It then takes the
//! lock, and subtracts the held room. So holds cost it nothing while there are none.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crossbeam_utils::CachePadded;

use super::position::{Laps, Position};
use crate::sync::attempt::{Attempt, Check, Refusal, Role};
use crate::sync::shim::AtomicU64;

pub const CLOSED: u64 = 0b010;
pub const STATE: u64 = 0b101;
pub const ONE_HELD: u64 = 0b001;
pub const MORE_HELD: u64 = 0b101;
pub const LOCKED: u64 = 0b100;
const FLAGS: u64 = CLOSED | STATE;

pub struct Ends {
    /// The position of the next pop.
    head: CachePadded<AtomicU64>,
    senders: CachePadded<Senders>,
}

struct Senders {
    /// The position of the next push, and the flags.
    tail: AtomicU64,
    /// For how many items room is held, in the state `MORE_HELD`. It changes only under the lock, so it is Relaxed.
    held: AtomicU64,
    /// A copy of the ring's, in space that would be padding.
    laps: Laps,
}

/// Moves the head or the tail from `from` to `to`, unless another thread has changed it.
#[inline]
fn reserve(end: &AtomicU64, from: u64, to: u64) -> Attempt {
    // Ordering: SeqCst stands in for the fence before the caller looks for sleepers.
    end.compare_exchange(from, to, SeqCst, Relaxed).map(drop).map_err(|_| Refusal::LostRace)
}

impl Ends {
    pub fn new(laps: Laps) -> Self {
        let first = || AtomicU64::new(laps.first(0).0);
        let (head, senders) = (first(), Senders { tail: first(), held: AtomicU64::new(0), laps });
        Self { head: head.into(), senders: senders.into() }
    }

    #[inline]
    pub fn head(&self) -> Position {
        // Ordering: SeqCst puts this among the reservations of all threads, so "full" and "empty"
        // were true at one point of their order. On x86 it is a plain load.
        Position(self.head.load(SeqCst))
    }

    /// The tail, and its flags.
    #[inline]
    pub fn tail(&self) -> (Position, u64) {
        // Ordering: as in `head`. It also acquires what the closer wrote before closing.
        let word = self.senders.tail.load(SeqCst);
        (Position(word & !FLAGS), word & FLAGS)
    }

    #[inline]
    pub fn move_head(&self, from: Position, to: Position) -> Attempt {
        reserve(&self.head, from.0, to.0)
    }

    /// It fails if any flag is set.
    #[inline]
    pub fn move_tail(&self, from: Position, to: Position) -> Attempt {
        reserve(&self.senders.tail, from.0, to.0)
    }

    /// Holds the room at `tail`. It fails if any flag is set.
    #[inline]
    pub fn begin_the_only_hold(&self, tail: Position) -> Attempt {
        reserve(&self.senders.tail, tail.0, tail.0 | ONE_HELD)
    }

    /// Moves the tail, and uses the hold up. It fails unless the flags are `ONE_HELD` alone.
    #[inline]
    pub fn end_the_only_hold(&self, from: Position, to: Position) -> Attempt {
        reserve(&self.senders.tail, from.0 | ONE_HELD, to.0)
    }

    /// Why the slot at `tail`, which had no flag, isn't empty.
    #[cold]
    #[inline]
    pub fn why_no_room(&self, tail: Position, check: Check) -> Refusal {
        if self.tail() != (tail, 0) {
            Refusal::LostRace
        } else if check == Check::Quick || self.senders.laps.lap_after(self.head()) == tail {
            Refusal::WouldBlock
        } else {
            Refusal::HalfFinished
        }
    }

    /// Why the slot at `head` isn't full.
    #[cold]
    #[inline]
    pub fn why_no_item(&self, head: Position, check: Check) -> Refusal {
        if self.head() != head {
            return Refusal::LostRace;
        }
        match (check != Check::Quick).then(|| self.tail()) {
            Some((tail, flags)) if tail != head || flags & STATE == LOCKED => Refusal::HalfFinished,
            Some((_, flags)) if flags & CLOSED != 0 => Refusal::Closed,
            _ => Refusal::WouldBlock,
        }
    }

    #[inline]
    pub fn would_block(&self, role: Role) -> bool {
        if role == Role::Receiver {
            // The head never passes the tail, so the two were equal when the tail was read.
            let (head, (tail, flags)) = (self.head(), self.tail());
            return head == tail && flags & CLOSED == 0 && flags != LOCKED;
        }
        match self.tail() {
            (tail, 0) => self.senders.laps.lap_after(self.head()) == tail,
            (tail, flags @ (ONE_HELD | MORE_HELD)) => {
                // The head only frees room, so there was no more when the count was read.
                let (held, head) = (self.held(flags), self.head());
                self.tail().0 == tail && self.free_room(head, tail, held) == 0
            }
            _ => false,
        }
    }

    /// For how many items room is held, if the tail has these flags and is not locked.
    #[inline]
    fn held(&self, flags: u64) -> u64 {
        match flags & STATE {
            MORE_HELD => self.senders.held.load(Relaxed),
            state => u64::from(state == ONE_HELD),
        }
    }

    fn free_room(&self, head: Position, tail: Position, held: u64) -> usize {
        (self.senders.laps.capacity() - self.senders.laps.distance(head, tail))
            .saturating_sub(held as usize)
    }

    /// It doesn't wait for the lock.
    #[inline]
    pub fn lock_tail(&self) -> Result<TailLock<'_>, Refusal> {
        match self.tail() {
            (_, flags) if flags & CLOSED != 0 => Err(Refusal::Closed),
            (_, flags) if flags & STATE == LOCKED => Err(Refusal::HalfFinished),
            (tail, flags) => {
                reserve(&self.senders.tail, tail.0 | flags, tail.0 | LOCKED)?;
                Ok(TailLock { ends: self, tail, held: self.held(flags) })
            }
        }
    }

    /// The same, if there is room that nobody holds.
    #[inline]
    pub fn lock_if_there_is_room(&self) -> Result<TailLock<'_>, Refusal> {
        // Senders that wait for room would otherwise keep taking the lock.
        if self.would_block(Role::Sender) {
            return Err(Refusal::WouldBlock);
        }
        let lock = self.lock_tail()?;
        if lock.free_room(self.head()) > 0 { Ok(lock) } else { Err(Refusal::LostRace) }
    }

    pub fn close(&self) -> bool {
        // Ordering: SeqCst puts the close among the reservations, and publishes all earlier work.
        self.senders.tail.fetch_or(CLOSED, SeqCst) & CLOSED == 0
    }

    pub fn has_held_room(&self) -> bool {
        matches!(self.tail().1 & STATE, ONE_HELD | MORE_HELD)
    }

    pub fn is_closed(&self) -> bool {
        self.tail().1 & CLOSED != 0
    }

    pub fn len(&self) -> usize {
        super::len(self.senders.laps, || self.head(), || self.tail().0)
    }
}

/// Dropping it stores both of its numbers, and unlocks the tail.
pub struct TailLock<'a> {
    ends: &'a Ends,
    pub tail: Position,
    pub held: u64,
}

impl TailLock<'_> {
    pub fn free_room(&self, head: Position) -> usize {
        self.ends.free_room(head, self.tail, self.held)
    }
}

impl Drop for TailLock<'_> {
    #[inline]
    fn drop(&mut self) {
        let Senders { tail, held, .. } = &*self.ends.senders;
        held.store(self.held, Relaxed);
        let unlocked = self.tail.0 | [0, ONE_HELD, MORE_HELD][self.held.min(2) as usize];
        // A close may race this.
        let unlock = |(old, flags): (Position, u64)| {
            reserve(tail, old.0 | flags, unlocked | (flags & CLOSED))
        };
        while unlock(self.ends.tail()).is_err() {}
    }
}
