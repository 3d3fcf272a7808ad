//! The page's charts: grids of small bar charts, each with its own scale from zero.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Fallible;
use crate::results::{QUEUES, Results, figure};

const WIDTH: u32 = 930;
const BAR: i32 = 19;
const LABELS: i32 = 136;

struct Panel<'a> {
    title: String,
    bars: Vec<(&'a str, f64)>,
}

pub fn draw_all(results: &Results) -> Fallible<()> {
    let title =
        "Millions of messages a second (more is better). ours spins briefly; ours-park never does.";
    draw("queue", title, 3, throughput(results, "queue", &QUEUES)?)?;

    let locks = ["ours", "mutex-per-field", "mutex"];
    let panels = throughput(results, "territory", &locks)?;
    draw("territory", "Millions of attempts a second (more is better)", 2, panels)?;

    let mut panels = Vec::new();
    for rate in ["1000", "100000"] {
        for (name, what) in
            [("cpu_us", "CPU"), ("median_us", "median latency"), ("p999_us", "99.9th percentile")]
        {
            let value = |queue: &str| results.note(["quiet", queue, rate], name);
            panels.push(panel(format!("{rate}/s: {what}"), &QUEUES, value)?);
        }
    }
    draw("quiet", "Microseconds a message (less is better)", 3, panels)
}

fn panel<'a>(
    title: String,
    contenders: &[&'a str],
    value: impl Fn(&str) -> Fallible<f64>,
) -> Fallible<Panel<'a>> {
    let bars = contenders.iter().map(|&name| Ok((name, value(name)?))).collect::<Fallible<_>>()?;
    Ok(Panel { title, bars })
}

fn throughput<'a>(
    results: &Results,
    group: &str,
    contenders: &[&'a str],
) -> Fallible<Vec<Panel<'a>>> {
    let of_shape = |shape: String| {
        let title = shape.replace("cap", "capacity ").replace("to", " to ");
        let title =
            title.replacen("-fields", " fields", 1).replacen('-', ", ", 1).replace('-', " ");
        panel(title, contenders, |name| Ok(1e3 / results.nanoseconds([group, name, &shape])?))
    };
    results.shapes(group)?.into_iter().map(of_shape).collect()
}

fn draw(name: &str, title: &str, columns: usize, panels: Vec<Panel<'_>>) -> Fallible<()> {
    let rows = panels.len().div_ceil(columns);
    let height = 44 + rows as u32 * (panels[0].bars.len() as u32 * BAR as u32 + 44);
    let path = format!("docs/images/{name}.svg");
    let page = SVGBackend::new(&path, (WIDTH, height)).into_drawing_area();
    page.fill(&WHITE)?;
    let (heading, body) = page.split_vertically(44);
    heading.draw_text(title, &("sans-serif", 20).into(), (12, 14))?;
    for (area, panel) in body.split_evenly((rows, columns)).iter().zip(&panels) {
        draw_panel(area, panel)?;
    }
    Ok(page.present()?)
}

fn draw_panel(area: &DrawingArea<SVGBackend<'_>, Shift>, panel: &Panel<'_>) -> Fallible<()> {
    let text = |side| TextStyle::from(("sans-serif", 15)).pos(Pos::new(side, VPos::Center));
    let bold = ("sans-serif", 16, FontStyle::Bold).into_font().into();
    area.draw_text(&panel.title, &bold, (12, 6))?;
    let longest = panel.bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
    let room = f64::from(area.dim_in_pixel().0 as i32 - LABELS - 50);
    for (row, &(name, value)) in (0..).zip(&panel.bars) {
        let (middle, end) = (38 + row * BAR, LABELS + (room * value / longest).ceil() as i32);
        let colour = match name {
            "ours" => RGBColor(0x1f, 0x5f, 0xbf),
            "ours-park" => RGBColor(0x7f, 0xb2, 0xf0),
            _ => RGBColor(0xb0, 0xb0, 0xb0),
        };
        area.draw(&Rectangle::new([(LABELS, middle - 7), (end, middle + 7)], colour.filled()))?;
        area.draw_text(name, &text(HPos::Right), (LABELS - 6, middle))?;
        area.draw_text(&figure(value), &text(HPos::Left), (end + 4, middle))?;
    }
    Ok(())
}
