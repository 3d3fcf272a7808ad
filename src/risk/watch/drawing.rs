//! Draws a small board as labels with links between them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Color;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{Canvas, Line};

use super::label::{self, Detail};
use super::scene::Scene;
use crate::sync::territory::{Activity, Field};

pub struct Drawing {
    area: Rect,
    label_width: u16,
    /// Where each field's label starts.
    spots: Vec<Position>,
}

impl Drawing {
    /// Gives each label the free spot that is nearest to its place, so that none hides another.
    /// Returns `None` if they don't all fit.
    pub fn fit(places: &[[f64; 2]], area: Rect) -> Option<Self> {
        let label_width = Detail::Number.width(places.len()) as u16;
        let starts = Rect { width: (area.width + 1).checked_sub(label_width)?, ..area };
        let (width, height) = (f64::from(starts.width) - 1.0, f64::from(starts.height) - 1.0);
        // In a crowded area the labels keep to columns, which leaves no unusable gaps.
        let slots = usize::from(area.width / label_width) * usize::from(area.height);
        let stride = if slots < 2 * places.len() { label_width } else { 1 };
        let mut free: Vec<_> =
            starts.positions().filter(|at| (at.x - area.x).is_multiple_of(stride)).collect();
        let nearest = |&[x, y]: &[f64; 2]| {
            // A character is about twice as tall as it is wide.
            let distance = |at: &Position| {
                let across = f64::from(at.x - area.x) - x * width;
                across.hypot(2.0 * (f64::from(at.y - area.y) - y * height))
            };
            let spot = *free.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            free.retain(|at| at.y != spot.y || at.x.abs_diff(spot.x) >= label_width);
            Some(spot)
        };
        Some(Self { area, label_width, spots: places.iter().map(nearest).collect::<Option<_>>()? })
    }

    pub fn draw(&self, scene: &Scene, buffer: &mut Buffer) {
        self.draw_links(scene, buffer);
        for (field, spot) in scene.game.graph.fields().zip(&self.spots) {
            let line = scene.label(field).line(Detail::Number, 1);
            buffer.set_line(spot.x, spot.y, &line, self.label_width);
        }
    }

    /// The links from a move's target are in the mover's colour. They show what its lock protects.
    fn draw_links(&self, scene: &Scene, buffer: &mut Buffer) {
        let (width, height) = (f64::from(self.area.width), f64::from(self.area.height));
        let centre = |field: Field| {
            let spot = self.spots[field.index()];
            let x = f64::from(spot.x - self.area.x) + f64::from(self.label_width - 1) / 2.0;
            (x, height - 0.5 - f64::from(spot.y - self.area.y))
        };
        let link = |from, to, colour: Option<Color>| {
            let (from, to) = (centre(from), centre(to));
            Line::new(from.0, from.1, to.0, to.1, colour.unwrap_or_default())
        };
        let canvas = Canvas::default().x_bounds([0.0, width]).y_bounds([0.0, height]);
        let canvas = canvas.paint(|pen| {
            let (graph, grey) = (&scene.game.graph, scene.palette.ink(Color::Indexed(246)).fg);
            for field in graph.fields() {
                let lower = graph.neighbours(field).iter().filter(|&&other| other < field);
                lower.for_each(|&other| pen.draw(&link(field, other, grey)));
            }
            for mover in scene.moves.movers() {
                if let Activity::Holding { target, .. } = scene.moves.activity(mover) {
                    let colour = scene.palette.ink(label::colour(mover)).fg;
                    graph
                        .neighbours(target)
                        .iter()
                        .for_each(|&to| pen.draw(&link(target, to, colour)));
                }
            }
        });
        canvas.render(self.area, buffer);
    }
}
