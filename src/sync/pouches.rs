//! Two balances and a verdict in one atomic word.
//!
//! **Promise.** A balance is never overspent and never wraps. A tick changes both balances and
//! the verdict in one step. There is at most one winner, and nothing changes once there is one.
//!
//! **Invariant.** The word is the whole state, and each change takes effect at its one CAS. The
//! pouches order no other memory.
//!
//! **Progress.** Reading is wait-free. Every change is lock-free.
//!
//! Checked by `loom-tests/pouches.rs`.

use std::ops::{Index, IndexMut};
use std::sync::atomic::Ordering::Relaxed;

use super::shim::{AtomicU64, spin_loop};

/// About a microsecond, in which the winner can make more changes with the word in its cache.
const PAUSES_AFTER_A_LOST_RACE: u32 = 32;

/// One of the two parties. It indexes any two-element array.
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
    /// What each [`Side`] has.
    pub balances: [u16; 2],
    /// The verdict, once there is one.
    pub winner: Option<Side>,
}

/// ```text
///  63      34 33    32 31            16 15             0
/// |  unused  | winner | second balance | first balance  |    winner: 0 none, 1 first, 2 second
/// ```
impl Ledger {
    #[inline]
    fn pack(self) -> u64 {
        let winner = self.winner.map_or(0, |side| side as u64 + 1);
        winner << 32 | u64::from(self.balances[1]) << 16 | u64::from(self.balances[0])
    }

    #[inline]
    fn unpack(word: u64) -> Self {
        let winner = match word >> 32 {
            0 => None,
            1 => Some(Side::First),
            _ => Some(Side::Second),
        };
        Self { balances: [word as u16, (word >> 16) as u16], winner }
    }
}

/// The contest is over, so nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the contest is already settled")]
pub struct Settled {
    /// Who won it.
    pub winner: Side,
}

/// Why [`Pouches::pay`] took nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PayError {
    /// The balance is below the cost.
    #[error("the balance is too low")]
    Short,
    /// The contest is over.
    #[error(transparent)]
    Settled(#[from] Settled),
}

/// The balances of two parties, and who has won.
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
    /// Pouches with these balances and no winner.
    pub fn new(balances: [u16; 2]) -> Self {
        Self { word: AtomicU64::new(Ledger { balances, winner: None }.pack()) }
    }

    /// Both balances and the verdict.
    #[inline]
    pub fn read(&self) -> Ledger {
        Ledger::unpack(self.word.load(Relaxed))
    }

    /// Takes all of `cost` from `side`, or nothing. Returns what is left.
    #[inline]
    pub fn pay(&self, side: Side, cost: u16) -> Result<u16, PayError> {
        self.change(|mut balances| {
            balances[side] = balances[side].checked_sub(cost).ok_or(PayError::Short)?;
            Ok(Ledger { balances, winner: None })
        })
        .map(|ledger| ledger.balances[side])
    }

    /// Replaces the state with what `rule` makes of the balances, and returns that.
    ///
    /// `rule` runs again if another change gets in first.
    #[inline]
    pub fn tick(&self, mut rule: impl FnMut([u16; 2]) -> Ledger) -> Result<Ledger, Settled> {
        self.change(|balances| Ok(rule(balances)))
    }

    /// Makes the opponent of `loser` the winner.
    pub fn concede(&self, loser: Side) -> Result<(), Settled> {
        self.tick(|balances| Ledger { balances, winner: Some(loser.other()) }).map(drop)
    }

    #[inline]
    fn change<E: From<Settled>>(
        &self,
        mut step: impl FnMut([u16; 2]) -> Result<Ledger, E>,
    ) -> Result<Ledger, E> {
        loop {
            let old = self.read();
            if let Some(winner) = old.winner {
                return Err(Settled { winner }.into());
            }
            let new = step(old.balances)?;
            // Ordering: one word holds everything, and its changes have one order anyway.
            if self.word.compare_exchange(old.pack(), new.pack(), Relaxed, Relaxed).is_ok() {
                return Ok(new);
            }
            (0..PAUSES_AFTER_A_LOST_RACE).for_each(|_| spin_loop());
        }
    }
}
