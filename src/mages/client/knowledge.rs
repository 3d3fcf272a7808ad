//! What a player can know of the game from their own casts and the server's replies.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::mages::board::{FIREBALL_REACH, SIGHT_REACH, around};
use crate::mages::protocol::{Cast, Reply, Seen, Sight, Spell, Square};
use crate::mages::rules;

/// After this long, a divination or its answer counts as lost.
const SIGHT_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub seen: Seen,
    pub when: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hindrance {
    #[error("not enough pebbles")]
    TooPoor,
    /// An answer doesn't say which divination it belongs to, so only one may be out at a time.
    #[error("the last divination is still out")]
    StillDivining,
}

pub struct Knowledge {
    pub size: u16,
    /// `None` until the server's first datagram, which is the only sign that the game has begun.
    pub pouch: Option<u16>,
    sightings: HashMap<Square, Sighting>,
    divining: Option<(Square, Instant)>,
}

impl Knowledge {
    pub fn new(size: u16) -> Self {
        Self { size, pouch: None, sightings: HashMap::new(), divining: None }
    }

    pub fn squares(&self) -> impl Iterator<Item = Square> + use<> {
        around(Square::default(), self.size, self.size)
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

    /// Notes what `cast` should do, or says why it shouldn't be sent.
    pub fn cast(&mut self, cast: Cast, now: Instant) -> Result<(), Hindrance> {
        // A server below stage 4 never sends anything, so a cast may be worth sending even now.
        let Some(pouch) = self.pouch else {
            return Ok(());
        };
        let left = pouch.checked_sub(rules::cost(cast.spell)).ok_or(Hindrance::TooPoor)?;
        match cast.spell {
            Spell::Divination if self.divining.is_some_and(|(_, at)| now - at < SIGHT_PATIENCE) => {
                return Err(Hindrance::StillDivining);
            }
            Spell::Divination => self.divining = Some((cast.at, now)),
            Spell::Summon if self.count_near(cast.at, 0, Seen::Theirs) > 0 => {}
            Spell::Summon => self.note(cast.at, Seen::Mine, now),
            Spell::Fireball => around(cast.at, FIREBALL_REACH, self.size)
                .for_each(|square| self.note(square, Seen::Empty, now)),
        }
        self.pouch = Some(left);
        Ok(())
    }

    pub fn hear(&mut self, reply: Reply) {
        match reply {
            Reply::Pouch(pebbles) => self.pouch = Some(pebbles),
            Reply::Sight(sight) => self.see(sight),
            Reply::Won | Reply::Lost => {}
        }
    }

    fn see(&mut self, sight: Sight) {
        let Some((centre, asked)) = self.divining.take() else {
            return;
        };
        for square in around(centre, SIGHT_REACH, self.size) {
            let row = usize::from(square.y + SIGHT_REACH - centre.y);
            let column = usize::from(square.x + SIGHT_REACH - centre.x);
            // A cast that was sent after the divination may have landed after it too.
            if self.sighting(square).is_none_or(|known| known.when <= asked) {
                self.note(square, sight[row][column], asked);
            }
        }
    }

    fn note(&mut self, square: Square, seen: Seen, when: Instant) {
        self.sightings.insert(square, Sighting { seen, when });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sight_is_placed_once_and_a_lost_one_is_given_up() {
        let (mut knowledge, now) = (Knowledge::new(8), Instant::now());
        let mut sight = Sight::default();
        sight[1][4] = Seen::Theirs;
        knowledge.hear(Reply::Pouch(9));
        knowledge.cast(Spell::Divination.at(0, 0), now).unwrap();
        let second = Spell::Divination.at(4, 4);
        assert_eq!(knowledge.cast(second, now), Err(Hindrance::StillDivining));
        knowledge.cast(second, now + SIGHT_PATIENCE).unwrap();
        knowledge.hear(Reply::Sight(sight));
        knowledge.hear(Reply::Sight(Sight::default()));
        assert_eq!(knowledge.sighting(Square { x: 6, y: 3 }).unwrap().seen, Seen::Theirs);
        assert_eq!(knowledge.pouch, Some(7));
    }
}
