//! Stage 2: the queue and the familiars.

use std::time::{Duration, Instant};

use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::{Explain, Failure, Outcome};
use crate::mages::check::lines::Kind;
use crate::mages::check::play::{DELAY, TICK};
use crate::mages::check::seat::Seat::{self, Archibald};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::{Cast, Spell};
use crate::mages::rules::lab;

const FAMILIARS: usize = lab::THREAD_COUNT as usize;
const QUEUE: usize = lab::MAX_QUEUE as usize;

/// Different divinations, which the two players take turns to pay for.
fn divinations(count: usize) -> Vec<(Seat, Cast)> {
    let cast = |n: usize| Spell::Divination.at(n as u16 % 8, n as u16 / 8);
    (0..count).map(|n| (Seat::PLAYERS[n % 2], cast(n))).collect()
}

/// A game that takes more than four messages.
fn long_game<'a>(attempt: &'a Attempt) -> Outcome<Trial<'a>> {
    let ends = attempt.server.ends_after_four.get().is_some();
    attempt.note_if(ends, "the server ends after 4 messages, so this case can't be tried");
    if ends { Err(Failure::Untried) } else { attempt.game() }
}

pub fn parallel(attempt: &Attempt) -> Outcome {
    let mut trial = attempt.game()?;
    attempt.measures_time.set(true);
    let sent = Instant::now();
    let mut took: Vec<_> =
        trial.cast_all(&divinations(FAMILIARS))?.iter().map(|&at| at - sent).collect();
    took.sort();
    let (first, last) = (took[0], took[FAMILIARS - 1]);
    let came = format!("lines after {took:.0?}");
    trial.require(first >= DELAY * 9 / 10, "each line after the 100 ms delay", &came).certain()?;
    trial.require(last - first < DELAY * 3 / 4, "the three lines at about the same time", &came)?;
    trial.require(first < DELAY * 4, "the lines after about 100 ms", &came)
}

pub fn fifo(attempt: &Attempt) -> Outcome {
    let mut trial = long_game(attempt)?;
    attempt.measures_time.set(true);
    let sent = Instant::now();
    let printed = trial.cast_all(&divinations(3 * FAMILIARS))?;
    let took: Vec<_> = printed.iter().map(|&at| at - sent).collect();
    let came = format!("in the order sent, lines after {took:.0?}");
    let rounds = took.iter().any(|&time| time >= DELAY * 28 / 10);
    trial.require(rounds, "nine casts to take three familiars 300 ms", &came).certain()?;
    // Casts that are in the familiars' hands together may finish in any order.
    let in_order = took.iter().zip(&took[2 * FAMILIARS - 1..]).all(|(older, newer)| older <= newer);
    trial.require(in_order, "older casts to finish first", &came)
}

pub fn full_queue(attempt: &Attempt) -> Outcome {
    let mut trial = long_game(attempt)?;
    let casts = divinations(QUEUE + FAMILIARS + 3);
    let (busy, burst) = casts.split_at(FAMILIARS);
    busy.iter().try_for_each(|&(seat, cast)| trial.send_cast(seat, cast))?;
    trial.pause(DELAY / 4)?;
    trial.set_other_lines_aside();
    burst.iter().try_for_each(|&(seat, cast)| trial.send_cast(seat, cast))?;

    for &(seat, cast) in &casts[..QUEUE] {
        trial.line(trial.cast_line(seat, cast))?;
    }
    // Looked for now, before the judge prints a board that could pass for it.
    let error = trial.error_message("an error message for the casts that found the queue full");
    trial.cast(Archibald, Spell::Divination.at(7, 7))?;
    trial.pause(DELAY * 3 / 2)?;
    let accepted = QUEUE + trial.count_unclaimed(Kind::Cast);
    attempt.note_if(accepted == QUEUE, "a cast keeps its place in the queue until it is done");
    trial.require(
        accepted == QUEUE || accepted == QUEUE + FAMILIARS,
        "13 of the 16 to be cast: 3 in hand and 10 queued",
        format_args!("{accepted} were cast"),
    )?;
    error.map(drop)
}

pub fn idle(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    trial.pause(DELAY)?;
    rests(&mut trial, 0, "before any message")?;
    let mut trial = trial.begin()?;
    rests(&mut trial, attempt.room_for(FAMILIARS), "during a cast's delay, and after it")
}

/// Spinning shows as CPU time, and a loop of short sleeps as wake-ups.
fn rests(trial: &mut Trial, casts: usize, when: &str) -> Outcome {
    let session = trial.process.session();
    let (cpu, sleeps) = (session.cpu_time(), session.sleeps());
    trial.cast_all(&divinations(casts))?;
    trial.pause(TICK)?;
    let cpu = session.cpu_time().saturating_sub(cpu);
    let sleeps = session.sleeps().saturating_sub(sleeps);
    let (most_cpu, most_sleeps) = (Duration::from_millis(50), 25 + 8 * casts as u64);
    let rested = trial.require(
        cpu <= most_cpu && sleeps <= most_sleeps,
        format_args!("the threads to sleep {when}"),
        format_args!("{cpu:?} of CPU and {sleeps} wake-ups in about a second"),
    );
    if cpu > 4 * most_cpu || sleeps > 4 * most_sleeps { rested.certain() } else { rested }
}
