//! The board as a plain value. A spell makes a new one.

use std::ops::Range;

use super::protocol::{Cast, SIGHT_SIDE, Seen, Sight, Spell, Square};
use crate::sync::pouches::Side;

pub const SIGHT_REACH: u16 = SIGHT_SIDE as u16 / 2;
pub const FIREBALL_REACH: u16 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Board {
    size: u16,
    /// Row by row, as the first player sees them. A margin of `Outside` as wide as a divination's
    /// reach lets a divination copy whole rows.
    squares: Box<[Seen]>,
}

/// Turns what the first player sees into what `side` sees, and back.
fn as_seen_by(side: Side, seen: Seen) -> Seen {
    match side {
        Side::First => seen,
        Side::Second => [Seen::Empty, Seen::Theirs, Seen::Mine, Seen::Outside][seen as usize],
    }
}

impl Board {
    pub fn new(size: u16) -> Self {
        let squares = vec![Seen::Outside; usize::from(size + 2 * SIGHT_REACH).pow(2)].into();
        let mut board = Self { size, squares };
        board.clear(Square::default(), size);
        board
    }

    pub fn size(&self) -> u16 {
        self.size
    }

    pub fn owner(&self, square: Square) -> Option<Side> {
        let seen = self.squares[self.index(square)];
        Side::BOTH.into_iter().find(|&side| as_seen_by(side, seen) == Seen::Mine)
    }

    pub fn elementals(&self, side: Side) -> usize {
        self.squares.iter().filter(|&&seen| as_seen_by(side, seen) == Seen::Mine).count()
    }

    #[inline]
    pub fn divine(&self, caster: Side, at: Square) -> Sight {
        let corner = usize::from(at.y) * self.stride() + usize::from(at.x);
        std::array::from_fn(|row| {
            let row = &self.squares[corner + row * self.stride()..][..SIGHT_SIDE];
            std::array::from_fn(|column| as_seen_by(caster, row[column]))
        })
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
        let taken = |&square: &Square| self.squares[self.index(square)] != Seen::Empty;
        match cast.spell {
            Spell::Divination => 0,
            Spell::Summon => (!taken(&cast.at)).into(),
            Spell::Fireball => {
                -(around(cast.at, FIREBALL_REACH, self.size).filter(taken).count() as i8)
            }
        }
    }

    pub fn apply(&mut self, caster: Side, cast: Cast) {
        let target = &mut self.squares[self.index(cast.at)];
        match cast.spell {
            Spell::Summon if *target == Seen::Empty => *target = as_seen_by(caster, Seen::Mine),
            Spell::Fireball => self.clear(cast.at, FIREBALL_REACH),
            Spell::Summon | Spell::Divination => {}
        }
    }

    fn clear(&mut self, centre: Square, reach: u16) {
        around(centre, reach, self.size).for_each(|at| self.squares[self.index(at)] = Seen::Empty);
    }

    #[inline]
    fn stride(&self) -> usize {
        (self.size + 2 * SIGHT_REACH).into()
    }

    fn index(&self, square: Square) -> usize {
        usize::from(square.y + SIGHT_REACH) * self.stride() + usize::from(square.x + SIGHT_REACH)
    }
}

/// The squares of the board within `reach` of `centre`, row by row.
pub fn around(centre: Square, reach: u16, board_size: u16) -> impl Iterator<Item = Square> {
    let span = move |middle: u16| -> Range<u16> {
        middle.saturating_sub(reach)..(middle + reach + 1).min(board_size)
    };
    span(centre.y).flat_map(move |y| span(centre.x).map(move |x| Square { x, y }))
}
