//! The handle that takes snapshots. [`history`](super::history) explains why they are consistent.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::history::Generation;
use super::{Board, Field, Observer, Path, PlayerId};

/// The only handle that takes snapshots. A field remembers one old owner, which is enough for one
/// snapshot at a time.
#[derive(Debug)]
pub struct Scanner {
    pub(super) board: Arc<Board>,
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
    /// It copies nothing and delays no move, however slowly it is read.
    ///
    /// ```
    /// use lockfree_games::sync::territory::{Field, Graph, PlayerId, Territory};
    ///
    /// let a = PlayerId::new(0);
    /// let mut territory = Territory::new(Graph::from_edges(2, [(0, 1)])?, 1, [(Field(0), a)]);
    /// let snapshot = territory.scanner.snapshot();
    /// territory.thief.steal(Field(0));
    /// assert!(snapshot.eq([Some(a), None]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// After 2⁵⁵ snapshots, which is a century at ten million per second.
    pub fn snapshot(&mut self) -> Snapshot<'_> {
        let board = &*self.board;
        Snapshot {
            board,
            generation: board.history.open(),
            rest: 0..board.claims.graph().field_count(),
        }
    }

    /// A handle that shows what each mover is doing.
    #[doc(hidden)]
    pub fn observer(&self) -> Observer {
        Observer { board: Arc::clone(&self.board) }
    }

    /// All players' captures so far. The counts are exact once the players are at rest.
    pub fn counts(&self) -> Counts {
        let sum = |path: Path| {
            self.board
                .players
                .iter()
                .map(|player| player.commits[path as usize].load(Relaxed))
                .sum()
        };
        Counts { fast: sum(Path::Fast), fallback: sum(Path::Fallback) }
    }
}

/// The owner of each field at one instant. See [`Scanner::snapshot`].
///
/// Leaving it unused is a warning:
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// fn forget_to_iterate(scanner: &mut lockfree_games::sync::territory::Scanner) {
///     scanner.snapshot();
/// }
/// ```
#[derive(Debug)]
#[must_use = "a snapshot reads no field unless it is iterated"]
pub struct Snapshot<'a> {
    board: &'a Board,
    generation: Generation,
    rest: Range<u32>,
}

impl Iterator for Snapshot<'_> {
    type Item = Option<PlayerId>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let field = Field(self.rest.next()?);
        // In this order: a read that sees a change also sees what was saved for it.
        let present = self.board.owner(field);
        Some(self.board.history.saved_in(self.generation, field).unwrap_or(present))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        self.board.history.close(self.generation);
    }
}

impl ExactSizeIterator for Snapshot<'_> {}
