//! Players' names, the starting position and giving up.

use rand::{Rng, RngExt};

use crate::sync::territory::{Field, Graph, PlayerId};

pub const MAX_PLAYERS: u8 = 26;

/// A player's name, or `-` for nobody.
pub fn letter(owner: impl Into<Option<PlayerId>>) -> char {
    owner.into().map_or('-', |player| char::from(b'A' + player.index() as u8))
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "too few fields: {needed} players need a starting field each, and the board has {free} free"
)]
pub struct TooFewFields {
    needed: usize,
    free: usize,
}

/// Adds a random free field to `owned` for each player who has none.
pub fn place_players(
    graph: &Graph,
    players: u8,
    owned: &mut Vec<(Field, PlayerId)>,
    rng: &mut impl Rng,
) -> Result<(), TooFewFields> {
    let mut taken = vec![false; graph.fields().len()];
    let mut placed = vec![false; players.into()];
    for (field, owner) in owned.iter() {
        (taken[field.index()], placed[owner.index()]) = (true, true);
    }
    let unplaced: Vec<_> =
        (0..players).map(PlayerId::new).filter(|id| !placed[id.index()]).collect();
    let mut free: Vec<_> = graph.fields().filter(|field| !taken[field.index()]).collect();
    if free.len() < unplaced.len() {
        return Err(TooFewFields { needed: unplaced.len(), free: free.len() });
    }
    for player in unplaced {
        owned.push((free.swap_remove(rng.random_range(0..free.len())), player));
    }
    Ok(())
}

/// A player's next target: any field of the board, each equally likely.
pub fn pick(graph: &Graph, rng: &mut impl Rng) -> Field {
    Field(rng.random_range(0..graph.field_count()))
}

/// Whether some player owns a neighbour of a field that is not its own.
pub fn has_legal_move(graph: &Graph, owners: &[Option<PlayerId>]) -> bool {
    let mut owned = graph.fields().zip(owners).filter(|(_, owner)| owner.is_some());
    owned.any(|(field, owner)| graph.neighbours(field).iter().any(|n| owners[n.index()] != *owner))
}

/// Counts illegal moves in a row, up to the lab's `FRUSTRATION_LIMIT`.
pub struct Frustration {
    limit: u32,
    in_a_row: u32,
}

impl Frustration {
    pub fn new(limit: u32) -> Self {
        Self { limit, in_a_row: 0 }
    }

    /// Records a move, and says whether the player now gives up.
    pub fn gives_up_after(&mut self, legal: bool) -> bool {
        self.in_a_row = if legal { 0 } else { self.in_a_row + 1 };
        self.in_a_row >= self.limit
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    fn islands(count: usize) -> (Graph, Xoshiro256PlusPlus) {
        (Graph::new(vec![[]; count]).unwrap(), SeedableRng::seed_from_u64(1))
    }

    #[test]
    fn a_legal_move_resets_the_frustration() {
        let mut frustration = Frustration::new(3);
        let gave_up =
            [false, false, true, false, false, false].map(|m| frustration.gives_up_after(m));
        assert_eq!(gave_up, [false, false, false, false, false, true]);
    }

    #[test]
    fn the_pick_reaches_every_field() {
        let (graph, mut rng) = islands(300);
        let picked: HashSet<_> = (0..10_000).map(|_| pick(&graph, &mut rng)).collect();
        assert_eq!(picked, graph.fields().collect());
    }

    #[test]
    fn players_start_on_different_fields_and_keep_given_ones() {
        let (graph, mut rng) = islands(26);
        let mut owned = vec![(Field(7), PlayerId::new(3))];
        place_players(&graph, 26, &mut owned, &mut rng).unwrap();
        assert_eq!(owned[0], (Field(7), PlayerId::new(3)));
        let (fields, players): (HashSet<_>, HashSet<_>) = owned.iter().copied().unzip();
        assert_eq!((owned.len(), fields.len(), players.len()), (26, 26, 26));
    }

    #[test]
    fn one_field_is_too_few_for_two() {
        let (graph, mut rng) = islands(1);
        let placed = place_players(&graph, 2, &mut Vec::new(), &mut rng);
        assert_eq!(placed, Err(TooFewFields { needed: 2, free: 1 }));
    }
}
