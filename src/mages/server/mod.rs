//! `sop-mages`: one thread receives, the familiars cast, and the judge ticks.

mod familiar;
mod game;
mod judge;
mod lobby;
mod options;
mod output;
mod receiver;

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::process::ExitCode;
use std::thread::{self, Scope, Thread};
use std::time::Instant;

use super::protocol::{MAX_DATAGRAM, Reply};
use crate::edge::console::{self, StdoutError};
use game::Game;
use lobby::Mage;
pub use options::Options;
pub use output::Output;
use receiver::Effect;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {0}: {1}")]
    Bind(SocketAddr, io::Error),
    #[error("cannot receive: {0}")]
    Receive(io::Error),
    #[error("cannot start a thread: {0}")]
    Spawn(io::Error),
    #[error(transparent)]
    Stdout(#[from] StdoutError),
}

pub fn main(options: Options) -> ExitCode {
    let served = Server::bind(options).and_then(|server| {
        console::notice(format_args!("listening on {}", server.address));
        server.run(Output::new(io::stdout(), io::stderr()))
    });
    console::exit_status("sop-mages", served)
}

pub struct Server {
    pub address: SocketAddr,
    socket: UdpSocket,
    options: Options,
}

impl Server {
    pub fn bind(options: Options) -> Result<Self, Error> {
        let wanted = SocketAddr::new(options.bind, options.port);
        UdpSocket::bind(wanted)
            .and_then(|socket| Ok(Self { address: socket.local_addr()?, socket, options }))
            .map_err(|error| Error::Bind(wanted, error))
    }

    /// Plays one game to its end.
    pub fn run(self, output: Output) -> Result<(), Error> {
        let game = &mut Game::new(self.options, self.socket, output);
        let quitter = thread::scope(|scope| {
            let mut helpers = Vec::new();
            let quitter = play(game, scope, &mut helpers);
            game.stop.raise();
            game.orders.close();
            helpers.iter().for_each(Thread::unpark);
            quitter
        })?;
        // Every other thread has ended, so nothing can follow the closing lines and datagrams.
        close(game, quitter);
        Ok(console::forgive_closed_stdout(game.output_failure.take().map_or(Ok(()), Err))?)
    }
}

/// Receives until the game ends, and returns the player who surrendered, if one did.
fn play<'scope>(
    game: &'scope Game,
    scope: &'scope Scope<'scope, '_>,
    helpers: &mut Vec<Thread>,
) -> Result<Option<Mage>, Error> {
    let named = |name: &str| thread::Builder::new().name(name.into());
    for _ in (0..game.options.familiars).filter(|_| game.stage.familiars) {
        let familiar = named("familiar").spawn_scoped(scope, || familiar::serve(game));
        helpers.push(familiar.map_err(Error::Spawn)?.thread().clone());
    }
    let mut buffer = vec![0; MAX_DATAGRAM];
    let mut messages_left = game.stage.message_limit;
    while messages_left != Some(0) {
        let received = game.socket.recv_from(&mut buffer);
        if game.stop.check().is_err() {
            break;
        }
        let (length, sender) = match received {
            Ok(received) => received,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(Error::Receive(error)),
        };
        match receiver::handle(game, &buffer[..length], sender) {
            Ok(Effect::Surrendered(mage)) => return Ok(Some(mage)),
            Ok(Effect::Started(mages)) if game.stage.board => {
                let start = Instant::now();
                let judge =
                    named("judge").spawn_scoped(scope, move || judge::preside(game, mages, start));
                helpers.push(judge.map_err(Error::Spawn)?.thread().clone());
            }
            Ok(_) => messages_left = messages_left.map(|left| left - 1),
            Err(refusal) => game.output.complain(format_args!("{sender}: {refusal}")),
        }
    }
    Ok(None)
}

fn close(game: &Game, quitter: Option<Mage>) {
    let (Some(mages), Some(winner)) = (game.lobby.mages(), game.pouches.read().winner) else {
        return;
    };
    if let Some(mage) = quitter {
        game.say(format_args!("[Quit] {} quit. Goodbye!", mage.name));
    }
    game.say(format_args!("-= Congratulations, {}, you win! =-", mages[winner].name));
    if game.stage.board {
        game.reply(mages[winner], Reply::Won);
        game.reply(mages[winner.other()], Reply::Lost);
    }
}
