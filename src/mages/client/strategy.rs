//! What the bot casts.

use std::time::Instant;

use rand::Rng;
use rand::seq::SliceRandom;

use super::knowledge::Knowledge;
use crate::mages::board::{FIREBALL_REACH, SIGHT_REACH, around};
use crate::mages::protocol::{Cast, Seen, Spell, Square};
use crate::mages::rules::cost;

/// The fewest elementals that earn anything.
const EARNING: usize = 4;

/// Builds an income first, then looks around, and burns clusters that it finds on the way.
pub fn choose(known: &Knowledge, turn: u64, now: Instant, rng: &mut impl Rng) -> Option<Cast> {
    let pouch = usize::from(known.pouch()?);
    let mine = known.elementals();
    let price = |spell| usize::from(cost(spell));
    let mut squares: Vec<_> = around(Square::default(), known.size, known.size).collect();
    squares.shuffle(rng);
    let squares = || squares.iter().copied();

    // Elementals this far apart never die in the same fireball.
    let crowding = |&at: &_| known.count_near(at, 2 * FIREBALL_REACH, Seen::Mine);
    let free = |&at: &_| known.sighting(at).is_none_or(|sighting| sighting.seen == Seen::Empty);
    let summon = (squares().filter(free).min_by_key(crowding))
        .filter(|_| pouch >= price(Spell::Summon))
        .map(|at| Cast { spell: Spell::Summon, at });
    if mine < EARNING {
        return summon;
    }

    let gain = |at| {
        let hit = |seen| known.count_near(at, FIREBALL_REACH, seen) as isize;
        hit(Seen::Theirs) - hit(Seen::Mine)
    };
    let worth_it = if pouch >= 4 * price(Spell::Fireball) { 1 } else { 2 };
    if let Some(at) = squares().max_by_key(|&at| gain(at)).filter(|&at| gain(at) >= worth_it) {
        return (pouch >= price(Spell::Fireball)).then_some(Cast { spell: Spell::Fireball, at });
    }

    if turn.is_multiple_of(3) && pouch > price(Spell::Summon) {
        let age = |at| known.sighting(at).map_or(60, |sighting| (now - sighting.when).as_secs());
        let ignorance = |&at: &_| around(at, SIGHT_REACH, known.size).map(age).sum::<u64>();
        return squares().max_by_key(ignorance).map(|at| Cast { spell: Spell::Divination, at });
    }
    summon
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mages::protocol::{Reply, Sight};

    fn casts(known: &mut Knowledge, turns: u64) -> Vec<Cast> {
        let now = Instant::now();
        let play = |turn| {
            let cast = choose(known, turn, now, &mut rand::rng())?;
            known.check(cast, now).ok()?;
            known.note_cast(cast, now);
            known.hear(Reply::Pouch(known.pouch()? - cost(cast.spell)), now);
            known.answers.close();
            Some(cast)
        };
        (1..=turns).filter_map(play).collect()
    }

    #[test]
    fn with_the_labs_pouch_it_stops_its_losses_with_one_elemental_to_spare() {
        let mut known = Knowledge::new(8, Some(9));
        assert_eq!(casts(&mut known, 20).len(), 3);
        assert_eq!((known.elementals(), known.pouch()), (3, Some(0)));
    }

    #[test]
    fn it_burns_a_cluster_that_it_has_seen() {
        let (mut known, now) = (Knowledge::new(8, Some(10)), Instant::now());
        known.note_cast(Spell::Divination.at(2, 2), now);
        let mut sight = Sight::default();
        sight[0] = [Seen::Mine; 5];
        (sight[2][2], sight[4][4]) = (Seen::Theirs, Seen::Theirs);
        known.hear(Reply::Sight(sight), now);
        known.hear(Reply::Pouch(9), now);
        assert_eq!(casts(&mut known, 1), [Spell::Fireball.at(3, 3)]);
    }
}
