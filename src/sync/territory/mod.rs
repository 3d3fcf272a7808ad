//! Records which player owns each vertex of a graph, with parallel moves and atomic snapshots.
//!
//! A vertex is called a [`Field`], and a field with no owner is *neutral*. There are three kinds of
//! handle:
//!
//! - A [`Player`] *captures* fields. A capture is legal if the player doesn't own the field, but
//!   owns one of its neighbours. An illegal capture ends in a *refusal*, the error [`Illegal`].
//! - The [`Thief`] makes any field neutral, which is called a *theft*.
//! - The [`Scanner`] takes *snapshots*, which show the owners of all fields at one instant.
//!
//! Captures and thefts are both *moves*. The field that a move changes is its *target*. Two moves
//! *conflict* when their targets are equal or adjacent.
//!
//! **Promise.** While a [`Move`] exists, its target and the target's neighbours keep their owners.
//! Moves that don't conflict can run at the same time, even if their targets have neighbours in
//! common, unless one of them is queued behind a waiting move. There is no deadlock and no
//! starvation.
//!
//! Moves and refusals together are linearizable: their results fit one sequential order. Moves and
//! snapshots together are also linearizable. However, the two orders may differ. If a move is
//! committing when a snapshot starts, the snapshot may show the move, although a later refusal is
//! still based on the old owner.
//!
//! **How it works.** A move takes a *claim* on its target: a lock that excludes all conflicting
//! moves. [`GraphLock`](super::graph_lock::GraphLock) uses the same claims. The owner is stored in
//! the field's lock word, so any thread can read the owner without a claim, and a commit changes
//! the owner and unlocks in one atomic step.
//!
//! `src/sync/claims/mod.rs` explains the races between two moves, and
//! `src/sync/territory/history.rs` explains the race between a move and a snapshot. Both name their
//! prior work.
//!
//! **Invariant.** A field's owner changes only at the end of a claim on that field. A move takes
//! effect at that change, a refusal at one of its loads, and a snapshot when it starts. A snapshot
//! may still show a move that was already committing when the snapshot started. Such a move counts
//! as earlier than the snapshot.
//!
//! **Progress.** Snapshots are wait-free. A capture that is illegal from the start of the call is
//! also wait-free. A legal capture or a theft is blocking: it first tries to lock without waiting,
//! and after a conflict it may sleep on a futex.
//!
//! The models in `loom-tests/territory.rs` check this module.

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

/// The handles of one territory. Destructure it, and send each handle to the thread that will use
/// it.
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
    /// Creates a territory for this number of players. `start` gives the fields that have an owner
    /// at the start, and all other fields are neutral.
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
    /// The maximum number of players in a territory.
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
