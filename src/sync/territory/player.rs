//! The handles that change owners.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::hold::Hold;
use super::{Field, Path, PlayerId, Shared};
use crate::sync::shim::AtomicU64;

/// Why a player may not capture a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    /// The player owns the field.
    #[error("the player already owns the field")]
    AlreadyOwned,
    /// The player owns none of its neighbours.
    #[error("the player owns no neighbour of the field")]
    NotAdjacent,
}

/// The only handle through which one player gains fields.
#[derive(Debug)]
pub struct Player {
    pub(super) shared: Arc<Shared>,
    pub(super) id: PlayerId,
}

impl Player {
    /// Who this is.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// Starts a move onto `target`, waiting for any move that conflicts with it.
    ///
    /// A move that is illegal on arrival neither waits nor writes. A legal one is judged again
    /// once its fields hold still.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn begin(&mut self, target: Field) -> Result<Move<'_>, Illegal> {
        self.judge(target)?;
        let hold = Hold::take(&self.shared, target);
        self.judge(target)?;
        let tally = &self.shared.tallies[self.id.index()];
        Ok(Move { tally: Some(&tally[hold.path() as usize]), hold, to: Some(self.id) })
    }

    /// A move that takes no time: [`begin`](Self::begin), then [`commit`](Move::commit).
    #[inline]
    pub fn capture(&mut self, target: Field) -> Result<Option<PlayerId>, Illegal> {
        self.begin(target).map(Move::commit)
    }

    /// Only this handle can make a field ours, and it is busy here. So a field that is read as
    /// not ours stays so: "not adjacent" is true at the last read, and "owned" at the first.
    #[inline]
    fn judge(&self, target: Field) -> Result<(), Illegal> {
        let ours = |field| self.shared.cell(field).look().owner() == Some(self.id);
        if ours(target) {
            Err(Illegal::AlreadyOwned)
        } else if self.shared.graph.neighbours(target).iter().any(|&field| ours(field)) {
            Ok(())
        } else {
            Err(Illegal::NotAdjacent)
        }
    }
}

/// A legal move or a theft, under way. Its target and the target's neighbours keep their owners
/// until it is committed or dropped. Dropping it abandons the move.
///
/// It is a lock. What its holder writes is visible to the next move that conflicts with it. While
/// holding one, don't start another move or wait for a thread that does.
#[derive(Debug)]
#[must_use = "dropping a move abandons it"]
pub struct Move<'a> {
    hold: Hold<'a>,
    to: Option<PlayerId>,
    tally: Option<&'a AtomicU64>,
}

impl Move<'_> {
    /// How the move got its fields.
    pub fn path(&self) -> Path {
        self.hold.path()
    }

    /// Who owns the target until the move is committed.
    pub fn owner(&self) -> Option<PlayerId> {
        self.hold.owner()
    }

    /// Changes the target's owner, and returns its previous owner.
    #[inline]
    pub fn commit(self) -> Option<PlayerId> {
        if let Some(tally) = self.tally {
            // Ordering: a statistic with one writer.
            tally.store(tally.load(Relaxed) + 1, Relaxed);
        }
        self.hold.transfer(self.to)
    }
}

/// The only handle that makes fields neutral.
#[derive(Debug)]
pub struct Thief {
    pub(super) shared: Arc<Shared>,
}

impl Thief {
    /// Starts a theft of `field`, waiting for moves onto the field or its neighbours.
    ///
    /// # Panics
    /// If there is no such field.
    pub fn begin(&mut self, field: Field) -> Move<'_> {
        Move { hold: Hold::take(&self.shared, field), to: None, tally: None }
    }

    /// A theft that takes no time. Returns the owner that `field` had.
    pub fn steal(&mut self, field: Field) -> Option<PlayerId> {
        self.begin(field).commit()
    }
}
