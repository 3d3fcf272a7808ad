//! Switches that let a benchmark race the waiting policy against itself: with one part taken out, or
//! as if on another processor. Without the feature `ablation`, each is a constant.

#![allow(missing_docs)]

/// A part of the waiting policy. `policy.rs` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Spinning,
    Yielding,
    WakingPartner,
    Gaps,
    Credit,
    FreeCore,
    RisingCost,
    Quiet,
    Suspension,
    Notes,
    NotesWhileBusy,
    GivingWay,
}

#[cfg(not(feature = "ablation"))]
pub use fixed::*;
#[cfg(feature = "ablation")]
pub use switched::*;

#[cfg(not(feature = "ablation"))]
mod fixed {
    pub use crate::sync::shim::spin_loop;

    #[inline(always)]
    pub const fn is_on(_: super::Part) -> bool {
        true
    }

    #[inline(always)]
    pub const fn after_waking() {}
}

#[cfg(feature = "ablation")]
mod switched {
    use std::cell::Cell;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use std::time::{Duration, Instant};

    use crossbeam_utils::CachePadded;

    use super::Part;

    #[derive(Clone, Copy)]
    pub struct Variant {
        pub without: Option<Part>,
        /// The length of a pause, in fifths of the real one.
        pub fifths: u32,
        /// What is added to each wake-up.
        pub waking: Duration,
    }

    static PARTS_OFF: CachePadded<AtomicU32> = CachePadded::new(AtomicU32::new(0));
    static FIFTHS: CachePadded<AtomicU32> = CachePadded::new(AtomicU32::new(Variant::REAL.fifths));
    static WAKING_NS: AtomicU32 = AtomicU32::new(0);

    impl Variant {
        pub const REAL: Self = Self { without: None, fifths: 5, waking: Duration::ZERO };

        /// Applies it to the whole process.
        pub fn apply(self) {
            PARTS_OFF.store(self.without.map_or(0, |part| 1 << part as u32), Relaxed);
            FIFTHS.store(self.fifths, Relaxed);
            WAKING_NS.store(self.waking.as_nanos() as u32, Relaxed);
        }
    }

    #[inline(always)]
    pub fn is_on(part: Part) -> bool {
        PARTS_OFF.load(Relaxed) & (1 << part as u32) == 0
    }

    #[inline]
    pub fn spin_loop() {
        thread_local!(static FIFTHS_OWED: Cell<u32> = const { Cell::new(0) });
        let fifths = FIFTHS_OWED.get() + FIFTHS.load(Relaxed);
        FIFTHS_OWED.set(fifths % 5);
        (0..fifths / 5).for_each(|_| std::hint::spin_loop());
    }

    pub fn after_waking() {
        let end = Instant::now() + Duration::from_nanos(WAKING_NS.load(Relaxed).into());
        while Instant::now() < end {}
    }
}
