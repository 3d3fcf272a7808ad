//! One frame of the live picture: the board and the table, and the lines around them.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::Widget;

use super::arrangement::Arrangement;
use super::geometry::Geometry;
use super::scene::Scene;
use super::{keys, label, players};
use crate::risk::game::News;
use crate::risk::lock::lock;
use crate::sync::territory::{Counts, PlayerId};

/// What lasts from one frame to the next.
pub struct View {
    geometry: Geometry,
    /// For the window's latest size.
    arrangement: Option<Arrangement>,
    /// Those of a running game: one for each frame.
    snapshots: u64,
}

impl View {
    pub fn new(geometry: Geometry) -> Self {
        Self { geometry, arrangement: None, snapshots: 0 }
    }

    pub fn draw(&mut self, scene: &Scene, chosen: PlayerId, buffer: &mut Buffer) {
        let [top, main, bottom] =
            Layout::vertical([Length(1), Fill(1), Length(5)]).areas(buffer.area);
        let clock = scene.controls.clock;
        self.snapshots += u64::from(!clock.is_paused());
        let speed = match clock.speed() {
            slow if slow < 1.0 => format!("1/{}", slow.recip()),
            speed => speed.to_string(),
        };
        let paused = if clock.is_paused() { "PAUSED" } else { "" };
        let state = format!("{paused:<6}  speed {speed:<4}  snapshot {}", self.snapshots);
        title(scene, &state, top, buffer);

        let arrangement = self.arrangement.take().filter(|old| old.area == main);
        let arrangement = (self.arrangement)
            .insert(arrangement.unwrap_or_else(|| Arrangement::new(scene, &self.geometry, main)));
        arrangement.draw(scene, Some(chosen), buffer);

        let [first, second] =
            label::legend(arrangement.detail(), arrangement.is_sampled(), scene.palette);
        let News { capture, message } = lock(&scene.game.news).clone();
        let news = Line::from(format!("{capture:<33} {message}"));
        let keys = Line::from(format!("{:<1$}", keys::help(scene.game), bottom.width.into()));
        let detail = players::move_in_detail(scene, chosen);
        Text::from(vec![news, detail, first, second, keys.reversed()]).render(bottom, buffer);
    }
}

/// The top line: the game's name, `state`, and how many captures took each path.
pub fn title(scene: &Scene, state: &str, area: Rect, buffer: &mut Buffer) {
    let Counts { fast, fallback } = lock(&scene.game.scanner).counts();
    buffer.set_style(area, Style::new().reversed());
    Line::from(vec![" Risky Strategies  ".bold(), state.into()]).render(area, buffer);
    Line::from(format!(" fast {fast}  fallback {fallback} ")).right_aligned().render(area, buffer);
}
