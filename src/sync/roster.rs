//! A fixed number of seats on arc-swap.
//!
//! **Promise.** However many threads race to join, the seats fill from 0 upwards, each once, and
//! no key gets two. Exactly one join is given the last seat.
//!
//! **Invariant.** Each published list is the one before it plus one member. A join takes effect
//! at its swap, and a refusal at the load that showed the cause.
//!
//! **Progress.** Reading and joining are lock-free, apart from the allocator.
//!
//! Checked by `loom-tests/roster.rs`.

use std::sync::Arc;

use super::shim::ArcSwap;

/// Members, each a key and a value, in the order in which they joined.
///
/// ```
/// use lockfree_games::sync::roster::{JoinError, Roster};
///
/// let roster = Roster::new(2);
/// assert_eq!(roster.join(7001, "Archibald"), Ok(0));
/// assert_eq!(roster.join(7001, "Archibald"), Err(JoinError::AlreadySeated));
/// assert_eq!(roster.join(7002, "Eleonora"), Ok(1));
/// assert_eq!(roster.join(7003, "Merlin"), Err(JoinError::Full));
/// assert_eq!(roster.read(|members| members[1]), (7002, "Eleonora"));
/// ```
#[derive(Debug)]
pub struct Roster<K, V> {
    seats: usize,
    members: ArcSwap<Vec<(K, V)>>,
}

/// Why [`Roster::join`] gave no seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JoinError {
    /// A member has this key. This is reported even when the roster is full too.
    #[error("already seated")]
    AlreadySeated,
    /// Every seat is taken.
    #[error("every seat is taken")]
    Full,
}

impl<K: Clone + Eq, V: Clone> Roster<K, V> {
    /// A roster with this many free seats.
    pub fn new(seats: usize) -> Self {
        Self { seats, members: ArcSwap::from_pointee(Vec::new()) }
    }

    /// Takes the lowest free seat and returns its number. It copies the list of members.
    pub fn join(&self, key: K, value: V) -> Result<usize, JoinError> {
        let member = [(key, value)];
        loop {
            let old = self.members.load();
            if old.iter().any(|(key, _)| *key == member[0].0) {
                return Err(JoinError::AlreadySeated);
            }
            if old.len() == self.seats {
                return Err(JoinError::Full);
            }
            let new = Arc::new([&old[..], &member].concat());
            if Arc::ptr_eq(&self.members.compare_and_swap(&*old, new), &old) {
                return Ok(old.len());
            }
        }
    }

    /// Calls `look` on the members, in seat order.
    pub fn read<R>(&self, look: impl FnOnce(&[(K, V)]) -> R) -> R {
        look(&self.members.load())
    }
}
