//! One start of the server: sending to it, and waiting for what it does.

use std::fmt::Display;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::attempt::Attempt;
use super::failure::{Explain, Finding, Outcome};
use super::lines::Wording;
use super::process::{self, Process};
use super::record::{self, Entry, Record, Source};
use super::sanitizer;
use super::seat::Seat;
use super::session::Activity;

/// How long anything that must happen may take.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long a sanitizer may take to finish a report that it has begun.
const REPORT_PATIENCE: Duration = Duration::from_secs(15);
/// How often the checker looks for a bind or an exit, which have no event of their own.
const POLL_PERIOD: Duration = Duration::from_millis(10);

const HELD_MUTEX: &str = "a thread is waiting for a mutex: look for a path, such as an early \
                          return, that skips pthread_mutex_unlock, or for a mutex that \
                          never had its pthread_mutex_init";
const DEADLOCK: &str = "every thread waits on a lock or for another thread: look for a path that \
                        skips pthread_mutex_unlock, or a missing pthread_cond_broadcast or sem_post, \
                        or a mutex that never had its pthread_mutex_init";

pub struct Trial<'a> {
    pub attempt: &'a Attempt<'a>,
    pub record: Record,
    pub process: Process,
    streams: Vec<(Source, OwnedFd)>,
    sockets: Vec<UdpSocket>,
    sent: Vec<String>,
    /// Who has logged in, in that order.
    pub players: Vec<Seat>,
    pub exit: Option<ExitStatus>,
    /// When the checker last looked for output. `None` until the port is bound.
    last_look: Option<Instant>,
}

