//! A list of members with a fixed number of seats, and with lock-free joins and reads. It is built
//! on arc-swap.
//!
//! A *member* is a key and a value. Its *seat* is its index in the list.
//!
//! **Promise.** However many threads join at the same time, the seats are filled in order from 0.
//! No seat is given out twice, and no key gets two seats. In particular, only one join gets the
//! last seat.
//!
//! **Prior work.** This is read-copy-update, as in [`CowCell`](super::CowCell). The difference is
//! that each list is in an `Arc`, so the last thread that uses a list frees it. arc-swap makes it
//! safe to load an `Arc` while another thread replaces it, with a technique similar to hazard
//! pointers (Michael, 2004).
//!
//! **Invariant.** Each published list is the previous list plus one member. A successful join takes
//! effect at its CAS. A failed join takes effect at the load that found the key present or the
//! roster full.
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
//! **Progress.** Reading and joining are lock-free, apart from the allocator and the code that
//! clones, compares and drops members. A CAS fails only because another join has taken a seat.
//!
//! The models in `loom-tests/roster.rs` check this module with a simplified replacement for
//! arc-swap. `tests/structures/roster.rs` tests it on real threads with the real crate.

use std::sync::Arc;

use super::shim::ArcSwap;

/// A list of members in the order in which they joined. Each member is a key and a value.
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

/// Why [`Roster::join`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JoinError {
    /// A member already has this key. If the roster is also full, `join` reports this error.
    #[error("already seated")]
    AlreadySeated,
    /// Every seat is taken.
    #[error("every seat is taken")]
    Full,
}

impl<K, V> Roster<K, V> {
    /// Creates an empty roster with this number of seats.
    pub fn new(seats: usize) -> Self {
        Self { seats, members: ArcSwap::from_pointee(Vec::new()) }
    }

    /// Adds a member in the lowest free seat, and returns the seat's number. Each attempt clones
    /// the whole list of members.
    ///
    /// # Errors
    /// [`JoinError::AlreadySeated`] if a member has this key, or else [`JoinError::Full`] if no
    /// seat is free.
    ///
    /// # Panics
    /// Only if cloning, comparing or dropping a member panics. After a panic in cloning or
    /// comparing, the roster is unchanged.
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
    /// `look` may run for any length of time. It delays no join, and it doesn't see members that
    /// join while it runs.
    ///
    /// # Panics
    /// Only if `look` or a member's destructor panics. A read drops the list that it used if a join
    /// has replaced that list and no other thread still uses it.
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
