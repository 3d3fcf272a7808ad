//! Risky Strategies: player threads capture the fields of a graph, and signals bring Robin Hood.

pub mod map;
pub mod rules;
pub mod shape;

mod clock;
mod event;
mod game;
mod host;
mod lock;
mod options;
mod output;
mod pace;
mod player;
mod report;
mod robin_hood;
mod signals;
mod watch;

use std::io::{self, BufWriter, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::CommandFactory;
use clap::error::ErrorKind;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::sync::Territory;
use crate::terminal::console::{self, Escaped, StdoutError};
use game::Game;
use map::{Map, MapError};
pub use options::Options;
use rules::TooFewFields;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}: {1}")]
    Board(String, MapError),
    #[error("{0}: {1}")]
    Crowded(String, TooFewFields),
    #[error("cannot start the game: {0}")]
    Start(io::Error),
    #[error("cannot use the terminal: {0}")]
    Terminal(io::Error),
    #[error(transparent)]
    Stdout(#[from] StdoutError),
}

pub fn main(options: Options) -> ExitCode {
    if options.watch && !io::stdout().is_terminal() {
        let problem = "--watch needs a terminal, and stdout is not one";
        Options::command().error(ErrorKind::ArgumentConflict, problem).exit();
    }
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(options.seed.unwrap_or_else(rand::random));
    let result = match (options.generate, options.board.clone()) {
        (Some(shape), _) => {
            let written = shape.write(&mut rng, &mut BufWriter::new(io::stdout().lock()));
            console::forgive_closed_stdout(written).map_err(Error::from)
        }
        (None, board) => play(&board.unwrap_or_default(), options, rng),
    };
    console::exit_status("sop-risk", result)
}

fn play(board: &Path, options: Options, mut rng: Xoshiro256PlusPlus) -> Result<(), Error> {
    let path = if board == Path::new("-") { Path::new("stdin") } else { board };
    let name = || Escaped(path.as_os_str().as_bytes()).to_string();
    let count = options.preset().players;
    let Map { graph, mut owned, notes } =
        Map::load(board, count).map_err(|e| Error::Board(name(), e))?;
    notes.iter().for_each(|note| console::notice(format_args!("sop-risk: {}: {note}", name())));
    rules::place_players(&graph, count, &mut owned, &mut rng)
        .map_err(|error| Error::Crowded(name(), error))?;
    let graph = Arc::new(graph);
    let Territory { players, thief, scanner } = Territory::new(Arc::clone(&graph), count, owned);
    let (game, announcer) = Game::new(options, graph, scanner);
    host::run(&Arc::new(game), players, thief, &announcer, rng)
}
