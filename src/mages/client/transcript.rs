//! A game in lines of text, for the bot and for piped input.

use std::fmt::Display;
use std::time::Instant;

use super::knowledge::Knowledge;
use super::link::Link;
use super::{Error, unanswered};
use crate::mages::protocol::{Reply, Request, describe_reply};
use crate::terminal::streams::Streams;

/// Why play went no further. The end of the game is `Ok`, and so is a broken stdout, which
/// `Streams` reports.
pub struct Ended(pub Result<(), Error>);

impl From<Error> for Ended {
    fn from(error: Error) -> Self {
        Self(Err(error))
    }
}

pub struct Transcript<'a> {
    pub known: Knowledge,
    /// `w` or `l` has come.
    pub is_over: bool,
    link: &'a Link,
    streams: &'a Streams,
}

impl<'a> Transcript<'a> {
    pub fn new(link: &'a Link, known: Knowledge, streams: &'a Streams) -> Self {
        Self { known, is_over: false, link, streams }
    }

    pub fn say(&self, line: impl Display) -> Result<(), Ended> {
        self.streams.out.write(&format!("{line}\n")).map_err(|_| Ended(Ok(())))
    }

    /// Play goes on if stderr is broken.
    pub fn warn(&self, line: impl Display) {
        let _ = self.streams.err.write(&format!("{line}\n"));
    }

    pub fn send(&mut self, datagram: &[u8]) -> Result<(), Ended> {
        self.link.send(datagram)?;
        if let Ok(Request::Cast(cast)) = Request::decode(datagram, u16::MAX) {
            self.known.note_cast(cast, Instant::now());
        }
        Ok(())
    }

    /// Stops waiting for the casts under way, and warns of those that got no answer.
    pub fn give_up(&mut self) {
        let (casts, unanswered) = self.known.answers.close();
        if let Some(warning) = unanswered::explain(&casts, unanswered, &self.known, self.is_over) {
            self.warn(warning);
        }
    }

    /// The latest time for the next call of `next_reply`, if no datagram comes.
    pub fn deadline(&self) -> Instant {
        let silence = self.link.deadline();
        self.known.answers.deadline().map_or(silence, |overdue| overdue.min(silence))
    }

    /// Prints datagrams until one is a reply, or until `deadline`. It looks at least once.
    pub fn next_reply(&mut self, deadline: Instant) -> Result<Option<Reply>, Ended> {
        loop {
            let now = Instant::now();
            let wake = self.deadline().min(deadline);
            let mut reply = None;
            match self.link.receive(wake.saturating_duration_since(now))? {
                Some(datagram) => reply = self.print(&datagram)?,
                // Only now, because an answer that waits in the socket is not overdue.
                None => self.settle(now)?,
            }
            if reply.is_some() || now >= deadline {
                return Ok(reply);
            }
        }
    }

    fn settle(&mut self, now: Instant) -> Result<(), Ended> {
        if self.known.answers.deadline().is_some_and(|overdue| now >= overdue) {
            self.give_up();
        }
        if let Some(advice) = self.link.check_silence(now)? {
            self.warn(advice);
        }
        Ok(())
    }

    fn print(&mut self, datagram: &[u8]) -> Result<Option<Reply>, Ended> {
        self.say(describe_reply(datagram))?;
        match Reply::decode(datagram) {
            Some(Reply::Won | Reply::Lost) => {
                self.is_over = true;
                Err(Ended(Ok(())))
            }
            other => Ok(other.inspect(|&reply| _ = self.known.hear(reply, Instant::now()))),
        }
    }
}
