//! A player's thread.

use std::thread;

use rand::Rng;

use super::event::Event;
use super::game::Game;
use super::output::Announcer;
use super::report;
use super::rules::{self, Frustration};
use crate::stop::Stopped;
use crate::sync::territory::Player;

pub fn play(
    game: &Game,
    mut player: Player,
    announcer: &Announcer,
    mut rng: impl Rng,
) -> Result<(), Stopped> {
    if !game.stage.plays_on {
        attempt(game, &mut player, announcer, &mut rng)?;
        game.finish(player.id());
        return Ok(());
    }
    let mut frustration = Frustration::new(game.options.frustration_limit);
    while !frustration.gives_up_after(attempt(game, &mut player, announcer, &mut rng)?) {}
    report::giving_up(game, player.id())
}

/// Tries one random field, and says whether the move was legal.
fn attempt(
    game: &Game,
    player: &mut Player,
    announcer: &Announcer,
    rng: &mut impl Rng,
) -> Result<bool, Stopped> {
    game.pace.before_pick(player.id(), &game.stop)?;
    let (id, target) = (player.id(), rules::pick(&game.graph, rng));
    loop {
        match player.begin(target) {
            Ok(capture) => {
                // If play stops, the move is dropped. That wakes the next waiter, which stops too.
                game.pace.before_commit(id, &game.stop)?;
                report::commit(game, announcer, capture, Event::Captured(id, target))?;
                return Ok(true);
            }
            Err(why) if report::refusal(game, Event::Refused(id, target, why))? => {
                return Ok(false);
            }
            // The mover that takes the target has announced that, but may not have committed yet.
            Err(_) => thread::yield_now(),
        }
    }
}
