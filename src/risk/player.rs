//! A player's thread.

use std::time::Duration;

use rand::Rng;

use super::event::Event;
use super::game::Game;
use super::rules::{self, Frustration};
use crate::edge::stop::Stopped;
use crate::sync::territory::Player;

pub fn play(game: &Game, mut player: Player, mut rng: impl Rng) -> Result<(), Stopped> {
    if game.stage.plays_on {
        let mut frustration = Frustration::new(game.options.frustration_limit);
        while !frustration.gives_up_after(attempt(game, &mut player, &mut rng)?) {}
        game.report(Event::GaveUp(player.id()))?;
    } else {
        attempt(game, &mut player, &mut rng)?;
    }
    game.finish(player.id());
    Ok(())
}

/// Tries one random field, and says whether the move was legal.
fn attempt(game: &Game, player: &mut Player, rng: &mut impl Rng) -> Result<bool, Stopped> {
    let (id, target) = (player.id(), rules::pick(&game.graph, rng));
    let event = match player.begin(target) {
        Ok(advance) => {
            // A stop drops the move, which lets the next waiter in to find the same stop.
            game.stop.sleep(Duration::from_millis(game.options.move_ms.into()))?;
            advance.commit();
            game.score(id, 1);
            Event::Captured(id, target)
        }
        Err(why) => Event::Refused(id, target, why),
    };
    game.report(event)?;
    Ok(matches!(event, Event::Captured(..)))
}
