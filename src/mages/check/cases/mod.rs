//! The cases: the stages of each, the cases that it relies on, and its usual fault.

mod basics;
mod familiars;
mod judge;
mod judge_print;
mod messages;
mod players;
mod spells;

use std::ops::RangeInclusive;

use super::attempt::Attempt;
use super::failure::Outcome;

pub struct Case {
    pub name: &'static str,
    pub stages: RangeInclusive<u8>,
    pub run: fn(&Attempt) -> Outcome,
    /// If one of these fails, a failure of this case with no known cause is only blocked. They
    /// must not form a cycle.
    pub needs: &'static [&'static str],
    pub about: &'static str,
    /// Shown with a failure that has no known cause, and no hint of its own.
    pub hint: &'static str,
}

pub fn named(name: &str) -> Option<&'static Case> {
    CASES.iter().find(|case| case.name == name)
}

/// The case that runs first. If it stops early, the others are skipped.
pub static BASICS: &Case = &CASES[0];

#[rustfmt::skip]
pub static CASES: [Case; 26] = [
    Case { name: "basics", stages: 1..=4, run: basics::run, needs: &[],
        about: "starts, welcomes a player and casts a spell",
        hint: "follow the datagram from recvfrom to its printf; the body starts at byte 2" },
    Case { name: "judge-clock", stages: 4..=4, run: judge::clock, needs: &[],
        about: "the judge ticks each second from the second login",
        hint: "the judge's loop sleeps one second, and acts only after the second login" },
    Case { name: "idle", stages: 1..=4, run: familiars::idle, needs: &[],
        about: "no busy-waiting",
        hint: "block in recvfrom, and in pthread_cond_wait or sem_wait; don't poll in a loop" },
    Case { name: "lines", stages: 1..=4, run: messages::lines, needs: &[],
        about: "the exact line of each message and spell",
        hint: "the body holds the spell, then X, then Y, each from 0" },
    Case { name: "names", stages: 1..=4, run: messages::names, needs: &[],
        about: "names of 1 and 14 bytes; the padding byte means nothing",
        hint: "a 14-byte name has no final NUL: memcpy all 14 bytes into a zeroed char[15]" },
    Case { name: "sizes", stages: 1..=4, run: messages::sizes, needs: &["lines", "costs"],
        about: "only 16 bytes is a message",
        hint: "compare what recvfrom returns with 16; 0 is an empty datagram, not the end" },
    Case { name: "types", stages: 1..=4, run: messages::types, needs: &["lines", "costs"],
        about: "an unknown type is an error",
        hint: "only 'l', 'c' and 'q' are types; give the switch a default" },
    Case { name: "ranges", stages: 1..=4, run: messages::ranges, needs: &["lines", "costs"],
        about: "a bad spell or coordinate is an error, and costs nothing",
        hint: "check the spell and both coordinates before the cast is queued or paid for" },
    Case { name: "four-messages", stages: 1..=1, run: messages::four_messages, needs: &["lines"],
        about: "ends after four messages",
        hint: "count the handled messages, and leave the recvfrom loop after the fourth" },
    Case { name: "familiars", stages: 2..=4, run: familiars::parallel, needs: &["idle"],
        about: "three familiars cast at once, each after the delay",
        hint: "each of three threads calls pthread_mutex_unlock, sleeps 100 ms, and then prints" },
    Case { name: "fifo", stages: 2..=4, run: familiars::fifo, needs: &["familiars", "costs"],
        about: "the oldest cast goes first, three at a time",
        hint: "exactly THREAD_COUNT threads take casts, each from the head of the queue" },
    Case { name: "full-queue", stages: 2..=4, run: familiars::full_queue, needs: &["familiars", "fifo", "costs"],
        about: "a full queue discards the cast and says so",
        hint: "discard a cast when MAX_QUEUE are waiting; don't block in sem_wait for room" },
    Case { name: "before-start", stages: 3..=4, run: players::before_start, needs: &[],
        about: "only logins count until two have come",
        hint: "refuse casts and quits until the second login, even from the first player" },
    Case { name: "addresses", stages: 3..=4, run: players::addresses, needs: &[],
        about: "a player is an address and a port",
        hint: "compare both sin_addr and sin_port of the address that recvfrom fills in" },
    Case { name: "strangers", stages: 3..=4, run: players::strangers, needs: &[],
        about: "after the start only the players count",
        hint: "compare the address that recvfrom fills in with both players' before anything else" },
    Case { name: "costs", stages: 3..=4, run: players::costs, needs: &["lines", "judge-clock"],
        about: "spells cost their caster 1, 3 and 4 of 10 pebbles",
        hint: "queue the caster with each cast, and take the cost from that player's pouch" },
    Case { name: "too-poor", stages: 3..=4, run: players::too_poor, needs: &["costs", "familiars"],
        about: "an unpaid cast gets a tee hee, the delay and no reply",
        hint: "after a tee hee the familiar sleeps FAMILIAR_DELAY ms, and skips sendto" },
    Case { name: "racing-casts", stages: 3..=4, run: players::racing_casts, needs: &["costs"],
        about: "casts at the same time never overspend",
        hint: "test the pouch and pay under one pthread_mutex_lock, with no sleep between them" },
    Case { name: "surrender", stages: 3..=4, run: players::surrender, needs: &[],
        about: "a quit makes the opponent win, and ends the server",
        hint: "print the quitter's line, then congratulate the other player" },
    Case { name: "divination", stages: 4..=4, run: spells::divination, needs: &["costs"],
        about: "a divination shows the 5x5 square to its caster",
        hint: "1 is the caster's elemental, 2 the opponent's, and 3 a field outside the board" },
    Case { name: "summon", stages: 4..=4, run: spells::summon, needs: &["costs", "divination"],
        about: "a summon onto a taken field only wastes its pebbles",
        hint: "always take the pebbles, and place the elemental only on an empty field" },
    Case { name: "fireball", stages: 4..=4, run: spells::fireball, needs: &["costs", "divination", "summon"],
        about: "a fireball clears 3x3, of both players, up to the edge",
        hint: "clear X-1 to X+1 and Y-1 to Y+1, with signed bounds checks on X and on Y" },
    Case { name: "judge-print", stages: 4..=4, run: judge_print::run, needs: &["costs", "income"],
        about: "the judge prints the board, the legend and the pouches",
        hint: "each tick prints the board, both names and both pouches to stdout" },
    Case { name: "income", stages: 4..=4, run: judge::income, needs: &["costs", "summon", "fireball"],
        about: "a tick adds half the elementals, less one",
        hint: "count N on the board, and add N / 2 - 1; an empty pouch loses only if that is negative" },
    Case { name: "ruin", stages: 4..=4, run: judge::ruin, needs: &["costs", "income"],
        about: "an empty pouch loses, and the server ends",
        hint: "at 0 pebbles and a negative change, congratulate the other and sendto 'w' and 'l'" },
    Case { name: "tie", stages: 4..=4, run: judge::tie, needs: &["ruin"],
        about: "the first to log in wins a tie",
        hint: "change both pouches before testing either; if both lose, the first login wins" },
];
