//! Snapshots that stop nobody.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::deed::Generation;
use super::{Cell, Path, PlayerId, Shared};
use crate::sync::shim::fence;

/// The only handle that takes snapshots. A field remembers one old owner, which is enough for one
/// snapshot at a time.
#[derive(Debug)]
pub struct Scanner {
    pub(super) shared: Arc<Shared>,
}

/// How many captures took each [`Path`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Captures by [`Path::Fast`].
    pub fast: u64,
    /// Captures by [`Path::Fallback`].
    pub fallback: u64,
}

impl Scanner {
    /// Fixes an instant, and returns each field's owner as of then, in field order.
    ///
    /// It copies nothing and holds no move up, however slowly it is read.
    pub fn snapshot(&mut self) -> Snapshot<'_> {
        let snapshots = self.shared.snapshots.load(Relaxed).wrapping_add(1);
        // Ordering: Release pairs with `Hold::transfer`. Without it, the last snapshot's reads
        // could see a change that is stamped with this generation.
        self.shared.snapshots.store(snapshots, Release);
        // Ordering: pairs with the fence in `Hold::transfer`.
        fence(SeqCst);
        Snapshot { cells: self.shared.cells.iter(), now: Generation::new(snapshots) }
    }

    /// All players' captures so far. The counts are exact once the players are at rest.
    pub fn counts(&self) -> Counts {
        let sum = |path: Path| {
            self.shared.tallies.iter().map(|tally| tally[path as usize].load(Relaxed)).sum()
        };
        Counts { fast: sum(Path::Fast), fallback: sum(Path::Fallback) }
    }
}

/// The owner of each field at one instant. See [`Scanner::snapshot`].
#[derive(Debug)]
pub struct Snapshot<'a> {
    cells: slice::Iter<'a, Cell>,
    now: Generation,
}

impl Iterator for Snapshot<'_> {
    type Item = Option<PlayerId>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.cells.next().map(|cell| cell.deed.owner_before(self.now))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.cells.size_hint()
    }
}

impl ExactSizeIterator for Snapshot<'_> {}
