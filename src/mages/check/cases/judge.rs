//! Stage 4: the judge.

use std::time::Instant;

use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::{Explain, Outcome};
use crate::mages::check::lines::Line;
use crate::mages::check::play::TICK;
use crate::mages::check::record::Entry;
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::Spell::{self, Divination, Fireball, Summon};
use crate::mages::rules;

pub fn clock(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    trial.log_in(Archibald)?;
    // A clock that started with the process, or with the first login, is now half a tick out.
    trial.pause(TICK * 3 / 2)?;
    let ticked = trial.replies(Archibald).next().is_some();
    trial.ensure(!ticked, "no tick before the second login").certain()?;
    let start = trial.log_in(Eleonora)?;
    trial.tick()?;
    let first = Instant::now();
    let (wait, one_tick) = (first - start, TICK * 3 / 4..TICK * 5 / 4);
    let expected = "the first tick within a second of the second login";
    trial.require(wait < one_tick.end, expected, format_args!("a tick after {wait:.0?}"))?;
    attempt.note_if(wait < TICK / 4, "the first tick comes as the game starts");
    let early = (TICK / 4..one_tick.start).contains(&wait);
    attempt.note_if(early, "the judge's clock starts before the game does");
    trial.pouch(Eleonora)?;
    let period = first.elapsed();
    let came = format!("{period:.0?} between two");
    trial.require(one_tick.contains(&period), "a tick each second", came)
}

pub fn income(attempt: &Attempt) -> Outcome {
    let a = |spell: Spell, x| (Archibald, spell.at(x, 0));
    let e = |spell: Spell, x| (Eleonora, spell.at(x, 0));
    // The casts, and then each player's pebbles and elementals. Ten pebbles buy at most three
    // elementals, so no higher income can be seen.
    let games: [(&[_], _); 3] = [
        (&[a(Summon, 0), a(Summon, 1), a(Summon, 2), e(Summon, 7)], [(0, 3), (6, 1)]),
        // A wasted summon adds nothing, and a burnt elemental no longer counts.
        (&[a(Summon, 0), a(Summon, 0), e(Summon, 6), e(Summon, 7)], [(3, 1), (3, 2)]),
        (&[a(Summon, 0), a(Summon, 7), e(Fireball, 0)], [(3, 1), (5, 0)]),
    ];
    for (casts, players) in games {
        let mut trial = attempt.game()?;
        let first = trial.tick()?;
        trial.wrong_first_tick(first).map_or(Ok(()), Err)?;
        for &(seat, cast) in casts {
            trial.cast(seat, cast)?;
            trial.pouch(seat)?;
        }
        for (seat, (pebbles, elementals)) in Seat::PLAYERS.into_iter().zip(players) {
            let when = format!("at a tick with {pebbles} pebbles and N = {elementals}");
            let change = rules::income(elementals);
            trial.pouch_is(seat, u16::saturating_add_signed(pebbles, change), &when)?;
        }
        trial.nothing_else()?;
    }
    Ok(())
}

pub fn ruin(attempt: &Attempt) -> Outcome {
    let mut ended = Ok(());
    for loser in Seat::PLAYERS {
        let (mut trial, _) = attempt.quiet_game(9..=9)?;
        trial.spend(loser, &[Fireball, Fireball, Divination])?;
        let won = wins(&mut trial, loser.opponent());
        if let Some(wrapped) = trial.claim(|entry| matches!(entry.bytes[..], [0xff, _])) {
            let finding = trial.mismatch("an empty pouch to stay at 0", wrapped.describe());
            return Err(finding.into()).because("a pouch goes below 0: clamp it before htons");
        }
        won?;
        // A server that doesn't end may also name the wrong winner in the next game.
        ended = ended.and_then(|()| trial.ends());
    }
    ended
}

pub fn tie(attempt: &Attempt) -> Outcome {
    let (mut trial, _) = attempt.quiet_game(9..=9)?;
    let tick = Instant::now();
    Seat::PLAYERS.into_iter().try_for_each(|seat| trial.spend(seat, &[Fireball, Fireball]))?;
    let took = wins(&mut trial, Archibald)? - tick;
    attempt.note_if(took > TICK * 3 / 2, "the loss is tested before the pouch changes");
    Ok(())
}

fn wins(trial: &mut Trial, winner: Seat) -> Outcome<Instant> {
    let announced = trial.line(Line::winner(winner))?;
    for (seat, letter) in [(winner, 'w'), (winner.opponent(), 'l')] {
        let fits = |entry: &Entry| entry.is_datagram(seat, 1) && entry.bytes == [letter as u8];
        trial.expect(format_args!("to {seat}: the 1 byte '{letter}'"), fits)?;
    }
    Ok(announced)
}
