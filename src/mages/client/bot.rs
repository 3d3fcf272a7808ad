//! `--bot`: plays by the strategy, at a person's pace.

use std::time::{Duration, Instant};

use super::knowledge::Knowledge;
use super::link::Link;
use super::stalemate::{self, Stalemate};
use super::strategy;
use super::transcript::{Ended, Transcript};
use crate::mages::protocol::{Reply, Request};
use crate::terminal::streams::Streams;

const PACE: Duration = Duration::from_millis(700);

pub fn play(link: &Link, known: Knowledge, streams: &Streams) -> Result<(), Ended> {
    let mut transcript = Transcript::new(link, known, streams);
    transcript.say("waiting for an opponent")?;
    let mut stalemate = Stalemate::default();
    for turn in 0.. {
        let due = Instant::now() + PACE;
        // The first cast follows the first tick at once: each tick without elementals is a loss.
        let waiting = transcript.known.pouch().is_none();
        while let Some(reply) = transcript.next_reply(due)? {
            if let Reply::Pouch(pouch) = reply {
                stalemate.hear_pouch(pouch);
            }
            if waiting {
                break;
            }
        }
        let (known, now) = (&transcript.known, Instant::now());
        if known.answers.awaited() == 0
            && let Some(cast) = strategy::choose(known, turn, now, &mut rand::rng())
            && known.check(cast, now).is_ok()
        {
            transcript.say(format_args!("casting {cast}"))?;
            transcript.send(&Request::Cast(cast).encode())?;
            // An income can hide a payment, so the bot plans as if every cast works.
            transcript.known.perform((cast, now));
            stalemate.note_cast();
        } else if stalemate.note_idle_turn() {
            transcript.warn(stalemate::ADVICE);
        }
    }
    Ok(())
}
