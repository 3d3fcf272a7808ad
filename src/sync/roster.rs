//! A fixed number of seats with lock-free joins and reads, on arc-swap.
//!
//! **Promise.** However many threads race to join, the seats fill from 0 upwards, each once, and
//! no key gets two. Exactly one join is given the last seat.
//!
//! **Prior work.** This is read-copy-update, as in [`CowCell`](super::CowCell), but the list is in
//! an `Arc`, and its last user frees it. arc-swap makes it safe to load an `Arc` while another
//! thread replaces it, by a method close to hazard pointers (Michael, 2004).
//!
//! **Invariant.** Each published list is the one before it plus one member. A join takes effect
//! at its CAS, and a refusal at the load that showed the cause.
//!
//! # Two joins race for the last seat
//!
//! 1. The roster has two seats, and holds `[X]`. Threads A and B both load that list.
//! 2. Both find a free seat. A builds `[X, A]`, and B builds `[X, B]`. If each now stored its
//!    list, both would be told "seat 1", and one of them would be missing from the roster.
//! 3. A's CAS replaces `[X]`, and A gets seat 1.
//! 4. B's CAS expects the address of `[X]`, so it fails. No other list can have that address,
//!    because B still keeps `[X]` alive.
//! 5. B loads `[X, A]`, checks again, and returns [`JoinError::Full`].
//!
//! **Progress.** Reading and joining are lock-free, apart from the allocator. A CAS fails only
//! because another join has taken a seat.
//!
//! Checked by `loom-tests/roster.rs`, on a stand-in for arc-swap, and by
//! `tests/structures/roster.rs`, on real threads with the real crate.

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

impl<K, V> Roster<K, V> {
    /// A roster with this many free seats.
    pub fn new(seats: usize) -> Self {
        Self { seats, members: ArcSwap::from_pointee(Vec::new()) }
    }

    /// Takes the lowest free seat and returns its number. It copies the list of members.
    ///
    /// # Errors
    /// [`JoinError::AlreadySeated`] if a member has this key, or else [`JoinError::Full`] if no
    /// seat is free.
    ///
    /// # Panics
    /// Only if cloning or comparing a member panics. The roster is then unchanged.
    ///
    /// ```
    /// use lockfree_games::sync::roster::{JoinError, Roster};
    ///
    /// let roster = Roster::new(1);
    /// assert_eq!(roster.join("north", ()), Ok(0));
    /// assert_eq!(roster.join("south", ()), Err(JoinError::Full));
    /// ```
    pub fn join(&self, key: K, value: V) -> Result<usize, JoinError>
    where
        K: Clone + Eq,
        V: Clone,
    {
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

    /// Calls `look` on the members, in seat order, and returns its result.
    ///
    /// `look` may take as long as it likes. It delays no join, and sees none that happens
    /// meanwhile.
    ///
    /// # Panics
    /// Only if `look` panics.
    ///
    /// ```
    /// let roster = lockfree_games::sync::Roster::new(2);
    /// roster.join(7001, "Archibald").unwrap();
    /// let seat_of = |port| roster.read(|members| members.iter().position(|m| m.0 == port));
    /// assert_eq!((seat_of(7001), seat_of(7002)), (Some(0), None));
    /// ```
    pub fn read<R>(&self, look: impl FnOnce(&[(K, V)]) -> R) -> R {
        look(&self.members.load())
    }
}
