//! What one frame shows, read from the game.

use std::collections::HashMap;

use super::label::Label;
use super::moves::{Marks, Moves};
use crate::risk::game::Game;
use crate::risk::pace::Controls;
use crate::sync::territory::{Field, PlayerId};
use crate::terminal::palette::Palette;

static UNMARKED: Marks = Marks { locks: Vec::new(), awaited: false };

pub struct Scene<'a> {
    pub game: &'a Game,
    pub owners: Vec<Option<PlayerId>>,
    pub moves: Moves<'a>,
    pub marks: HashMap<Field, Marks>,
    pub controls: Controls,
    pub palette: Palette,
}

impl<'a> Scene<'a> {
    /// The owners are one atomic snapshot. The moves are read after it, one mover at a time.
    pub fn read(game: &'a Game) -> Self {
        let owners = game.owners();
        let players = game.standings().map(|(player, _)| Some(player));
        let movers = players.chain(game.stage.robin_hood.then_some(None));
        let activities = movers.map(|mover| (mover, game.observer.activity(mover))).collect();
        let moves = Moves::new(&game.graph, activities);
        Self {
            game,
            owners,
            marks: moves.marks(moves.movers()),
            moves,
            controls: game.pace.controls(),
            palette: Palette::for_stdout(),
        }
    }

    pub fn field_count(&self) -> usize {
        self.owners.len()
    }

    pub fn label(&self, field: Field) -> Label<'_> {
        self.label_with(field, &self.marks)
    }

    pub fn label_with<'m>(&self, field: Field, marks: &'m HashMap<Field, Marks>) -> Label<'m> {
        let marks = marks.get(&field).unwrap_or(&UNMARKED);
        Label { field, owner: self.owners[field.index()], marks, palette: self.palette }
    }
}
