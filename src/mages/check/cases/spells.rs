//! Stage 4: what each spell does to the board.

use crate::mages::board::Board;
use crate::mages::check::attempt::Attempt;
use crate::mages::check::failure::Outcome;
use crate::mages::check::play::DELAY;
use crate::mages::check::seat::Seat::{self, Archibald, Eleonora};
use crate::mages::check::trial::Trial;
use crate::mages::protocol::Spell::{Divination, Fireball, Summon};
use crate::mages::protocol::{Cast, Reply, SIGHT_SIDE, Sight};
use crate::mages::rules::{cost, lab};
use crate::sync::pouches::Side;

/// Lists a square in one of the eight orders by whole rows or columns. Order 0 is row by row.
fn reordered(sight: Sight, order: u8) -> Sight {
    let [transposed, rows_flipped, columns_flipped] = [1, 2, 4].map(|bit| order & bit != 0);
    let flip = |flipped, index| if flipped { SIGHT_SIDE - 1 - index } else { index };
    std::array::from_fn(|row| {
        std::array::from_fn(|column| {
            let (row, column) = (flip(rows_flipped, row), flip(columns_flipped, column));
            if transposed { sight[column][row] } else { sight[row][column] }
        })
    })
}

/// A game, and the board that its casts should have made.
struct Duel<'a> {
    trial: Trial<'a>,
    board: Board,
    /// The orders that fit every divination so far.
    orders: Vec<u8>,
}

impl<'a> Duel<'a> {
    fn new(trial: Trial<'a>) -> Self {
        Self { trial, board: Board::new(lab::BOARD_SIZE), orders: (0..8).collect() }
    }

    /// Casts that don't touch each other's squares, all at once.
    fn cast(&mut self, casts: &[(Seat, Cast)]) -> Outcome {
        self.trial.cast_all(casts)?;
        for &(seat, cast) in casts {
            if let Some(board) = self.board.after(side(seat), cast) {
                self.board = board;
            }
        }
        // A server may print the line before it changes the board.
        self.trial.pause(DELAY / 5)
    }

    fn divine(&mut self, seat: Seat, x: u16, y: u16) -> Outcome {
        let cast = Divination.at(x, y);
        self.trial.cast(seat, cast)?;
        let (expected, came) = (self.board.divine(side(seat), cast.at), self.trial.sight(seat)?);
        let likeliest = reordered(expected, self.orders[0]);
        self.orders.retain(|&order| reordered(expected, order) == came);
        let [likeliest, came] = [likeliest, came].map(Reply::Sight);
        let expected = format!("{likeliest} (five rows, with {x},{y} in the middle)");
        self.trial.require(!self.orders.is_empty(), expected, came)
    }
}

fn side(seat: Seat) -> Side {
    Side::BOTH[seat as usize]
}

pub fn divination(attempt: &Attempt) -> Outcome {
    let mut duel = Duel::new(attempt.game()?);
    duel.cast(&[(Archibald, Summon.at(1, 0)), (Eleonora, Summon.at(0, 2))])?;
    duel.divine(Archibald, 0, 0)?;
    duel.divine(Eleonora, 2, 1)?;
    duel.divine(Archibald, 7, 6)?;
    let turned = !duel.orders.contains(&0);
    attempt.note_if(turned, "a divination is not sent row by row from X-2,Y-2");

    let (mut trial, [pouch, _]) = attempt.quiet_game(1..)?;
    trial.cast(Archibald, Divination.at(3, 3))?;
    let first =
        trial.wait("a reply", |trial| Some(trial.replies(Archibald).next()?.bytes.len()))?;
    attempt.note_if(first == 2, "a divination's pouch comes before its squares");
    trial.sight(Archibald)?;
    trial.pouch_is(Archibald, pouch - cost(Divination), "after paying for the divination")
}

pub fn summon(attempt: &Attempt) -> Outcome {
    let (trial, pouches) = attempt.quiet_game(4..)?;
    let mut duel = Duel::new(trial);
    for (seat, pouch) in Seat::PLAYERS.into_iter().zip(pouches) {
        duel.cast(&[(seat, Summon.at(3, 4))])?;
        duel.trial.pouch_is(seat, pouch - cost(Summon), "after paying for the summon")?;
    }
    duel.divine(Eleonora, 3, 3)
}

pub fn fireball(attempt: &Attempt) -> Outcome {
    // One game can pay for four elementals. Together these cover the blast, and its every side.
    for [own, theirs @ ..] in [
        [(2, 2), (4, 4), (3, 3), (5, 3)],
        [(4, 2), (2, 4), (3, 4), (1, 3)],
        [(2, 3), (4, 3), (3, 2), (3, 1)],
        [(3, 5), (1, 1), (5, 5), (5, 1)],
    ] {
        let mut duel = Duel::new(attempt.game()?);
        let theirs = theirs.map(|(x, y)| (Eleonora, Summon.at(x, y)));
        duel.cast(&[&theirs[..], &[(Archibald, Summon.at(own.0, own.1))]].concat())?;
        duel.cast(&[(Archibald, Fireball.at(3, 3))])?;
        duel.divine(Archibald, 3, 3)?;
    }
    // In a flat array, the square left of 0,1 is 7,0, and the one right of 7,6 is 0,7.
    for (corner, elementals) in [(0, [(7, 0), (1, 1), (0, 2)]), (7, [(0, 7), (6, 6), (7, 5)])] {
        let mut duel = Duel::new(attempt.game()?);
        duel.cast(&elementals.map(|(x, y)| (Eleonora, Summon.at(x, y))))?;
        duel.cast(&[(Archibald, Fireball.at(corner, corner))])?;
        duel.divine(Archibald, corner, corner)?;
        duel.divine(Archibald, 7 - corner, corner)?;
    }
    Ok(())
}
