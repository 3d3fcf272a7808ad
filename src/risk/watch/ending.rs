//! What stays on the ordinary screen, since the live picture vanishes with the game.

use std::io::{self, BufWriter, Write};

use ratatui::backend::IntoCrossterm;
use ratatui::buffer::Buffer;
use ratatui::crossterm::style::ContentStyle;
use ratatui::crossterm::terminal;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Color;

use super::arrangement::Arrangement;
use super::geometry::Geometry;
use super::scene::Scene;
use super::{frame, moves};
use crate::risk::event::Event;
use crate::risk::game::Game;
use crate::risk::rules::letter;

/// Prints the final position, the winner, and the lines that end any game. It leaves room on
/// the screen for `later_lines` more.
pub fn print_ending(game: &Game, closing_lines: &[Event], later_lines: usize) -> io::Result<()> {
    let (width, height) = terminal::size()?;
    let mut lines: Vec<_> = closing_lines.iter().map(Event::to_string).collect();
    if closing_lines != [Event::RobinHoodWins] {
        // The points come last, unless so many would scroll the winner out of sight.
        let at = if lines.len() + later_lines + 2 > height.into() { lines.len() } else { 0 };
        lines.insert(at, winners(game));
    }
    // The shell's prompt needs a line too.
    let height = height.saturating_sub(((lines.len() + later_lines) as u16 + 1).min(height / 2));
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    let [top, main] = Layout::vertical([Length(1), Fill(1)]).areas(buffer.area);
    let scene = Scene::read(game);
    frame::title(&scene, "final position", top, &mut buffer);
    Arrangement::new(&scene, &Geometry::of(&game.graph), main).draw(&scene, None, &mut buffer);

    let mut out = BufWriter::new(io::stdout().lock());
    for row in buffer.content.chunks(usize::from(width).max(1)) {
        for cell in row {
            let shown = |colour: Color| (colour != Color::Reset).then(|| colour.into_crossterm());
            let (foreground_color, background_color) = (shown(cell.fg), shown(cell.bg));
            let style = ContentStyle { foreground_color, background_color, ..Default::default() };
            write!(out, "{}", style.apply(cell.symbol()))?;
        }
        writeln!(out)?;
    }
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()
}

/// Names the players with the most points.
fn winners(game: &Game) -> String {
    let best = game.standings().map(|(_, standing)| standing.points()).max().unwrap_or(0);
    let winners = game.standings().filter(|(_, standing)| standing.points() == best);
    let winners: Vec<_> = winners.map(|(player, _)| letter(player)).collect();
    let points = format!("{best} point{}", if best.abs() == 1 { "" } else { "s" });
    match winners[..] {
        [winner] => format!("Player {winner} wins with {points}!"),
        _ => format!("Players {} tie with {points}!", moves::list(&winners)),
    }
}