impl<'a> Trial<'a> {
    /// Starts the server, and waits until it has bound its port.
    pub fn start(attempt: &'a Attempt<'a>) -> Outcome<Self> {
        let server = attempt.server;
        if let Some(Some(timeout)) = server.first_start.get() {
            return Err(timeout.clone().into());
        }
        let bind = |_| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0));
        let sockets = Seat::ALL.into_iter().map(bind).collect::<io::Result<_>>()?;
        let (process, streams) = Process::start(&server.command, attempt.reports)?;
        let streams = [Source::Stdout, Source::Stderr].into_iter().zip(streams).collect();
        let (record, sent, players, exit, last_look) = Default::default();
        let mut trial =
            Self { attempt, record, process, streams, sockets, sent, players, exit, last_look };
        let start = Instant::now();
        loop {
            // The longer a start has taken, the less often it is looked at.
            trial.pause(POLL_PERIOD.max(start.elapsed() / 20))?;
            if trial.process.is_bound() {
                server.first_start.get_or_init(|| None);
                server.is_sanitized.get_or_init(|| trial.process.session().is_sanitized());
                trial.last_look = Some(Instant::now());
                return Ok(trial);
            }
            let swapped = Some(trial.process.port.swap_bytes());
            let timed_out = start.elapsed() > server.start_timeout
                || start.elapsed() > PATIENCE && trial.process.bound_port() == swapped;
            if timed_out || trial.exit.is_some() {
                // An exit is not certain: another program may have taken the port meanwhile.
                let finding = trial.never_bound();
                if timed_out {
                    server.first_start.get_or_init(|| Some(finding.clone().certain()));
                }
                return Err(finding.into());
            }
        }
    }

    fn never_bound(&self) -> Finding {
        let (port, bound) = (self.process.port, self.process.bound_port());
        let mut finding = self.finding("a UDP socket bound to the port in its last argument");
        finding.came.extend(bound.map(|bound| format!("a socket on port {bound}, not {port}")));
        let hint = match bound {
            Some(bound) if bound == port.swap_bytes() => "convert sin_port with htons before bind",
            Some(_) => "pass bind the port from the last argument",
            None if self.exit.is_some() => "run it yourself, with a port as its last argument",
            None => "look at socket (SOCK_DGRAM) and bind; --start-timeout gives it more time",
        };
        finding.hint(hint).probably("the server never bound its port")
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

    /// The unclaimed datagrams that `seat` has received.
    pub fn replies(&self, seat: Seat) -> impl Iterator<Item = &Entry> {
        self.unclaimed().filter(move |entry| entry.source == Source::DatagramTo(seat))
    }

    pub fn wording(&self) -> &'a Wording {
        &self.attempt.server.wording
    }

    /// Any other line may be an error message: the statement fixes neither wording nor stream.
    pub fn is_other_line(&self, entry: &Entry) -> bool {
        !entry.text.is_empty() && self.wording().kind_of(entry).is_none()
    }

    /// Waits until `found` returns a value. A timeout says what the server's threads are doing.
    pub fn wait<T>(
        &mut self,
        what: impl Display,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Outcome<T> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let timed_out = Instant::now() > deadline;
            self.listen(Duration::ZERO)?;
            if let Some(value) = found(self) {
                return Ok(value);
            } else if self.exit.is_some() {
                return Err(self.finding(what).into());
            } else if timed_out {
                let threads = self.process.session().threads();
                let finding = Finding { threads: Some(threads.describe()), ..self.finding(what) };
                // Without a mutex, it may be a server that has only stopped receiving.
                return Err(
                    match (threads.are_deadlocked(), threads.0.contains(&Activity::Locking)) {
                        (true, true) => finding.because(DEADLOCK),
                        (true, false) => finding.probably(DEADLOCK),
                        (false, true) => finding.hint(HELD_MUTEX),
                        (false, false) => finding,
                    }
                    .into(),
                );
            }
            self.listen(POLL_PERIOD)?;
        }
    }

    pub fn wait_until(&mut self, what: impl Display, holds: impl Fn(&Self) -> bool) -> Outcome {
        self.wait(what, |trial| holds(trial).then_some(()))
    }

    /// Fails unless `holds`. `came` is what the checker measured or received instead.
    pub fn require(&self, holds: bool, expected: impl Display, came: impl Display) -> Outcome {
        if holds { Ok(()) } else { Err(self.mismatch(expected, came).into()) }
    }

    /// Fails unless `holds`, and lists all that came and was not expected.
    pub fn ensure(&self, holds: bool, expected: impl Display) -> Outcome {
        if holds { Ok(()) } else { Err(self.finding(expected).into()) }
    }

    /// Records a fault that the checker works around.
    pub fn tolerate(&self, cause: &str, expected: impl Display, came: Vec<String>) {
        let finding = self.finding_with(expected, came);
        self.attempt.keep(Finding { cause: Some(cause.into()), tolerated: true, ..finding });
    }

    /// A finding that shows one thing that came.
    pub fn mismatch(&self, expected: impl Display, came: impl Display) -> Finding {
        self.finding_with(expected, vec![came.to_string()])
    }

    /// A finding that something did not come. The server's limit of messages can explain that.
    pub fn finding(&self, expected: impl Display) -> Finding {
        let finding = self.surplus(expected);
        let Some(limit) = self.reaches_limit_after(0) else { return finding };
        let count = if limit == 4 { "four" } else { "a few" };
        finding.because(format!(
            "the server stops receiving after {count} messages: \
             remove stage 1's limit from the receive loop"
        ))
    }

    /// A finding that lists all that came and was not expected.
    pub fn surplus(&self, expected: impl Display) -> Finding {
        // A judge's boards and pouches would crowd out the rest, so only the last few are kept.
        let (mut lines, mut pouches) = (0.., 0..);
        let newest_first = self.record.entries.iter().rev().filter(|entry| !entry.claimed);
        let mut kept: Vec<_> = newest_first
            .filter(|entry| match entry.source {
                Source::Stdout if self.is_other_line(entry) => lines.next() < Some(3),
                Source::DatagramTo(_) if entry.bytes.len() == 2 => pouches.next() < Some(4),
                _ => true,
            })
            .map(Entry::describe)
            .collect();
        kept.reverse();
        let unfinished = self.record.unfinished();
        let unfinished = unfinished.map(|t| format!("without a newline: {}", record::shorten(&t)));
        self.finding_with(expected, kept.into_iter().chain(unfinished).collect())
    }

    fn finding_with(&self, expected: impl Display, mut came: Vec<String>) -> Finding {
        came.extend(self.exit.map(|status| format!("the server ended ({status})")));
        let (sent, expected) = (self.sent.clone(), expected.to_string());
        Finding { sent, expected, came, ..Finding::default() }
    }

    /// The server's limit of messages, if this trial has sent that many after `more`.
    pub fn reaches_limit_after(&self, more: usize) -> Option<usize> {
        let limit = self.attempt.server.message_limit.get().copied();
        limit.filter(|&limit| self.sent.len() + more >= limit)
    }

    /// Waits up to `time` for something to come, and records all that has.
    fn listen(&mut self, time: Duration) -> Outcome {
        // Asked first, so that what the server wrote before it ended is read below.
        let exit = self.process.status();
        let mut time = if exit == self.exit { time.min(POLL_PERIOD) } else { Duration::ZERO };
        while !self.record.flooded() && self.read_ready(time) {
            time = Duration::ZERO;
        }
        self.exit = exit;
        if let Some(last_look) = &mut self.last_look {
            let stall = std::mem::replace(last_look, Instant::now()).elapsed();
            self.attempt.longest_stall.update(|s| s.max(stall.saturating_sub(POLL_PERIOD)));
        }
        if self.record.flooded() {
            let finding =
                self.surplus("a few lines").hint("look for a loop that prints and never blocks");
            return Err(finding.because("the server floods its output").into());
        }
        let Some(signal) = exit.and_then(process::crash) else { return Ok(()) };
        let hint = if self.attempt.server.is_sanitized.get() == Some(&true) {
            "a sanitizer can't report a signal that is blocked: run the server in gdb to see the line"
        } else {
            "build with -g -fsanitize=address,undefined, and this report will name the line"
        };
        let crash = self.surplus("no crash").hint(hint);
        let crash = crash.because(format!("the server crashed with {signal}"));
        Err(sanitizer::findings(&self.record.entries, &self.sent).pop().unwrap_or(crash).into())
    }

    fn read_ready(&mut self, time: Duration) -> bool {
        let seats = Seat::ALL.into_iter().map(Source::DatagramTo);
        let streams = self.streams.iter().map(|(source, stream)| (*source, stream.as_fd()));
        let (sources, mut polled): (Vec<_>, Vec<_>) = seats
            .zip(self.sockets.iter().map(AsFd::as_fd))
            .chain(streams)
            .map(|(source, fd)| (source, PollFd::from_borrowed_fd(fd, PollFlags::IN)))
            .unzip();
        let count = poll(&mut polled, Timespec::try_from(time).ok().as_ref()).unwrap_or(0);
        let (mut buffer, mut ended) = ([0; 4096], Vec::new());
        for (&source, fd) in sources.iter().zip(polled).filter(|(_, fd)| !fd.revents().is_empty()) {
            // A terminal with no writer left gives an error where a pipe gives 0.
            let length = rustix::io::read(fd, &mut buffer).unwrap_or(0);
            self.record.add(source, &buffer[..length]);
            ended.extend((length == 0).then_some(source));
        }
        self.streams.retain(|(source, _)| !ended.contains(source));
        count > 0
    }
}

impl Drop for Trial<'_> {
    /// Collects the sanitizers' reports, however the trial has ended.
    fn drop(&mut self) {
        // The case may have worked with another trial since this one last looked. That is no stall.
        self.last_look = None;
        let deadline = Instant::now() + REPORT_PATIENCE;
        let mut time = Duration::ZERO;
        while self.listen(time).is_ok()
            && self.exit.is_none()
            && sanitizer::is_writing(&self.record.entries)
            && Instant::now() < deadline
        {
            time = POLL_PERIOD;
        }
        for report in sanitizer::findings(&self.record.entries, &self.sent) {
            self.attempt.keep(report);
        }
    }
}
