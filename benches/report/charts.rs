//! The page's charts.

use plotters::style::text_anchor::HPos;
use plotters::style::{BLACK, RGBColor};

use crate::canvas::{Area, BLUE, Bars, GREY, GRID, LogAxis, ORANGE, SKY};
use crate::canvas::{bar_grid, bold, chart, dot, line, text};
use crate::results::comparisons::CHANNELS;
use crate::results::rounds::Entry;
use crate::results::spread::Spread;
use crate::saved::{Fallible, Saved, find};

/// Each chart's name and SVG text.
pub fn all(saved: &Saved) -> Fallible<[(&'static str, String); 3]> {
    Ok([("channel", channel(saved)?), ("paced", paced(saved)?), ("suspended", suspended(saved)?)])
}

fn channel(saved: &Saved) -> Fallible<String> {
    let panel = |(shape, entries): (&str, &[Entry])| {
        let title = shape.strip_suffix("-8B")?.replace("cap", "Capacity ").replace('-', ", ");
        let rate = |name: &'static str| {
            let times = &find(entries, name)?.figures["ns"];
            Some((name, Spread::of(times.iter().map(|ns| 1e3 / ns))))
        };
        let fastest_first = |names: &[&'static str]| {
            let mut bars: Vec<_> = names.iter().copied().filter_map(rate).collect();
            bars.sort_by(|a, b| b.1.median.total_cmp(&a.1.median));
            bars
        };
        let mutexes =
            ["mutex-std", "mutex-parking_lot", "mutex-std-spin", "mutex-parking_lot-spin"];
        let mut bars: Vec<_> =
            ["bounded", "lock_free", "queue"].into_iter().flat_map(rate).collect();
        bars.extend(fastest_first(CHANNELS.1));
        bars.push(("best mutex queue", fastest_first(&mutexes).first()?.1));
        Some(Bars { title: title.replace("to", " to "), bars })
    };
    let panels: Vec<_> = saved.race("channel")?.shapes().filter_map(panel).collect();
    let titles = [
        "Millions of 8-byte messages per second (higher is better)",
        "A bar is the median of the rounds, and a line is their range. Ours are blue. Each panel \
         has its own scale, from zero.",
    ];
    bar_grid(titles, 3, &panels)
}

fn suspended(saved: &Saved) -> Fallible<String> {
    let entries = &saved.race("suspended")?.entries;
    let panel = |(figure, title): (&str, &str)| Bars {
        title: title.into(),
        bars: entries.iter().map(|entry| (&*entry.contender, entry.spread(figure))).collect(),
    };
    let panels = [
        ("stalled_percent", "Suspensions that stopped the free thread, %"),
        ("millions_per_s", "Millions of messages per second"),
    ];
    let titles = [
        "One thread's progress while another is suspended for 10 ms",
        "A bar is the median of the rounds, and a line is their range. Ours are blue. Left: lower \
         is better. Right: higher is better.",
    ];
    bar_grid(titles, 2, &panels.map(panel))
}

/// The curves of the paced chart. Later ones are drawn over earlier ones.
const CURVES: [(&str, RGBColor); 8] = [
    ("mutex-std", BLACK),
    ("mutex-parking_lot", GREY),
    ("parkring", RGBColor(0xcc, 0x79, 0xa7)),
    ("crossbeam", RGBColor(0x00, 0x9e, 0x73)),
    ("kanal", RGBColor(0xe6, 0xb4, 0x00)),
    ("crossfire", ORANGE),
    ("lock_free", SKY),
    ("bounded", BLUE),
];

fn paced(saved: &Saved) -> Fallible<String> {
    let mut gaps = Vec::new();
    for (shape, entries) in saved.race("paced")?.shapes().chain(saved.race("quiet")?.shapes()) {
        gaps.push((shape.trim_start_matches("gap-").trim_end_matches("us").parse()?, entries));
    }
    let panels = [
        ("cpu_us", "CPU time per message, µs"),
        ("median_us", "Median latency, µs"),
        ("p99_us", "99th percentile of latency, µs"),
    ];
    let titles = [
        "One sender at a steady rate (lower is better)",
        "Each point is the median of the rounds. Both axes are logarithmic.",
    ];
    chart(titles, 380, |body| {
        let (legend, body) = body.split_vertically(28);
        let mut x = 12;
        for (name, colour) in CURVES.into_iter().rev() {
            line(&legend, &[(x, 10), (x + 20, 10)], colour, 3)?;
            text(&legend, name, HPos::Left, (x + 25, 10))?;
            x += 44 + 7 * name.len() as i32;
        }
        let areas = body.split_evenly((1, panels.len()));
        areas.iter().zip(panels).try_for_each(|(area, panel)| curves(area, &gaps, panel))
    })
}

fn curves(
    area: &Area<'_>,
    gaps: &[(f64, &[Entry])],
    (figure, title): (&str, &str),
) -> Fallible<()> {
    let curve = |name| -> Vec<_> {
        let point = |&(gap, entries)| Some((gap, find(entries, name)?.spread(figure).median));
        gaps.iter().filter_map(point).collect()
    };
    let (width, height) = (area.dim_in_pixel().0 as i32, area.dim_in_pixel().1 as i32);
    let across = LogAxis { values: [gaps[0].0, gaps[gaps.len() - 1].0], pixels: [58, width - 22] };
    let values = CURVES.iter().flat_map(|(name, _)| curve(name)).map(|point| point.1);
    let up = LogAxis::around(values, 10.0, [height - 52, 36]);
    let ([left, right], [bottom, top]) = (across.pixels, up.pixels);
    bold(area, title, 16, (left - 30, 14))?;
    for tick in across.ticks(10.0) {
        line(area, &[(across.at(tick), top), (across.at(tick), bottom)], GRID, 1)?;
        text(area, &tick.to_string(), HPos::Center, (across.at(tick), bottom + 12))?;
    }
    for tick in up.ticks(10.0) {
        line(area, &[(left, up.at(tick)), (right, up.at(tick))], GRID, 1)?;
        text(area, &tick.to_string(), HPos::Right, (left - 7, up.at(tick)))?;
    }
    text(area, "Gap between messages, µs", HPos::Center, (left.midpoint(right), bottom + 34))?;
    for (name, colour) in CURVES {
        let points: Vec<_> = curve(name).iter().map(|&(x, y)| (across.at(x), up.at(y))).collect();
        line(area, &points, colour, 2)?;
        points.into_iter().try_for_each(|point| dot(area, point, colour, 2))?;
    }
    Ok(())
}
