//! What a player can know of the game from the server's replies.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::answers::{Answers, PATIENCE, Sent};
use crate::mages::board::{FIREBALL_REACH, SIGHT_REACH, around};
use crate::mages::protocol::{Cast, Reply, Seen, Sight, Spell, Square};
use crate::mages::rules;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub seen: Seen,
    /// When the cast that showed this was sent.
    pub when: Instant,
    /// That cast was a fireball.
    pub burnt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hindrance {
    #[error("not enough pebbles")]
    TooPoor,
    /// An answer doesn't say which divination it belongs to, so only one may be under way.
    #[error("the last divination is still under way")]
    StillDivining,
}

pub struct Knowledge {
    pub size: u16,
    pub answers: Answers,
    /// The targets of summons and fireballs that have been neither confirmed nor seen since.
    pub sent: HashSet<Square>,
    sightings: HashMap<Square, Sighting>,
    divining: Option<(Square, Instant)>,
}

impl Knowledge {
    /// `pouch` is known only for a game that the client has started itself.
    pub fn new(size: u16, pouch: Option<u16>) -> Self {
        let answers = Answers::new(pouch);
        Self { size, answers, sent: HashSet::new(), sightings: HashMap::new(), divining: None }
    }

    /// `None` until the game is known to have started.
    pub fn pouch(&self) -> Option<u16> {
        self.answers.pouch
    }

    pub fn sighting(&self, square: Square) -> Option<Sighting> {
        self.sightings.get(&square).copied()
    }

    pub fn count_near(&self, centre: Square, reach: u16, seen: Seen) -> usize {
        let sightings = around(centre, reach, self.size).filter_map(|square| self.sighting(square));
        sightings.filter(|sighting| sighting.seen == seen).count()
    }

    pub fn elementals(&self) -> usize {
        self.count_near(Square::default(), self.size, Seen::Mine)
    }

    /// Says why `cast` shouldn't be sent now.
    pub fn check(&self, cast: Cast, now: Instant) -> Result<(), Hindrance> {
        // A server below stage 4 never sends anything, so a cast may be worth sending even now.
        let Some(pebbles) = self.answers.spendable(now) else {
            return Ok(());
        };
        let is_divining = self.divining.is_some_and(|(_, sent)| now - sent < PATIENCE);
        match cast.spell {
            spell if pebbles < rules::cost(spell).into() => Err(Hindrance::TooPoor),
            Spell::Divination if is_divining => Err(Hindrance::StillDivining),
            _ => Ok(()),
        }
    }

    /// Notes that `cast` has been sent. The sightings change only once it is confirmed.
    pub fn note_cast(&mut self, cast: Cast, now: Instant) {
        match cast.spell {
            _ if !self.is_on_board(cast.at) => {}
            Spell::Divination => self.divining = Some((cast.at, now)),
            Spell::Summon | Spell::Fireball => _ = self.sent.insert(cast.at),
        }
        self.answers.note_cast(cast, now);
    }

    /// Applies the casts that `reply` confirms, and returns a line of the log for each.
    pub fn hear(&mut self, reply: Reply, now: Instant) -> Vec<String> {
        let confirmed = match reply {
            Reply::Pouch(pebbles) => self.answers.hear_pouch(pebbles, now),
            Reply::Sight(sight) => {
                self.see(sight);
                self.answers.hear_sight(now)
            }
            Reply::Won | Reply::Lost => Vec::new(),
        };
        confirmed.into_iter().filter_map(|sent| self.perform(sent)).collect()
    }

    /// Changes the sightings as the cast does, and says what it did.
    pub fn perform(&mut self, (Cast { spell, at }, when): Sent) -> Option<String> {
        match spell {
            _ if !self.is_on_board(at) => None,
            Spell::Divination => None,
            Spell::Summon => {
                let before = self.sighting(at).map(|sighting| sighting.seen);
                self.sent.remove(&at);
                if before != Some(Seen::Theirs) {
                    self.note(at, Sighting { seen: Seen::Mine, when, burnt: false });
                }
                Some(match before {
                    Some(Seen::Empty) => format!("Summoned onto {at}"),
                    None | Some(Seen::Outside) => format!("Summoned onto {at}, if it was free"),
                    Some(_) => format!("Paid, but {at} was last seen taken"),
                })
            }
            Spell::Fireball => {
                let size = self.size;
                let hit = || around(at, FIREBALL_REACH, size);
                let [mine, theirs] = [Seen::Mine, Seen::Theirs]
                    .map(|seen| self.count_near(at, FIREBALL_REACH, seen));
                let unseen = match hit().filter(|&square| self.sighting(square).is_none()).count() {
                    0 => String::new(),
                    count => format!("; {count} of its squares had not been seen"),
                };
                for square in hit() {
                    if self.count_near(square, 0, Seen::Outside) == 0 {
                        self.note(square, Sighting { seen: Seen::Empty, when, burnt: true });
                    }
                }
                let hits = format!("{theirs} of theirs and {mine} of yours");
                Some(format!("Fireball on {at} hit {hits}, as last seen{unseen}"))
            }
        }
    }

    fn is_on_board(&self, square: Square) -> bool {
        square.x.max(square.y) < self.size
    }

    fn see(&mut self, sight: Sight) {
        let Some((centre, when)) = self.divining.take() else {
            return;
        };
        for square in around(centre, SIGHT_REACH, self.size) {
            let row = usize::from(square.y + SIGHT_REACH - centre.y);
            let column = usize::from(square.x + SIGHT_REACH - centre.x);
            self.note(square, Sighting { seen: sight[row][column], when, burnt: false });
        }
    }

    /// Keeps whichever sighting comes from the later cast.
    fn note(&mut self, square: Square, sighting: Sighting) {
        if self.sighting(square).is_none_or(|known| known.when <= sighting.when) {
            self.sightings.insert(square, sighting);
            self.sent.remove(&square);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sight_is_placed_once_and_a_lost_one_is_given_up() {
        let (mut known, now) = (Knowledge::new(8, Some(9)), Instant::now());
        let mut sight = Sight::default();
        sight[1][4] = Seen::Theirs;
        known.note_cast(Spell::Divination.at(0, 0), now);
        let (second, later) = (Spell::Divination.at(4, 4), now + PATIENCE);
        assert_eq!(known.check(second, now), Err(Hindrance::StillDivining));
        assert_eq!(known.check(second, later), Ok(()));
        known.note_cast(second, later);
        known.hear(Reply::Sight(sight), later);
        known.hear(Reply::Sight(Sight::default()), later);
        assert_eq!(known.sighting(Square { x: 6, y: 3 }).unwrap().seen, Seen::Theirs);
    }

    #[test]
    fn a_cast_reserves_its_cost_but_shows_nothing_until_it_is_answered() {
        let (mut known, now) = (Knowledge::new(8, Some(5)), Instant::now());
        let summon = Spell::Summon.at(1, 1);
        known.note_cast(summon, now);
        assert_eq!(known.check(summon, now), Err(Hindrance::TooPoor));
        assert_eq!((known.sent.len(), known.elementals(), known.pouch()), (1, 0, Some(5)));
        assert_eq!(known.hear(Reply::Pouch(2), now), ["Summoned onto 1,1, if it was free"]);
        assert_eq!((known.sent.len(), known.elementals()), (0, 1));
    }
}
