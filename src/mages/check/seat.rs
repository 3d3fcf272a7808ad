//! The checker's clients.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// Logs in first.
    Archibald,
    Eleonora,
    /// Is no player.
    Mallory,
}

impl Seat {
    pub const ALL: [Self; 3] = [Self::Archibald, Self::Eleonora, Self::Mallory];
    pub const PLAYERS: [Self; 2] = [Self::Archibald, Self::Eleonora];

    pub fn opponent(self) -> Self {
        if self == Self::Archibald { Self::Eleonora } else { Self::Archibald }
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
