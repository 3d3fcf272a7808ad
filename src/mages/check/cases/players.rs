//! Stage 3: logins, pouches and surrender.

use std::time::Instant;

use super::Examiner;
use crate::mages::check::failure::Failure;
use crate::mages::check::play::{AFTER_ONE_TICK, DELAY, tee_hee};
use crate::mages::check::record::Source;
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora, Mallory};
use crate::mages::check::trial::{Outcome, Trial};
use crate::mages::protocol::Spell::{self, Divination, Fireball, Summon};
use crate::mages::rules::cost;

pub fn before_start(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    for seat in Seat::PLAYERS {
        trial.send_cast(Archibald, Summon.at(1, 1))?;
        trial.send_quit(Archibald)?;
        trial.nothing_else()?;
        trial.log_in(seat)?;
    }
    trial.cast(Archibald, Divination.at(2, 2))?;
    trial.nothing_else()
}

pub fn addresses(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    trial.log_in(Archibald)?;
    trial.send_login(Archibald, "Again")?;
    trial.log_in(Eleonora)?;
    trial.cast(Eleonora, Divination.at(1, 1))?;

    let mut trial = examiner.start()?;
    trial.share_port(Eleonora, Archibald)?;
    trial.begin()?.cast(Eleonora, Divination.at(1, 1))
}

pub fn strangers(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    trial.send_login(Mallory, "Mallory")?;
    trial.send_cast(Mallory, Summon.at(1, 1))?;
    trial.send_quit(Mallory)?;
    trial.cast_all(&Seat::PLAYERS.map(|seat| (seat, Divination.at(2, 2))))?;
    trial.nothing_else()
}

pub fn costs(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.quiet_game()?;
    if trial.has_board() {
        let mut left = AFTER_ONE_TICK;
        for spell in Spell::ALL {
            left -= cost(spell);
            trial.cast_all(&Seat::PLAYERS.map(|seat| (seat, spell.at(seat as u16, 0))))?;
            Seat::PLAYERS.into_iter().try_for_each(|seat| trial.pouch_is(seat, left).map(drop))?;
        }
        return Ok(());
    }
    // Nothing shows a pouch yet. Only the right costs make both of these come to exactly 10.
    trial.spend(Archibald, &[Fireball, Fireball, Divination, Divination])?;
    trial.spend(Eleonora, &[Summon, Summon, Summon, Divination])?;
    Seat::PLAYERS.into_iter().try_for_each(|seat| {
        trial.send_cast(seat, Divination.at(0, 0))?;
        trial.line(&tee_hee(seat)).map(drop)
    })
}

fn replies(trial: &Trial) -> usize {
    trial.unclaimed().filter(|entry| entry.source == Source::DatagramTo(Archibald)).count()
}

pub fn too_poor(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.quiet_game()?;
    trial.spend(Archibald, &[Fireball, Fireball])?;
    let sent = Instant::now();
    (0..4).try_for_each(|y| trial.send_cast(Archibald, Summon.at(0, y)))?;
    let mut last = sent;
    for _ in 0..4 {
        last = trial.line(&tee_hee(Archibald))?;
    }
    trial.require(
        last - sent >= DELAY * 9 / 10,
        "the fourth tee hee only once a familiar has waited its 100 ms",
        format_args!("all four within {:.0?}", last - sent),
    )?;
    trial.nothing_else()?;
    if trial.has_board() && replies(&trial) != 2 {
        return Err(trial.failure("a reply to each of the two fireballs, and none to the summons"));
    }
    Ok(())
}

pub fn racing_casts(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.quiet_game()?;
    (0..6).try_for_each(|x| trial.send_cast(Archibald, Fireball.at(x, 0)))?;
    let lines = |trial: &Trial, tag| {
        trial.unclaimed().filter(|entry| entry.is_game_line() && entry.text().contains(tag)).count()
    };
    trial.wait("a line for each of the six casts", |trial| {
        (lines(trial, "[Cast]") + lines(trial, "[tee hee]") >= 6).then_some(())
    })?;
    let expected = "two fireballs and four tee hees";
    match lines(&trial, "[Cast]") {
        2 => Ok(()),
        3.. => Err(trial.failure(expected).certain()),
        _ => Err(trial.failure(expected)),
    }
}

pub fn surrender(examiner: &mut Examiner) -> Outcome {
    // Once with the familiars asleep, and once with them at work.
    for (quitter, pending) in [(Archibald, 0), (Eleonora, 5)] {
        let mut trial = examiner.game()?;
        let winner = quitter.opponent();
        (0..pending).try_for_each(|x| trial.send_cast(winner, Divination.at(x, 0)))?;
        trial.send_quit(quitter)?;
        let farewell = trial.line(&format!("[Quit] {quitter} quit. Goodbye!"))?;
        let in_order = farewell <= trial.congratulated(winner)?;
        trial.require(in_order, "the surrender, then the winner", "the winner first")?;
        trial.ends().map_err(Failure::certain)?;
        for (seat, letter) in [(winner, b'w'), (quitter, b'l')] {
            let told = trial.claim(|e| e.source == Source::DatagramTo(seat) && e.bytes.len() == 1);
            examiner.note_if(
                trial.has_board() && told.is_none(),
                "a surrender sends no 'w' and 'l', or only one",
            );
            if let Some(wrong) = told.filter(|entry| entry.bytes != [letter]) {
                return Err(trial.mismatch(
                    format_args!("to {seat}: '{}'", char::from(letter)),
                    wrong.describe(),
                ));
            }
        }
    }
    Ok(())
}
