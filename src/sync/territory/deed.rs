//! A field's owner, with just enough history for a snapshot.

use std::num::NonZeroU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::PlayerId;
use crate::sync::shim::AtomicU64;

/// The number of snapshots begun, modulo 2⁴⁸.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u64);

impl Generation {
    const COUNT: u64 = 1 << 48;

    #[inline]
    pub fn new(snapshots: u64) -> Self {
        Self(snapshots % Self::COUNT)
    }

    #[inline]
    fn is_half_a_lap_after(self, earlier: Self) -> bool {
        self.0.wrapping_sub(earlier.0) % Self::COUNT >= Self::COUNT / 2
    }
}

/// Ordering: the claims order the writers, and the fences around the generation order them with
/// the scanner, so those accesses are Relaxed.
#[derive(Debug)]
pub struct Deed {
    /// A [`Record`].
    word: AtomicU64,
}

impl Deed {
    pub fn new(owner: Option<PlayerId>) -> Self {
        Self { word: AtomicU64::new(Record::new(Generation(0), owner, owner).0) }
    }

    #[inline]
    pub fn owner(&self) -> Option<PlayerId> {
        // Ordering: Acquire pairs with the fence before each transfer. A player that sees one
        // change also sees those before it, so it never judges a mix of two positions.
        Record(self.word.load(Acquire)).owner()
    }

    /// Changes the owner and returns the old one. The caller holds the field exclusively.
    #[inline]
    pub fn transfer(&self, to: Option<PlayerId>, now: Generation) -> Option<PlayerId> {
        let old = Record(self.word.load(Relaxed));
        self.word.store(Record::new(now, old.owner_before(now), to).0, Relaxed);
        old.owner()
    }

    /// The owner without the changes of generation `now`. Only the scanner calls this.
    #[inline]
    pub fn owner_before(&self, now: Generation) -> Option<PlayerId> {
        let record = Record(self.word.load(Relaxed));
        if now.is_half_a_lap_after(record.stamp()) {
            // Renew the stamp before the generation comes round and makes it look current. If a
            // mover gets in first, or overwrites this, its own stamp is recent.
            let renewed = Record::new(now, record.owner(), record.owner());
            let _ = self.word.compare_exchange(record.0, renewed.0, Relaxed, Relaxed);
        }
        record.owner_before(now)
    }
}

/// ```text
///  63                           16 15        8 7         0
/// | generation of the last change |  previous |   owner   |    0 is nobody, n + 1 is player n
/// ```
/// `previous` is the owner before the first change of that generation.
#[derive(Clone, Copy)]
struct Record(u64);

impl Record {
    #[inline]
    fn new(stamp: Generation, previous: Option<PlayerId>, owner: Option<PlayerId>) -> Self {
        let byte = |player: Option<PlayerId>| u64::from(player.map_or(0, |id| id.0.get()));
        Self(stamp.0 << 16 | byte(previous) << 8 | byte(owner))
    }

    #[inline]
    fn stamp(self) -> Generation {
        Generation(self.0 >> 16)
    }

    #[inline]
    fn owner(self) -> Option<PlayerId> {
        NonZeroU8::new(self.0 as u8).map(PlayerId)
    }

    #[inline]
    fn owner_before(self, now: Generation) -> Option<PlayerId> {
        if self.stamp() == now { Self(self.0 >> 8).owner() } else { self.owner() }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn an_old_change_is_not_hidden_when_the_generation_comes_round() {
        let (deed, player) = (Deed::new(None), Some(PlayerId::new(0)));
        deed.transfer(player, Generation::new(5));
        assert_eq!(deed.owner_before(Generation::new(5)), None);
        for half_laps in 1..=4 {
            let now = Generation::new(5 + half_laps * Generation::COUNT / 2);
            assert_eq!(deed.owner_before(now), player);
        }
    }
}
