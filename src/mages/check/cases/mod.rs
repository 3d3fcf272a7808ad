//! The cases, and the stages that each belongs to.

mod basics;
mod familiars;
mod judge;
mod messages;
mod players;
mod spells;

use std::ffi::OsString;
use std::ops::RangeInclusive;

use super::trial::{Outcome, Trial};

pub struct Case {
    pub name: &'static str,
    pub stages: RangeInclusive<u8>,
    pub about: &'static str,
    pub run: Run,
}

type Run = fn(&mut Examiner) -> Outcome;

const fn case(
    name: &'static str,
    stages: RangeInclusive<u8>,
    run: Run,
    about: &'static str,
) -> Case {
    Case { name, stages, about, run }
}

/// The first case finds the usual causes, and the others depend on it.
#[rustfmt::skip]
pub static CASES: [Case; 26] = [
    case("basics", 1..=4, basics::run, "starts, welcomes a player and casts a spell"),
    case("judge-clock", 4..=4, judge::clock, "the judge ticks each second from the second login"),
    case("idle", 1..=4, familiars::idle, "no busy-waiting"),
    case("lines", 1..=4, messages::lines, "the exact line of each message and spell"),
    case("names", 1..=4, messages::names, "names of 1 and 14 bytes; the padding byte means nothing"),
    case("sizes", 1..=4, messages::sizes, "only 16 bytes is a message"),
    case("types", 1..=4, messages::types, "an unknown type is an error"),
    case("ranges", 1..=4, messages::ranges, "a bad spell or coordinate is an error, and costs nothing"),
    case("four-messages", 1..=1, messages::four_messages, "ends after four messages"),
    case("familiars", 2..=4, familiars::parallel, "three familiars cast at once, each after the delay"),
    case("fifo", 2..=4, familiars::fifo, "the oldest cast goes first, three at a time"),
    case("full-queue", 2..=4, familiars::full_queue, "a full queue discards the cast and says so"),
    case("before-start", 3..=4, players::before_start, "only logins count until two have come"),
    case("addresses", 3..=4, players::addresses, "a player is an address and a port"),
    case("strangers", 3..=4, players::strangers, "after the start only the players count"),
    case("costs", 3..=4, players::costs, "spells cost their caster 1, 3 and 4 of 10 pebbles"),
    case("too-poor", 3..=4, players::too_poor, "an unpaid cast gets a tee hee, the delay and no reply"),
    case("racing-casts", 3..=4, players::racing_casts, "casts at the same time never overspend"),
    case("surrender", 3..=4, players::surrender, "a quit makes the opponent win, and ends the server"),
    case("divination", 4..=4, spells::divination, "a divination shows the 5x5 square to its caster"),
    case("summon", 4..=4, spells::summon, "a summon onto a taken field only wastes its pebbles"),
    case("fireball", 4..=4, spells::fireball, "a fireball clears 3x3, of both players, up to the edge"),
    case("judge-print", 4..=4, judge::print, "the judge prints the board, the legend and the pouches"),
    case("income", 4..=4, judge::income, "a tick adds half the elementals, less one"),
    case("ruin", 4..=4, judge::ruin, "an empty pouch loses, and the server ends"),
    case("tie", 4..=4, judge::tie, "the first to log in wins a tie"),
];

/// Starts servers for one try of one case, and keeps its notes.
pub struct Examiner<'a> {
    pub command: &'a [OsString],
    pub stage: u8,
    /// Fair readings of the statement that differ from those of `sop-mages`.
    pub notes: Vec<String>,
}

impl Examiner<'_> {
    fn start(&self) -> Outcome<Trial> {
        Trial::start(self.command, self.stage)
    }

    /// A fresh server that is ready for casts.
    fn game(&self) -> Outcome<Trial> {
        self.start()?.begin()
    }

    /// A fresh game in which only casts change the pouches for the next second.
    fn quiet_game(&self) -> Outcome<Trial> {
        let mut trial = self.game()?;
        if trial.has_board() {
            trial.first_tick()?;
        }
        Ok(trial)
    }

    fn note_if(&mut self, differs: bool, note: impl Into<String>) {
        let note = note.into();
        if differs && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
