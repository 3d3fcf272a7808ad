//! Stage 4: the judge.

use std::time::Instant;

use super::Examiner;
use crate::mages::check::failure::Failure;
use crate::mages::check::play::{AFTER_ONE_TICK, DELAY, TICK};
use crate::mages::check::record::{Entry, Source};
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora};
use crate::mages::check::trial::{Outcome, Trial};
use crate::mages::protocol::Spell::{self, Divination, Fireball, Summon};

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
    let mut trial = examiner.quiet_game()?;
    let first = report(&mut trial)?;
    trial.pouch_is(Eleonora, 8)?;
    let idle = report(&mut trial)?;
    trial.cast(Archibald, Summon.at(2, 5))?;
    trial.pouch_is(Eleonora, 7)?;
    let after = report(&mut trial)?;

    let shown = format!("stdout: {}", after.join(" / "));
    let named = Seat::PLAYERS.iter().all(|seat| shown.contains(&seat.to_string()));
    trial.require(named, "a legend with both names", &shown)?;

    // The pouches may be printed before the change or after it.
    let numbers: Vec<u16> =
        shown.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
    let has = |pouches: [u16; 2]| pouches.iter().all(|pebbles| numbers.contains(pebbles));
    examiner.note_if(!has([4, 7]), "the judge prints the pouches before it changes them");
    trial.require(has([4, 7]) || has([5, 8]), "the pouches, 4 and 7 (or 5 and 8)", &shown)?;

    // In any layout, an elemental adds a line, or changes one that idle ticks leave alone.
    let count = |lines: &[String], line| lines.iter().filter(|&other| other == line).count();
    let changed = |line| count(&after, line) < count(&first, line).min(count(&idle, line));
    let drawn = after.len() > idle.len() || idle.iter().any(changed);
    trial.require(drawn, "a board that shows the new elemental", &shown)
}

/// What the judge printed at the tick that was just sent, whether before its datagrams or after.
fn report(trial: &mut Trial) -> Outcome<Vec<String>> {
    let recent = Instant::now() - TICK / 2;
    trial.pause(DELAY * 2)?;
    let printed = |e: &Entry| e.source == Source::Stdout && e.is_other_line() && e.at > recent;
    Ok(std::iter::from_fn(|| trial.claim(printed)).map(|entry| entry.text()).collect())
}

pub fn income(examiner: &mut Examiner) -> Outcome {
    let a = |spell: Spell, x| (Archibald, spell.at(x, 0));
    let e = |spell: Spell, x| (Eleonora, spell.at(x, 0));
    // Ten pebbles buy at most three elementals, so no higher income can be seen.
    let games: [(&[_], _); 3] = [
        (&[a(Summon, 0), a(Summon, 1), a(Summon, 2), e(Summon, 7)], [0, 5]),
        // A wasted summon adds nothing, and a burnt elemental no longer counts.
        (&[a(Summon, 0), a(Summon, 0), e(Summon, 6), e(Summon, 7)], [2, 3]),
        (&[a(Summon, 0), a(Summon, 7), e(Fireball, 0)], [2, 4]),
    ];
    for (casts, pouches) in games {
        let mut trial = examiner.quiet_game()?;
        for &(seat, cast) in casts {
            trial.cast(seat, cast)?;
            trial.pouch(seat)?;
        }
        for (seat, pebbles) in Seat::PLAYERS.into_iter().zip(pouches) {
            trial.pouch_is(seat, pebbles)?;
        }
        trial.nothing_else()?;
    }
    Ok(())
}

pub fn ruin(examiner: &mut Examiner) -> Outcome {
    for loser in Seat::PLAYERS {
        let mut trial = examiner.quiet_game()?;
        trial.spend(loser, &[Fireball, Fireball, Divination])?;
        let ended = wins(&mut trial, loser.opponent());
        if let Some(wrapped) = trial.claim(|entry| matches!(entry.bytes[..], [0xff, _])) {
            return Err(trial
                .mismatch("an empty pouch to stay at 0", wrapped.describe())
                .certain());
        }
        ended?;
    }
    Ok(())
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
