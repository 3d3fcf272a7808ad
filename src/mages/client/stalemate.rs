//! Notices that the bot can do nothing more to end the game.

use crate::mages::rules::lab;

/// An idle opponent with the lab's pouch has lost after this many ticks.
const TICKS: u32 = lab::PEBBLES as u32;
/// The strategy has considered every spell twice in this many turns.
const TURNS: u32 = 6;

pub const ADVICE: &str = "The bot has nothing left to cast, and its pouch no longer changes. If the \
     opponent is stuck too, as a second bot would be, the game never ends. A larger --pebbles on the \
     server avoids that.";

/// Counts from the last cast or change of the pouch.
#[derive(Default)]
pub struct Stalemate {
    pouch: u16,
    ticks: u32,
    turns: u32,
    is_reported: bool,
}

impl Stalemate {
    pub fn hear_pouch(&mut self, pouch: u16) {
        if pouch == self.pouch {
            self.ticks = self.ticks.saturating_add(1);
        } else {
            *self = Self { pouch, ..Self::default() };
        }
    }

    pub fn note_cast(&mut self) {
        *self = Self { pouch: self.pouch, ..Self::default() };
    }

    /// Notes a turn without a cast. Returns `true` once for each stalemate.
    pub fn note_idle_turn(&mut self) -> bool {
        self.turns = self.turns.saturating_add(1);
        let is_new = !self.is_reported && self.ticks >= TICKS && self.turns >= TURNS;
        self.is_reported |= is_new;
        is_new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The turns that report a stalemate, in a game with one tick per turn and no cast.
    fn reports(pouches: impl Iterator<Item = u16>) -> Vec<usize> {
        let mut stalemate = Stalemate::default();
        let is_reported = |&(_, pouch): &_| {
            stalemate.hear_pouch(pouch);
            stalemate.note_idle_turn()
        };
        pouches.enumerate().filter(is_reported).map(|(turn, _)| turn).collect()
    }

    #[test]
    fn only_a_pouch_that_stands_still_is_reported_and_only_once() {
        assert_eq!(reports([2; 50].into_iter()), [10]);
        assert_eq!(reports((0..50).rev()), []);
    }
}
