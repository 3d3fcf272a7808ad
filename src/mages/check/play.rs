//! The statement's messages, lines and replies, as steps of a trial.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::record::{Entry, Source};
use super::seat::Seat;
use super::trial::{Outcome, Trial};
use crate::mages::protocol::{Cast, Name, Reply, Request, Sight, Spell};
use crate::mages::rules::lab;

pub const DELAY: Duration = Duration::from_millis(lab::FAMILIAR_DELAY_MS as u64);
pub const TICK: Duration = Duration::from_millis(lab::TICK_MS as u64);
/// An idle player's pouch after the first tick.
pub const AFTER_ONE_TICK: u16 = lab::PEBBLES - 1;

pub const NO_HTONS: &str = "replies are sent in host byte order: convert each number with htons";

pub fn login(name: &str) -> [u8; 16] {
    Request::Login(Name::new(name.as_bytes()).expect("a short name")).encode()
}

pub fn tee_hee(seat: Seat) -> String {
    format!("[tee hee] Not enough pebbles, {seat}!")
}

impl Trial {
    pub fn has_players(&self) -> bool {
        self.stage >= 3
    }

    pub fn has_board(&self) -> bool {
        self.stage >= 4
    }

    pub fn send_login(&mut self, seat: Seat, name: &str) -> Outcome {
        self.send(seat, format_args!("login as {name}"), &login(name))
    }

    pub fn send_cast(&mut self, seat: Seat, cast: Cast) -> Outcome {
        self.send(seat, cast, &Request::Cast(cast).encode())
    }

    pub fn send_quit(&mut self, seat: Seat) -> Outcome {
        self.send(seat, "quit", &Request::Quit.encode())
    }

    pub fn cast_line(&self, seat: Seat, cast: Cast) -> String {
        let caster = if self.has_players() { seat.to_string() } else { "Someone".into() };
        format!("[Cast] {caster} casts {cast}")
    }

    pub fn line(&mut self, line: &str) -> Outcome<Instant> {
        // A judge that prints its board piece by piece may leave some before the line.
        let judged = self.has_board();
        let fits = |entry: &Entry| {
            let text = entry.text();
            entry.source == Source::Stdout && (text == line || judged && text.ends_with(line))
        };
        Ok(self.expect(format_args!("stdout: {line}"), fits)?.at)
    }

    pub fn log_in(&mut self, seat: Seat) -> Outcome<Instant> {
        self.send_login(seat, &seat.to_string())?;
        self.line(&format!("[Login] Welcome, {seat}"))
    }

    /// Logs both players in, at the stages that need it.
    pub fn begin(mut self) -> Outcome<Self> {
        if self.has_players() {
            Seat::PLAYERS.into_iter().try_for_each(|seat| self.log_in(seat).map(drop))?;
        }
        Ok(self)
    }

    /// Sends the casts at once, and waits for all their lines.
    pub fn cast_all(&mut self, casts: &[(Seat, Cast)]) -> Outcome<Vec<Instant>> {
        casts.iter().try_for_each(|&(seat, cast)| self.send_cast(seat, cast))?;
        casts.iter().map(|&(seat, cast)| self.line(&self.cast_line(seat, cast))).collect()
    }

    pub fn cast(&mut self, seat: Seat, cast: Cast) -> Outcome {
        self.cast_all(&[(seat, cast)]).map(drop)
    }

    /// Casts the spells at once, along the bottom row.
    pub fn spend(&mut self, seat: Seat, spells: &[Spell]) -> Outcome {
        let casts: Vec<_> = (0..).zip(spells).map(|(x, spell)| (seat, spell.at(x, 7))).collect();
        self.cast_all(&casts).map(drop)
    }

    /// Checks that none of the statement's lines has come unasked, nor is in a familiar's hands.
    pub fn nothing_else(&mut self) -> Outcome {
        self.pause(DELAY * 3 / 2)?;
        match self.unclaimed().any(Entry::is_game_line) || self.exit().is_some() {
            true => Err(self.failure("no further line of the game, and the server still running")),
            false => Ok(()),
        }
    }

    /// Sets aside the lines so far: a greeting, a log of each datagram, a judge's first board.
    pub fn learn_chatter(&mut self) {
        while self.claim(Entry::is_other_line).is_some() {}
    }

    /// A line that is neither the game's nor, but for its numbers, one that was set aside.
    pub fn error_message(&mut self) -> Option<Entry> {
        let form = |entry: &Entry| entry.text().replace(|c: char| c.is_ascii_digit(), "");
        let chatter: HashSet<_> =
            self.record.entries.iter().filter(|e| e.claimed).map(form).collect();
        self.claim(|entry| entry.is_other_line() && !chatter.contains(&form(entry)))
    }

    pub fn pouch(&mut self, seat: Seat) -> Outcome<(u16, Instant)> {
        let fits =
            |entry: &Entry| entry.source == Source::DatagramTo(seat) && entry.bytes.len() == 2;
        let entry = self.expect(format_args!("to {seat}: a 2-byte pouch"), fits)?;
        Ok((u16::from_be_bytes([entry.bytes[0], entry.bytes[1]]), entry.at))
    }

    pub fn pouch_is(&mut self, seat: Seat, expected: u16) -> Outcome<Instant> {
        let (pebbles, at) = self.pouch(seat)?;
        let told = |pebbles| format!("to {seat}: {}", Reply::Pouch(pebbles));
        self.require(pebbles == expected, told(expected), told(pebbles)).map(|()| at)
    }

    /// Waits for the judge's first tick. For a second after it, only casts change the pouches.
    pub fn first_tick(&mut self) -> Outcome<Instant> {
        self.pouch_is(Seat::Archibald, AFTER_ONE_TICK)?;
        self.pouch_is(Seat::Eleonora, AFTER_ONE_TICK)
    }

    pub fn sight(&mut self, seat: Seat) -> Outcome<Sight> {
        let what = format!("to {seat}: 50 bytes, 25 big-endian numbers from 0 to 3");
        let entry =
            self.expect(&what, |e| e.source == Source::DatagramTo(seat) && e.bytes.len() > 2)?;
        if let Some(Reply::Sight(sight)) = Reply::decode(&entry.bytes) {
            return Ok(sight);
        }
        let failure = self.mismatch(what, entry.describe());
        let reversed: Vec<_> = entry.bytes.iter().rev().copied().collect();
        Err(if Reply::decode(&reversed).is_some() { failure.because(NO_HTONS) } else { failure })
    }

    pub fn congratulated(&mut self, winner: Seat) -> Outcome<Instant> {
        self.line(&format!("-= Congratulations, {winner}, you win! =-"))
    }

    pub fn ends(&mut self) -> Outcome {
        self.wait("the server to end by itself", |trial| trial.exit()).map(drop)
    }

    pub fn verdict(&mut self, winner: Seat) -> Outcome {
        for (seat, letter) in [(winner, 'w'), (winner.opponent(), 'l')] {
            let fits =
                |e: &Entry| e.source == Source::DatagramTo(seat) && e.bytes == [letter as u8];
            self.expect(format_args!("to {seat}: the 1 byte '{letter}'"), fits)?;
        }
        Ok(())
    }
}
