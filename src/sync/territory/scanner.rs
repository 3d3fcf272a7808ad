//! The handle that takes snapshots. [`history`](super::history) explains why they are consistent.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::history::Generation;
use super::{Board, Field, Observer, Path, PlayerId};

/// The handle that takes snapshots. A territory has exactly one scanner, because each field saves
/// only one previous owner, which is enough for only one snapshot at a time.
#[derive(Debug)]
pub struct Scanner {
    pub(super) board: Arc<Board>,
}

/// How many captures took each [`Path`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The number of captures that took [`Path::Fast`].
    pub fast: u64,
    /// The number of captures that took [`Path::Fallback`].
    pub fallback: u64,
}

impl Scanner {
    /// Returns an iterator over the owner that each field had at the time of this call, in field
    /// order.
    ///
    /// The snapshot doesn't copy the owners in advance. It delays no move, however slowly you
    /// iterate.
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
    /// After 2⁵⁵ snapshots, which would take over a century at ten million snapshots per second.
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

    /// Counts the captures that all players have committed so far. The counts are exact only when
    /// no player is making a move.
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

/// An iterator over the owner of each field at one instant. [`Scanner::snapshot`] creates it.
///
/// The compiler warns if the snapshot is not used:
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
