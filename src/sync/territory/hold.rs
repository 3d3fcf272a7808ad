//! Holding a target and its neighbours still: the fast path and the ordered fallback.
//!
//! Two moves conflict when their targets are equal or adjacent. Take moves onto adjacent fields:
//!
//! 1. Both on the fast path. Each claims its target, fences, and reads the other's. Whichever
//!    fences second sees the other's claim, or its release. So a claim on the target is also a
//!    shared hold on its neighbours, with no write to them.
//! 2. At least one in the fallback. That one takes the other's target shared, which excludes the
//!    other's exclusive claim on the same word.
//!
//! A fast move never waits, and the fallback waits in ascending order, so there is no cycle. Each
//! field serves its waiters in turn and turns the fast path away meanwhile, so none starves.

use std::sync::atomic::Ordering::{Acquire, SeqCst};

use super::claim::Mode;
use super::deed::Generation;
use super::{Field, Path, PlayerId, Shared};
use crate::sync::shim::fence;

/// Keeps the owners of a target and its neighbours from changing, until dropped.
#[derive(Debug)]
pub struct Hold<'a> {
    shared: &'a Shared,
    target: Field,
    path: Path,
}

impl<'a> Hold<'a> {
    #[inline]
    pub fn take(shared: &'a Shared, target: Field) -> Self {
        let path = if try_fast(shared, target) {
            Path::Fast
        } else {
            acquire_in_order(shared, target);
            Path::Fallback
        };
        Self { shared, target, path }
    }

    #[inline]
    pub fn path(&self) -> Path {
        self.path
    }

    /// Gives the target to `to`, lets go, and returns the old owner.
    #[inline]
    pub fn transfer(self, to: Option<PlayerId>) -> Option<PlayerId> {
        // Ordering: pairs with the fence in `Scanner::snapshot`. If a snapshot misses a change that
        // this one depends on, its fence came first. Then we read its generation, and it leaves
        // this change out too.
        fence(SeqCst);
        // Ordering: Acquire pairs with `Scanner::snapshot`, so earlier snapshots are over.
        let now = Generation::new(self.shared.snapshots.load(Acquire));
        self.shared.cell(self.target).deed.transfer(to, now)
    }
}

impl Drop for Hold<'_> {
    #[inline]
    fn drop(&mut self) {
        match self.path {
            Path::Fast => self.shared.cell(self.target).claim.release(Mode::Exclusive),
            Path::Fallback => release_in_order(self.shared, self.target),
        }
    }
}

#[inline]
fn try_fast(shared: &Shared, target: Field) -> bool {
    let claim = &shared.cell(target).claim;
    if !claim.try_exclusive() {
        return false;
    }
    // Ordering: pairs with this same fence in a move onto a neighbour (case 1 above). It also
    // acquires from the target's last holder.
    fence(SeqCst);
    let calm = shared.graph.neighbours(target).iter().all(|&n| shared.cell(n).claim.is_calm());
    if !calm {
        claim.release(Mode::Exclusive);
    }
    calm
}

#[cold]
fn acquire_in_order(shared: &Shared, target: Field) {
    ascending(shared, target).for_each(|(field, mode)| shared.cell(field).claim.acquire(mode));
}

#[cold]
fn release_in_order(shared: &Shared, target: Field) {
    ascending(shared, target).for_each(|(field, mode)| shared.cell(field).claim.release(mode));
}

fn ascending(shared: &Shared, target: Field) -> impl Iterator<Item = (Field, Mode)> {
    let neighbours = shared.graph.neighbours(target);
    let (below, above) = neighbours.split_at(neighbours.partition_point(|&n| n < target));
    let share = |&field| (field, Mode::Shared);
    below.iter().map(share).chain([(target, Mode::Exclusive)]).chain(above.iter().map(share))
}
