//! One run of the server: sending to it, and waiting for what it does.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsFd;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::failure::{Failure, Finding};
use super::process::{self, Process};
use super::procfs::{self, Usage};
use super::record::{Entry, Record, Source};
use super::seat::Seat;
use crate::edge::console::Escaped;

/// How long anything that must happen may take.
const PATIENCE: Duration = Duration::from_secs(3);
const START_PATIENCE: Duration = Duration::from_secs(5);
/// How often the checker looks for a bind or an exit, which have no event of their own.
const GLANCE: Duration = Duration::from_millis(10);

/// All trials together end within this.
const TIME_LIMIT: Duration = Duration::from_secs(55);

pub static FIRST_START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub type Outcome<T = ()> = Result<T, Failure>;

pub struct Trial {
    pub stage: u8,
    pub record: Record,
    process: Process,
    streams: Vec<(Source, File)>,
    sockets: Vec<UdpSocket>,
    sent: Vec<String>,
    exit: Option<ExitStatus>,
}

impl Trial {
    /// Starts the server, and waits until it has bound its port.
    pub fn start(command: &[OsString], stage: u8) -> Outcome<Self> {
        let bind = |_| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0));
        let sockets = Seat::ALL.into_iter().map(bind).collect::<io::Result<_>>()?;
        let (process, streams) = Process::start(command)?;
        let (session, port) = (process.session(), process.port);
        let streams = [Source::Stdout, Source::Stderr].into_iter().zip(streams).collect();
        let record = Record::default();
        let mut trial = Self { stage, record, process, streams, sockets, sent: vec![], exit: None };
        let deadline = Instant::now() + START_PATIENCE;
        loop {
            let held = procfs::holds_port(session, port);
            if held == Some(true) {
                return Ok(trial);
            }
            if trial.exit.is_some() || Instant::now() > deadline {
                let failure = trial.failure("a UDP socket bound to the port in its last argument");
                // If another program has taken the port meanwhile, the next try gets a new one.
                let taken = held.is_some();
                return Err(if taken {
                    failure
                } else {
                    failure.because("the server never bound its port")
                });
            }
            trial.listen(GLANCE)?;
        }
    }

    /// Gives `seat` the port of `twin`, on another loopback address.
    pub fn share_port(&mut self, seat: Seat, twin: Seat) -> Outcome {
        let port = self.sockets[twin as usize].local_addr()?.port();
        self.sockets[seat as usize] = UdpSocket::bind((Ipv4Addr::new(127, 0, 0, 2), port))?;
        Ok(())
    }

    pub fn send(&mut self, from: Seat, what: impl Display, datagram: &[u8]) -> Outcome {
        self.sent.push(format!("{from}: {what}"));
        self.sockets[from as usize].send_to(datagram, (Ipv4Addr::LOCALHOST, self.process.port))?;
        Ok(())
    }

    /// Records what comes for a while, where the statement says that something must not happen.
    pub fn pause(&mut self, time: Duration) -> Outcome {
        let deadline = Instant::now() + time;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            self.listen(left)?;
        }
        Ok(())
    }

    /// Claims the first unclaimed entry that `fits`, waiting for it if need be.
    pub fn expect(&mut self, what: impl Display, fits: impl Fn(&Entry) -> bool) -> Outcome<Entry> {
        self.wait(what, |trial| trial.claim(&fits))
    }

    pub fn claim(&mut self, fits: impl Fn(&Entry) -> bool) -> Option<Entry> {
        let entry = self.record.entries.iter_mut().find(|entry| !entry.claimed && fits(entry))?;
        entry.claimed = true;
        Some(entry.clone())
    }

    pub fn unclaimed(&self) -> impl Iterator<Item = &Entry> {
        self.record.entries.iter().filter(|entry| !entry.claimed)
    }

    pub fn wait<T>(
        &mut self,
        what: impl Display,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Outcome<T> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let hopeless = self.exit.is_some() || Instant::now() > deadline;
            match found(self) {
                Some(value) => return Ok(value),
                None if hopeless => return Err(self.failure(what)),
                None => self.listen(GLANCE)?,
            }
        }
    }

    pub fn exit(&self) -> Option<ExitStatus> {
        self.exit
    }

    pub fn usage(&self) -> Usage {
        procfs::usage(self.process.session())
    }

    /// Fails unless `holds`. `came` is what the checker measured or received instead.
    pub fn require(&self, holds: bool, expected: impl Display, came: impl Display) -> Outcome {
        if holds { Ok(()) } else { Err(self.mismatch(expected, came)) }
    }

    pub fn mismatch(&self, expected: impl Display, came: impl Display) -> Failure {
        self.finding(expected, vec![came.to_string()])
    }

    /// A failure that lists all that came and was not expected.
    pub fn failure(&self, expected: impl Display) -> Failure {
        let unfinished = self.record.partial.iter().filter(|line| !line.is_empty());
        let unfinished = unfinished
            .map(|line| format!("without a newline: {}", Escaped(&line[..line.len().min(200)])));
        // A judge's boards would crowd out the rest, so only the last few such lines are kept.
        let chatter = |entry: &Entry| entry.source == Source::Stdout && entry.is_other_line();
        let mut surplus = self.unclaimed().filter(|entry| chatter(entry)).count().saturating_sub(3);
        let kept = self.unclaimed().filter(|entry| {
            let dropped = surplus > 0 && chatter(entry);
            surplus -= usize::from(dropped);
            !dropped
        });
        self.finding(expected, kept.map(Entry::describe).chain(unfinished).collect())
    }

    fn finding(&self, expected: impl Display, mut came: Vec<String>) -> Failure {
        came.extend(self.exit.map(|status| format!("the server ended ({status})")));
        let (sent, expected) = (self.sent.clone(), expected.to_string());
        Failure::Server(Box::new(Finding { sent, expected, came, cause: None, certain: false }))
    }

    /// Waits up to `time` for something to come, and records all that has.
    fn listen(&mut self, time: Duration) -> Outcome {
        if FIRST_START.elapsed() > TIME_LIMIT {
            return Err(self.failure("a quicker server").because("the checker's minute is up"));
        }
        // Asked first, so that what the server wrote before it ended is read below.
        let exit = self.process.status();
        let mut time = if exit == self.exit { time.min(GLANCE) } else { Duration::ZERO };
        while self.read_ready(time)? {
            if self.record.flooded() {
                return Err(self.failure("a few lines").because("the server floods its output"));
            }
            time = Duration::ZERO;
        }
        self.exit = exit;
        match exit.and_then(process::crash) {
            Some(signal) => {
                Err(self.failure("no crash").because(format!("the server crashed with {signal}")))
            }
            None => Ok(()),
        }
    }

    fn read_ready(&mut self, time: Duration) -> io::Result<bool> {
        let streams = self.streams.iter().map(|(_, stream)| stream.as_fd());
        let sources = self.sockets.iter().map(AsFd::as_fd).chain(streams);
        let mut polled: Vec<_> =
            sources.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let count = poll(&mut polled, Timespec::try_from(time).ok().as_ref()).unwrap_or(0);
        let ready: Vec<_> = polled.iter().map(|source| !source.revents().is_empty()).collect();
        let mut ready = ready.into_iter();
        let mut buffer = [0; 4096];
        for (seat, socket) in Seat::ALL.into_iter().zip(&self.sockets) {
            if ready.next() == Some(true) {
                let length = socket.recv(&mut buffer)?;
                self.record.add(Source::DatagramTo(seat), &buffer[..length]);
            }
        }
        self.streams.retain_mut(|(source, stream)| {
            if ready.next() != Some(true) {
                return true;
            }
            // A terminal with no writer left gives an error where a pipe gives 0.
            let length = stream.read(&mut buffer).unwrap_or(0);
            self.record.add(*source, &buffer[..length]);
            length > 0
        });
        Ok(count > 0)
    }
}
