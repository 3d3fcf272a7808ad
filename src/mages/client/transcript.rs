//! A game in lines of text, for the bot and for piped input.

use std::fmt::Display;
use std::io::Write;
use std::time::Instant;

use super::Error;
use super::link::Link;
use crate::edge::console;
use crate::mages::protocol::{Reply, describe_reply};

/// Why play went no further. A verdict and a closed stdout are `Ok`.
pub struct Ended(pub Result<(), Error>);

pub struct Transcript<'a, W> {
    link: &'a Link,
    out: W,
}

impl<'a, W: Write> Transcript<'a, W> {
    pub fn new(link: &'a Link, out: W) -> Self {
        Self { link, out }
    }

    pub fn say(&mut self, line: impl Display) -> Result<(), Ended> {
        writeln!(self.out, "{line}")
            .map_err(|error| Ended(console::forgive_closed_stdout(Err(error)).map_err(Error::from)))
    }

    pub fn send(&mut self, datagram: &[u8]) -> Result<(), Ended> {
        self.link.send(datagram).map_err(|error| self.fail(error))
    }

    /// Prints datagrams until one is a reply, or until `deadline`. It looks at least once.
    pub fn next_reply(&mut self, deadline: Instant) -> Result<Option<Reply>, Ended> {
        loop {
            let patience = deadline.saturating_duration_since(Instant::now());
            let received = self.link.receive(patience).map_err(|error| self.fail(error))?;
            let reply = received.map(|datagram| self.print(&datagram)).transpose()?.flatten();
            if reply.is_some() || patience.is_zero() {
                return Ok(reply);
            }
        }
    }

    fn print(&mut self, datagram: &[u8]) -> Result<Option<Reply>, Ended> {
        self.say(describe_reply(datagram))?;
        match Reply::decode(datagram) {
            Some(Reply::Won | Reply::Lost) => Err(Ended(Ok(()))),
            other => Ok(other),
        }
    }

    /// The error counts only if no verdict is still to be read.
    pub fn fail(&mut self, error: Error) -> Ended {
        let verdict = self.link.leftovers().find_map(|datagram| self.print(&datagram).err());
        verdict.unwrap_or(Ended(Err(error)))
    }
}
