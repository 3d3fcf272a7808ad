//! Holding a target and its neighbours still: the fast path and the ordered fallback.
//!
//! Two moves conflict when their targets are equal or adjacent. Take moves onto adjacent fields:
//!
//! 1. Both on the fast path. Each claims its target and then looks at the other's. The second
//!    to claim sees the first's claim, or its release. So a claim on the target is also a shared
//!    hold on its neighbours, with no write to them.
//! 2. At least one in the fallback. That one takes the other's target shared, which excludes the
//!    other's exclusive claim on the same word.
//!
//! A fast move never waits, and the fallback waits in ascending order, so there is no cycle. Each
//! field serves its waiters in turn and turns the fast path away meanwhile, so none starves.

use std::mem::ManuallyDrop;

use super::state::Mode;
use super::{Field, Path, PlayerId, Shared};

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

    #[inline]
    pub fn owner(&self) -> Option<PlayerId> {
        self.shared.cell(self.target).look().owner()
    }

    /// Gives the target to `to`, lets go, and returns the old owner.
    #[inline]
    pub fn transfer(self, to: Option<PlayerId>) -> Option<PlayerId> {
        let hold = ManuallyDrop::new(self);
        let from = hold.owner();
        hold.shared.history.save(hold.target, from);
        hold.shared.cell(hold.target).hand_over(from, to);
        hold.release_neighbours();
        from
    }

    #[inline]
    fn release_neighbours(&self) {
        if self.path == Path::Fallback {
            for &field in self.shared.graph.neighbours(self.target) {
                self.shared.cell(field).release(Mode::Shared);
            }
        }
    }
}

impl Drop for Hold<'_> {
    fn drop(&mut self) {
        self.shared.cell(self.target).release(Mode::Exclusive);
        self.release_neighbours();
    }
}

#[inline]
fn try_fast(shared: &Shared, target: Field) -> bool {
    if !shared.cell(target).try_exclusive() {
        return false;
    }
    let calm = |&field| shared.cell(field).look().admits_newcomer(Mode::Shared);
    let held = shared.graph.neighbours(target).iter().all(calm);
    if !held {
        shared.cell(target).release(Mode::Exclusive);
    }
    held
}

#[cold]
fn acquire_in_order(shared: &Shared, target: Field) {
    let neighbours = shared.graph.neighbours(target);
    let (below, above) = neighbours.split_at(neighbours.partition_point(|&field| field < target));
    below.iter().for_each(|&field| shared.cell(field).acquire(Mode::Shared));
    shared.cell(target).acquire(Mode::Exclusive);
    above.iter().for_each(|&field| shared.cell(field).acquire(Mode::Shared));
}
