//! Finds the stage that a server has reached.

use std::io;
use std::str::FromStr;
use std::time::Instant;

use super::attempt::{Attempt, Server};
use super::failure::{Failure, Outcome};
use super::lines::Line;
use super::play::DELAY;
use super::record::Source;
use super::seat::Seat::{self, Archibald};
use super::trial::Trial;
use crate::mages::protocol::{Cast, Spell, Square};
use crate::mages::rules::lab;

/// The one cast that reads the same in both byte orders.
const CAST: Cast = Cast { spell: Spell::Divination, at: Square { x: 0, y: 0 } };

/// The value of `--stage`.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    Given(u8),
    Auto,
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(stage @ 1..=4) => Ok(Self::Given(stage)),
            _ if text == "auto" => Ok(Self::Auto),
            _ => Err(format!("{} is not in 1..=4, and is not auto", text.escape_debug())),
        }
    }
}

/// The server's stage, or `None` if it prints no cast in two tries.
pub fn find(server: &Server) -> io::Result<Option<u8>> {
    let attempt = Attempt::new(server, 1);
    match probe(&attempt).or_else(|_| probe(&attempt)) {
        Err(Failure::CannotRun(error)) => Err(error),
        found => Ok(found.ok()),
    }
}

/// Tells the stage by what each one adds: familiars, then logins and names, then ticks.
fn probe(attempt: &Attempt) -> Outcome<u8> {
    let mut game = Trial::start(attempt)?;
    Seat::PLAYERS.into_iter().try_for_each(|seat| game.send_login(seat, &seat.to_string()))?;
    game.send_cast(Archibald, CAST)?;
    let printed = wait_for_cast(&mut game);
    // The replies to the cast have come by now, so any later datagram is the judge's.
    let replied = Instant::now();
    if game
        .expect("a tick", |e| matches!(e.source, Source::DatagramTo(_)) && e.at > replied)
        .is_ok()
    {
        return Ok(4);
    }
    printed?;
    let is_named = last_index(&game, Line::cast(Some(Archibald), CAST)).is_some();
    if is_named { Ok(3) } else { stage_without_name(attempt) }
}

/// Stage 1 or 2 if the server casts a spell before any login, and else stage 3.
fn stage_without_name(attempt: &Attempt) -> Outcome<u8> {
    let mut trial = Trial::start(attempt)?;
    trial.send_cast(Archibald, CAST)?;
    trial.send_login(Archibald, "Archibald")?;
    if wait_for_cast(&mut trial).is_err() {
        return Ok(3);
    }
    // While a familiar waits out its delay, the login overtakes the cast.
    let welcome = last_index(&trial, Line::login(Archibald));
    if welcome.is_some() && welcome < last_index(&trial, Line::cast(None::<Seat>, CAST)) {
        return Ok(2);
    }
    // Familiars without a delay still show as threads. So do a language's own threads, so a server
    // that ends after four messages is at stage 1 however many it has.
    let has_threads = trial.process.session().threads().0.len() > lab::THREAD_COUNT.into();
    (0..2).try_for_each(|_| trial.send_login(Archibald, "Archibald"))?;
    Ok(if has_threads && trial.ends().is_err() { 2 } else { 1 })
}

/// Waits for the line of [`CAST`]. The first such line may be a log of the datagram, so this also
/// gives a familiar time to print its own.
fn wait_for_cast(trial: &mut Trial) -> Outcome {
    trial.line_in_any_wording(Line::cast(None::<Seat>, CAST))?;
    trial.pause(DELAY * 3)
}

/// Where `line` last stands in the server's output, in any wording.
fn last_index(trial: &Trial, line: Line) -> Option<usize> {
    trial.record.entries.iter().rposition(|entry| line.form_in(entry).is_some())
}
