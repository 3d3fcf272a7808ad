//! `--watch`: a live picture, drawn from the territory's snapshots.

mod fields;
mod layout;
mod picture;

use std::io::{self, BufWriter, Write};

use ratatui::backend::IntoCrossterm;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::crossterm::style::ContentStyle;
use ratatui::crossterm::terminal;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;
use ratatui::style::Color;
use ratatui::widgets::Widget;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::game::{Game, Interruption};
use crate::edge::screen::Screen;
use layout::Layout;
use picture::Picture;

/// Draws the game until the last player gives up or play is stopped.
pub fn show(game: &Game) -> io::Result<()> {
    let robin_hood = game.stage.robin_hood;
    let layout = Layout::of(&game.graph);
    let fatal: &[_] =
        if robin_hood { &[SIGHUP, SIGQUIT] } else { &[SIGHUP, SIGQUIT, SIGINT, SIGTERM] };
    let mut screen = Screen::open(fatal)?;
    while !game.all_finished() && game.stop.check().is_ok() {
        let picture = Picture::take(game, &layout);
        let key = screen.show(|frame| {
            let rows = ratatui::layout::Layout::vertical([Fill(1), Length(1)]);
            let [main, footer] = rows.areas(frame.area());
            frame.render_widget(&picture, main);
            picture.footer(footer, frame.buffer_mut());
        })?;
        match key {
            Some(KeyCode::Char('r')) if robin_hood => game.call_robin_hood(),
            Some(KeyCode::Char('q') | KeyCode::Esc) => game.interrupt(Interruption::QuitKey),
            _ => {}
        }
    }
    Ok(())
}

/// Leaves the final position on the ordinary screen, since the live one vanishes with the game.
pub fn print_last_picture(game: &Game) -> io::Result<()> {
    let (width, height) = terminal::size()?;
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height.saturating_sub(1)));
    Picture::take(game, &Layout::of(&game.graph)).render(buffer.area, &mut buffer);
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
    out.flush()
}
