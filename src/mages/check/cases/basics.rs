//! The least that every other case needs, with the usual reasons for its absence.

use super::Examiner;
use crate::mages::check::failure::Failure;
use crate::mages::check::play::{AFTER_ONE_TICK, NO_HTONS};
use crate::mages::check::record::{Entry, Source};
use crate::mages::check::seat::Seat::Archibald;
use crate::mages::check::trial::{Outcome, Trial};
use crate::mages::protocol::{Spell, encode_cast};

pub fn run(examiner: &mut Examiner) -> Outcome {
    let mut trial = examiner.start()?;
    trial.log_in(Archibald).map_err(|failure| misprinted(&trial, failure))?;

    let mut trial = examiner.game()?;
    if let Err(failure) = trial.cast(Archibald, Spell::Summon.at(2, 3)) {
        return Err(if reads_swapped_casts(examiner).is_ok() {
            failure.because("casts are read in host byte order: convert each number with ntohs")
        } else {
            misprinted(&trial, failure)
        });
    }
    if trial.has_board() {
        let (pebbles, _) = trial.pouch(Archibald)?;
        let swapped = (1..=AFTER_ONE_TICK + 1).contains(&pebbles.swap_bytes());
        (trial.require(!swapped, "a pouch of at most 10", format_args!("a pouch of {pebbles}")))
            .map_err(|f| f.because(NO_HTONS))?;
    }
    Ok(())
}

fn reads_swapped_casts(examiner: &Examiner) -> Outcome {
    let mut trial = examiner.game()?;
    trial.send(Archibald, "a swapped cast", &encode_cast([1, 2, 3].map(u16::swap_bytes)))?;
    trial.expect("its line", |entry| entry.is_game_line() && entry.text().contains("2,3")).map(drop)
}

fn misprinted(trial: &Trial, failure: Failure) -> Failure {
    let bracketed = |entry: &Entry| entry.is_game_line() && entry.text().contains('<');
    let on_stderr = |entry: &Entry| {
        entry.source == Source::Stderr
            && Entry { source: Source::Stdout, ..entry.clone() }.is_game_line()
    };
    if trial.unclaimed().any(bracketed) {
        failure.because("the statement's angle brackets mark a value, and are not to be printed")
    } else if trial.unclaimed().any(on_stderr) {
        failure.because("the game's lines go to stderr, and belong on stdout")
    } else {
        failure
    }
}
