//! The table of players, with what each is doing.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;

use super::label::{self, Detail};
use super::moves::{Mover, initial};
use super::scene::Scene;
use crate::risk::rules::letter;
use crate::sync::territory::{Activity, Path, PlayerId};

/// The width of the columns before the description.
const FIGURES_WIDTH: u16 = 16;

/// Draws as many rows as fit, and scrolls so that the chosen player is among them.
pub fn draw(scene: &Scene, chosen: Option<PlayerId>, area: Rect, buffer: &mut Buffer) {
    let mut fields = vec![0; scene.game.stage.players.into()];
    scene.owners.iter().flatten().for_each(|owner| fields[owner.index()] += 1);
    let movers: Vec<_> = scene.moves.movers().collect();
    let room = usize::from(area.height.saturating_sub(1));
    let text_width = area.width.saturating_sub(FIGURES_WIDTH);
    let row_height = (room / movers.len()).clamp(1, if text_width < 46 { 3 } else { 1 });
    // Robin Hood can't be chosen, so his row stays in view and only the players scroll.
    let (players, robin_hood) = movers.split_at(fields.len());
    let robin_hood = if chosen.is_some() { robin_hood } else { &[] };
    let shown = players.len().min(room.saturating_sub(robin_hood.len()));
    let first = chosen.map_or(0, |player| player.index().saturating_sub(shown / 2));
    let first = first.min(players.len() - shown);

    let heading = if chosen.is_some() { "now (a momentary view)" } else { "" };
    Line::from(format!("    pts fields  {heading}")).render(area, buffer);
    let rows = players[first..][..shown].iter().chain(robin_hood).take(room);
    for (&mover, y) in rows.zip((area.y + 1..).step_by(row_height)) {
        let row = Rect { y, height: row_height as u16, ..area };
        let cursor = match mover.map(PlayerId::index) {
            Some(_) if mover == chosen => ">",
            Some(index) if index == first && first > 0 => "↑",
            Some(index) if index + 1 == first + shown && index + 1 < players.len() => "↓",
            _ => " ",
        };
        let standing = scene.game.standings().find(|&(player, _)| Some(player) == mover);
        let figures = standing.map_or(" Robin Hood".into(), |(player, standing)| {
            format!("{:>4}{:>6}", abridged(standing.points()), abridged(fields[player.index()]))
        });
        let badge =
            Span::styled(format!(" {} ", initial(mover)), label::highlight(mover, scene.palette));
        Line::from(vec![cursor.bold(), badge, figures.into()]).render(row, buffer);

        let text = Rect { x: row.x + FIGURES_WIDTH, width: text_width, ..row }.intersection(row);
        let finished = standing.is_some_and(|(_, standing)| standing.finished());
        if chosen.is_some() {
            describe(scene, mover, finished, text).render(text, buffer);
        }
    }
}

/// At most four characters, for numbers below a thousand million.
fn abridged(number: i64) -> String {
    match number {
        1_000_000.. => format!("{}M", number / 1_000_000),
        10_000.. => format!("{}k", number / 1000),
        _ => number.to_string(),
    }
}

/// The fullest description that fits in `area`.
fn describe(scene: &Scene, mover: Mover, finished: bool, area: Rect) -> Text<'static> {
    let frozen = mover.is_some_and(|player| scene.controls.players[player.index()].frozen);
    let holding = matches!(scene.moves.activity(mover), Activity::Holding { .. });
    let mut phrases = scene.moves.descriptions(mover);
    if phrases.is_empty() {
        let state = match mover {
            None => "is idle",
            Some(_) if finished => "has given up",
            Some(_) if frozen => "picks; will freeze",
            Some(_) => "picks a field",
        };
        return state.into();
    }
    if frozen {
        let state = if holding { "FROZEN, " } else { "will freeze; " };
        phrases.iter_mut().for_each(|phrase| phrase.insert_str(0, state));
    }
    let mut wrapped = phrases.iter().map(|phrase| wrap(phrase, area.width.into()));
    let shortest = wrapped.next_back().unwrap_or_default();
    let lines = wrapped.find(|lines| lines.len() <= area.height.into()).unwrap_or(shortest);
    let style = if holding && frozen { Style::new().reversed().bold() } else { Style::new() };
    lines.into_iter().map(|line| Span::styled(line, style)).collect()
}

/// Breaks a phrase at its commas, and a clause that is too wide for that at its spaces.
fn wrap(phrase: &str, width: usize) -> Vec<String> {
    let pieces = phrase.split_inclusive(", ").flat_map(|clause| {
        clause.split_inclusive(if clause.trim_end().len() > width { " " } else { ", " })
    });
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if line.len() + piece.trim_end().len() <= width => *line += piece,
            _ => lines.push(piece.into()),
        }
    }
    lines
}

/// One player's own locks, field by field. This has the fields' numbers on a board of any size.
pub fn move_in_detail(scene: &Scene, player: PlayerId) -> Line<'static> {
    let marks = scene.moves.marks([Some(player)]);
    let label = |field| scene.label_with(field, &marks).line(Detail::Number, 1).spans;
    let mut fields = scene.moves.fields(Some(player));
    let mut line = Line::from(format!("Player {}", letter(player)).bold());
    match scene.moves.activity(Some(player)) {
        Activity::Idle => line.push_span(" has no lock"),
        Activity::Waiting { .. } => line.push_span(" locks in ascending order:"),
        Activity::Holding { target, path } => {
            fields.retain(|&field| field != target);
            line.push_span(" holds only ");
            line.extend(label(target));
            line.push_span(match path {
                _ if fields.is_empty() => "",
                Path::Fast => ", and never locked",
                Path::Fallback => ", and has unlocked",
            });
        }
    }
    // No terminal has room for more.
    for field in fields.into_iter().take(100) {
        line.push_span(" ");
        match marks.get(&field) {
            Some(marks) if marks.awaited => line.push_span(format!("{field}?")),
            Some(_) => line.extend(label(field)),
            None => line.push_span(field.to_string()),
        }
    }
    line
}
