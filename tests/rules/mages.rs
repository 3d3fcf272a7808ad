//! The board and the judge, against a map of elementals and plain integers.

use std::collections::HashMap;

use lockfree_games::mages::board::Board;
use lockfree_games::mages::protocol::{Seen, Spell};
use lockfree_games::mages::rules;
use lockfree_games::sync::pouches::Side;
use proptest::collection::vec;
use proptest::prelude::*;

proptest! {
    #[test]
    fn spells_do_what_the_statement_says(
        size in prop_oneof![1..=9u16, Just(64)],
        casts in vec((0..2usize, 0..6usize, 0..64u16, 0..64u16), 0..100),
    ) {
        let (mut board, mut model) = (Board::new(size), HashMap::new());
        for (side, spell, x, y) in casts {
            let spell = [Spell::Divination, Spell::Fireball].get(spell).unwrap_or(&Spell::Summon);
            let (side, cast) = (Side::BOTH[side], spell.at(x % size, y % size));
            let (x, y, before) = (i32::from(cast.at.x), i32::from(cast.at.y), model.len());
            match spell {
                Spell::Divination => {}
                Spell::Summon => _ = model.entry((x, y)).or_insert(side),
                Spell::Fireball => model.retain(|at, _| (at.0 - x).abs() > 1 || (at.1 - y).abs() > 1),
            }
            let after = board.after(side, cast);
            prop_assert_eq!(after.is_some(), model.len() != before);
            board = after.unwrap_or(board);

            let seen = |x, y| match model.get(&(x, y)) {
                Some(&owner) if owner == side => Seen::Mine,
                Some(_) => Seen::Theirs,
                None if x.min(y) < 0 || x.max(y) >= size.into() => Seen::Outside,
                None => Seen::Empty,
            };
            let steps = [-2, -1, 0, 1, 2];
            prop_assert_eq!(board.divine(side, cast.at), steps.map(|dy| steps.map(|dx| seen(x + dx, y + dy))));
            prop_assert_eq!(board.owner(cast.at), model.get(&(x, y)).copied());
            prop_assert_eq!(board.elementals(side), model.values().filter(|&&owner| owner == side).count());
        }
    }

    #[test]
    fn a_tick_does_what_the_statement_says(
        pouches in prop::array::uniform2(prop_oneof![0..3u16, 65_530..=u16::MAX]),
        elementals in prop::array::uniform2(prop_oneof![0..4usize, 0..=4096usize]),
    ) {
        let change = elementals.map(|count| count as i32 / 2 - 1);
        let after = [0, 1].map(|i| (i32::from(pouches[i]) + change[i]).clamp(0, 65_535) as u16);
        let winner = match [0, 1].map(|i| after[i] == 0 && change[i] < 0) {
            [_, true] => Some(Side::First),
            [true, false] => Some(Side::Second),
            [false, false] => None,
        };
        let ledger = rules::tick(pouches, elementals.map(rules::income));
        prop_assert_eq!((ledger.balances, ledger.winner), (after, winner));
    }
}
