//! The statement's messages, lines and replies, as steps of a trial.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::RangeBounds;
use std::time::{Duration, Instant};

use super::attempt::Attempt;
use super::failure::{Explain, Failure, Finding, Outcome};
use super::lines::{Kind, Line};
use super::record::{Entry, Source};
use super::seat::Seat;
use super::session::Activity;
use super::trial::Trial;
use crate::mages::protocol::{Cast, Name, REQUEST_LEN, Reply, Request, Sight, Spell, encode_cast};
use crate::mages::rules::lab;

pub const DELAY: Duration = Duration::from_millis(lab::FAMILIAR_DELAY_MS as u64);
pub const TICK: Duration = Duration::from_millis(lab::TICK_MS as u64);
/// An idle player's pouch after the first tick.
pub const AFTER_ONE_TICK: u16 = lab::PEBBLES - 1;

const NO_NTOHS: &str = "casts are read in host byte order: convert each number with ntohs";
const NO_HTONS: &str = "replies are sent in host byte order: convert each number with htons";
const NO_NAME: &str =
    "from stage 3 the [Cast] line names its caster; for an earlier stage, try --stage auto";
const BRACKETS: &str = "the statement's angle brackets mark a value, and are not to be printed";
const ON_STDERR: &str = "the game's lines go to stderr, and belong on stdout";
const NO_NEWLINE: &str = "a line lacks its newline: end the format of its printf with \\n";
const NO_ERROR: &str = "a datagram is dropped without an error message: print one, ending in \\n";
const NO_TICK: &str = "the judge sends no tick: each second, sendto each player a 2-byte pouch";
const WRONG_TICK: &str = "the judge's first tick must take an idle player from 10 pebbles to 9: \
                          once the game has begun, add N / 2 - 1, and then send the pouch";
const NEVER_ENDS: &str = "the server doesn't end with the game: wake each thread, then join it";
const STILL_RECEIVING: &str = "the main thread is still in its receive call: leave the loop after \
                               a quit; from the judge use shutdown, pthread_cancel or exit, since \
                               close doesn't wake it";

pub fn login(name: &str) -> [u8; REQUEST_LEN] {
    Request::Login(Name::new(name.as_bytes()).expect("a short name")).encode()
}

fn told(seat: Seat, pebbles: u16) -> String {
    format!("to {seat}: {}", Reply::Pouch(pebbles))
}

impl Attempt<'_> {
    /// A fresh server that is ready for casts.
    pub fn game(&self) -> Outcome<Trial<'_>> {
        Trial::start(self)?.begin()
    }

    /// How many of the `wanted` messages a fresh game answers for sure, given the server's limit.
    pub fn room_for(&self, wanted: usize) -> usize {
        let logins = if self.stage >= 3 { Seat::PLAYERS.len() } else { 0 };
        self.server.message_limit.get().map_or(wanted, |limit| wanted.min(limit - 1 - logins))
    }

    /// A fresh game in which only casts change the pouches for the next second, and those pouches.
    ///
    /// A wrong income is left to the case `income` to report, if it is steady and leaves each
    /// player the pebbles that this case `needs`.
    pub fn quiet_game(&self, needs: impl RangeBounds<u16>) -> Outcome<(Trial<'_>, [u16; 2])> {
        let mut trial = self.game()?;
        if !trial.has_board() {
            return Ok((trial, [lab::PEBBLES; 2]));
        }
        let first = trial.tick()?;
        let Some(wrong) = trial.wrong_first_tick(first) else { return Ok((trial, first)) };
        let Some(&pouches) = self.server.wrong_pouches.get() else {
            let pouches = trial.steady_pouches(first).unwrap_or_default();
            self.server.wrong_pouches.get_or_init(|| pouches);
            return Err(Failure::Restart);
        };
        Ok((trial, pouches.filter(|both| both.iter().all(|p| needs.contains(p))).ok_or(wrong)?))
    }
}

