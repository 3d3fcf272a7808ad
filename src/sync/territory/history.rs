//! The old owners that an open snapshot still needs.
//!
//! Opening a snapshot starts a generation. Before a field's first change in that generation, the
//! mover saves the old owner, and the snapshot prefers a saved owner to the present one.
//!
//! A mover that checked just before the opening saves nothing, so the snapshot may show its change
//! or miss it. Either is a consistent cut: if it misses it, the opening came first, so every change
//! that depends on this one sees the generation and is hidden too.

use std::num::NonZeroU8;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use crossbeam_utils::CachePadded;

use super::{Field, PlayerId};
use crate::sync::shim::AtomicU64;

/// Odd while a snapshot is open. Its 56 bits last a century at ten million snapshots a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u64);

/// The generation, and one saved owner a field.
#[derive(Debug)]
pub struct History {
    generation: CachePadded<AtomicU64>,
    /// A [`Saved`] for each field. They are apart from the cells, so that moves run in less cache
    /// while no snapshot is open.
    saved: Box<[AtomicU64]>,
}

impl History {
    /// No snapshot is open, and nothing is saved.
    pub fn new(fields: usize) -> Self {
        let saved = (0..fields).map(|_| AtomicU64::new(0)).collect();
        Self { generation: CachePadded::default(), saved }
    }

    /// Only the scanner calls this. The last snapshot may have been leaked while open.
    pub fn open(&self) -> Generation {
        let next = (self.generation.load(Relaxed) + 1) | 1;
        assert!(next < Saved::GENERATIONS, "the snapshot generation would wrap");
        // Ordering: pairs with `save`. Either a mover sees this, or our looks see all changes that
        // came before its check.
        self.generation.store(next, SeqCst);
        Generation(next)
    }

    /// Lets the movers stop saving.
    pub fn close(&self, open: Generation) {
        // Ordering: Release pairs with `save`, so no look of ours sees a change that wasn't saved.
        self.generation.store(open.0 + 1, Release);
    }

    /// Call this before changing `field`, while holding it exclusively.
    #[inline]
    pub fn save(&self, field: Field, owner: Option<PlayerId>) {
        // Ordering: pairs with `open` and `close`.
        let now = Generation(self.generation.load(SeqCst));
        if now.0 % 2 == 1 && self.saved_in(now, field).is_none() {
            // Ordering: the change that follows publishes this.
            self.saved[field.index()].store(Saved::new(now, owner).0, Relaxed);
        }
    }

    /// The owner that `field` had before its first change in `generation`, if it has changed.
    #[inline]
    pub fn saved_in(&self, generation: Generation, field: Field) -> Option<Option<PlayerId>> {
        let saved = Saved(self.saved[field.index()].load(Relaxed));
        (saved.generation() == generation).then_some(saved.owner())
    }
}

/// ```text
///  63          8 7     0
/// | generation  | owner |    owner: 0 nobody, n + 1 player n
/// ```
#[derive(Clone, Copy)]
struct Saved(u64);

impl Saved {
    const GENERATIONS: u64 = 1 << 56;

    #[inline]
    fn new(generation: Generation, owner: Option<PlayerId>) -> Self {
        Self(generation.0 << 8 | u64::from(owner.map_or(0, |id| id.0.get())))
    }

    #[inline]
    fn generation(self) -> Generation {
        Generation(self.0 >> 8)
    }

    #[inline]
    fn owner(self) -> Option<PlayerId> {
        NonZeroU8::new(self.0 as u8).map(PlayerId)
    }
}
