//! `sop-mages`: one thread receives, the familiars cast, and the judge ticks.

mod error_log;
mod familiar;
mod game;
mod judge;
mod lobby;
mod options;
mod receiver;
mod signals;
mod socket;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread::{self, Scope};
use std::time::Instant;

use super::protocol::{MAX_DATAGRAM, Reply};
use crate::sync::pouches::Side;
use crate::terminal::spool::Spool;
use crate::terminal::streams::Streams;
pub(super) use error_log::ErrorLog;
use game::Game;
pub use options::Options;
use receiver::Effect;
use socket::Socket;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {0}: {1}")]
    Bind(SocketAddr, io::Error),
    #[error("cannot receive: {0}")]
    Receive(io::Error),
    #[error("cannot start a thread: {0}")]
    Spawn(io::Error),
}

pub fn main(options: Options) -> ExitCode {
    let signals = signals::Blocked::new();
    Streams::run("sop-mages", |streams| {
        let errors = Arc::new(ErrorLog::new(Arc::clone(&streams.err)));
        signals.listen(Arc::downgrade(&errors)).map_err(Error::Spawn)?;
        let server = Server::bind(options)?;
        streams.err.try_write(&format!("listening on {}\n", server.address()));
        server.run(&streams.out, &errors, || {})
    })
}

pub(super) struct Server {
    socket: Socket,
    options: Options,
}

impl Server {
    pub fn bind(options: Options) -> Result<Self, Error> {
        let wanted = SocketAddr::new(options.bind, options.port);
        let socket = Socket::bind(wanted).map_err(|error| Error::Bind(wanted, error))?;
        Ok(Self { socket, options })
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// Plays one game to its end. `on_start` is called once the judge's thread, the last, has begun.
    pub fn run(self, stdout: &Spool, errors: &ErrorLog, on_start: impl Fn()) -> Result<(), Error> {
        let game = &Game::new(self.options, self.socket, stdout, errors);
        let quitter = thread::scope(|scope| {
            let quitter = play(game, scope, on_start);
            game.stop.raise();
            // A thread that waits for the reader must not hold back `w` and `l`.
            game.stdout.lift_limit();
            game.errors.close();
            game.casts.close();
            quitter
        })?;
        // The familiars and the judge have ended, so nothing follows the last lines and datagrams.
        announce_winner(game, quitter);
        Ok(())
    }
}

/// Receives until the game ends, and returns the player who surrendered, if one did.
fn play<'scope>(
    game: &'scope Game,
    scope: &'scope Scope<'scope, '_>,
    on_start: impl Fn(),
) -> Result<Option<Side>, Error> {
    let named = |name: &str| thread::Builder::new().name(name.into());
    named("error-counts")
        .spawn_scoped(scope, || game.errors.write_counts())
        .map_err(Error::Spawn)?;
    for _ in (0..game.options.familiars).filter(|_| game.stage.familiars) {
        named("familiar").spawn_scoped(scope, || familiar::serve(game)).map_err(Error::Spawn)?;
    }
    let mut buffer = vec![0; MAX_DATAGRAM];
    let mut messages_left = game.stage.message_limit;
    while messages_left != Some(0) {
        let received = game.socket.receive(&mut buffer);
        if game.stop.check().is_err() {
            break;
        }
        let (length, route) = match received {
            Ok(received) => received,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(Error::Receive(error)),
        };
        match receiver::handle(game, &buffer[..length], route) {
            Ok(Effect::Surrendered(side)) => return Ok(Some(side)),
            Ok(Effect::Started) if game.stage.board => {
                let start = Instant::now();
                let preside = move || judge::preside(game, start);
                named("judge").spawn_scoped(scope, preside).map_err(Error::Spawn)?;
                on_start();
            }
            Ok(_) => messages_left = messages_left.map(|left| left - 1),
            Err(refusal) => game.errors.complain(format_args!("{}: {refusal}", route.remote)),
        }
    }
    Ok(None)
}

fn announce_winner(game: &Game, quitter: Option<Side>) {
    let (Some(mages), Some(winner)) = (game.lobby.mages(), game.pouches.read().winner) else {
        return;
    };
    if let Some(side) = quitter {
        game.say(format_args!("[Quit] {} quit. Goodbye!", mages[side].name));
    }
    game.say(format_args!("-= Congratulations, {}, you win! =-", mages[winner].name));
    if game.stage.board {
        game.reply(mages[winner], Reply::Won);
        game.reply(mages[winner.other()], Reply::Lost);
    }
}
