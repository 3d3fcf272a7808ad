//! Ownership of a graph's fields, with parallel moves and atomic snapshots.
//!
//! A player may capture a field that it doesn't own if it owns a neighbour.
//!
//! **Promise.** While a [`Move`] lives, its target and the target's neighbours keep their owners.
//! Moves that share only neighbours overlap, unless one is queued behind a waiting move or theft.
//! There is no deadlock, and no waiter starves. Moves and thefts are linearizable together with
//! illegal verdicts, and together with snapshots. Verdicts and snapshots are not ordered against
//! each other.
//!
//! **Invariant.** An owner changes only under an exclusive claim on its field, while no adjacent
//! field is the target of a move. A move or theft takes effect when it hands the field over, a
//! verdict at one of its reads, and a snapshot when it opens. A move that was already handing over
//! may still be shown, and then counts as earlier than that snapshot.
//!
//! **Progress.** Snapshots, and moves that are illegal on arrival, are wait-free. A legal move or
//! a theft is blocking: its fast path is a try-lock, and its fallback sleeps on a futex.
//!
//! Checked by `loom-tests/territory.rs`.

mod cell;
mod graph;
mod history;
mod hold;
mod player;
mod scanner;
mod state;

use std::num::NonZeroU8;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::shim::AtomicU64;
use cell::Cell;
pub use graph::{Field, Graph, GraphError};
#[cfg(not(loom))]
use history::History;
#[cfg(loom)]
#[doc(hidden)]
pub use history::History;
pub use player::{Illegal, Move, Player, Thief};
pub use scanner::{Counts, Scanner, Snapshot};

/// The handles of one territory. Take it apart and send each to its thread.
///
/// ```
/// use lockfree_games::sync::territory::{Field, Graph, Illegal, PlayerId, Territory};
///
/// let line = Graph::new([vec![1], vec![0, 2], vec![1]])?;
/// let a = PlayerId::new(0);
/// let Territory { mut players, mut scanner, .. } = Territory::new(line, 1, [(Field(0), a)]);
///
/// assert_eq!(players[0].capture(Field(2)), Err(Illegal::NotAdjacent));
/// let before = scanner.snapshot();
/// players[0].begin(Field(1))?.commit();
/// assert!(before.eq([Some(a), None, None]));
/// assert!(scanner.snapshot().eq([Some(a), Some(a), None]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Territory {
    /// One handle a player, in the order of their ids.
    pub players: Vec<Player>,
    /// The handle that makes fields neutral.
    pub thief: Thief,
    /// The handle that takes snapshots.
    pub scanner: Scanner,
}

impl Territory {
    /// A territory for this many players, neutral but for the fields in `start`.
    ///
    /// # Panics
    /// If there are more than [`PlayerId::LIMIT`] players, or `start` names a field or a player
    /// that doesn't exist.
    pub fn new(
        graph: impl Into<Arc<Graph>>,
        players: u8,
        start: impl IntoIterator<Item = (Field, PlayerId)>,
    ) -> Self {
        let graph: Arc<Graph> = graph.into();
        let neutral = |_| Cell::new(None);
        let mut cells: Box<[Cell]> = graph.fields().map(neutral).collect();
        for (field, owner) in start {
            assert!(owner.index() < players.into(), "{owner:?} is not among {players} players");
            cells[field.index()] = Cell::new(Some(owner));
        }
        let tallies = (0..players).map(|_| CachePadded::default()).collect();
        let history = History::new(cells.len());
        let shared = Arc::new(Shared { graph, cells, history, tallies });
        let player = |index| Player { shared: Arc::clone(&shared), id: PlayerId::new(index) };
        Self {
            players: (0..players).map(player).collect(),
            thief: Thief { shared: Arc::clone(&shared) },
            scanner: Scanner { shared },
        }
    }
}

/// One of a territory's players, numbered from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(NonZeroU8);

impl PlayerId {
    /// The most players that a territory can have.
    pub const LIMIT: u8 = 127;

    /// The player with this number.
    ///
    /// # Panics
    /// If `index` is not below [`LIMIT`](Self::LIMIT).
    pub const fn new(index: u8) -> Self {
        assert!(index < Self::LIMIT, "players are numbered 0 to 126");
        Self(NonZeroU8::MIN.saturating_add(index))
    }

    /// The player's position in [`Territory::players`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl std::fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PlayerId({})", self.index())
    }
}

/// How a move got its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Path {
    /// By one CAS, without waiting.
    Fast,
    /// After a conflict, by locking them in ascending order.
    Fallback,
}

#[derive(Debug)]
struct Shared {
    graph: Arc<Graph>,
    cells: Box<[Cell]>,
    history: History,
    /// Each player's captures, by [`Path`].
    tallies: Box<[CachePadded<[AtomicU64; 2]>]>,
}

impl Shared {
    #[inline]
    fn cell(&self, field: Field) -> &Cell {
        &self.cells[field.index()]
    }
}
