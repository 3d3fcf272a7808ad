//! Draws the full-screen game.

use std::ops::Range;
use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Paragraph};

use super::table::Table;
use crate::edge::screen::Palette;
use crate::mages::protocol::{Reply, Seen, Spell, Square};
use crate::mages::rules::{cost, income};

/// A sighting older than this is dimmed.
const FRESH: Duration = Duration::from_secs(5);
const PANEL_WIDTH: u16 = 40;

pub fn draw(frame: &mut Frame, table: &Table, palette: Palette, now: Instant) {
    let [main, keys] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
    let panel_width = PANEL_WIDTH.min(main.width / 2);
    let [board, panel] = Layout::horizontal([Fill(1), Length(panel_width)]).areas(main);
    let [status, log] = Layout::vertical([Length(8), Fill(1)]).areas(panel);

    let block = Block::bordered().title(" Mages' Chess ");
    let inside = block.inner(board);
    let squares = squares(table, palette, now, inside);
    let centred = inside.centered(Length(squares.width() as u16), Length(squares.height() as u16));
    frame.render_widget(block, board);
    frame.render_widget(squares, centred);

    let block = Block::bordered().title(format!(" {} ", table.name));
    frame.render_widget(Paragraph::new(standing(table, palette)).block(block), status);

    let lines = table.log.iter().take(log.height.saturating_sub(2).into()).rev();
    let lines: Text = lines.map(|line| format!(" {line}")).collect();
    frame.render_widget(Paragraph::new(lines).block(Block::bordered().title(" Log ")), log);

    let [divine, summon, fireball] = Spell::ALL.map(cost);
    let help = match table.verdict {
        Some(_) => " q leave".into(),
        None => format!(
            " arrows move   d divine ({divine})   s summon ({summon})   f fireball ({fireball})   q surrender"
        ),
    };
    frame.render_widget(Line::from(help), keys);
}

fn standing(table: &Table, palette: Palette) -> Text<'static> {
    let (state, colour) = match (table.verdict, table.known.pouch) {
        (Some(Reply::Won), _) => (" You win!", Color::Green),
        (Some(_), _) => (" You lose.", Color::Red),
        (None, None) => (" Waiting for an opponent...", Color::Yellow),
        (None, Some(_)) => (" Outlast your opponent's pouch", Color::Reset),
    };
    let elementals = table.known.elementals();
    let pouch = table.known.pouch.map_or("?".into(), |pebbles| pebbles.to_string());
    Text::from(vec![
        Line::styled(state, palette.ink(colour).bold()),
        format!(" Pouch   {pouch}").into(),
        format!(" Income  {:+} a tick, from {elementals} known", income(elementals)).into(),
        format!(" Cursor  {}", table.cursor).into(),
        " Every two elementals earn 1 a tick".dim().into(),
        " @ yours  X theirs  · empty  ? unseen".dim().into(),
    ])
}

fn squares(table: &Table, palette: Palette, now: Instant, area: Rect) -> Text<'static> {
    let size = table.known.size;
    let roomy = area.width >= 4 * size + 3 && area.height > 2 * size;
    let gap = if roomy { " " } else { "" };
    let columns = window(table.cursor.x, area.width.saturating_sub(3) / 3, size);
    let numbers: String = columns.clone().map(|x| format!("{x:>2} {gap}")).collect();
    let mut text = Text::from(format!("   {numbers}").dim());
    for y in window(table.cursor.y, area.height.saturating_sub(1), size) {
        if roomy {
            text.push_line("");
        }
        text.push_line(Line::from(vec![format!("{y:>2} ").dim()]));
        for x in columns.clone() {
            text.push_span(square(table, Square { x, y }, palette, now));
            text.push_span(gap);
        }
    }
    text
}

/// As many rows or columns as there is room for, around the cursor.
fn window(cursor: u16, room: u16, size: u16) -> Range<u16> {
    let shown = room.min(size);
    let first = cursor.saturating_sub(shown / 2).min(size - shown);
    first..first + shown
}

fn square(table: &Table, at: Square, palette: Palette, now: Instant) -> Span<'static> {
    let sighting = table.known.sighting(at);
    let (mark, style) = match sighting.map(|sighting| sighting.seen) {
        Some(Seen::Mine) => ('@', palette.ink(Color::LightCyan)),
        Some(Seen::Theirs) => ('X', palette.ink(Color::LightRed)),
        Some(Seen::Empty) => ('·', Style::new()),
        Some(Seen::Outside) => ('#', Style::new()),
        None => ('?', palette.ink(Color::DarkGray)),
    };
    let fresh = sighting.is_some_and(|sighting| now - sighting.when < FRESH);
    let style = if fresh { style.bold() } else { style.dim() };
    if at == table.cursor {
        Span::styled(format!("[{mark}]"), style.not_dim().reversed())
    } else {
        Span::styled(format!(" {mark} "), style)
    }
}

#[cfg(test)]
mod tests {
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;
    use ratatui::buffer::Buffer;
    use ratatui::crossterm::event::KeyCode;
    use ratatui::style::Modifier;

    use super::*;
    use crate::mages::protocol::Name;

    fn drawn(table: &Table, now: Instant, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let frame = terminal.draw(|frame| draw(frame, table, Palette { colour: true }, now));
        frame.unwrap().buffer.clone()
    }

    #[test]
    fn an_old_sighting_is_dimmed() {
        let (mut table, now) = (Table::new(Name::new(b"Ada").unwrap(), 8), Instant::now());
        table.hear(&Reply::Pouch(9).encode());
        table.press(KeyCode::Char('s'), now);
        table.press(KeyCode::Left, now);
        let dimmed = [now, now + FRESH].map(|when| {
            let buffer = drawn(&table, when, 80, 24);
            let elemental = buffer.content.iter().find(|cell| cell.fg == Color::LightCyan).unwrap();
            elemental.modifier.contains(Modifier::DIM)
        });
        assert_eq!(dimmed, [false, true]);
    }

    #[test]
    fn the_cursor_stays_in_view_on_any_board_and_any_window_can_be_drawn() {
        for (size, corner) in [(1, 0), (8, 7), (64, 0), (64, 63)] {
            let mut table = Table::new(Name::new(b"Ada").unwrap(), size);
            table.cursor = Square { x: corner, y: corner };
            for (width, height) in [(0, 0), (1, 1), (7, 3), (24, 8), (80, 24), (300, 140)] {
                let buffer = drawn(&table, Instant::now(), width, height);
                let cursors = buffer.content.iter().filter(|cell| cell.symbol() == "[").count();
                assert_eq!(cursors, usize::from(width >= 24), "{size} in {width}x{height}");
            }
        }
    }
}
