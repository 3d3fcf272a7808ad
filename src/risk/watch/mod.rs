//! `--watch`: a live picture of who holds and awaits which fields.
//!
//! Nothing in it is re-enacted. The owners come from the territory's snapshots and the moves from
//! its observer, and the keys delay the players' real threads.

mod arrangement;
mod drawing;
mod ending;
mod frame;
mod geometry;
mod keys;
mod label;
mod moves;
mod players;
mod scene;
mod tiles;

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::game::Game;
use super::robin_hood::Caller;
use crate::terminal::screen::Screen;
pub use ending::print_ending;
use frame::View;
use geometry::Geometry;
use keys::Keys;
use scene::Scene;

/// Draws the game until the last player gives up or play is stopped.
pub fn show(game: &Game, robin_hood: &Caller) -> io::Result<()> {
    let mut view = View::new(Geometry::of(&game.graph));
    let mut keys = Keys::default();
    let fatal: &[_] = match game.stage.robin_hood {
        true => &[SIGHUP, SIGQUIT],
        false => &[SIGHUP, SIGQUIT, SIGINT, SIGTERM],
    };
    let mut screen = Screen::open(fatal)?;
    while !game.all_finished() && game.stop.check().is_ok() {
        let scene = Scene::read(game);
        let key = screen.show(|frame| view.draw(&scene, keys.chosen(), frame.buffer_mut()))?;
        if let Some(key) = key {
            keys.press(key, game, robin_hood);
        }
        keys.step_if_ready(game);
    }
    Ok(())
}
