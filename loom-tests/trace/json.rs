//! An execution as data, for `cargo explain` and its explorer.

use lockfree_games::sync::shim::trace::Action;
use serde_json::{Value, json};

use super::edge::{Edge, Kind};
use super::execution::{Execution, Row, Write};
use super::failure::Mark;
use super::names::Names;
use super::shorten::is_weakened;
use super::source::{Excerpt, Sources};
use super::table::{self, Citing};

/// Bounds on preemptions. `None` is no bound.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    /// The one under which the execution was found.
    pub search: Option<usize>,
    /// The one under which `cargo test` runs the model.
    pub model: Option<usize>,
}

pub fn recording(execution: &Execution, names: &Names, bounds: Bounds) -> Value {
    let check = execution.check.as_ref();
    let check = check.and_then(|(file, line)| Sources::default().around(file, *line as usize));
    json!({
        "table": table::draw(execution, Citing::Functions),
        "layouts": names.known_layouts(),
        "preemptions": bounds.search,
        "modelPreemptions": bounds.model,
        "lanes": execution.lanes,
        "steps": execution.rows.iter().map(step).collect::<Value>(),
        "leftOut": execution.left_out,
        "edge": execution.missing_edge.map(edge),
        "fault": execution.fault,
        "conclusion": execution.conclusion,
        "source": check.as_ref().map(Excerpt::to_json),
    })
}

fn step(row: &Row) -> Value {
    let saw = row.saw.as_ref().map(|write| match write {
        Write::Step(number) => json!(number),
        Write::LeftOut { word, value } => json!({ "word": word, "value": value }),
    });
    let races_with = match row.mark {
        Some(Mark::RacesWith(other)) => Some(other),
        _ => None,
    };
    let mut step = json!({
        "lane": row.lane,
        "kind": kind(row.step.action),
        "call": row.call,
        "effect": row.effect,
        "ordering": row.step.ordering.map(|order| format!("{:?}", order.ordering)),
        "changed": is_weakened(&row.step),
        "saw": saw,
        "missed": (!row.missed.is_empty()).then_some(&row.missed),
        "racesWith": races_with,
        "neverWoken": matches!(row.mark, Some(Mark::NeverWoken)),
        "spins": row.spins,
        "source": row.source.as_ref().map(Excerpt::to_json),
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
        Action::Create(_) | Action::ReadCell | Action::WriteCell => "plain",
        Action::Sleep | Action::TimeOut | Action::StayAwake | Action::WakeUp => "wait",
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
