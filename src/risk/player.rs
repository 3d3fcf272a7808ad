//! A player's thread.

use rand::Rng;

use super::event::Event;
use super::game::Game;
use super::output::report;
use super::rules::{self, Frustration};
use crate::stop::Stopped;
use crate::sync::territory::Player;

pub fn play(game: &Game, mut player: Player, mut rng: impl Rng) -> Result<(), Stopped> {
    if !game.stage.plays_on {
        attempt(game, &mut player, &mut rng)?;
        game.finish(player.id());
        return Ok(());
    }
    let mut frustration = Frustration::new(game.options.frustration_limit);
    while !frustration.gives_up_after(attempt(game, &mut player, &mut rng)?) {}
    report(game, Event::GaveUp(player.id()))
}

/// Tries one random field, and says whether the move was legal.
fn attempt(game: &Game, player: &mut Player, rng: &mut impl Rng) -> Result<bool, Stopped> {
    game.pace.before_pick(player.id(), &game.stop)?;
    let (id, target) = (player.id(), rules::pick(&game.graph, rng));
    let event = match player.begin(target) {
        Ok(capture) => {
            // If play stops, the move is dropped. That wakes the next waiter, which stops too.
            game.pace.before_commit(id, &game.stop)?;
            capture.commit();
            game.score(id, 1);
            Event::Captured(id, target)
        }
        Err(why) => Event::Refused(id, target, why),
    };
    report(game, event)?;
    Ok(matches!(event, Event::Captured(..)))
}
