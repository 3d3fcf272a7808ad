//! Two balances and a winner in one atomic word, with wait-free reads and lock-free changes.
//!
//! The type models a contest between two sides. Each side has a *pouch*, which holds its balance. A
//! side can pay from its balance or concede. A *tick* applies a rule, given by the caller, that
//! computes new balances and may choose a winner.
//!
//! **Promise.** A payment never takes more than the balance, so it never makes a balance wrap. A
//! tick changes both balances and the winner in one atomic step. There is at most one winner, and
//! nothing changes once there is one.
//!
//! **Prior work.** This is the CAS loop of *Rust Atomics and Locks* (Bos, chapter 2), on a state
//! that is small enough to fit in a word. A thread whose CAS fails pauses before it tries again,
//! which is known as backoff.
//!
//! **Invariant.** The word holds the whole state, and each change takes effect at its one
//! successful CAS. The pouches don't synchronise access to any other memory, so every access is
//! Relaxed.
//!
//! ```text
//!  63      34 33    32 31            16 15             0
//! |  unused  | winner | second balance | first balance  |
//! ```
//!
//! | Winner bits | State | What a change does |
//! |---|---|---|
//! | 0 | Nobody has won. | It replaces the word. |
//! | 1 | [`Side::First`] has won. | It fails with [`Settled`]. |
//! | 2 | [`Side::Second`] has won. | It fails with [`Settled`]. |
//! | 3 | Never stored. | |
//!
//! # Two payments race
//!
//! 1. A balance is 5. Threads A and B each want to pay 4, and both load the word.
//! 2. Both find that 5 is enough. If each now subtracted 4, the balance would wrap.
//! 3. A's CAS changes the balance from 5 to 1.
//! 4. B's CAS expects a balance of 5, so it fails and changes nothing.
//! 5. B loads the word again, finds a balance of 1, and returns [`PayError::Short`].
//!
//! A race between [`concede`](Pouches::concede) and a tick that chooses a winner is similar: in
//! step 5, the slower thread finds a winner and returns [`Settled`].
//!
//! If the word changes and then changes back (the ABA problem), B's CAS succeeds. That is correct,
//! because B's decision depends only on the value of the word.
//!
//! **Progress.** A read is one load, so it is wait-free. A CAS fails only because another change
//! has succeeded, so changes are lock-free.
//!
//! The models in `loom-tests/pouches.rs` check this module.

use std::ops::{Index, IndexMut};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::shim::AtomicU64;
use super::wait::policy;

/// In this time the faster thread can make more changes with the word in its cache.
const PAUSE_AFTER_A_LOST_RACE: Duration = Duration::from_micros(1);

const SECOND_SHIFT: u32 = 16;
const WINNER_SHIFT: u32 = 32;
const BALANCE_MASK: u64 = 0xffff;

/// One of the two sides of the contest. It can be used as an index into any two-element array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Index 0.
    First,
    /// Index 1.
    Second,
}

impl Side {
    /// Both sides, in order.
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// The opponent.
    pub fn other(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}

/// The state of the pouches at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ledger {
    /// The balance of each [`Side`].
    pub balances: [u16; 2],
    /// The side that has won, if any.
    pub winner: Option<Side>,
}

impl Ledger {
    #[inline]
    fn pack(self) -> u64 {
        let winner = self.winner.map_or(0, |side| side as u64 + 1);
        let [first, second] = self.balances.map(u64::from);
        (winner << WINNER_SHIFT) | (second << SECOND_SHIFT) | first
    }

    #[inline]
    pub(super) fn unpack(word: u64) -> Self {
        let winner = match word >> WINNER_SHIFT {
            0 => None,
            1 => Some(Side::First),
            _ => Some(Side::Second),
        };
        let balances = [word & BALANCE_MASK, (word >> SECOND_SHIFT) & BALANCE_MASK];
        Self { balances: balances.map(|balance| balance as u16), winner }
    }
}

/// The error of a change that came after the contest had a winner. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the contest is already settled")]
pub struct Settled {
    /// The side that won the contest.
    pub winner: Side,
}

/// Why [`Pouches::pay`] failed. The balance was not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayError {
    /// The balance is below the cost.
    #[error("the balance is too low")]
    Short,
    /// The contest already has a winner.
    #[error(transparent)]
    Settled(#[from] Settled),
}

