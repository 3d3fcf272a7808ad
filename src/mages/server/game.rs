//! What the server's threads share.

use std::fmt::Display;
use std::num::NonZeroUsize;

use super::error_log::ErrorLog;
use super::lobby::{Lobby, Mage};
use super::options::{Options, Stage};
use super::socket::Socket;
use crate::mages::board::Board;
use crate::mages::protocol::{Cast, Reply};
use crate::stop::Stop;
use crate::sync::pouches::Side;
use crate::sync::queue::Waiting;
use crate::sync::{CowCell, Pouches, Queue};
use crate::terminal::spool::Spool;

/// A cast on its way to a familiar.
pub struct QueuedCast {
    /// `None` at the stages that have no players.
    pub caster: Option<Side>,
    pub cast: Cast,
}

pub struct Game<'a> {
    pub options: Options,
    pub stage: Stage,
    pub socket: Socket,
    pub stdout: &'a Spool,
    pub errors: &'a ErrorLog,
    pub lobby: Lobby,
    pub casts: Queue<QueuedCast>,
    pub pouches: Pouches,
    pub board: CowCell<Board>,
    pub stop: Stop,
}

impl<'a> Game<'a> {
    pub fn new(options: Options, socket: Socket, stdout: &'a Spool, errors: &'a ErrorLog) -> Self {
        let capacity = NonZeroUsize::new(options.queue as usize).unwrap_or(NonZeroUsize::MIN);
        Self {
            stage: options.preset(),
            socket,
            stdout,
            errors,
            lobby: Lobby::new(),
            // The statement forbids busy-waiting.
            casts: Queue::with_waiting(capacity, Waiting::Park),
            pouches: Pouches::new([options.pebbles; 2]),
            board: CowCell::new(Board::new(options.board_size)),
            stop: Stop::default(),
            options,
        }
    }

    /// Prints a line, or a block with no other line inside it. If it can't, it ends the game.
    pub fn say(&self, text: impl Display) {
        if self.stdout.write(&format!("{text}\n")).is_err() {
            self.interrupt();
        }
    }

    pub fn announce(&self, caster: Option<Mage>, cast: Cast) {
        match caster {
            Some(mage) => self.say(format_args!("[Cast] {} casts {cast}", mage.name)),
            None => self.say(format_args!("[Cast] Someone casts {cast}")),
        }
    }

    pub fn reply(&self, to: Mage, reply: Reply) {
        if let Err(error) = self.socket.send(&reply.encode(), to.route) {
            self.errors.complain(format_args!("{}: cannot send a reply: {error}", to.route.remote));
        }
    }

    /// Stops play, and wakes the receiving thread so that it can end the game.
    pub fn interrupt(&self) {
        self.stop.raise();
        self.stdout.lift_limit();
        self.socket.wake_receiver();
    }
}
