//! The board as a plain value. A spell makes a new one.

use std::ops::Range;

use super::protocol::{Cast, SIGHT_SIDE, Seen, Sight, Spell, Square};
use crate::sync::pouches::Side;

pub const SIGHT_REACH: u16 = SIGHT_SIDE as u16 / 2;
pub const FIREBALL_REACH: u16 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Board {
    size: u16,
    /// Row by row.
    squares: Box<[Option<Side>]>,
}

impl Board {
    pub fn new(size: u16) -> Self {
        Self { size, squares: vec![None; usize::from(size).pow(2)].into() }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Option<Side>]> {
        self.squares.chunks(self.size.into())
    }

    pub fn elementals(&self, side: Side) -> usize {
        self.squares.iter().filter(|&&square| square == Some(side)).count()
    }

    pub fn divine(&self, caster: Side, at: Square) -> Sight {
        let mut sight = [[Seen::Outside; SIGHT_SIDE]; SIGHT_SIDE];
        for square in around(at, SIGHT_REACH, self.size) {
            let (row, column) = place_in_sight(at, square);
            sight[row][column] = match self.squares[self.index(square)] {
                None => Seen::Empty,
                Some(owner) if owner == caster => Seen::Mine,
                Some(_) => Seen::Theirs,
            };
        }
        sight
    }

    /// The board after `cast`, or `None` if the cast changes nothing.
    pub fn after(&self, caster: Side, cast: Cast) -> Option<Self> {
        (self.effect(cast) != 0).then(|| {
            let mut board = self.clone();
            board.apply(caster, cast);
            board
        })
    }

    /// How many elementals `cast` would add or, if negative, destroy.
    pub fn effect(&self, cast: Cast) -> i8 {
        let taken = |&square: &Square| self.squares[self.index(square)].is_some();
        match cast.spell {
            Spell::Divination => 0,
            Spell::Summon => (!taken(&cast.at)).into(),
            Spell::Fireball => {
                -(around(cast.at, FIREBALL_REACH, self.size).filter(taken).count() as i8)
            }
        }
    }

    pub fn apply(&mut self, caster: Side, cast: Cast) {
        match cast.spell {
            Spell::Divination => {}
            Spell::Summon => _ = self.squares[self.index(cast.at)].get_or_insert(caster),
            Spell::Fireball => around(cast.at, FIREBALL_REACH, self.size)
                .for_each(|square| self.squares[self.index(square)] = None),
        }
    }

    fn index(&self, square: Square) -> usize {
        usize::from(square.y) * usize::from(self.size) + usize::from(square.x)
    }
}

/// The squares of the board within `reach` of `centre`, row by row.
pub fn around(centre: Square, reach: u16, board_size: u16) -> impl Iterator<Item = Square> {
    let span = move |middle: u16| -> Range<u16> {
        middle.saturating_sub(reach)..(middle + reach + 1).min(board_size)
    };
    span(centre.y).flat_map(move |y| span(centre.x).map(move |x| Square { x, y }))
}

/// The row and column at which a divination onto `centre` shows `square`.
pub fn place_in_sight(centre: Square, square: Square) -> (usize, usize) {
    ((square.y + SIGHT_REACH - centre.y).into(), (square.x + SIGHT_REACH - centre.x).into())
}
