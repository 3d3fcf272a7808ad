//! Stage 3: logins, pouches and surrender.

use std::time::Instant;

use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::{Explain, Outcome};
use crate::mages::check::lines::{Kind, Line};
use crate::mages::check::play::DELAY;
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora, Mallory};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::Spell::{self, Divination, Fireball, Summon};
use crate::mages::rules::cost;

pub fn before_start(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    for seat in Seat::PLAYERS {
        trial.make_room(2)?;
        trial.send_cast(Archibald, Summon.at(1, 1))?;
        trial.send_quit(Archibald)?;
        trial.nothing_else()?;
        trial.make_room(1)?;
        trial.log_in(seat)?;
    }
    trial.make_room(1)?;
    trial.cast(Archibald, Divination.at(2, 2))?;
    trial.nothing_else()
}

pub fn addresses(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    trial.log_in(Archibald)?;
    login_is_refused(&mut trial, Archibald, "Again")?;
    trial.log_in(Eleonora)?;
    for seat in Seat::PLAYERS {
        login_is_refused(&mut trial, seat, "Again")?;
    }
    both_can_cast(&mut trial)?;
    not_welcomed(&trial)?;

    let mut trial = Trial::start(attempt)?;
    trial.share_port(Eleonora, Archibald)?;
    trial.begin()?.cast(Eleonora, Divination.at(1, 1))
}

fn both_can_cast(trial: &mut Trial) -> Outcome {
    Seat::PLAYERS.into_iter().try_for_each(|seat| {
        trial.make_room(1)?;
        trial.cast(seat, Divination.at(2, 2))
    })
}

fn login_is_refused(trial: &mut Trial, seat: Seat, name: &str) -> Outcome {
    trial.make_room(1)?;
    trial.send_login(seat, name)?;
    trial.pause(DELAY)?;
    not_welcomed(trial)
}

fn not_welcomed(trial: &Trial) -> Outcome {
    let welcomed = trial.count_unclaimed(Kind::Login) > 0;
    trial.ensure(!welcomed, "no welcome for a second login, or for one after the start").because(
        "a login that must be refused is welcomed: check that a seat is free and that the sender \
         is new, before the printf and before the player is stored",
    )
}

pub fn strangers(attempt: &Attempt) -> Outcome {
    let mut trial = attempt.game()?;
    login_is_refused(&mut trial, Mallory, "Mallory")?;
    trial.make_room(1)?;
    trial.send_cast(Mallory, Summon.at(1, 1))?;
    trial.make_room(1)?;
    trial.send_quit(Mallory)?;
    trial.nothing_else()?;
    both_can_cast(&mut trial)?;
    trial.nothing_else()
}

pub fn costs(attempt: &Attempt) -> Outcome {
    let (mut trial, mut left) = attempt.quiet_game(8..)?;
    if trial.has_board() {
        for spell in Spell::ALL {
            left = left.map(|pebbles| pebbles - cost(spell));
            trial.cast_all(&Seat::PLAYERS.map(|seat| (seat, spell.at(seat as u16, 0))))?;
            let when = format!("after paying {} for {spell}", cost(spell));
            for seat in Seat::PLAYERS {
                trial.pouch_is(seat, left[seat as usize], &when)?;
            }
        }
        return Ok(());
    }
    // Nothing shows a pouch yet. Only the right costs make both of these come to exactly 10.
    trial.spend(Archibald, &[Fireball, Fireball, Divination, Divination])?;
    trial.spend(Eleonora, &[Summon, Summon, Summon, Divination])?;
    Seat::PLAYERS.into_iter().try_for_each(|seat| {
        trial.send_cast(seat, Divination.at(0, 0))?;
        tee_hee(&mut trial, seat, 0).map(drop)
    })
}

/// Waits for a tee hee. If only the `affordable` spells are cast, a failure is in the line itself.
fn tee_hee(trial: &mut Trial, seat: Seat, affordable: usize) -> Outcome<Instant> {
    let cause = "an unpaid cast gets no [tee hee] line: print it to stdout, with the caster's name";
    let came = trial.line(Line::tee_hee(seat));
    let is_only_missing =
        trial.count_unclaimed(Kind::Cast) == affordable && trial.count_unclaimed(Kind::TeeHee) == 0;
    if is_only_missing { came.probably(cause) } else { came }
}

pub fn too_poor(attempt: &Attempt) -> Outcome {
    let (mut trial, _) = attempt.quiet_game(8..=10)?;
    trial.spend(Archibald, &[Fireball, Fireball])?;
    attempt.measures_time.set(true);
    let sent = Instant::now();
    (0..4).try_for_each(|y| trial.send_cast(Archibald, Summon.at(0, y)))?;
    let mut last = sent;
    for _ in 0..4 {
        last = tee_hee(&mut trial, Archibald, 0)?;
    }
    trial.require(
        last - sent >= DELAY * 9 / 10,
        "the fourth tee hee only once a familiar has waited its 100 ms",
        format_args!("all four within {:.0?}", last - sent),
    )?;
    trial.nothing_else()?;
    let replies = trial.replies(Archibald).count();
    let expected = "a reply to each of the two fireballs, and none to the summons";
    trial.ensure(!trial.has_board() || replies == 2, expected)
}

pub fn racing_casts(attempt: &Attempt) -> Outcome {
    let (mut trial, _) = attempt.quiet_game(8..=11)?;
    (0..6).try_for_each(|x| trial.send_cast(Archibald, Fireball.at(x, 0)))?;
    let expected = "two fireballs and four tee hees";
    // The first tee hee shows its wording, so that the rest are recognised.
    let refused = tee_hee(&mut trial, Archibald, 2).and_then(|_| {
        trial.wait_until("a line for each of the six casts", |trial| {
            trial.count_unclaimed(Kind::Cast) + trial.count_unclaimed(Kind::TeeHee) >= 5
        })
    });
    trial.ensure(trial.count_unclaimed(Kind::Cast) <= 2, expected).certain()?;
    refused?;
    trial.ensure(trial.count_unclaimed(Kind::Cast) == 2, expected)
}

pub fn surrender(attempt: &Attempt) -> Outcome {
    let mut ended = Ok(());
    // Once with the familiars asleep, and once with them at work.
    for (quitter, pending) in [(Archibald, 0), (Eleonora, attempt.room_for(5) as u16)] {
        let mut trial = attempt.game()?;
        let winner = quitter.opponent();
        (0..pending).try_for_each(|x| trial.send_cast(winner, Divination.at(x, 0)))?;
        trial.send_quit(quitter)?;
        let farewell = trial.line(Line::quit(Some(quitter)))?;
        let in_order = farewell <= trial.line(Line::winner(winner))?;
        trial.require(in_order, "the surrender, then the winner", "the winner first")?;
        // A server that doesn't end may have another fault too, so that is reported last.
        ended = ended.and_then(|()| trial.ends());
        if ended.is_err() {
            trial.pause(DELAY)?;
        }
        for (seat, letter) in [(winner, b'w'), (quitter, b'l')] {
            let told = trial.claim(|e| e.is_datagram(seat, 1));
            attempt.note_if(
                trial.has_board() && told.is_none(),
                "a surrender sends no 'w' and 'l', or only one",
            );
            if let Some(told) = told {
                let expected = format!("to {seat}: '{}'", char::from(letter));
                trial.require(told.bytes == [letter], expected, told.describe())?;
            }
        }
    }
    ended
}
