//! Robin Hood and the calls for him. A theft may wait for a move, so he has a thread of his own.

use rand::Rng;
use rand::seq::IteratorRandom;

use super::event::Event;
use super::game::Game;
use super::output::Announcer;
use super::report;
use crate::stop::Stopped;
use crate::sync::channel::{LockFree, Receiver, Sender};
use crate::sync::territory::Thief;

/// How many calls can wait for their theft. Further ones are dropped, as pending signals would be.
pub const MAX_CALLS: usize = 1 << 16;

/// Calls Robin Hood. `try_send` never waits, even for another caller that is suspended in mid-call,
/// so the signals' thread stays free to see SIGTERM.
pub type Caller = Sender<(), LockFree>;
type Calls = Receiver<(), LockFree>;

/// Answers each call with a theft, until the calls are closed.
pub fn rob(
    game: &Game,
    calls: Calls,
    mut thief: Thief,
    announcer: &Announcer,
    mut rng: impl Rng,
) -> Result<(), Stopped> {
    for () in calls {
        let owners = game.graph.fields().zip(game.owners());
        let chosen = owners.filter_map(|(field, owner)| owner.and(Some(field))).choose(&mut rng);
        let theft = chosen.map(|field| (thief.begin(field), field));
        game.stop.check()?;
        // The field may have a new owner by now, but only this thread can make it neutral.
        match theft.and_then(|(theft, field)| Some((Event::Robbed(theft.owner()?, field), theft))) {
            Some((event, theft)) => report::commit(game, announcer, theft, event)?,
            None => report::nothing_to_take(game)?,
        }
    }
    Ok(())
}
