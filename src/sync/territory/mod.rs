//! Ownership of a graph's fields, with parallel moves and atomic snapshots.
//!
//! A player may capture a field that it doesn't own if it owns a neighbour. A theft makes a field
//! neutral.
//!
//! **Promise.** While a [`Move`] lives, its target and the target's neighbours keep their owners.
//! Moves that share only neighbours overlap, unless one is queued behind a waiting move or theft.
//! There is no deadlock, and no waiter starves. Moves, thefts and refusals ([`Illegal`]) are
//! linearizable: they fit one sequential order. So do moves, thefts and snapshots. The two orders
//! may differ: if a move is committing as a snapshot opens, the snapshot may show it although a
//! later refusal has not seen it yet.
//!
//! **How it works.** A move makes the same claim on its target as a
//! [`GraphLock`](super::graph_lock::GraphLock) does. The owner is kept in the field's lock word, so
//! anybody can read it without a claim, and a commit changes it and unlocks in one step.
//! `src/sync/claims/mod.rs` walks through a fast move meeting a fallback move, and `history.rs`
//! through a move meeting a snapshot. Both name their prior work.
//!
//! **Invariant.** An owner changes only at the end of a claim on its field. A move or theft takes
//! effect at that change, a refusal at one of its reads, and a snapshot when it opens. A move that
//! was already committing may still be shown, and then counts as earlier than that snapshot.
//!
//! **Progress.** Snapshots, and moves that are illegal on arrival, are wait-free. A legal move or
//! a theft is blocking: its fast path is a try-lock, and its fallback sleeps on a futex.
//!
//! Checked by `loom-tests/territory.rs`.

mod history;
mod observer;
mod player;
mod scanner;

use std::num::NonZeroU8;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::claims::Claims;
pub use super::claims::Path;
pub use super::claims::graph::{Field, Graph, GraphError};
use super::shim::{AtomicU32, AtomicU64};
#[cfg(not(loom))]
use history::History;
#[cfg(loom)]
#[doc(hidden)]
pub use history::History;
use observer::Status;
#[doc(hidden)]
pub use observer::{Activity, Observer};
pub use player::{Illegal, Move, Player, Thief};
pub use scanner::{Counts, Scanner, Snapshot};

/// The handles of one territory. Take it apart and send each to its thread.
///
/// ```
/// use lockfree_games::sync::territory::{Field, Graph, Illegal, PlayerId, Territory};
///
/// let line = Graph::from_edges(3, [(0, 1), (1, 2)])?;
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
    /// One handle per player, in the order of their ids.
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
        assert!(players <= PlayerId::LIMIT, "a territory has at most 127 players, not {players}");
        let mut owners = vec![None; graph.fields().len()];
        for (field, owner) in start {
            assert!(owner.index() < players.into(), "{owner:?} is not among {players} players");
            assert!(field.index() < owners.len(), "starting field {field} does not exist");
            owners[field.index()] = Some(owner);
        }
        let board = Arc::new(Board {
            claims: Claims::new(graph, owners.iter().map(|&owner| (PlayerId::to_tag(owner), ()))),
            history: History::new(owners.len()),
            players: (0..players).map(|_| CachePadded::default()).collect(),
            thief: CachePadded::default(),
        });
        let player = |index| Player { board: Arc::clone(&board), id: PlayerId::new(index) };
        Self {
            players: (0..players).map(player).collect(),
            thief: Thief { board: Arc::clone(&board) },
            scanner: Scanner { board },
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

    /// An owner in 7 bits: 0 for nobody, and `n + 1` for player `n`.
    #[inline]
    fn to_tag(owner: Option<Self>) -> u8 {
        owner.map_or(0, |id| id.0.get())
    }

    #[inline]
    fn from_tag(tag: u8) -> Option<Self> {
        NonZeroU8::new(tag).map(Self)
    }
}

impl std::fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PlayerId({})", self.index())
    }
}

/// What the handles of one territory have in common.
#[derive(Debug)]
struct Board {
    /// Each field's tag is its owner. A 32-bit word is enough, because each handle makes one claim
    /// at a time, and at most 128 handles make claims.
    claims: Claims<AtomicU32>,
    history: History,
    players: Box<[CachePadded<Record>]>,
    thief: CachePadded<Record>,
}

/// What one player or the thief tells the scanner. Nobody else writes it.
#[derive(Debug, Default)]
struct Record {
    /// Committed moves, by [`Path`].
    commits: [AtomicU64; 2],
    status: Status,
}

impl Board {
    #[inline]
    fn record(&self, who: Option<PlayerId>) -> &Record {
        who.map_or(&self.thief, |player| &self.players[player.index()])
    }

    #[inline]
    fn owner(&self, field: Field) -> Option<PlayerId> {
        PlayerId::from_tag(self.claims.fields().tag(field))
    }
}
