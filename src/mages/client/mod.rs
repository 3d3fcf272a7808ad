//! `mages-client`: a full-screen game, a bot, or a script of commands.

#[doc(hidden)]
pub mod answers;
mod bot;
mod command;
mod full_screen;
mod knowledge;
mod link;
mod options;
mod script;
mod session;
mod solo;
mod stalemate;
mod strategy;
mod transcript;
mod unanswered;
mod view;

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::process::ExitCode;

use super::server;
use crate::terminal::streams::Streams;
use knowledge::Knowledge;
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
    Solo(#[from] server::Error),
}

pub fn main(options: Options) -> ExitCode {
    Streams::run("mages-client", |streams| run(&options, streams))
}

fn run(options: &Options, streams: &Streams) -> Result<(), Error> {
    let name = options.name.unwrap_or_else(|| options::name("You").expect("a short name"));
    let (link, known) = match &options.server {
        Some(server) => {
            (Link::log_in(link::resolve(server)?, name)?, Knowledge::new(options.board_size, None))
        }
        None => solo::start(name, options.board_size)?,
    };
    let played = if options.bot {
        bot::play(&link, known, streams)
    } else if io::stdin().is_terminal() && io::stdout().is_terminal() {
        let farewell = full_screen::play(&link, known)?;
        let _ = streams.out.write(&format!("{farewell}\n"));
        Ok(())
    } else {
        script::play(&link, known, streams)
    };
    played.or_else(|Ended(result)| result)
}
