//! Stage 1: the lines, and the datagrams that are errors.
//!
//! A server at stage 1 or 2 may end after four datagrams, so here none gets more than three.

use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::{Explain, Outcome};
use crate::mages::check::lines::{Kind, Line};
use crate::mages::check::play::{self, AFTER_ONE_TICK};
use crate::mages::check::record::Source;
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora, Mallory};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::{REQUEST_LEN, Request, Spell};
use crate::mages::rules::{cost, lab};

const TOO_LONG: &str = "recvfrom cuts a longer datagram down to its buffer, so it looks like 16 \
                        bytes: receive into 17 bytes or more, or pass MSG_TRUNC";
const TOO_SHORT: &str = "a short datagram is accepted: compare what recvfrom returns with 16";
const BAD_TYPE: &str = "an unknown type is accepted: only 'l', 'c' and 'q' are types";
const BAD_NUMBER: &str = "a number out of range is accepted: after ntohs, require spell < 3, \
                          X < BOARD_SIZE and Y < BOARD_SIZE";
const GIVES_UP: &str = "a bad datagram ends the server: print an error and continue, without exit";

/// A valid cast, which the cases below spoil in one way each.
const FIREBALL: [u16; 3] = [Spell::Fireball as u16, 1, 2];

pub fn lines(attempt: &Attempt) -> Outcome {
    let mut trial = attempt.game()?;
    let casts = [Spell::Divination.at(0, 7), Spell::Summon.at(7, 0), Spell::Fireball.at(4, 5)];
    for (seat, cast) in [Archibald, Eleonora, Archibald].into_iter().zip(casts) {
        trial.make_room(1)?;
        trial.cast(seat, cast)?;
    }
    trial.nothing_else()?;
    if !trial.has_players() {
        let mut trial = Trial::start(attempt)?;
        trial.send_quit(Archibald)?;
        trial.line(Line::quit(None::<Seat>)).hint("print the [Quit] line when byte 0 is 'q'")?;
        trial.log_in(Eleonora)?;
    }
    Ok(())
}

pub fn names(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    let long = "Bartholomew XI";
    for (seat, name) in [(Archibald, long), (Eleonora, "E")] {
        let mut login = play::login(name);
        login[1] = 0xaa;
        trial.send(seat, format_args!("login as {name}, with 0xaa as the padding byte"), &login)?;
        trial.line(Line::login(name))?;
    }
    if trial.has_players() {
        let cast = Spell::Divination.at(1, 1);
        trial.send_cast(Archibald, cast)?;
        trial.line(trial.cast_line(long, cast))?;
    }
    Ok(())
}

pub fn sizes(attempt: &Attempt) -> Outcome {
    let resized = |message: [u8; REQUEST_LEN], size| {
        let mut datagram = message.to_vec();
        datagram.resize(size, 0);
        datagram
    };
    let cause = |size| if size > REQUEST_LEN { TOO_LONG } else { TOO_SHORT };
    for size in [17, 15, 0, 1000] {
        let what = format!("a valid cast, but in {size} bytes");
        refused(attempt, &what, cause(size), |trial| resized(trial.encode_cast(FIREBALL), size))?;
    }
    refused(attempt, "a quit, but in 17 bytes", TOO_LONG, |_| resized(Request::Quit.encode(), 17))?;

    for size in [17, 15] {
        let mut trial = Trial::start(attempt)?;
        let what = format!("a valid login, but in {size} bytes");
        trial.send(Mallory, what, &resized(play::login("Mallory"), size))?;
        trial.log_in(Archibald)?;
        trial.nothing_else().because(cause(size))?;
    }
    Ok(())
}

pub fn types(attempt: &Attempt) -> Outcome {
    b"xC\0".iter().try_for_each(|&kind| {
        let what = format!("a message of type {:?}", char::from(kind));
        refused(attempt, &what, BAD_TYPE, |t| [&[kind], &t.encode_cast(FIREBALL)[1..]].concat())
    })
}

