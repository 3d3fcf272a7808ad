//! Stage 1: the lines, and the datagrams that are errors.
//!
//! A server at stage 1 or 2 may end after four datagrams, so here none gets more than three.

use super::Examiner;
use crate::mages::check::play::{self, AFTER_ONE_TICK};
use crate::mages::check::record::Source;
use crate::mages::check::seat::Seat::{Archibald, Eleonora, Mallory};
use crate::mages::check::trial::Outcome;
use crate::mages::protocol::{Request, Spell, encode_cast};
use crate::mages::rules::{cost, lab};

pub fn lines(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    trial.cast(Archibald, Spell::Divination.at(0, 7))?;
    trial.cast(Eleonora, Spell::Summon.at(7, 0))?;
    trial.cast(Archibald, Spell::Fireball.at(4, 5))?;
    trial.nothing_else()?;
    if !trial.has_players() {
        let mut trial = examiner.start()?;
        trial.send_quit(Archibald)?;
        trial.line("[Quit] Someone quit. Goodbye!")?;
        trial.log_in(Eleonora)?;
    }
    Ok(())
}

pub fn names(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    let long = "Bartholomew XI";
    for (seat, name) in [(Archibald, long), (Eleonora, "E")] {
        let mut login = play::login(name);
        login[1] = 0xaa;
        trial.send(seat, format_args!("login as {name}, with 0xaa as the padding byte"), &login)?;
        trial.line(&format!("[Login] Welcome, {name}"))?;
    }
    if trial.has_players() {
        let cast = Spell::Divination.at(1, 1);
        trial.send_cast(Archibald, cast)?;
        trial.line(&format!("[Cast] {long} casts {cast}"))?;
    }
    Ok(())
}

pub fn sizes(examiner: &mut Examiner) -> Outcome {
    let sized = |message: [u8; 16], size| [&message[..], &[0; 1000]].concat()[..size].to_vec();
    let cast = Request::Cast(Spell::Fireball.at(1, 2)).encode();
    for size in [17, 15, 0, 1000] {
        refused(examiner, &format!("a valid cast, but in {size} bytes"), &sized(cast, size))?;
    }
    refused(examiner, "a quit, but in 17 bytes", &sized(Request::Quit.encode(), 17))?;

    let mut trial = examiner.start()?;
    for size in [17, 15] {
        let what = format!("a valid login, but in {size} bytes");
        trial.send(Mallory, what, &sized(play::login("Mallory"), size))?;
    }
    trial.log_in(Archibald)?;
    trial.nothing_else()
}

pub fn types(examiner: &mut Examiner) -> Outcome {
    b"xC\0".iter().try_for_each(|&kind| {
        let mut message = Request::Cast(Spell::Fireball.at(1, 2)).encode();
        message[0] = kind;
        refused(examiner, &format!("a message of type {:?}", char::from(kind)), &message)
    })
}

pub fn ranges(examiner: &mut Examiner) -> Outcome {
    let (size, most) = (lab::BOARD_SIZE, u16::MAX);
    let casts = [[2, size, 0], [2, 0, size], [3, 0, 0], [2, most, 0], [2, 0, 256], [most, 0, 0]];
    casts.into_iter().try_for_each(|numbers @ [spell, x, y]| {
        refused(examiner, &format!("spell {spell} onto {x},{y}"), &encode_cast(numbers))
    })
}

/// The datagram gets an error message, has no effect, and leaves the server running.
fn refused(examiner: &mut Examiner, what: &str, datagram: &[u8]) -> Outcome {
    let mut trial = examiner.game()?;
    trial.cast(Eleonora, Spell::Divination.at(6, 6))?;
    trial.learn_chatter();

    // Three of them would leave too little for the fireball, if they were charged for.
    for _ in 0..if trial.has_players() { 3 } else { 1 } {
        trial.send(Archibald, what, datagram)?;
    }
    trial.cast(Archibald, Spell::Fireball.at(6, 6))?;
    trial.nothing_else()?;
    let error = trial.error_message();
    let error = error.ok_or_else(|| trial.failure("an error message, on stdout or stderr"))?;
    examiner.note_if(error.source == Source::Stdout, "errors go to stdout");
    if trial.has_board() {
        // Ticks may have come too, and each takes one more.
        let least = AFTER_ONE_TICK - 1 - cost(Spell::Fireball);
        while trial
            .unclaimed()
            .any(|entry| entry.source == Source::DatagramTo(Archibald) && entry.bytes.len() == 2)
        {
            let (pebbles, _) = trial.pouch(Archibald)?;
            trial.require(
                pebbles >= least,
                "only the valid cast to be paid for",
                format_args!("pouch {pebbles}"),
            )?;
        }
    }
    Ok(())
}

pub fn four_messages(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    trial.log_in(Archibald)?;
    trial.cast(Archibald, Spell::Summon.at(1, 1))?;
    trial.log_in(Eleonora)?;
    trial.nothing_else()?;
    trial.cast(Eleonora, Spell::Fireball.at(1, 1))?;
    trial.ends()
}
