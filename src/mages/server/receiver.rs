//! What the main thread does with each datagram.

use std::net::SocketAddr;

use super::game::{Game, Order};
use super::lobby::{Mage, Unwelcome};
use crate::mages::protocol::{BadRequest, Cast, Request};

/// What an accepted datagram means for the game as a whole.
pub enum Effect {
    None,
    Started([Mage; 2]),
    Surrendered(Mage),
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Malformed(#[from] BadRequest),
    #[error(transparent)]
    Unwelcome(#[from] Unwelcome),
    #[error("the queue is full, so {0} is discarded")]
    QueueFull(Cast),
}

pub fn handle(game: &Game, datagram: &[u8], sender: SocketAddr) -> Result<Effect, Refusal> {
    let identify = || game.stage.players.then(|| game.lobby.identify(sender)).transpose();
    match Request::decode(datagram, game.options.board_size)? {
        Request::Login(name) => {
            if game.stage.players {
                game.lobby.log_in(sender, name)?;
            }
            game.say(format_args!("[Login] Welcome, {name}"));
            return Ok(game.lobby.mages().map_or(Effect::None, Effect::Started));
        }
        Request::Cast(cast) => {
            let order = Order { caster: identify()?, cast };
            if game.stage.familiars {
                game.orders.try_push(order).map_err(|_| Refusal::QueueFull(cast))?;
            } else {
                game.announce(&order);
            }
        }
        Request::Quit => match identify()? {
            Some(mage) if game.pouches.concede(mage.side).is_ok() => {
                return Ok(Effect::Surrendered(mage));
            }
            // The judge was first, and is about to end the game.
            Some(_) => {}
            None => game.say("[Quit] Someone quit. Goodbye!"),
        },
    }
    Ok(Effect::None)
}
