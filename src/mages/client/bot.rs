//! `--bot`: plays by the strategy, at a person's pace.

use std::io::Write;
use std::time::{Duration, Instant};

use super::knowledge::Knowledge;
use super::link::Link;
use super::strategy;
use super::transcript::{Ended, Transcript};
use crate::mages::protocol::Request;

const PACE: Duration = Duration::from_millis(700);

pub fn play(link: &Link, board_size: u16, out: impl Write) -> Result<(), Ended> {
    let mut transcript = Transcript::new(link, out);
    let mut known = Knowledge::new(board_size);
    transcript.say("waiting for an opponent")?;
    for turn in 0.. {
        let due = Instant::now() + PACE;
        // The first cast follows the first tick at once: each tick without elementals is a loss.
        let waiting = known.pouch.is_none();
        while let Some(reply) = transcript.next_reply(due)? {
            known.hear(reply);
            if waiting {
                break;
            }
        }
        let now = Instant::now();
        let choice = strategy::choose(&known, turn, now, &mut rand::rng());
        if let Some(cast) = choice.filter(|&cast| known.cast(cast, now).is_ok()) {
            transcript.say(format_args!("casting {cast}"))?;
            transcript.send(&Request::Cast(cast).encode())?;
        }
        link.probe_if_silent().map_err(|error| transcript.fail(error))?;
    }
    Ok(())
}
