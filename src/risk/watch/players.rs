//! The table of players, with what each is doing.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::label::{self, Detail, Label};
use super::moves::{Marks, Mover, Role};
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
    Line::from(format!("    pts fields  {heading}")).dim().render(area, buffer);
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
        let badge = label::badge(mover, scene.palette);
        Line::from(vec![cursor.bold(), badge, figures.into()]).render(row, buffer);

        let text = Rect { x: row.x + FIGURES_WIDTH, width: text_width, ..row }.intersection(row);
        let finished = standing.is_some_and(|(_, standing)| standing.finished());
        if chosen.is_some() {
            let description = describe(scene, mover, finished, text);
            Paragraph::new(description).wrap(Wrap { trim: true }).render(text, buffer);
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
        return Text::from(state).dim();
    }
    if frozen {
        let state = if holding { "FROZEN, " } else { "will freeze; " };
        phrases.iter_mut().for_each(|phrase| phrase.insert_str(0, state));
    }
    let fitting = phrases.iter().position(|phrase| fits(phrase, area));
    let phrase = phrases.swap_remove(fitting.unwrap_or(phrases.len() - 1));
    let style = match holding {
        true if frozen => label::highlight(mover, scene.palette).bold(),
        true => Style::new(),
        false => label::ink(mover, scene.palette),
    };
    let (width, line) = (area.width.into(), |text: String| Line::from(Span::styled(text, style)));
    match phrase.rsplit_once(", ") {
        // Two lines read best with the break at a comma.
        Some((first, second))
            if area.height > 1
                && phrase.len() > width
                && first.len() < width
                && second.len() <= width =>
        {
            vec![line(format!("{first},")), line(second.into())].into()
        }
        _ => line(phrase).into(),
    }
}

/// Whether the text fits when it is wrapped at its spaces.
fn fits(text: &str, area: Rect) -> bool {
    let (mut lines, mut used) = (1, 0);
    for word in text.split(' ') {
        if used + word.len() > usize::from(area.width) {
            (lines, used) = (lines + 1, 0);
        }
        used += word.len() + 1;
    }
    lines <= area.height
}

/// One player's move, field by field. This has the fields' numbers on a board of any size.
pub fn move_in_detail(scene: &Scene, player: PlayerId) -> Line<'static> {
    let (mover, palette) = (Some(player), scene.palette);
    let activity = scene.moves.activity(mover);
    let label = |(field, role): (_, Option<Role>)| {
        let awaited = matches!(activity, Activity::Waiting { awaited, .. } if awaited == field);
        let marks = Marks::of(role, awaited, mover);
        let label = Label { marks: &marks, ..scene.label(field) };
        label.line(Detail::Number, 1).spans.into_iter().chain([" ".into()])
    };
    let mut roles = scene.moves.roles(mover);
    let mut line = Line::from(Span::styled(
        format!("Player {}", letter(player)),
        label::ink(mover, palette).bold(),
    ));
    let introduction = match activity {
        Activity::Idle => " holds no field ",
        Activity::Holding { target, path: Path::Fast } => {
            line.push_span(" claimed ");
            line.extend(roles.extract_if(.., |(field, _)| *field == target).flat_map(label));
            if roles.is_empty() { "by one CAS" } else { "by one CAS, and only read " }
        }
        Activity::Holding { .. } => " locked in ascending order: ",
        Activity::Waiting { .. } => " locks in ascending order: ",
    };
    line.push_span(introduction);
    // No terminal has room for more.
    line.extend(roles.into_iter().take(100).flat_map(label));
    line
}
