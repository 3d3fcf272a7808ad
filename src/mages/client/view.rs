//! Draws the full-screen game.

use std::ops::Range;
use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Paragraph};

use super::session::{Ending, Session};
use crate::mages::protocol::{Seen, Spell, Square};
use crate::mages::rules::cost;
use crate::terminal::palette::Palette;

/// A sighting older than this is dimmed.
const FRESH: Duration = Duration::from_secs(5);
/// How long the squares that a fireball has hit stay marked.
const BURNING: Duration = Duration::from_secs(3);
const PANEL_WIDTH: u16 = 40;

pub fn draw(frame: &mut Frame, session: &Session, palette: Palette, now: Instant) {
    let [main, keys] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
    let panel_width = PANEL_WIDTH.min(main.width / 2);
    let [board, panel] = Layout::horizontal([Fill(1), Length(panel_width)]).areas(main);
    let [status, log] = Layout::vertical([Length(9), Fill(1)]).areas(panel);

    let block = Block::bordered().title(" Mages' Chess ");
    let inside = block.inner(board);
    let squares = squares(session, palette, now, inside);
    let centred = inside.centered(Length(squares.width() as u16), Length(squares.height() as u16));
    frame.render_widget(block, board);
    frame.render_widget(squares, centred);

    let block = Block::bordered().title(format!(" {} ", session.name));
    frame.render_widget(Paragraph::new(standing(session, palette, now)).block(block), status);

    let block = Block::bordered().title(" Log ");
    frame.render_widget(Paragraph::new(newest_lines(session, block.inner(log))).block(block), log);

    let [divine, summon, fireball] = Spell::ALL.map(cost);
    let quit = if session.known.pouch().is_some() { "surrender" } else { "leave" };
    let help = match session.ending {
        Some(_) => " q leave".into(),
        None => format!(
            " arrows move   d divine ({divine})   s summon ({summon})   f fireball ({fireball})   q {quit}"
        ),
    };
    frame.render_widget(Line::from(help), keys);
}

/// The end of the log, wrapped at spaces. The further lines of an entry are indented.
fn newest_lines(session: &Session, area: Rect) -> Text<'static> {
    let mut lines: Vec<String> = Vec::new();
    for entry in session.log.iter().take(area.height.into()).rev() {
        let mut line = String::new();
        for word in entry.split(' ') {
            if !line.is_empty() && line.len() + 1 + word.len() >= area.width.into() {
                lines.push(std::mem::replace(&mut line, "  ".into()));
            }
            line.extend([" ", word]);
        }
        lines.push(line);
    }
    lines.drain(lines.len().saturating_sub(area.height.into())..).collect()
}

fn standing(session: &Session, palette: Palette, now: Instant) -> Text<'static> {
    let (state, colour) = match (session.ending, session.known.pouch()) {
        (Some(Ending::Won), _) => (" You win!", Color::Green),
        (Some(Ending::Lost), _) => (" You lose.", Color::Red),
        (None, None) => (" Waiting for an opponent...", Color::Yellow),
        (None, Some(_)) => (" Outlast your opponent's pouch", Color::Reset),
    };
    let pouch = session.known.pouch().map_or("?".into(), |pebbles| pebbles.to_string());
    let under_way = match session.known.answers.under_way(now) {
        count if count == 0 || session.ending.is_some() => String::new(),
        1 => "  (1 cast unanswered)".into(),
        count => format!("  ({count} casts unanswered)"),
    };
    let income = session
        .known
        .answers
        .income
        .map_or("?".into(), |paid| format!("{paid:+} at the last tick"));
    Text::from(vec![
        Line::styled(state, palette.ink(colour).bold()),
        format!(" Pouch   {pouch}{under_way}").into(),
        format!(" Income  {income}").into(),
        format!(" Cursor  {}", session.cursor).into(),
        " Every two elementals earn 1 a tick".dim().into(),
        " @ yours  X theirs  · empty  + sent".dim().into(),
        " * burnt  ? unseen  # off the board".dim().into(),
    ])
}

fn squares(session: &Session, palette: Palette, now: Instant, area: Rect) -> Text<'static> {
    let size = session.known.size;
    let roomy = area.width >= 4 * size + 3 && area.height > 2 * size;
    let gap = if roomy { " " } else { "" };
    let columns = window(session.cursor.x, area.width.saturating_sub(3) / 3, size);
    let numbers: String = columns.clone().map(|x| format!("{x:>2} {gap}")).collect();
    let mut text = Text::from(format!("   {numbers}").dim());
    for y in window(session.cursor.y, area.height.saturating_sub(1), size) {
        if roomy {
            text.push_line("");
        }
        text.push_line(Line::from(vec![format!("{y:>2} ").dim()]));
        for x in columns.clone() {
            text.push_span(square(session, Square { x, y }, palette, now));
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

fn square(session: &Session, at: Square, palette: Palette, now: Instant) -> Span<'static> {
    let sighting = session.known.sighting(at);
    let is_burning =
        sighting.is_some_and(|sighting| sighting.burnt && now - sighting.when < BURNING);
    let (mark, style) = match sighting.map(|sighting| sighting.seen) {
        _ if session.known.sent.contains(&at) => ('+', palette.ink(Color::Cyan)),
        _ if is_burning => ('*', palette.ink(Color::LightYellow)),
        Some(Seen::Mine) => ('@', palette.ink(Color::LightCyan)),
        Some(Seen::Theirs) => ('X', palette.ink(Color::LightRed)),
        Some(Seen::Empty) => ('·', Style::new()),
        Some(Seen::Outside) => ('#', Style::new()),
        None => ('?', palette.ink(Color::DarkGray)),
    };
    let fresh = sighting.is_some_and(|sighting| now - sighting.when < FRESH);
    let style = if fresh { style.bold() } else { style.dim() };
    if at == session.cursor {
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
    use crate::mages::client::knowledge::Knowledge;
    use crate::mages::protocol::{Name, Reply};

    fn drawn(session: &Session, now: Instant, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let frame = terminal.draw(|frame| draw(frame, session, Palette { colour: true }, now));
        frame.unwrap().buffer.clone()
    }

    #[test]
    fn an_old_sighting_is_dimmed() {
        let (mut session, now) =
            (Session::new(Name::new(b"Ada").unwrap(), Knowledge::new(8, Some(9))), Instant::now());
        session.press(KeyCode::Char('s'), now);
        session.hear(&Reply::Pouch(6).encode(), now);
        session.press(KeyCode::Left, now);
        let dimmed = [now, now + FRESH].map(|when| {
            let buffer = drawn(&session, when, 80, 24);
            let elemental = buffer.content.iter().find(|cell| cell.fg == Color::LightCyan).unwrap();
            elemental.modifier.contains(Modifier::DIM)
        });
        assert_eq!(dimmed, [false, true]);
    }

    #[test]
    fn the_cursor_stays_in_view_on_any_board_and_any_window_can_be_drawn() {
        for (size, corner) in [(1, 0), (8, 7), (64, 0), (64, 63)] {
            let mut session =
                Session::new(Name::new(b"Ada").unwrap(), Knowledge::new(size, Some(9)));
            session.cursor = Square { x: corner, y: corner };
            for (width, height) in [(0, 0), (1, 1), (7, 3), (24, 8), (80, 24), (300, 140)] {
                let buffer = drawn(&session, Instant::now(), width, height);
                let cursors = buffer.content.iter().filter(|cell| cell.symbol() == "[").count();
                assert_eq!(cursors, usize::from(width >= 24), "{size} in {width}x{height}");
            }
        }
    }
}
