//! `mages-client`: a full-screen game, a bot, or a script of commands.

mod bot;
mod command;
mod knowledge;
mod link;
mod options;
mod script;
mod strategy;
mod table;
mod transcript;
mod view;

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::thread;

use clap::Parser;

use super::protocol::Name;
use super::server::{self, Output, Server};
use crate::edge::console::{self, StdoutError};
use link::Link;
pub use options::Options;
use transcript::Ended;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("no server is listening at {0}")]
    NoServer(SocketAddr),
    #[error("cannot find {0}: {1}")]
    Resolve(String, io::Error),
    #[error("cannot reach {0}: {1}")]
    Network(SocketAddr, io::Error),
    #[error("cannot use the terminal: {0}")]
    Terminal(io::Error),
    #[error("cannot read the commands: {0}")]
    Stdin(io::Error),
    #[error(transparent)]
    Stdout(#[from] StdoutError),
    #[error(transparent)]
    Solo(#[from] server::Error),
}

pub fn main(options: Options) -> ExitCode {
    console::exit_status("mages-client", play(&options))
}

fn play(options: &Options) -> Result<(), Error> {
    let name = options.name.unwrap_or_else(|| fixed_name("You"));
    let link = match &options.server {
        Some(server) => Link::log_in(link::resolve(server)?, name)?,
        None => solo(name, options.board_size)?,
    };
    let played = if options.bot {
        bot::play(&link, options.board_size, io::stdout())
    } else if io::stdin().is_terminal() && io::stdout().is_terminal() {
        let farewell = table::play(&link, options.board_size)?;
        return Ok(console::forgive_closed_stdout(writeln!(io::stdout(), "{farewell}"))?);
    } else {
        script::play(&link)
    };
    played.or_else(|Ended(result)| result)
}

/// Starts the real server and a bot. Their threads end with the game, or with the program.
fn solo(name: Name, board_size: u16) -> Result<Link, Error> {
    let preset = ["sop-mages", "0", "--bind", "127.0.0.1", "--pebbles", "40"];
    let server = Server::bind(server::Options { board_size, ..Parser::parse_from(preset) })?;
    let player = Link::log_in(server.address, name)?;
    let opponent = Link::log_in(server.address, fixed_name("Bot"))?;
    thread::spawn(|| server.run(Output::new(io::sink(), io::sink())));
    thread::spawn(move || bot::play(&opponent, board_size, io::sink()));
    Ok(player)
}

fn fixed_name(name: &str) -> Name {
    options::name(name).expect("a short name")
}