pub fn ranges(attempt: &Attempt) -> Outcome {
    let (size, most) = (lab::BOARD_SIZE, u16::MAX);
    let casts = [[2, size, 0], [2, 0, size], [3, 0, 0], [2, most, 0], [2, 0, 256], [most, 0, 0]];
    casts.into_iter().try_for_each(|numbers @ [spell, x, y]| {
        let what = format!("spell {spell} onto {x},{y}");
        refused(attempt, &what, BAD_NUMBER, |trial| trial.encode_cast(numbers).into())
    })?;
    if !has_room_for_refusals(attempt) {
        // Only this shows whether a bad cast is charged for. The server's limit will block it.
        let datagram = |trial: &Trial| trial.encode_cast(casts[0]).into();
        refused_between_casts(attempt, "a cast outside the board", BAD_NUMBER, datagram)?;
    }
    Ok(())
}

/// Whether the server takes all the messages of `refused_between_casts`.
fn has_room_for_refusals(attempt: &Attempt) -> bool {
    let messages = if attempt.stage >= 3 { 5 } else { 3 };
    attempt.room_for(messages) == messages
}

/// The datagram gets an error message, has no effect, and leaves the server running.
fn refused(
    attempt: &Attempt,
    what: &str,
    cause_if_accepted: &str,
    datagram: impl Fn(&Trial) -> Vec<u8>,
) -> Outcome {
    if has_room_for_refusals(attempt) {
        return refused_between_casts(attempt, what, cause_if_accepted, datagram);
    }
    let mut trial = attempt.game()?;
    trial.set_other_lines_aside();
    trial.send(Archibald, what, &datagram(&trial))?;
    trial.pause(play::DELAY * 2)?;
    let expected = "an error message for the bad datagram";
    trial.ensure(trial.unclaimed_lines().count() == 0, expected).because(cause_if_accepted)?;
    trial.ensure(trial.exit.is_none(), "the server still running").because(GIVES_UP)?;
    trial.error_message(expected).map(drop)
}

/// The valid casts show that the server plays on, and what the bad datagram has cost.
fn refused_between_casts(
    attempt: &Attempt,
    what: &str,
    cause_if_accepted: &str,
    datagram: impl Fn(&Trial) -> Vec<u8>,
) -> Outcome {
    let mut trial = attempt.game()?;
    trial.cast(Eleonora, Spell::Divination.at(6, 6))?;
    trial.set_other_lines_aside();

    // Three of them would leave too little for the fireball, if they were charged for.
    for _ in 0..if trial.has_players() { 3 } else { 1 } {
        trial.send(Archibald, what, &datagram(&trial))?;
    }
    let fireball = Spell::Fireball.at(6, 6);
    trial.send_cast(Archibald, fireball)?;
    // Any line of the game, or the end, shows that the server has got past the bad datagrams.
    let handled = |trial: &Trial| trial.unclaimed_lines().count() > 0 || trial.exit.is_some();
    trial.wait_until("the line of the valid cast", handled)?;
    trial.pause(play::DELAY * 3 / 2)?;
    let valid = trial.cast_line(Archibald, fireball);
    let is_stray = |entry| match trial.wording().kind_of(entry) {
        Some(Kind::Cast) => !entry.words.windows(2).any(|pair| pair == ["6", "6"]),
        kind => kind.is_some_and(|kind| kind != Kind::TeeHee),
    };
    if let Some(stray) = trial.unclaimed().find(|&entry| is_stray(entry)) {
        let finding = trial.mismatch("an error message for the bad datagram", stray.describe());
        return Err(finding.because(cause_if_accepted).into());
    }
    let gave_up = trial.exit.is_some() && trial.unclaimed_lines().count() == 0;
    trial.ensure(!gave_up, "the server still running").because(GIVES_UP)?;
    trial.line(valid)?;
    trial.nothing_else()?;

    let stream = trial.error_message("an error message, on stdout or stderr")?;
    attempt.note_if(stream == Source::Stdout, "errors go to stdout");
    // Two ticks may have come too, and each takes one more.
    let least = AFTER_ONE_TICK - 1 - cost(Spell::Fireball);
    while trial.has_board() && trial.unclaimed().any(|entry| entry.is_datagram(Archibald, 2)) {
        let pebbles = trial.pouch(Archibald)?;
        let expected = "only the valid cast to be paid for";
        trial.require(pebbles >= least, expected, format_args!("pouch {pebbles}"))?;
    }
    Ok(())
}

pub fn four_messages(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    trial.log_in(Archibald)?;
    trial.cast(Archibald, Spell::Summon.at(1, 1))?;
    trial.log_in(Eleonora)?;
    trial.nothing_else()?;
    trial.cast(Eleonora, Spell::Fireball.at(1, 1))?;
    trial.ends()
}
