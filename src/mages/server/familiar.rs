//! The threads that cast the queued spells.

use std::time::Duration;

use super::game::{Game, Order};
use crate::edge::stop::Stopped;
use crate::mages::protocol::{Reply, Spell};
use crate::mages::rules;
use crate::sync::pouches::PayError;

pub fn serve(game: &Game) -> Result<(), Stopped> {
    let delay = Duration::from_millis(game.options.familiar_delay_ms.into());
    while let Some(order) = game.orders.pop() {
        game.stop.check()?;
        let paid = pay(game, &order)?;
        game.stop.sleep(delay)?;
        if paid {
            cast(game, &order);
        }
    }
    Ok(())
}

fn pay(game: &Game, order: &Order) -> Result<bool, Stopped> {
    let Some(mage) = order.caster else {
        return Ok(true);
    };
    match game.pouches.pay(mage.side, rules::cost(order.cast.spell)) {
        Ok(_) => Ok(true),
        Err(PayError::Short) => {
            game.say(format_args!("[tee hee] Not enough pebbles, {}!", mage.name));
            Ok(false)
        }
        Err(PayError::Settled(_)) => Err(Stopped),
    }
}

fn cast(game: &Game, order: &Order) {
    let Some(mage) = order.caster.filter(|_| game.stage.board) else {
        return game.announce(order);
    };
    let sight = match order.cast.spell {
        Spell::Divination => Some(game.board.read(|board| board.divine(mage.side, order.cast.at))),
        Spell::Summon | Spell::Fireball => {
            game.board.update(|board| board.after(mage.side, order.cast));
            None
        }
    };
    game.announce(order);
    if let Some(sight) = sight {
        game.reply(mage, Reply::Sight(sight));
    }
    game.reply(mage, Reply::Pouch(game.pouches.read().balances[mage.side]));
}
