//! `--solo`: the real server and a bot, on threads of the client.

use std::sync::{Arc, mpsc};
use std::thread;

use clap::Parser;

use super::knowledge::Knowledge;
use super::link::Link;
use super::{Error, bot, options};
use crate::mages::protocol::Name;
use crate::mages::server::{self, Error::Spawn, ErrorLog, Server};
use crate::terminal::streams::Streams;

const PEBBLES: u16 = 40;

/// Returns once the game has started. The threads end with the game, or with the program.
pub fn start(name: Name, board_size: u16) -> Result<(Link, Knowledge), Error> {
    let loopback = Parser::parse_from(["sop-mages", "0", "--bind", "127.0.0.1"]);
    let server = Server::bind(server::Options { board_size, pebbles: PEBBLES, ..loopback })?;
    let player = Link::log_in(server.address(), name)?;
    let opponent = Link::log_in(server.address(), options::name("Bot").expect("a short name"))?;
    let silent: &Streams = Box::leak(Box::new(Streams::discarding().map_err(Spawn)?));

    let (report, started) = mpsc::channel();
    let serve = move || {
        let errors = ErrorLog::new(Arc::clone(&silent.err));
        let served = server.run(&silent.out, &errors, || _ = report.send(Ok(())));
        let _ = report.send(served);
    };
    thread::Builder::new().name("server".into()).spawn(serve).map_err(Spawn)?;
    started.recv().expect("the server doesn't panic")?;

    // The bot waits for the first tick, as it does on any other server.
    let oppose = move || _ = bot::play(&opponent, Knowledge::new(board_size, None), silent);
    thread::Builder::new().name("bot".into()).spawn(oppose).map_err(Spawn)?;
    Ok((player, Knowledge::new(board_size, Some(PEBBLES))))
}
