//! Room for one waker, and the word that says who may touch it.

#![allow(unsafe_code)]

use std::panic::RefUnwindSafe;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::task::Waker;

use super::Exclusivity;
use crate::sync::shim::{AtomicU32, AtomicU64, UnsafeCell};

/// Counts the waits that a slot has seen, so that an old ticket can't disarm a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u64);

/// ```text
///  63         3       2          1       0
/// | generation | exclusive | listed | armed |
/// ```
///
/// | Listed | Armed | Meaning |
/// |---|---|---|
/// | 0 | 0 | No notifier will come here. |
/// | 1 | 1 | It holds a waiter's waker, and a notifier will come here. |
/// | 1 | 0 | Its waiter has left. A notifier will come here all the same. |
/// | 0 | 1 | Never stored. |
///
/// `exclusive` is the [`Exclusivity`] of the latest waiter.
#[derive(Clone, Copy)]
pub struct State(pub u64);

impl State {
    pub const ARMED: u64 = 1;
    pub const LISTED: u64 = 2;
    const EXCLUSIVE: u64 = 4;
    const ONE_GENERATION: u64 = 8;

    #[inline]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    fn generation(self) -> Generation {
        Generation(self.0 / Self::ONE_GENERATION)
    }

    fn is_armed_for(self, generation: Generation) -> bool {
        self.has(Self::ARMED) && self.generation() == generation
    }

    fn exclusivity(self) -> Exclusivity {
        if self.has(Self::EXCLUSIVE) { Exclusivity::Exclusive } else { Exclusivity::NonExclusive }
    }

    fn armed_again(self, exclusivity: Exclusivity) -> Self {
        let next = self.without(Self::EXCLUSIVE).0.wrapping_add(Self::ONE_GENERATION);
        let exclusive = if exclusivity == Exclusivity::Exclusive { Self::EXCLUSIVE } else { 0 };
        Self(next | exclusive | Self::ARMED | Self::LISTED)
    }

    fn without(self, flags: u64) -> Self {
        Self(self.0 & !flags)
    }
}

#[derive(Default)]
pub struct WakerSlot {
    /// A packed [`State`].
    state: AtomicU64,
    pub next_listed: AtomicU32,
    pub next_free: AtomicU32,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: the cell has one user at a time: the waiter that took the slot, until it sets `ARMED`,
// and then whoever clears that flag. A waker is `Send`.
unsafe impl Sync for WakerSlot {}

// None of a waker's code runs while the slot is being changed.
impl RefUnwindSafe for WakerSlot {}

impl WakerSlot {
    /// Returns the wait's generation, and whether the slot was listed already. If it wasn't, the
    /// caller must list it.
    ///
    /// # Safety
    /// The caller has the slot to itself: it took the slot, or disarmed it and has not freed it.
    #[inline]
    pub unsafe fn arm(&self, waker: Waker, exclusivity: Exclusivity) -> (Generation, bool) {
        // SAFETY: the slot isn't armed, so no notifier touches the cell.
        self.waker.with_mut(|cell| unsafe { cell.write(Some(waker)) });
        let old =
            self.change(|state| Some(state.armed_again(exclusivity))).expect("it always changes");
        (old.armed_again(exclusivity).generation(), old.has(State::LISTED))
    }

    #[inline]
    fn state(&self) -> State {
        // Ordering: SeqCst lets a notifier look at the front slot without a fence. For a waiter it
        // does what the Acquire in `change` does.
        State(self.state.load(SeqCst))
    }

    #[inline]
    pub fn is_listed(&self) -> bool {
        self.state().has(State::LISTED)
    }

    pub fn has_a_waiter(&self) -> bool {
        self.state().has(State::ARMED)
    }

    /// A notifier may disarm it just after a yes.
    #[inline]
    pub fn is_armed(&self, generation: Generation) -> bool {
        self.state().is_armed_for(generation)
    }

    /// The waiter's way out. If it gets the waker, it must free the slot or arm it again.
    #[inline]
    pub fn disarm(&self, generation: Generation) -> Option<(Waker, Exclusivity)> {
        self.clear(State::ARMED, |state| state.is_armed_for(generation))
    }

    /// For a notifier that took the slot off its list. If it gets a waker, it must free the slot.
    #[inline]
    pub fn unlist(&self) -> Option<(Waker, Exclusivity)> {
        self.clear(State::ARMED | State::LISTED, |_| true)
    }

    /// `flags` includes `ARMED`.
    #[inline]
    fn clear(&self, flags: u64, is_wanted: impl Fn(State) -> bool) -> Option<(Waker, Exclusivity)> {
        let old = self.change(|state| is_wanted(state).then(|| state.without(flags)))?;
        // SAFETY: we cleared `ARMED`, so the cell is ours until we free the slot.
        let take = || self.waker.with_mut(|cell| unsafe { (*cell).take() });
        Some((old.has(State::ARMED).then(take)??, old.exclusivity()))
    }

    /// Returns the state that it replaced.
    #[inline]
    fn change(&self, step: impl Fn(State) -> Option<State>) -> Option<State> {
        let step = |word| step(State(word)).map(|state| state.0);
        // Ordering: Release and Acquire hand the waker to a notifier. They also put a waiter that
        // finds its slot disarmed after that notifier's operation, in case it passes the wake-up on.
        // The Acquire is on the load, which is enough: a state never comes back, so the CAS replaces
        // the very write that the load has read.
        self.state.fetch_update(Release, Acquire, step).ok().map(State)
    }
}
