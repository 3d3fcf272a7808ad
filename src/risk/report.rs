//! Where a game's events go: to stdout as lines and boards, or to the live picture as news.

use std::io;

use super::event::Event;
use super::game::{Game, Interruption};
use super::lock::lock;
use super::output::{Announcer, Output};
use crate::stop::Stopped;
use crate::sync::territory::{Move, PlayerId};

/// Commits a capture or a theft, and reports it as `event`. It waits for stdout only afterwards.
pub fn commit(game: &Game, announcer: &Announcer, step: Move, event: Event) -> Result<(), Stopped> {
    let has_line = has_line(game, event);
    if has_line {
        announcer.announce(event);
    }
    step.commit();
    game.score(event);
    if has_line { print(game, Output::changes) } else { news(game, event) }
}

/// Reports a refusal. Returns `false` if it is out of date, and the move must be judged again.
pub fn refusal(game: &Game, event: Event) -> Result<bool, Stopped> {
    if !has_line(game, event) {
        return game.stop.check().map(|()| true);
    }
    print(game, |output| {
        output.changes()?;
        if output.contradicts(event) { Ok(false) } else { output.line(event).map(|()| true) }
    })
}

pub fn giving_up(game: &Game, player: PlayerId) -> Result<(), Stopped> {
    let event = Event::GaveUp(player);
    if !has_line(game, event) {
        return news(game, event).map(|()| game.finish(player));
    }
    // No board can come between the line and the finish, so exactly one periodic board follows the
    // first player's giving up.
    print(game, |output| output.line(event).map(|()| game.finish(player)))
}

pub fn nothing_to_take(game: &Game) -> Result<(), Stopped> {
    let event = Event::NothingToTake;
    if !has_line(game, event) {
        return news(game, event);
    }
    print(game, |output| output.line(event).and_then(|()| output.board()))
}

/// Runs `write` with the output to itself, unless play has stopped. A failure stops play.
pub fn print<T>(
    game: &Game,
    write: impl FnOnce(&mut Output) -> io::Result<T>,
) -> Result<T, Stopped> {
    let mut output = lock(&game.output);
    game.stop.check()?;
    write(&mut output).map_err(|error| {
        game.interrupt(Interruption::OutputFailed(error));
        Stopped
    })
}

fn has_line(game: &Game, event: Event) -> bool {
    let is_left_out =
        game.options.quiet && matches!(event, Event::Captured(..) | Event::Refused(..));
    !(game.options.watch || is_left_out)
}

/// Passes an event that has no line to the live picture, if there is one.
fn news(game: &Game, event: Event) -> Result<(), Stopped> {
    match event {
        Event::Captured(..) if game.options.quiet => {}
        Event::Captured(..) => lock(&game.news).capture = event.to_string(),
        _ => lock(&game.news).message = event.to_string(),
    }
    game.stop.check()
}
