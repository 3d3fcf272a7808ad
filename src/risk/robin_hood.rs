//! The signals, and the thefts that they call for.
//!
//! A theft may have to wait for a move, so it has a thread of its own. The thread that receives
//! the signals is then always free to see SIGTERM.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use rand::Rng;
use rand::seq::IteratorRandom;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::event::Event;
use super::game::{Game, Interruption};
use crate::edge::stop::Stopped;
use crate::sync::EventCount;
use crate::sync::territory::Thief;

/// Thefts that were called for.
#[derive(Default)]
pub struct Calls {
    made: AtomicU64,
    closed: AtomicBool,
    changed: EventCount,
}

impl Calls {
    pub fn make(&self) {
        // Ordering: the count carries no data.
        self.made.fetch_add(1, Relaxed);
        self.changed.notify_one();
    }

    pub fn close(&self) {
        // Ordering: Release pairs with `wait_for_more_than`, so that no earlier call is missed.
        self.closed.store(true, Release);
        self.changed.notify_one();
    }

    /// False if the calls were closed at that number.
    fn wait_for_more_than(&self, answered: u64) -> bool {
        self.changed.wait_until(|| {
            let closed = self.closed.load(Acquire);
            let more = self.made.load(Relaxed) > answered;
            (more || closed).then_some(more)
        })
    }
}

pub fn listen(game: &Game, mut signals: Signals) {
    for signal in &mut signals {
        match signal {
            SIGINT => game.calls.make(),
            _ => game.interrupt(Interruption::Sigterm),
        }
    }
}

pub fn rob(game: &Game, mut thief: Thief, mut rng: impl Rng) -> Result<(), Stopped> {
    for _ in (0..).take_while(|&answered| game.calls.wait_for_more_than(answered)) {
        let chosen = game.print(|output| {
            let owners = game.graph.fields().zip(output.scanner.snapshot());
            Ok(owners.filter_map(|(field, owner)| owner.and(Some(field))).choose(&mut rng))
        })?;
        let theft = chosen.map(|field| (thief.begin(field), field));
        game.stop.check()?;
        // The field may have changed hands, but only this thread can make it neutral.
        let event = match theft.and_then(|(theft, field)| Some((theft.commit()?, field))) {
            Some((victim, field)) => {
                game.score(victim, -1);
                Event::Robbed(victim, field)
            }
            None => Event::NothingToTake,
        };
        game.print(|output| output.event(event).and_then(|()| output.board()))?;
    }
    Ok(())
}
