//! Draws an execution with a column per thread and a row per step.

use std::sync::atomic::Ordering::Relaxed;

use textwrap::Options;

use super::execution::{Execution, Row, Write};
use super::failure::Mark;
use super::history::is_weakened;
use super::source::cite;
use super::{Style, unusual};
use crate::loom_explain::output::{WIDTH, paragraph};
use crate::loom_explain::steps::Action;

/// How far the last thread's column starts from the first's. A step may run over later columns.
const SPREAD: usize = 16;
/// A space at which no line is broken.
const NO_BREAK: char = '\u{a0}';

pub fn draw(execution: &Execution, style: Style<'_>) -> String {
    let Execution { lanes, rows, left_out, .. } = execution;
    let place = style.cite.unwrap_or(|row| cite(row.step.place));
    let longest_name = lanes.iter().map(String::len).max().unwrap_or(0);
    let column = (SPREAD / (lanes.len().max(2) - 1)).max(longest_name + 2);
    let source = rows.iter().map(|row| place(row).len()).max().unwrap_or(0);

    let titles: String = lanes.iter().map(|name| format!("{name:column$}")).collect();
    let mut lines = vec![format!("     {:source$}  {}", "", titles.trim_end())];
    for (number, row) in (1..).zip(rows) {
        let guides = format!("{:column$}", "|").repeat(row.lane);
        let star = if is_weakened(&row.step) { '*' } else { ' ' };
        let first = format!("{star}{number:2}  {:source$}  {guides}", place(row));
        let rest = format!("     {:source$}  {guides}  ", "");
        let cell = |text: &str, indent| {
            let options = Options::new(WIDTH.max(rest.len() + WIDTH / 2))
                .initial_indent(indent)
                .subsequent_indent(&rest);
            textwrap::fill(text.trim(), options).replace(NO_BREAK, " ")
        };
        let link = link(row, rows).unwrap_or_default();
        lines.push(cell(&format!("{} {}{link}", row.call, row.effect), &first));
        let unordered = row.unordered.iter().map(|why| format!("NO ORDER: {why}"));
        let remarks =
            unordered.chain(remark(row)).chain(row.unusual.map(|u| unusual::remark(u).into()));
        lines.extend(remarks.map(|text| cell(&format!("^ {text}"), &rest)));
    }
    let notes = [
        rows.iter().any(|row| is_weakened(&row.step)).then(|| "* marks the weakened call.".into()),
        (*left_out > 0).then(|| format!("Steps left out: {left_out}.")),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    lines.extend((!notes.is_empty()).then(|| format!("     ({})", notes.join(" "))));
    let conclusion = match (execution.check, style.cite) {
        (Some(check), None) => format!("{}: {}", cite(check), execution.conclusion),
        _ => execution.conclusion.clone(),
    };
    let table = if rows.is_empty() { String::new() } else { lines.join("\n") + "\n\n" };
    let paragraphs = [&*conclusion].into_iter().chain(execution.caveats.iter().copied());
    paragraphs.fold(table, |text, next| text + &paragraph(next))
}

/// Names the write that the step read, if another thread made it.
fn link(row: &Row, rows: &[Row]) -> Option<String> {
    let Some(Write::Step(write)) = row.saw else { return None };
    let is_relaxed = row.step.ordering.is_some_and(|order| order.written == Relaxed);
    let word = match row.step.action {
        _ if rows[write - 1].lane == row.lane => return None,
        Action::Update { .. } if is_relaxed => return None,
        Action::Update { .. } => "over",
        _ => "from",
    };
    Some(format!(" ({word}{NO_BREAK}step{NO_BREAK}{write})"))
}

fn remark(row: &Row) -> Option<String> {
    let missed: Vec<_> = row.missed.iter().map(usize::to_string).collect();
    Some(match (&missed[..], row.mark) {
        ([one], _) => format!("OLD VALUE: it misses the write in step {one}"),
        ([earlier @ .., last], _) => {
            format!("OLD VALUE: it misses the writes in steps {} and {last}", earlier.join(", "))
        }
        (_, Some(Mark::RacesWith(other))) => format!("DATA RACE with step {other}"),
        (_, Some(Mark::OutOfDateBy(other))) => format!("OUT OF DATE from step {other} on"),
        (_, Some(Mark::NeverWoken)) if row.step.action != Action::Sleep => "WAITS FOR EVER".into(),
        (_, Some(Mark::NeverWoken)) => "NEVER WOKEN".into(),
        (_, Some(Mark::UsesFreedMemory(Some(free)))) => {
            format!("USE AFTER FREE: step {free} freed it")
        }
        (_, Some(Mark::UsesFreedMemory(None))) => "USE AFTER FREE".into(),
        _ if row.spins => "REPEATED again and again".into(),
        _ => return None,
    })
}
