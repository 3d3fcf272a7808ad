//! Stage 4: the judge.

use std::time::Instant;

use super::Examiner;
use crate::mages::check::failure::Failure;
use crate::mages::check::play::{AFTER_ONE_TICK, DELAY, TICK};
use crate::mages::check::record::{Entry, Source};
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora};
use crate::mages::check::trial::{Outcome, Trial};
use crate::mages::protocol::Spell::{Divination, Fireball, Summon};

pub fn clock(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    trial.log_in(Archibald)?;
    // A clock that started with the process, or with the first login, is now half a tick out.
    trial.pause(TICK * 3 / 2)?;
    if trial.unclaimed().any(|entry| entry.source == Source::DatagramTo(Archibald)) {
        return Err(trial.failure("no tick before the second login").certain());
    }
    let start = trial.log_in(Eleonora)?;
    let first = trial.first_tick()?;
    let a_tick = TICK * 3 / 4..TICK * 5 / 4;
    let at_once = first - start < TICK / 4;
    examiner.note_if(at_once, "the first tick comes as the game starts");
    trial.require(
        at_once || a_tick.contains(&(first - start)),
        "the first tick at the second login, or one second after it",
        format_args!("a tick after {:.0?}", first - start),
    )?;
    let period = trial.pouch_is(Eleonora, AFTER_ONE_TICK - 1)? - first;
    trial.require(
        a_tick.contains(&period),
        "a tick each second",
        format_args!("{period:.0?} between two"),
    )
}

pub fn print(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    trial.first_tick()?;
    let before = report(&mut trial)?;
    trial.cast(Archibald, Summon.at(2, 5))?;
    trial.pouch_is(Eleonora, 8)?;
    let after = report(&mut trial)?;

    let shown = format!("stdout: {}", after.replace('\n', " / "));
    let named = Seat::PLAYERS.iter().all(|seat| after.contains(&seat.to_string()));
    trial.require(named, "a legend with both names", &shown)?;
    // The pouches may be printed before the change or after it.
    let has = |pebbles: [&str; 2]| pebbles.iter().all(|n| words(&after).any(|word| word == *n));
    examiner.note_if(!has(["5", "8"]), "the judge prints the pouches before it changes them");
    trial.require(
        has(["5", "8"]) || has(["6", "9"]),
        "the pouches, 5 and 8 (or 6 and 9)",
        &shown,
    )?;
    let board = |report: &str| {
        ["10", "9", "8", "6", "5"].iter().fold(report.to_owned(), |text, n| text.replace(n, ""))
    };
    let differs = board(&before).split_whitespace().ne(board(&after).split_whitespace());
    trial.require(differs, "a board that shows the new elemental", &shown)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).map(|number| number.trim_start_matches('0'))
}

/// What the judge printed at the tick that was just sent, whether before its datagrams or after.
fn report(trial: &mut Trial) -> Outcome<String> {
    let recent = Instant::now() - TICK / 2;
    trial.pause(DELAY * 2)?;
    let printed = |e: &Entry| e.source == Source::Stdout && e.is_other_line() && e.at > recent;
    Ok(std::iter::from_fn(|| trial.claim(printed)).map(|entry| entry.text() + "\n").collect())
}

pub fn income(examiner: &mut Examiner) -> Outcome {
    // Ten pebbles buy at most three elementals, so no higher income can be seen.
    for (elementals, pouches) in [([3, 1], [0, 5]), ([0, 2], [8, 3])] {
        let mut trial = examiner.game()?;
        trial.first_tick()?;
        for (seat, count) in Seat::PLAYERS.into_iter().zip(elementals) {
            let casts: Vec<_> = (0..count).map(|x| (seat, Summon.at(x, seat as u16))).collect();
            trial.cast_all(&casts)?;
            (0..count).try_for_each(|_| trial.pouch(seat).map(drop))?;
        }
        for (seat, pebbles) in Seat::PLAYERS.into_iter().zip(pouches) {
            trial.pouch_is(seat, pebbles)?;
        }
        trial.nothing_else()?;
    }
    Ok(())
}

pub fn ruin(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    trial.first_tick()?;
    trial.spend(Archibald, &[Fireball, Fireball, Divination])?;
    let ended = wins(&mut trial, Eleonora);
    let wrapped = |entry: &Entry| matches!(entry.bytes[..], [0xff, _]);
    if let Some(entry) = trial.claim(wrapped) {
        return trial
            .require(false, "an empty pouch to stay at 0", entry.describe())
            .map_err(Failure::certain);
    }
    ended.map(drop)
}

pub fn tie(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    let tick = trial.first_tick()?;
    Seat::PLAYERS.into_iter().try_for_each(|seat| trial.spend(seat, &[Fireball, Fireball]))?;
    let took = wins(&mut trial, Archibald)? - tick;
    examiner.note_if(took > TICK * 3 / 2, "the loss is tested before the pouch changes");
    Ok(())
}

fn wins(trial: &mut Trial, winner: Seat) -> Outcome<Instant> {
    let announced = trial.congratulated(winner)?;
    trial.verdict(winner)?;
    trial.ends().map_err(Failure::certain).map(|()| announced)
}
