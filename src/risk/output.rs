//! Where a game's events go: to stdout as lines and boards, or to the live picture as news.

use std::io::{self, BufWriter, Stdout, Write};

use super::event::Event;
use super::game::{Game, Interruption, lock};
use super::map;
use crate::stop::Stopped;

/// Reports an event. A theft's line is followed by the board.
pub fn report(game: &Game, event: Event) -> Result<(), Stopped> {
    if game.options.quiet && matches!(event, Event::Captured(..) | Event::Refused(..)) {
        return game.stop.check();
    }
    let finish = || {
        if let Event::GaveUp(player) = event {
            game.finish(player);
        }
    };
    if game.options.watch {
        match event {
            Event::Refused(..) => {}
            Event::Captured(..) => lock(&game.news).capture = event.to_string(),
            _ => lock(&game.news).message = event.to_string(),
        }
        finish();
        return game.stop.check();
    }
    print(game, |output| {
        output.event(event)?;
        // No board can come between the line and this, so exactly one periodic board follows the
        // first player's giving up.
        finish();
        let is_theft = matches!(event, Event::Robbed(..) | Event::NothingToTake);
        if is_theft { output.board(game) } else { Ok(()) }
    })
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

/// What the live picture says below the board.
#[derive(Clone, Default)]
pub struct News {
    /// The latest capture. It has a place of its own, so that it doesn't push out rarer events.
    pub capture: String,
    /// The latest other event, or answer to a key.
    pub message: String,
}

pub struct Output {
    stdout: BufWriter<Stdout>,
    board_was_last: bool,
}

impl Output {
    pub fn new() -> Self {
        Self { stdout: BufWriter::with_capacity(1 << 16, io::stdout()), board_was_last: false }
    }

    pub fn event(&mut self, event: Event) -> io::Result<()> {
        self.board_was_last = false;
        writeln!(self.stdout, "{event}")?;
        self.stdout.flush()
    }

    /// The snapshot is taken while the caller has the output, so boards print in the order of time.
    pub fn board(&mut self, game: &Game) -> io::Result<()> {
        self.board_was_last = true;
        map::write_board(&mut self.stdout, &game.graph, game.owners().into_iter())?;
        self.stdout.flush()
    }

    /// Each player ends with a line, and each theft with a board. So once all players have
    /// finished, a board with no line after it is the final one already.
    pub fn final_board(&mut self, game: &Game) -> io::Result<()> {
        if self.board_was_last { Ok(()) } else { self.board(game) }
    }
}
