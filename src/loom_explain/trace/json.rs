//! An execution as data, for the page.

use serde_json::{Value, json};

use super::Style;
use super::edge::{Edge, Kind};
use super::execution::{Execution, Row, Write};
use super::failure::Mark;
use super::history::is_weakened;
use super::source::{Excerpt, Sources, cite};
use super::unusual;
use crate::loom_explain::steps::{Action, Ended};

pub fn recording(execution: &Execution, ended: &Ended, style: Style<'_>) -> Value {
    let check = execution.check.and_then(|at| Sources::default().around(at.file, at.line as usize));
    let paragraphs = [&[&*execution.conclusion], &execution.caveats[..]].concat();
    json!({
        "preemptions": ended.bound,
        "modelPreemptions": ended.model_bound,
        "lanes": execution.lanes,
        "steps": execution.rows.iter().map(|row| step(row, style)).collect::<Value>(),
        "leftOut": execution.left_out,
        "edge": execution.missing_edge.map(edge),
        "fault": execution.fault,
        "fails": ended.cause.is_some() || execution.fault.is_some(),
        "conclusion": paragraphs.join(" "),
        "source": check.as_ref().map(Excerpt::to_json),
    })
}

fn step(row: &Row, style: Style<'_>) -> Value {
    let saw = row.saw.as_ref().map(|write| match write {
        Write::Step(number) => json!(number),
        Write::LeftOut { word, value } => json!({ "word": word, "value": value }),
    });
    let (races_with, out_of_date_by) = match row.mark {
        Some(Mark::RacesWith(other)) => (Some(other), None),
        Some(Mark::OutOfDateBy(other)) => (None, Some(other)),
        _ => (None, None),
    };
    let is_freed = matches!(row.mark, Some(Mark::UsesFreedMemory(_)));
    let remark = row.unusual.map(|one| format!(". {}", unusual::remark(one)));
    let effect = row.effect.clone() + &remark.unwrap_or_default();
    let call = style.calls.get(row.index).and_then(Option::as_ref);
    let mut step = json!({
        "lane": row.lane,
        "kind": kind(row.step.action),
        "call": row.call,
        "effect": effect,
        "ordering": row.step.ordering.map(|order| format!("{:?}", order.ordering)),
        "written": row.step.ordering.filter(|_| is_weakened(&row.step)).map(|o| format!("{:?}", o.written)),
        "saw": saw,
        "missed": (!row.missed.is_empty()).then_some(&row.missed),
        "racesWith": races_with,
        "outOfDateBy": out_of_date_by,
        "unordered": row.unordered,
        "usesFreedMemory": is_freed,
        "freedBy": row.mark.and_then(Mark::other).filter(|_| is_freed),
        "place": style.cite.is_none().then(|| cite(row.step.place)),
        "neverWoken": matches!(row.mark, Some(Mark::NeverWoken)),
        "spins": row.spins,
        "source": call.or(row.source.as_ref()).map(Excerpt::to_json),
        "inside": call.and(row.source.as_ref()).map(|own| &own.function),
    });
    // Most steps have few of these, and the page holds a thousand steps.
    step.as_object_mut().unwrap().retain(|_, value| !value.is_null() && *value != false);
    step
}

fn kind(action: Action) -> &'static str {
    match action {
        Action::Load { .. } => "load",
        Action::Store { .. } => "store",
        Action::Update { .. } => "update",
        Action::FailedExchange { .. } => "failed-cas",
        Action::Fence => "fence",
        Action::Create(_) | Action::ReadCell | Action::WriteCell | Action::Free => "plain",
        Action::Sleep | Action::TimeOut | Action::StayAwake | Action::WakeUp => "wait",
        Action::Blocked(_) => "wait",
        Action::Call(_) | Action::Note(_) => "call",
        Action::Wake { .. } => "wake",
        Action::Suspend => "suspend",
    }
}

fn edge(Edge { kind, from, to, earlier, later }: Edge) -> Value {
    let kind = match kind {
        Kind::ReleaseAcquire => "release-acquire",
        Kind::SeqCst => "seq-cst",
    };
    json!({ "kind": kind, "from": from, "to": to, "earlier": earlier, "later": later })
}
