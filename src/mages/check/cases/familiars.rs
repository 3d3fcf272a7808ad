//! Stage 2: the queue and the familiars.

use std::time::{Duration, Instant};

use super::Examiner;
use crate::mages::check::play::{DELAY, TICK};
use crate::mages::check::seat::Seat::{self, Archibald};
use crate::mages::check::trial::{Outcome, Trial};
use crate::mages::protocol::{Cast, Spell};
use crate::mages::rules::lab;

const FAMILIARS: usize = lab::THREAD_COUNT as usize;
const QUEUE: usize = lab::MAX_QUEUE as usize;

/// Different divinations, which the two players take turns to pay for.
fn divinations(count: usize) -> Vec<(Seat, Cast)> {
    let cast = |n: usize| Spell::Divination.at(n as u16 % 8, n as u16 / 8);
    (0..count).map(|n| (Seat::PLAYERS[n % 2], cast(n))).collect()
}

/// Stage 2 doesn't say whether stage 1's exit still holds.
fn ends_after_four(examiner: &mut Examiner) -> Outcome<bool> {
    if examiner.stage != 2 {
        return Ok(false);
    }
    let mut trial = examiner.start()?;
    (0..4).try_for_each(|_| trial.log_in(Archibald).map(drop))?;
    let ends = trial.log_in(Archibald).is_err();
    examiner.note_if(ends, "the server ends after 4 messages, so this case can't be tried");
    Ok(ends)
}

pub fn parallel(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    let sent = Instant::now();
    let mut took: Vec<_> =
        trial.cast_all(&divinations(FAMILIARS))?.iter().map(|&at| at - sent).collect();
    took.sort();
    let (first, last) = (took[0], took[FAMILIARS - 1]);
    let came = format!("lines after {took:.0?}");
    trial
        .require(first >= DELAY * 9 / 10, "each line after the 100 ms delay", &came)
        .map_err(|f| f.certain())?;
    trial.require(last - first < DELAY * 3 / 4, "the three lines at about the same time", &came)?;
    trial.require(first < DELAY * 4, "the lines after about 100 ms", &came)
}

pub fn fifo(examiner: &mut Examiner) -> Outcome {
    if ends_after_four(examiner)? {
        return Ok(());
    }
    let mut trial = examiner.game()?;
    let sent = Instant::now();
    let printed = trial.cast_all(&divinations(3 * FAMILIARS))?;
    let took: Vec<_> = printed.iter().map(|&at| at - sent).collect();
    let came = format!("in the order sent, lines after {took:.0?}");
    let rounds = took.iter().any(|&time| time >= DELAY * 28 / 10);
    trial
        .require(rounds, "nine casts to take three familiars 300 ms", &came)
        .map_err(|f| f.certain())?;
    // Casts that are in the familiars' hands together may finish in any order.
    let in_order = took.iter().zip(&took[2 * FAMILIARS - 1..]).all(|(older, newer)| older <= newer);
    trial.require(in_order, "older casts to finish first", &came)
}

pub fn full_queue(examiner: &mut Examiner) -> Outcome {
    if ends_after_four(examiner)? {
        return Ok(());
    }
    let mut trial = examiner.game()?;
    let casts = divinations(QUEUE + FAMILIARS + 3);
    let (busy, burst) = casts.split_at(FAMILIARS);
    busy.iter().try_for_each(|&(seat, cast)| trial.send_cast(seat, cast))?;
    trial.pause(DELAY / 4)?;
    trial.learn_chatter();
    burst.iter().try_for_each(|&(seat, cast)| trial.send_cast(seat, cast))?;

    for &(seat, cast) in &casts[..QUEUE] {
        trial.line(&trial.cast_line(seat, cast))?;
    }
    if trial.error_message().is_none() {
        return Err(trial.failure("an error message for the casts that found the queue full"));
    }
    trial.cast(Archibald, Spell::Divination.at(7, 7))?;
    trial.pause(DELAY / 2)?;
    let accepted = QUEUE + trial.unclaimed().filter(|entry| entry.is_game_line()).count();
    examiner.note_if(accepted == QUEUE, "a cast keeps its place in the queue until it is done");
    trial.require(
        accepted == QUEUE || accepted == QUEUE + FAMILIARS,
        "13 of the 16 to be cast: 3 in hand and 10 queued",
        format_args!("{accepted} were cast"),
    )
}

pub fn idle(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    trial.pause(DELAY)?;
    rests(&mut trial, 0, "before any message")?;
    let mut trial = trial.begin()?;
    rests(&mut trial, FAMILIARS, "during a cast's delay, and after it")
}

/// Spinning shows as CPU time, and a loop of short sleeps as wake-ups.
fn rests(trial: &mut Trial, casts: usize, when: &str) -> Outcome {
    let before = trial.usage();
    trial.cast_all(&divinations(casts))?;
    trial.pause(TICK)?;
    let after = trial.usage();
    let (cpu, sleeps) =
        (after.cpu.saturating_sub(before.cpu), after.sleeps.saturating_sub(before.sleeps));
    trial.require(
        cpu <= Duration::from_millis(50) && sleeps <= 25 + 8 * casts as u64,
        format_args!("the threads to sleep {when}"),
        format_args!("{cpu:?} of CPU and {sleeps} wake-ups in about a second"),
    )
}
