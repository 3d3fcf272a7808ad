//! The signals, and the thefts that they call for.
//!
//! A theft may have to wait for a move, so it has a thread of its own. The thread that receives
//! the signals is then always free to see SIGTERM.

use rand::Rng;
use rand::seq::IteratorRandom;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::event::Event;
use super::game::{Game, Interruption};
use crate::edge::stop::Stopped;
use crate::sync::territory::Thief;

pub fn listen(game: &Game, mut signals: Signals) {
    for signal in &mut signals {
        match signal {
            SIGINT => game.call_robin_hood(),
            _ => game.interrupt(Interruption::Sigterm),
        }
    }
}

pub fn rob(game: &Game, mut thief: Thief, mut rng: impl Rng) -> Result<(), Stopped> {
    while game.calls.pop().is_some() {
        let chosen = game.print(|output| {
            let owners = game.graph.fields().zip(output.scanner.snapshot());
            Ok(owners.filter_map(|(field, owner)| owner.and(Some(field))).choose(&mut rng))
        })?;
        let theft = chosen.map(|field| (thief.begin(field), field));
        game.stop.check()?;
        // The field may have changed hands, but only this thread can make it neutral.
        let event = match theft.and_then(|(theft, field)| Some((theft.commit()?, field))) {
            Some((victim, field)) => {
                game.score(victim, -1);
                Event::Robbed(victim, field)
            }
            None => Event::NothingToTake,
        };
        game.print(|output| output.event(event).and_then(|()| output.board()))?;
    }
    Ok(())
}
