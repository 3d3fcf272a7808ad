//! Which orderings are stronger than which.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use crate::loom_explain::steps::{Access, ORDERINGS};

impl Access {
    /// `position` counts the call's orderings from 0.
    pub fn of(call: &str, position: usize) -> Self {
        match (call, position) {
            ("load", _) | (_, 1..) => Self::Load,
            ("store", _) => Self::Store,
            ("fence", _) => Self::Fence,
            _ => Self::Update,
        }
    }

    /// Every ordering that the language allows, weakest first. A Relaxed fence is no fence.
    pub fn choices(self) -> &'static [Ordering] {
        match self {
            Self::Load => &[Relaxed, Acquire, SeqCst],
            Self::Store => &[Relaxed, Release, SeqCst],
            Self::Update | Self::Fence => &ORDERINGS,
        }
    }

    /// If these are caught, so is anything weaker still.
    pub fn one_step_weaker(self, written: Ordering) -> &'static [Ordering] {
        match (written, self) {
            (SeqCst, Self::Load) => &[Acquire],
            (SeqCst, Self::Store) => &[Release],
            (SeqCst, _) => &[AcqRel],
            (AcqRel, _) => &[Acquire, Release],
            (Relaxed, _) => &[],
            _ => &[Relaxed],
        }
    }
}

/// Whether `strong` gives all that `weak` gives.
pub fn includes(strong: Ordering, weak: Ordering) -> bool {
    strong == weak || weak == Relaxed || strong == SeqCst || (strong == AcqRel && weak != SeqCst)
}

/// The weakest ordering that includes both.
pub fn join(one: Ordering, other: Ordering) -> Ordering {
    let both = ORDERINGS.into_iter().find(|&both| includes(both, one) && includes(both, other));
    both.expect("SeqCst includes every ordering")
}
