//! The handles that change owners.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::observer::Reporter;
use super::{Board, Field, Path, PlayerId, Record};
use crate::sync::claims::{Claim, Neighbourhood};
use crate::sync::shim::AtomicU32;

/// Why a player may not capture a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    /// The player already owns the field.
    #[error("the player already owns the field")]
    AlreadyOwned,
    /// The player owns none of the field's neighbours.
    #[error("the player owns no neighbour of the field")]
    NotAdjacent,
}

/// The handle with which one player captures fields. Each player has exactly one, and it can't be
/// cloned.
#[derive(Debug)]
pub struct Player {
    pub(super) board: Arc<Board>,
    pub(super) id: PlayerId,
}

impl Player {
    /// The id of this player.
    pub fn id(&self) -> PlayerId {
        self.id
    }

    /// Starts a capture of `target`, waiting for any move on that field or on one of its
    /// neighbours.
    ///
    /// If the capture is illegal at the start of the call, this method doesn't wait and writes no
    /// shared memory. Otherwise it locks `target`, and checks again that the capture is legal.
    ///
    /// ```
    /// use lockfree_games::sync::territory::{Field, Graph, PlayerId, Territory};
    ///
    /// let [a, b] = [0, 1].map(PlayerId::new);
    /// let row = Graph::from_edges(3, [(0, 1), (1, 2)])?;
    /// let mut territory = Territory::new(row, 2, [(Field(1), a), (Field(2), b)]);
    ///
    /// // Take only neutral fields: dropping a move leaves the owner as it is.
    /// for target in [Field(0), Field(2)] {
    ///     let advance = territory.players[0].begin(target)?;
    ///     if advance.owner().is_none() {
    ///         advance.commit();
    ///     }
    /// }
    /// assert!(territory.scanner.snapshot().eq([Some(a), Some(a), Some(b)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the player owns `target`, or owns none of its neighbours.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn begin(&mut self, target: Field) -> Result<Move<'_>, Illegal> {
        self.begin_then(target, |advance| advance)
    }

    /// Captures `target` in one call: [`begin`](Self::begin), then [`commit`](Move::commit).
    /// Returns the previous owner of `target`.
    ///
    /// # Errors
    /// If the player owns `target`, or owns none of its neighbours.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline]
    pub fn capture(&mut self, target: Field) -> Result<Option<PlayerId>, Illegal> {
        self.begin_then(target, Move::commit)
    }

    /// Taking `next` saves `capture` from copying the move into a `Result` and out again.
    #[inline(always)]
    fn begin_then<'a, R>(
        &'a mut self,
        target: Field,
        next: impl FnOnce(Move<'a>) -> R,
    ) -> Result<R, Illegal> {
        let (board, id) = (&*self.board, self.id);
        let place = board.claims.around(target);
        let foothold = check_legal(id, &place)?;
        let advance = Move::begin(board, Some(id), place);
        // The target can't have become ours, so the move is still legal if the foothold is.
        if advance.claim.fields().tag(foothold) != PlayerId::to_tag(Some(id)) {
            check_legal(id, &advance.claim)?;
        }
        Ok(next(advance))
    }
}

/// Returns a foothold: a neighbour of the target that `player` owns.
///
/// The reads happen one after another, yet a refusal was true at one instant. Only the player's
/// handle can gain a field for it, and that is busy here, so a field that is read as not its own
/// stays so. `NotAdjacent` is therefore true at the last read, and `AlreadyOwned` at the first.
#[inline(always)]
fn check_legal(player: PlayerId, place: &Neighbourhood<'_, AtomicU32>) -> Result<Field, Illegal> {
    let ours = PlayerId::to_tag(Some(player));
    if place.tag() == ours {
        return Err(Illegal::AlreadyOwned);
    }
    let mut neighbours = place.neighbours().iter().copied();
    neighbours.find(|&field| place.fields().tag(field) == ours).ok_or(Illegal::NotAdjacent)
}

/// A legal capture or a theft that is in progress. Its target and the target's neighbours keep
/// their owners until the move is committed or dropped. Dropping the move leaves the owner
/// unchanged.
///
/// A `Move` is a lock guard. Whatever a thread writes while it holds a move is visible to the next
/// move on the same field or on a neighbour. While you hold a move, don't start another one, and
/// don't wait for a thread that starts one, because either can deadlock.
#[derive(Debug)]
#[must_use = "dropping a move abandons it"]
pub struct Move<'a> {
    /// Declared before the claim, so that it reports "idle" before the claim ends.
    reporter: Reporter<'a>,
    claim: Claim<'a, AtomicU32>,
    board: &'a Board,
    /// The mover's, kept so that `commit` need not look it up again.
    record: &'a Record,
    /// `None` for the thief.
    new_owner: Option<PlayerId>,
}

// A `Move` is too large for registers. `inline(always)` saves copying it from call to call.
impl<'a> Move<'a> {
    #[inline(always)]
    fn begin(
        board: &'a Board,
        mover: Option<PlayerId>,
        place: Neighbourhood<'a, AtomicU32>,
    ) -> Self {
        let (record, target) = (board.record(mover), place.target());
        let claim = place.claim(move |awaited, ticket| {
            record.status.waiting(board.claims.graph(), target, awaited, ticket);
        });
        let reporter = record.status.holding(target, claim.path());
        Self { reporter, claim, board, record, new_owner: mover }
    }

    /// Whether the move locked its target by the fast path or by the fallback.
    #[inline]
    pub fn path(&self) -> Path {
        self.claim.path()
    }

    /// The target's current owner, or `None` if the target is neutral. It can't change before the
    /// move ends.
    #[inline]
    pub fn owner(&self) -> Option<PlayerId> {
        PlayerId::from_tag(self.claim.tag())
    }

    /// Completes the move, and returns the target's previous owner. A capture gives the target to
    /// the player, and a theft makes the target neutral.
    #[inline(always)]
    pub fn commit(self) -> Option<PlayerId> {
        let commits = &self.record.commits[self.path() as usize];
        // Ordering: a statistic with one writer.
        commits.store(commits.load(Relaxed) + 1, Relaxed);
        let old_owner = self.owner();
        self.board.history.save(self.claim.target(), old_owner);
        drop(self.reporter);
        self.claim.end_with_tag(PlayerId::to_tag(old_owner), PlayerId::to_tag(self.new_owner));
        old_owner
    }
}

/// The handle that makes fields neutral, which means that they have no owner. A territory has
/// exactly one thief.
#[derive(Debug)]
pub struct Thief {
    pub(super) board: Arc<Board>,
}

impl Thief {
    /// Starts a theft of `field`, waiting for any move on that field or on one of its neighbours.
    ///
    /// # Panics
    /// If there is no such field.
    pub fn begin(&mut self, field: Field) -> Move<'_> {
        Move::begin(&self.board, None, self.board.claims.around(field))
    }

    /// Makes `field` neutral in one call: [`begin`](Self::begin), then [`commit`](Move::commit).
    /// Returns the previous owner of `field`.
    ///
    /// # Panics
    /// If there is no such field.
    pub fn steal(&mut self, field: Field) -> Option<PlayerId> {
        self.begin(field).commit()
    }
}
