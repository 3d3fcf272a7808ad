//! Snapshots that stop nobody.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::history::Generation;
use super::{Field, Path, PlayerId, Shared};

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
        let shared = &*self.shared;
        Snapshot { shared, generation: shared.history.open(), rest: 0..shared.graph.field_count() }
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
    shared: &'a Shared,
    generation: Generation,
    rest: Range<u32>,
}

impl Iterator for Snapshot<'_> {
    type Item = Option<PlayerId>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = Field(self.rest.next()?);
        // In this order: a look that sees a change also sees what was saved for it.
        let present = self.shared.cell(field).look().owner();
        Some(self.shared.history.saved_in(self.generation, field).unwrap_or(present))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        self.shared.history.close(self.generation);
    }
}

impl ExactSizeIterator for Snapshot<'_> {}
