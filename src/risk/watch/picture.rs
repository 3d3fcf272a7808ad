//! One frame of the live picture.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{self, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Widget};

use super::fields::{Fields, owner_style};
use super::layout::Layout;
use crate::edge::console;
use crate::edge::screen::Palette;
use crate::risk::event::Event;
use crate::risk::game::Game;
use crate::risk::rules::letter;
use crate::sync::territory::{Counts, PlayerId};

const PANEL_WIDTH: u16 = 22;

pub struct Picture<'a> {
    game: &'a Game,
    layout: &'a Layout,
    owners: Vec<Option<PlayerId>>,
    counts: Counts,
    news: Option<Event>,
    palette: Palette,
}

impl<'a> Picture<'a> {
    pub fn take(game: &'a Game, layout: &'a Layout) -> Self {
        let mut output = game.output();
        Self {
            game,
            layout,
            owners: output.scanner.snapshot().collect(),
            counts: output.scanner.counts(),
            news: output.latest,
            palette: Palette { colour: console::wants_colour() },
        }
    }

    /// The latest event, and the keys.
    pub fn footer(&self, area: Rect, buffer: &mut Buffer) {
        let keys = if self.game.stage.robin_hood { "r Robin Hood  q quit " } else { "q quit " };
        Line::from(keys).right_aligned().dim().render(area, buffer);
        if let Some(event) = self.news {
            Span::from(format!(" {event}")).bold().render(area, buffer);
        }
    }

    fn players(&self, area: Rect, buffer: &mut Buffer) {
        let mut fields = vec![0; self.game.stage.players.into()];
        self.owners.iter().flatten().for_each(|owner| fields[owner.index()] += 1);
        let rows = usize::from(area.height.saturating_sub(1)).max(1);
        let roomy = fields.len() <= rows;
        let mut lines = vec![Line::default(); rows.min(fields.len())];
        for (player, standing) in self.game.standings() {
            let badge = format!(" {} ", letter(player));
            let figures = if roomy {
                format!("{:>8}{:>8}", standing.points(), fields[player.index()])
            } else {
                format!("{:>6} ", standing.points())
            };
            let figures = Span::from(figures);
            let line = &mut lines[player.index() % rows];
            line.push_span(Span::styled(badge, owner_style(Some(player), self.palette)));
            line.push_span(if standing.finished() { figures.dim().crossed_out() } else { figures });
        }
        let heading = if roomy { "     points  fields" } else { "   points    points" };
        lines.insert(0, Line::from(heading).dim());
        Text::from(lines).render(area, buffer);
    }
}

impl Widget for &Picture<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let [board, panel] = layout::Layout::horizontal([Fill(1), Length(PANEL_WIDTH)]).areas(area);
        let [players, moves] = layout::Layout::vertical([Fill(1), Length(4)]).areas(panel);
        let mut framed = |title: String, area| {
            let block = Block::bordered().title(title);
            let inside = block.inner(area);
            block.render(area, buffer);
            inside
        };
        let board = framed(format!(" Risky Strategies: {} fields ", self.owners.len()), board);
        let players = framed(" Players ".into(), players);
        let moves = framed(" Moves ".into(), moves);

        let Picture { game, layout, ref owners, palette, counts, .. } = *self;
        Fields { graph: &game.graph, layout, owners, palette }.render(board, buffer);
        self.players(players, buffer);
        let counts = format!(" fast {:>13}\n fallback {:>9}", counts.fast, counts.fallback);
        Text::from(counts).render(moves, buffer);
    }
}