impl Trial<'_> {
    pub fn has_players(&self) -> bool {
        self.attempt.stage >= 3
    }

    pub fn has_board(&self) -> bool {
        self.attempt.stage >= 4
    }

    pub fn send_login(&mut self, seat: Seat, name: &str) -> Outcome {
        self.send(seat, format_args!("login as {name}"), &login(name))
    }

    /// A cast message with these numbers, valid or not, in the byte order that the server reads.
    pub fn encode_cast(&self, numbers: [u16; 3]) -> [u8; REQUEST_LEN] {
        let swap = self.attempt.server.reads_host_order.get().is_some();
        encode_cast(if swap { numbers.map(u16::swap_bytes) } else { numbers })
    }

    /// Sends a cast in the byte order that the server reads.
    pub fn send_cast(&mut self, seat: Seat, cast: Cast) -> Outcome {
        self.send(seat, cast, &self.encode_cast([cast.spell as u16, cast.at.x, cast.at.y]))?;
        if self.attempt.server.reads_host_order.get().is_some() {
            let came = "its line only when the bytes of each number are swapped";
            self.tolerate(NO_NTOHS, "a cast in network byte order to be read", vec![came.into()]);
        }
        Ok(())
    }

    pub fn send_quit(&mut self, seat: Seat) -> Outcome {
        self.send(seat, "quit", &Request::Quit.encode())
    }

    /// The line of a cast, with its caster's name if the server prints one.
    pub fn cast_line(&self, caster: impl Display, cast: Cast) -> Line {
        let is_named = self.has_players() && self.attempt.server.omits_caster.get().is_none();
        Line::cast(is_named.then_some(caster), cast)
    }

    /// Waits for a line, and returns when it came. Wrong wording is recorded and tolerated.
    pub fn line(&mut self, line: Line) -> Outcome<Instant> {
        let (wording, has_board) = (self.wording(), self.has_board());
        // A judge that prints its board piece by piece may leave some before the line.
        let is_exact = |entry: &Entry| {
            let fits = entry.text == line.text || has_board && entry.text.ends_with(&line.text);
            entry.source == Source::Stdout && fits
        };
        let expected = format!("stdout: {}", line.text);
        let entry = match self.expect(&expected, |e| is_exact(e) || wording.matches(&line, e)) {
            Ok(entry) => entry,
            Err(failure) => return self.explain_missing(&line, failure),
        };
        wording.learn(&line, &entry);
        if line.kind == Kind::Cast && self.attempt.server.omits_caster.get().is_some() {
            self.tolerate(NO_NAME, "the caster's name in place of Someone", vec![entry.describe()]);
        }
        if !is_exact(&entry) {
            let came = entry.describe();
            let same = came.chars().zip(expected.chars()).take_while(|(a, b)| a == b).count();
            let cause = if entry.text.replace(['<', '>'], "") == line.text {
                BRACKETS.into()
            } else {
                format!("the wording of the {} line is not the statement's", line.kind.label())
            };
            self.tolerate(&cause, expected, vec![came, format!("{:same$}^", "")]);
        }
        Ok(entry.at)
    }

    /// Waits for a line with the values of `line`, and doesn't judge its wording.
    pub fn line_in_any_wording(&mut self, line: Line) -> Outcome {
        self.expect(&line.text, |entry| line.form_in(entry).is_some()).map(drop)
    }

    /// Looks for a line that did not come: on stderr, in other words, or without its newline.
    fn explain_missing<T>(&mut self, line: &Line, failure: Failure) -> Outcome<T> {
        if !failure.is_unexplained() {
            return Err(failure);
        }
        if self.unclaimed().any(|e| e.source == Source::Stderr && e.text == line.text) {
            return Err(failure).because(ON_STDERR);
        }
        // The last of them, because a log of the datagram would come before the line itself.
        let reworded = self.unclaimed().filter(|e| line.form_in(e).is_some()).last().cloned();
        // C keeps a line without a newline in its buffer. These messages fill it, or end the server.
        let _ = Seat::PLAYERS.map(|seat| self.send_login(seat, "Flush"));
        let _ = (0..64).try_for_each(|_| self.send_quit(Seat::Archibald));
        let _ = self.pause(DELAY * 3);
        if self.unclaimed().any(|entry| line.runs_on_in(&entry.text))
            || self.record.unfinished().any(|text| line.resembles(&text))
        {
            return Err(failure).because(NO_NEWLINE);
        }
        let is_learnt = reworded.is_some_and(|entry| {
            self.wording().learn(line, &entry);
            self.wording().matches(line, &entry)
        });
        Err(if is_learnt { Failure::Restart } else { failure })
    }

    pub fn log_in(&mut self, seat: Seat) -> Outcome<Instant> {
        self.send_login(seat, &seat.to_string())?;
        self.players.push(seat);
        self.line(Line::login(seat))
    }

    /// If these messages would reach the server's limit, this goes on with a fresh server and the
    /// same logins. So that one fault blocks only the cases that need a long game.
    pub fn make_room(&mut self, messages: usize) -> Outcome {
        if self.reaches_limit_after(messages).is_some() {
            self.nothing_else()?;
            let earlier = std::mem::replace(self, Self::start(self.attempt)?);
            earlier.players.iter().try_for_each(|&seat| self.log_in(seat).map(drop))?;
        }
        Ok(())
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
        casts.iter().map(|&(seat, cast)| self.line(self.cast_line(seat, cast))).collect()
    }

    pub fn cast(&mut self, seat: Seat, cast: Cast) -> Outcome {
        self.cast_all(&[(seat, cast)]).map(drop)
    }

    /// Casts the spells at once, along the bottom row.
    pub fn spend(&mut self, seat: Seat, spells: &[Spell]) -> Outcome {
        let casts: Vec<_> = (0..).zip(spells).map(|(x, spell)| (seat, spell.at(x, 7))).collect();
        self.cast_all(&casts).map(drop)
    }

    /// The kind of each of the statement's lines that has come and is not claimed.
    pub fn unclaimed_lines(&self) -> impl Iterator<Item = Kind> {
        self.unclaimed().filter_map(|entry| self.wording().kind_of(entry))
    }

    pub fn count_unclaimed(&self, kind: Kind) -> usize {
        self.unclaimed_lines().filter(|&other| other == kind).count()
    }

    /// Waits out a familiar's delay, and checks that none of the statement's lines has come unasked.
    pub fn nothing_else(&mut self) -> Outcome {
        self.pause(DELAY * 3 / 2)?;
        let expected = "no further line of the game, and the server still running";
        if self.unclaimed_lines().next().is_some() {
            return Err(self.surplus(expected).into());
        }
        let running = self.ensure(self.exit.is_none(), expected);
        match self.attempt.stage {
            1 => running.because("the server ends before its fourth message"),
            _ => running,
        }
        .belongs_to("four-messages")
    }

    /// Claims the other lines so far, such as a greeting, a log of each datagram or a board.
    pub fn set_other_lines_aside(&mut self) {
        let wording = self.wording();
        while self.claim(|e| !e.text.is_empty() && wording.kind_of(e).is_none()).is_some() {}
    }

    /// Requires a line that is neither the game's nor, but for its numbers, one that was set aside.
    pub fn error_message(&self, expected: &str) -> Outcome<Source> {
        let form = |entry: &Entry| entry.text.replace(|c: char| c.is_ascii_digit(), "");
        let known: HashSet<_> =
            self.record.entries.iter().filter(|e| e.claimed).map(form).collect();
        let error = self.unclaimed().find(|e| self.is_other_line(e) && !known.contains(&form(e)));
        Ok(error.ok_or_else(|| self.finding(expected).probably(NO_ERROR))?.source)
    }

    /// Waits for a pouch. Host byte order is recorded and tolerated.
    pub fn pouch(&mut self, seat: Seat) -> Outcome<u16> {
        let expected = format!("to {seat}: a 2-byte pouch");
        let entry = self.expect(expected, |entry| entry.is_datagram(seat, 2))?;
        let pebbles = u16::from_be_bytes([entry.bytes[0], entry.bytes[1]]);
        if (1..=2 * lab::PEBBLES).contains(&pebbles.swap_bytes()) {
            self.tolerate(NO_HTONS, "a pouch of at most 10", vec![format!("a pouch of {pebbles}")]);
            return Ok(pebbles.swap_bytes());
        }
        Ok(pebbles)
    }

    /// Waits for a pouch of `expected` pebbles. `when` says in a report what it should follow.
    pub fn pouch_is(&mut self, seat: Seat, expected: u16, when: &str) -> Outcome {
        let pebbles = self.pouch(seat)?;
        let wanted = format!("{}, {when}", told(seat, expected));
        self.require(pebbles == expected, wanted, told(seat, pebbles))
    }

    /// Waits for the judge's next tick, and returns the pouches that it sends.
    pub fn tick(&mut self) -> Outcome<[u16; 2]> {
        let mut pouch = |seat| self.pouch(seat).probably(NO_TICK);
        Ok([pouch(Seat::Archibald)?, pouch(Seat::Eleonora)?])
    }

    pub fn wrong_first_tick(&self, pouches: [u16; 2]) -> Option<Finding> {
        let (seat, pebbles) =
            Seat::PLAYERS.into_iter().zip(pouches).find(|p| p.1 != AFTER_ONE_TICK)?;
        let expected = format!("{}, at the judge's first tick", told(seat, AFTER_ONE_TICK));
        Some(self.mismatch(expected, told(seat, pebbles)).because(WRONG_TICK).belongs_to("income"))
    }

    /// What the players held after a first tick that sent `first`, if the second tick bears it out.
    fn steady_pouches(&mut self, first: [u16; 2]) -> Outcome<Option<[u16; 2]>> {
        let second = self.tick()?;
        if first == [lab::PEBBLES; 2] {
            // The judge may send each pouch before it changes it. A cast's reply shows the truth.
            self.cast(Seat::Archibald, Spell::Divination.at(0, 0))?;
            let is_late = self.pouch(Seat::Archibald)?.wrapping_add(1) != second[0];
            return Ok(Some(if is_late { second } else { first }));
        }
        let steady = first.map(|pouch| pouch.wrapping_add(pouch).wrapping_sub(lab::PEBBLES));
        Ok((second == steady).then_some(first))
    }

    /// Waits for a divination's squares. Host byte order is recorded and tolerated.
    pub fn sight(&mut self, seat: Seat) -> Outcome<Sight> {
        let expected = format!("to {seat}: 50 bytes, 25 big-endian numbers from 0 to 3");
        let is_long = |e: &Entry| e.source == Source::DatagramTo(seat) && e.bytes.len() > 2;
        let entry = self.expect(&expected, is_long)?;
        let swapped: Vec<_> = entry.bytes.chunks(2).flat_map(|n| n.iter().rev()).copied().collect();
        match (Reply::decode(&entry.bytes), Reply::decode(&swapped)) {
            (Some(Reply::Sight(sight)), _) => Ok(sight),
            (_, Some(Reply::Sight(sight))) => {
                self.tolerate(NO_HTONS, expected, vec![entry.describe()]);
                Ok(sight)
            }
            _ => Err(self.mismatch(expected, entry.describe()).into())
                .hint("pass sendto an array of 25 uint16_t, and its whole size"),
        }
    }

    pub fn ends(&mut self) -> Outcome {
        let ended = self.wait_until("the server to end by itself", |trial| trial.exit.is_some());
        if ended.is_ok() || !self.has_players() {
            return ended;
        }
        let ended = match self.process.session().threads().main() {
            Activity::Receiving => ended.because(STILL_RECEIVING),
            _ => ended.probably(NEVER_ENDS),
        };
        // One such fault can leave the threads in different places after a surrender and after a tick.
        ended.edit(|finding| {
            finding.is_after_the_game = true;
            if finding.threads.is_some() && self.reaches_limit_after(0).is_none() {
                finding.group = Some(NEVER_ENDS.into());
            }
        })
    }
}
