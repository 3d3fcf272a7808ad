//! Draws the fields as rows of tiles.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::label::Detail;
use super::scene::Scene;
use crate::sync::territory::Field;

/// Rows of tiles, as large as fit in an area.
pub struct Tiles {
    columns: usize,
    rows: usize,
    /// The part of the area that the tiles cover.
    area: Rect,
    /// The free columns to the left of that.
    margin: u16,
    tile_width: usize,
    tile_height: usize,
    pub detail: Detail,
}

impl Tiles {
    pub fn grid(fields: usize, columns: usize, area: Rect) -> Self {
        let rows = fields.div_ceil(columns);
        let (room_x, room_y) = (usize::from(area.width), usize::from(area.height));
        let fits = |detail: &Detail| rows <= room_y && detail.width(fields) * columns <= room_x;
        let detail = [Detail::Number, Detail::Owner].into_iter().find(fits);
        let detail = detail.unwrap_or(Detail::Symbol);
        // A character is about twice as tall as it is wide.
        let tile_height = (room_y / rows).min(room_x / columns / 2).clamp(1, 4);
        let tile_width = (room_x / columns).clamp(1, detail.width(fields).max(tile_height * 5 / 2));
        let (width, height) = (room_x.min(columns * tile_width), room_y.min(rows * tile_height));
        let (left, top) = ((room_x - width) as u16 / 2, (room_y - height) as u16 / 2);
        let area = Rect::new(area.x + left, area.y + top, width as u16, height as u16);
        Self { columns, rows, area, margin: left, tile_width, tile_height, detail }
    }

    /// Rows as long as suits the area, for a board that is not a grid.
    pub fn mosaic(fields: usize, area: Rect) -> Self {
        let (width, height) = (usize::from(area.width), usize::from(area.height).max(1));
        let columns = fields.div_ceil(height);
        let squarish = (width * fields / height).isqrt();
        Self::grid(fields, if columns <= width { columns } else { squarish.max(1) }, area)
    }

    pub fn shows_every_field(&self) -> bool {
        self.columns <= self.area.width.into() && self.rows <= self.area.height.into()
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        let across = usize::from(self.area.width) / self.tile_width;
        let down = usize::from(self.area.height) / self.tile_height;
        if self.area.is_empty() {
            return;
        }
        // A board with more rows or columns than the window is sampled.
        for (x, y) in (0..down).flat_map(|y| (0..across).map(move |x| (x, y))) {
            let field = y * self.rows / down * self.columns + x * self.columns / across;
            if field < scene.field_count() {
                self.draw_tile(scene, Field(field as u32), (x, y), buffer);
            }
        }
        // Tiles without numbers get their row's first number in the margin, if it fits.
        let digits = scene.field_count().to_string().len();
        if self.detail != Detail::Number && digits < self.margin.into() {
            for y in 0..down {
                let number = format!("{:>digits$}", y * self.rows / down * self.columns);
                let (x, y) =
                    (self.area.x - digits as u16 - 1, self.area.y + (y * self.tile_height) as u16);
                buffer.set_string(x, y, number, Style::new());
            }
        }
        // Sampling must not hide a move, so marked fields are drawn on top, the targets last.
        let mut marked: Vec<_> =
            scene.marks.iter().map(|(&at, marks)| (marks.locks.last(), at)).collect();
        marked.sort_unstable();
        for (_, field) in marked {
            let (column, row) = (field.index() % self.columns, field.index() / self.columns);
            let place = (column * across / self.columns, row * down / self.rows);
            self.draw_tile(scene, field, place, buffer);
        }
    }

    fn draw_tile(&self, scene: &Scene, field: Field, (x, y): (usize, usize), buffer: &mut Buffer) {
        let (width, height) = (self.tile_width as u16, self.tile_height as u16);
        let (x, y) = (self.area.x + x as u16 * width, self.area.y + y as u16 * height);
        let label = scene.label(field);
        let digits = Detail::Number.width(scene.field_count()) - Detail::Owner.width(1);
        let line = label.line(self.detail, digits);
        let is_symbol = self.detail == Detail::Symbol;
        let tile = Rect::new(x, y, width, height);
        tile.positions().for_each(|position| buffer[position].reset());
        buffer.set_style(tile, if is_symbol { line.spans[0].style } else { label.background() });
        // A label's last column is kept for its `?`.
        let label_width = self.detail.width(scene.field_count()) - 1;
        let indent = (width - label_width as u16) / 2;
        let (x, y) = (x + indent.min(width - 1), y + (height - 1) / 2);
        buffer.set_line(x, y, &line, tile.right() - x);
        if let Some(caption) = label.caption(label_width).filter(|_| height > 1 && !is_symbol) {
            buffer.set_span(x, y + 1, &caption, tile.right() - x);
        }
    }
}
