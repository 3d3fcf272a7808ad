//! Markdown tables.

use crate::results::rounds::Entry;
use crate::results::spread::digits;
use crate::saved::find;

pub fn table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let lines = [heading.join(" | "), vec!["---"; heading.len()].join(" | ")];
    let lines = lines.into_iter().chain(rows.into_iter().map(|row| row.join(" | ")));
    lines.map(|line| format!("| {line} |\n")).collect()
}

/// A row for each contender, and a column for each shape.
pub fn by_contender(
    contenders: &[&str],
    shapes: &[(&str, &[Entry])],
    cell: impl Fn(&Entry) -> String,
) -> String {
    let row = |contender: &str| {
        let cells = shapes.iter().map(|shape| find(shape.1, contender).map(&cell));
        [contender.into()].into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
    };
    let heading: Vec<_> = ["Contender"].into_iter().chain(shapes.iter().map(|s| s.0)).collect();
    table(&heading, contenders.iter().copied().map(row))
}

pub fn medians(entry: &Entry, figures: &[&str]) -> Vec<String> {
    figures.iter().map(|figure| digits(entry.spread(figure).median)).collect()
}
