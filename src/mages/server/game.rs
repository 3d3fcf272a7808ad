//! What the server's threads share.

use std::fmt::Display;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use super::lobby::{Lobby, Mage};
use super::options::{Options, Stage};
use super::output::Output;
use crate::edge::stop::Stop;
use crate::mages::board::Board;
use crate::mages::protocol::{Cast, Reply};
use crate::sync::queue::Waiting;
use crate::sync::{CowCell, Pouches, Queue};

/// A cast on its way to a familiar.
pub struct Order {
    /// `None` at the stages that have no players.
    pub caster: Option<Mage>,
    pub cast: Cast,
}

pub struct Game {
    pub options: Options,
    pub stage: Stage,
    pub socket: UdpSocket,
    pub output: Output,
    pub lobby: Lobby,
    pub orders: Queue<Order>,
    pub pouches: Pouches,
    pub board: CowCell<Board>,
    pub stop: Stop,
    pub output_failure: OnceLock<io::Error>,
}

impl Game {
    pub fn new(options: Options, socket: UdpSocket, output: Output) -> Self {
        let capacity = NonZeroUsize::new(options.queue as usize).unwrap_or(NonZeroUsize::MIN);
        Self {
            stage: options.preset(),
            socket,
            output,
            lobby: Lobby::new(),
            // The statement forbids busy-waiting.
            orders: Queue::with_waiting(capacity, Waiting::Park),
            pouches: Pouches::new([options.pebbles; 2]),
            board: CowCell::new(Board::new(options.board_size)),
            stop: Stop::default(),
            output_failure: OnceLock::new(),
            options,
        }
    }

    /// Prints `text`, or ends the game if it can't.
    pub fn say(&self, text: impl Display) {
        if let Err(error) = self.output.say(text) {
            let _ = self.output_failure.set(error);
            self.interrupt();
        }
    }

    pub fn announce(&self, Order { caster, cast }: &Order) {
        match caster {
            Some(mage) => self.say(format_args!("[Cast] {} casts {cast}", mage.name)),
            None => self.say(format_args!("[Cast] Someone casts {cast}")),
        }
    }

    pub fn reply(&self, to: Mage, reply: Reply) {
        if let Err(error) = self.socket.send_to(&reply.encode(), to.address) {
            self.output.complain(format_args!("{}: cannot send a reply: {error}", to.address));
        }
    }

    /// Stops play, and wakes the receiving thread so that it can end the game.
    pub fn interrupt(&self) {
        self.stop.raise();
        // If this datagram is dropped for want of room, the receiver has others to wake it.
        let _ = self.socket.local_addr().and_then(|mut own| {
            match own.ip() {
                IpAddr::V4(Ipv4Addr::UNSPECIFIED) => own.set_ip(Ipv4Addr::LOCALHOST.into()),
                IpAddr::V6(Ipv6Addr::UNSPECIFIED) => own.set_ip(Ipv6Addr::LOCALHOST.into()),
                _ => {}
            }
            self.socket.send_to(&[], own)
        });
        // A firewall may drop it too. On Linux this also ends a blocked receive.
        let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Read);
    }
}
