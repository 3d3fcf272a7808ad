//! The bits of a field's word.

use std::num::NonZeroU8;

use super::PlayerId;

/// How a field is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As a neighbour of a move's target.
    Shared,
    /// As the target.
    Exclusive,
}

/// ```text
///  31         24 23     16 15     9      8      7       0
/// | next ticket | serving | owner | exclusive | sharers |    owner: 0 nobody, n + 1 player n
/// ```
/// There are waiters while the two ticket counters differ. They wrap at 256, and a territory has
/// at most 128 claimants, so no two waiters hold the same ticket.
#[derive(Clone, Copy)]
pub struct State(pub u32);

impl State {
    const EXCLUSIVE: u32 = 1 << 8;
    const ONE_OWNER: u32 = 1 << 9;
    const ONE_SERVED: u32 = 1 << 16;
    /// Adding this takes a ticket.
    pub const ONE_TICKET: u32 = 1 << 24;

    #[inline]
    pub fn owned_by(owner: Option<PlayerId>) -> Self {
        Self(u32::from(owner.map_or(0, |id| id.0.get())) * Self::ONE_OWNER)
    }

    /// What one holder adds to the word.
    #[inline]
    pub fn holder(mode: Mode) -> u32 {
        match mode {
            Mode::Shared => 1,
            Mode::Exclusive => Self::EXCLUSIVE,
        }
    }

    /// Subtracting this ends an exclusive hold and changes the owner.
    #[inline]
    pub fn handover(from: Option<PlayerId>, to: Option<PlayerId>) -> u32 {
        Self::owned_by(from).held(Mode::Exclusive).0.wrapping_sub(Self::owned_by(to).0)
    }

    #[inline]
    pub fn owner(self) -> Option<PlayerId> {
        NonZeroU8::new((self.0 % Self::ONE_SERVED / Self::ONE_OWNER) as u8).map(PlayerId)
    }

    #[inline]
    pub fn next_ticket(self) -> u8 {
        (self.0 / Self::ONE_TICKET) as u8
    }

    #[inline]
    pub fn serving(self) -> u8 {
        (self.0 / Self::ONE_SERVED) as u8
    }

    #[inline]
    pub fn has_waiters(self) -> bool {
        self.next_ticket() != self.serving()
    }

    /// Whether the present holders leave room for one in `mode`.
    #[inline]
    pub fn fits(self, mode: Mode) -> bool {
        match mode {
            Mode::Shared => self.0 & Self::EXCLUSIVE == 0,
            Mode::Exclusive => self.0.is_multiple_of(Self::ONE_OWNER),
        }
    }

    #[inline]
    pub fn admits_newcomer(self, mode: Mode) -> bool {
        self.fits(mode) && !self.has_waiters()
    }

    #[inline]
    pub fn held(self, mode: Mode) -> Self {
        Self(self.0 + Self::holder(mode))
    }

    pub fn served(self) -> Self {
        let with = |serving: u8| u32::from(serving) * Self::ONE_SERVED;
        Self(self.0 - with(self.serving()) + with(self.serving().wrapping_add(1)))
    }
}
