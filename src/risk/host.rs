//! The main thread of a game: it starts the others, shows the board and ends the game.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::event::Event;
use super::game::{Game, Interruption};
use super::lock::lock;
use super::output::Announcer;
use super::{Error, player, report, robin_hood, rules, signals, watch};
use crate::stop::Stopped;
use crate::sync::channel;
use crate::sync::territory::{Counts, Player, Thief};
use crate::terminal::console;

pub fn run(
    game: &Arc<Game>,
    players: Vec<Player>,
    thief: Thief,
    announcer: &Announcer,
    mut rng: Xoshiro256PlusPlus,
) -> Result<(), Error> {
    let (caller, calls) = channel::lock_free(robin_hood::MAX_CALLS);
    if game.stage.robin_hood {
        signals::listen(Arc::clone(game), caller.clone()).map_err(Error::Start)?;
        if !game.options.watch && io::stderr().is_terminal() {
            let pid = std::process::id();
            console::notice(format_args!("Ctrl-C calls Robin Hood. To end the game: kill {pid}"));
        }
    }
    thread::scope(|scope| {
        let mut new_rng = || Xoshiro256PlusPlus::from_rng(&mut rng);
        let host = || {
            for player in players {
                let (announcer, rng) = (announcer.clone(), new_rng());
                spawn(scope, move || player::play(game, player, &announcer, rng))?;
            }
            if game.stage.robin_hood {
                let (announcer, rng) = (announcer.clone(), new_rng());
                spawn(scope, move || robin_hood::rob(game, calls, thief, &announcer, rng))?;
            }
            match game.options.watch {
                true => watch::show(game, &caller).map_err(Error::Terminal),
                false => print_boards(game).or(Ok(())),
            }
        };
        let hosted = host().inspect_err(|_| game.stop.raise());
        // Robin Hood answers the calls that are already queued, unless play has stopped.
        caller.close();
        hosted
    })?;
    let advice = advice_on_early_end(game);
    let printed = print_ending(game, advice.iter().len());
    game.is_output_complete.get_or_init(|| ());
    Ok(console::forgive_closed_stdout(
        printed.map(|()| advice.into_iter().for_each(console::notice)),
    )?)
}

/// A game ends early if its players give up after fewer captures than the board has fields, although
/// one of them could still move.
fn advice_on_early_end(game: &Game) -> Option<String> {
    let Counts { fast, fallback } = lock(&game.scanner).counts();
    let captures = fast + fallback;
    let is_early = game.stage.plays_on
        && game.interruption.get().is_none()
        && captures < game.graph.field_count().into()
        && rules::has_legal_move(&game.graph, &game.owners());
    let plural = if captures == 1 { "" } else { "s" };
    is_early.then(|| {
        format!("sop-risk: all gave up after {captures} capture{plural}; try a higher --frustration-limit")
    })
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> Result<(), Stopped> + Send + 'scope,
) -> Result<(), Error> {
    thread::Builder::new().spawn_scoped(scope, work).map(drop).map_err(Error::Start)
}

/// Prints the board periodically until a player has given up, then waits for the others.
fn print_boards(game: &Game) -> Result<(), Stopped> {
    let period = Duration::from_millis(game.options.show_ms.into());
    let mut due = Instant::now() + period;
    let mut everybody_plays = game.stage.plays_on;
    while everybody_plays {
        game.stop.sleep_until(due)?;
        everybody_plays = report::print(game, |output| {
            if game.all_finished() { output.final_board() } else { output.board() }?;
            Ok(!game.any_finished())
        })?;
        due += period;
        if due < Instant::now() {
            // The board takes longer than a period to print. The players need the output too.
            due = Instant::now() + period;
        }
    }
    game.stop.wait(Duration::MAX, || game.all_finished())
}

/// The players and Robin Hood have ended, so nothing can follow these lines on stdout.
fn print_ending(game: &Game, lines_on_stderr: usize) -> io::Result<()> {
    let robin_hood_wins = match game.interruption.get() {
        Some(Interruption::OutputFailed(error)) => {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        Some(Interruption::Sigterm) => true,
        Some(Interruption::QuitKey) | None => false,
    };
    let closing_lines: Vec<_> = if robin_hood_wins {
        vec![Event::RobinHoodWins]
    } else {
        let standings = game.standings().filter(|_| game.stage.points);
        standings.map(|(player, standing)| Event::Points(player, standing.points())).collect()
    };
    if game.options.watch {
        return watch::print_ending(game, &closing_lines, lines_on_stderr);
    }
    let mut output = lock(&game.output);
    // A move that ended as play stopped has not been printed.
    output.changes()?;
    if !robin_hood_wins {
        output.final_board()?;
    }
    closing_lines.into_iter().try_for_each(|line| output.line(line))
}
