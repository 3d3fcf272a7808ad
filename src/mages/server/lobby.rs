//! Who is playing, and from where.

use std::net::SocketAddr;

use crate::mages::protocol::Name;
use crate::sync::pouches::Side;
use crate::sync::roster::{JoinError, Roster};

#[derive(Clone, Copy, Debug)]
pub struct Mage {
    pub side: Side,
    pub address: SocketAddr,
    pub name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwelcome {
    #[error("this address is already logged in")]
    SecondLogin,
    #[error("the game has already started")]
    TooLate,
    #[error("the game has not started: it needs two logins")]
    TooEarly,
    #[error("the sender is not a player")]
    Stranger,
}

pub struct Lobby(Roster<SocketAddr, Name>);

impl Lobby {
    pub fn new() -> Self {
        Self(Roster::new(Side::BOTH.len()))
    }

    pub fn log_in(&self, address: SocketAddr, name: Name) -> Result<(), Unwelcome> {
        self.0.join(address, name).map(drop).map_err(|error| match error {
            JoinError::AlreadySeated => Unwelcome::SecondLogin,
            JoinError::Full => Unwelcome::TooLate,
        })
    }

    /// Both players, once the game has started.
    pub fn mages(&self) -> Option<[Mage; 2]> {
        let seats = self.0.read(|members| <[_; 2]>::try_from(members).ok())?;
        Some(Side::BOTH.map(|side| Mage { side, address: seats[side].0, name: seats[side].1 }))
    }

    pub fn identify(&self, sender: SocketAddr) -> Result<Mage, Unwelcome> {
        let mages = self.mages().ok_or(Unwelcome::TooEarly)?;
        mages.into_iter().find(|mage| mage.address == sender).ok_or(Unwelcome::Stranger)
    }
}