/// The balances of two sides and the winner of their contest, in one atomic word.
///
/// ```
/// use lockfree_games::sync::pouches::{Ledger, PayError, Pouches, Side};
///
/// let pouches = Pouches::new([5, 5]);
/// assert_eq!(pouches.pay(Side::First, 4), Ok(1));
/// assert_eq!(pouches.pay(Side::First, 4), Err(PayError::Short));
///
/// let upkeep = |[a, b]: [u16; 2]| Ledger {
///     balances: [a.saturating_sub(1), b.saturating_sub(1)],
///     winner: (a <= 1).then_some(Side::Second),
/// };
/// assert_eq!(pouches.tick(upkeep).unwrap().winner, Some(Side::Second));
/// assert!(pouches.concede(Side::Second).is_err());
/// ```
#[derive(Debug)]
pub struct Pouches {
    /// A packed [`Ledger`].
    word: AtomicU64,
}

impl Pouches {
    /// Creates pouches with these balances and no winner.
    pub fn new(balances: [u16; 2]) -> Self {
        Self { word: AtomicU64::new(Ledger { balances, winner: None }.pack()) }
    }

    /// Returns both balances and the winner, as they were at one instant.
    #[inline]
    pub fn read(&self) -> Ledger {
        Ledger::unpack(self.word.load(Relaxed))
    }

    /// Subtracts `cost` from the balance of `side`, and returns the new balance. A payment that
    /// fails subtracts nothing.
    ///
    /// # Errors
    /// [`PayError::Settled`] if there is a winner, or else [`PayError::Short`] if the balance is
    /// below `cost`.
    ///
    /// ```
    /// use lockfree_games::sync::pouches::{PayError, Pouches, Side};
    ///
    /// let pouches = Pouches::new([3, 9]);
    /// assert_eq!(pouches.pay(Side::First, 4), Err(PayError::Short));
    /// assert_eq!(pouches.pay(Side::Second, 4), Ok(5));
    /// ```
    #[inline]
    pub fn pay(&self, side: Side, cost: u16) -> Result<u16, PayError> {
        let shift = side as u32 * SECOND_SHIFT;
        let balance = |word: u64| ((word >> shift) & BALANCE_MASK) as u16;
        let debit = |word| match balance(word) >= cost {
            true => Ok(word - (u64::from(cost) << shift)),
            false => Err(PayError::Short),
        };
        self.change(debit).map(balance)
    }

    /// Calls `rule` on the current balances, stores its result as the new state, and returns that
    /// state.
    ///
    /// If another thread changes the state while `rule` runs, this method retries, so `rule` may be
    /// called more than once.
    ///
    /// # Errors
    /// [`Settled`] if there is a winner already.
    ///
    /// # Panics
    /// Only if `rule` panics. The tick then changes nothing.
    ///
    /// ```
    /// use lockfree_games::sync::pouches::{Ledger, Pouches};
    ///
    /// let pouches = Pouches::new([3, 9]);
    /// let income = |[a, b]: [u16; 2]| Ledger { balances: [a + 1, b + 2], winner: None };
    /// assert_eq!(pouches.tick(income).unwrap().balances, [4, 11]);
    /// ```
    #[inline]
    pub fn tick(&self, mut rule: impl FnMut([u16; 2]) -> Ledger) -> Result<Ledger, Settled> {
        self.change(|word| Ok(rule(Ledger::unpack(word).balances).pack())).map(Ledger::unpack)
    }

    /// Makes the opponent of `loser` the winner.
    ///
    /// # Errors
    /// [`Settled`] if there is a winner already.
    ///
    /// ```
    /// use lockfree_games::sync::pouches::{Pouches, Settled, Side};
    ///
    /// let pouches = Pouches::new([3, 9]);
    /// assert_eq!(pouches.concede(Side::First), Ok(()));
    /// assert_eq!(pouches.concede(Side::Second), Err(Settled { winner: Side::Second }));
    /// ```
    pub fn concede(&self, loser: Side) -> Result<(), Settled> {
        self.tick(|balances| Ledger { balances, winner: Some(loser.other()) }).map(drop)
    }

    #[inline]
    fn change<E: From<Settled>>(
        &self,
        mut step: impl FnMut(u64) -> Result<u64, E>,
    ) -> Result<u64, E> {
        loop {
            let old = self.word.load(Relaxed);
            if let Some(winner) = Ledger::unpack(old).winner {
                return Err(Settled { winner }.into());
            }
            let new = step(old)?;
            // Ordering: Relaxed is enough. The word is the whole state, and all threads agree on
            // the order of the changes to one atomic.
            if self.word.compare_exchange(old, new, Relaxed, Relaxed).is_ok() {
                return Ok(new);
            }
            policy::pause(PAUSE_AFTER_A_LOST_RACE);
        }
    }
}
