//! Moves and thefts on any graph, against a list of owners.

use std::collections::BTreeSet;

use lockfree_games::risk::shape::Shape;
use lockfree_games::sync::territory::{Field, Graph, Illegal, PlayerId, Territory};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// Any undirected graph whose last field has a neighbour. Other fields may have none.
pub fn lists() -> impl Strategy<Value = Vec<BTreeSet<u32>>> {
    (3..25u32, vec(any::<(u32, u32)>(), 0..40)).prop_map(|(count, links)| {
        let mut lists = vec![BTreeSet::new(); count as usize];
        for (a, b) in links.into_iter().map(|(a, b)| (a % count, b % count)).chain([(1, count - 1)])
        {
            if a != b {
                lists[a as usize].insert(b);
                lists[b as usize].insert(a);
            }
        }
        lists
    })
}

proptest! {
    #[test]
    fn moves_and_thefts_do_what_the_statement_says(
        lists in lists(),
        turns in vec((0..4usize, any::<u32>()), 0..200),
    ) {
        let mut owners = vec![None; lists.len()];
        let start = [0, 1, 2].map(|id| (Field(id.into()), PlayerId::new(id)));
        start.iter().for_each(|&(field, player)| owners[field.index()] = Some(player));
        let Territory { mut players, mut thief, mut scanner, .. } =
            Territory::new(Graph::new(lists.clone()).unwrap(), 3, start);
        for (who, field) in turns {
            let (field, before) = (Field(field % lists.len() as u32), owners.clone());
            let snapshot = scanner.snapshot();
            if let Some(player) = players.get_mut(who) {
                let owns = |field: &u32| before[*field as usize] == Some(player.id());
                let expected = match (owns(&field.0), lists[field.index()].iter().any(owns)) {
                    (true, _) => Err(Illegal::AlreadyOwned),
                    (false, true) => Ok(owners[field.index()].replace(player.id())),
                    (false, false) => Err(Illegal::NotAdjacent),
                };
                prop_assert_eq!(player.capture(field), expected);
            } else {
                prop_assert_eq!(thief.steal(field), owners[field.index()].take());
            }
            prop_assert!(snapshot.eq(before));
        }
        prop_assert!(scanner.snapshot().eq(owners));
    }

    #[test]
    fn a_random_board_is_connected(count in 2..200u32, seed: u64) {
        let graph = Shape::Random(count).graph(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let (mut reached, mut frontier) = (BTreeSet::from([Field(0)]), vec![Field(0)]);
        while let Some(field) = frontier.pop() {
            frontier.extend(graph.neighbours(field).iter().filter(|&&next| reached.insert(next)));
        }
        prop_assert_eq!(reached.len(), count as usize);
    }
}
