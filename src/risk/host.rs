//! The main thread of a game: it starts the others, shows the board and ends the game.

use std::io::{self, IsTerminal};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::event::Event;
use super::game::{Game, Interruption};
use super::{Error, player, robin_hood, watch};
use crate::edge::console;
use crate::edge::stop::Stopped;
use crate::sync::territory::{Player, Thief};

pub fn run(
    mut game: Game,
    players: Vec<Player>,
    thief: Thief,
    mut rng: Xoshiro256PlusPlus,
) -> Result<(), Error> {
    let signals = game.stage.robin_hood.then(|| Signals::new([SIGINT, SIGTERM]));
    let signals = signals.transpose().map_err(Error::Start)?;
    let signals_handle = signals.as_ref().map(Signals::handle);
    if game.stage.robin_hood && !game.options.watch && io::stderr().is_terminal() {
        let pid = std::process::id();
        console::notice(format_args!("Ctrl-C calls Robin Hood. To end the game: kill {pid}"));
    }
    thread::scope(|scope| {
        let game = &game;
        let mut sleepers = Vec::new();
        let mut new_rng = || Xoshiro256PlusPlus::from_rng(&mut rng);
        let host = || {
            for player in players {
                let rng = new_rng();
                sleepers.push(spawn(scope, move || player::play(game, player, rng))?);
            }
            if let Some(signals) = signals {
                let rng = new_rng();
                spawn(scope, move || robin_hood::listen(game, signals))?;
                sleepers.push(spawn(scope, move || robin_hood::rob(game, thief, rng))?);
            }
            if game.options.watch {
                return watch::show(game).map_err(Error::Terminal);
            }
            let _ = print_boards(game);
            Ok(())
        };
        let hosted = host().inspect_err(|_| game.stop.raise());
        sleepers.iter().for_each(|sleeper| sleeper.thread().unpark());
        game.calls.close();
        // Robin Hood may have calls left to answer, and SIGTERM still counts until he has.
        let ends: Vec<_> = sleepers.into_iter().map(ScopedJoinHandle::join).collect();
        signals_handle.inspect(|handle| handle.close());
        assert!(ends.iter().all(Result::is_ok), "a thread of the game panicked");
        hosted
    })?;
    let interruption = game.interruption.take();
    Ok(console::forgive_closed_stdout(close(&game, interruption))?)
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, Error> {
    thread::Builder::new().spawn_scoped(scope, work).map_err(Error::Start)
}

/// Prints the board periodically until a player has given up, then waits for the others.
fn print_boards(game: &Game) -> Result<(), Stopped> {
    let period = Duration::from_millis(game.options.show_ms.into());
    let mut due = Instant::now() + period;
    let mut printing = game.stage.plays_on;
    while printing {
        game.stop.sleep_until(due)?;
        printing = game.print(|output| {
            if game.all_finished() { output.final_board() } else { output.board() }?;
            Ok(!output.farewell_printed)
        })?;
        due += period;
        if due < Instant::now() {
            // The board takes longer than a period to print. The players need the output too.
            due = Instant::now() + period;
        }
    }
    while !game.all_finished() {
        game.stop.check()?;
        thread::park();
    }
    Ok(())
}

/// Every other thread has ended, so nothing can follow these lines.
fn close(game: &Game, interruption: Option<Interruption>) -> io::Result<()> {
    let robin_hood_wins = match interruption {
        Some(Interruption::OutputFailed(error)) => return Err(error),
        Some(Interruption::Sigterm) => true,
        Some(Interruption::QuitKey) | None => false,
    };
    if game.options.watch {
        watch::print_last_picture(game)?;
    } else if !robin_hood_wins {
        game.output().final_board()?;
    }
    let mut output = game.output();
    output.watched = false;
    if robin_hood_wins {
        return output.event(Event::RobinHoodWins);
    }
    (game.standings().filter(|_| game.stage.points))
        .try_for_each(|(player, standing)| output.event(Event::Points(player, standing.points())))
}
