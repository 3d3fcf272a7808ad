//! Draws the fields in their owners' colours.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style};
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{Canvas, Line};

use super::layout::Layout;
use crate::edge::screen::Palette;
use crate::risk::rules::{MAX_PLAYERS, letter};
use crate::sync::territory::{Graph, PlayerId};

/// Light colours of the 256-colour palette, the most distinct first.
const COLOURS: [u8; MAX_PLAYERS as usize] = [
    203, 75, 220, 77, 177, 208, 51, 218, 148, 105, 180, 36, 199, 153, 229, 131, 121, 39, 172, 141,
    250, 106, 211, 73, 190, 67,
];

pub fn owner_style(owner: Option<PlayerId>, palette: Palette) -> Style {
    match owner {
        Some(player) => palette.fill(Color::Indexed(COLOURS[player.index()])),
        None => palette.ink(Color::Gray),
    }
}

pub struct Fields<'a> {
    pub graph: &'a Graph,
    pub layout: &'a Layout,
    pub owners: &'a [Option<PlayerId>],
    pub palette: Palette,
}

impl Widget for Fields<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        if area.is_empty() {
            return;
        }
        let count = self.owners.len();
        // A label is the field's number, its owner's letter and a gap.
        let label_width = (count - 1).to_string().len() as u16 + 2;
        let labels_fit = usize::from(area.width / label_width) * usize::from(area.height) >= count;
        match self.layout {
            Layout::Grid { width } => self.tiles(*width as usize, area, buffer),
            Layout::Drawing(places) if labels_fit => {
                self.drawing(places, label_width, area, buffer)
            }
            Layout::Drawing(_) | Layout::Mosaic => {
                let shape = usize::from(area.width).div_ceil(2) * count / usize::from(area.height);
                self.tiles(shape.isqrt().clamp(1, count), area, buffer);
            }
        }
    }
}

impl Fields<'_> {
    /// Tiles as large as fit. A board with more rows or columns than the window is sampled.
    fn tiles(&self, columns: usize, area: Rect, buffer: &mut Buffer) {
        let rows = self.owners.len().div_ceil(columns);
        let (room_x, room_y) = (usize::from(area.width), usize::from(area.height));
        // A character is about twice as tall as it is wide.
        let tile_height = (room_y / rows).min(room_x / columns / 2).clamp(1, 3);
        let tile_width = (room_x / columns).clamp(1, 2 * tile_height);
        let (width, height) = (room_x.min(columns * tile_width), room_y.min(rows * tile_height));
        let corner = (area.x + (room_x - width) as u16 / 2, area.y + (room_y - height) as u16 / 2);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let Some(&owner) = self.owners.get(y * rows / height * columns + x * columns / width)
            else {
                continue;
            };
            let middle =
                (x % tile_width, y % tile_height) == ((tile_width - 1) / 2, (tile_height - 1) / 2);
            let mark = if middle { owner.map_or('·', letter) } else { ' ' };
            buffer[(corner.0 + x as u16, corner.1 + y as u16)]
                .set_char(mark)
                .set_style(owner_style(owner, self.palette));
        }
    }

    fn drawing(&self, places: &[[f64; 2]], label_width: u16, area: Rect, buffer: &mut Buffer) {
        let spots = snap(places, label_width, area);
        let (width, height) = (f64::from(area.width), f64::from(area.height));
        let centre = |spot: Position| {
            let x = f64::from(spot.x - area.x) + f64::from(label_width - 1) / 2.0;
            (x, height - 0.5 - f64::from(spot.y - area.y))
        };
        let colour = self.palette.ink(Color::DarkGray).fg.unwrap_or_default();
        let links = Canvas::default().x_bounds([0.0, width]).y_bounds([0.0, height]).paint(|pen| {
            for field in self.graph.fields() {
                for other in self.graph.neighbours(field).iter().filter(|&&other| other < field) {
                    let (from, to) = (centre(spots[field.index()]), centre(spots[other.index()]));
                    pen.draw(&Line::new(from.0, from.1, to.0, to.1, colour));
                }
            }
        });
        links.render(area, buffer);
        for (field, (spot, &owner)) in spots.iter().zip(self.owners).enumerate() {
            let label = format!("{field}{}", letter(owner));
            buffer.set_string(spot.x, spot.y, label, owner_style(owner, self.palette));
        }
    }
}

/// Gives each label the free slot that is nearest to its place, so that none hides another.
fn snap(places: &[[f64; 2]], label_width: u16, area: Rect) -> Vec<Position> {
    let (columns, rows) = (area.width / label_width, area.height);
    let mut taken = HashSet::new();
    let nearest = |&[x, y]: &[f64; 2]| {
        let miss = |&(column, row): &(u16, u16)| {
            let across = (f64::from(column) - x * f64::from(columns - 1)) * f64::from(label_width);
            across.hypot(2.0 * (f64::from(row) - y * f64::from(rows - 1)))
        };
        let slots = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
        let free = slots.filter(|slot| !taken.contains(slot));
        let slot = free.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or_default();
        taken.insert(slot);
        Position::new(area.x + slot.0 * label_width, area.y + slot.1)
    };
    places.iter().map(nearest).collect()
}
