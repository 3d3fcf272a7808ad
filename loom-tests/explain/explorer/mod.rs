//! Writes `docs/explorer.html`: the files in this folder and the recordings, joined into one page.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::cases::Kind;
use crate::output::Result;
use crate::source::{Excerpt, Sources};
use crate::story::{Run, Story};
use crate::tour::Stop;

pub const PATH: &str = "docs/explorer.html";

const FOLDER: &str = "loom-tests/explain/explorer";

/// `stories` are in the order of the stops' cases.
pub fn page(stops: &[Stop], stories: &[Story<'_>]) -> Result<String> {
    let mut page = String::new();
    for line in fs::read_to_string(format!("{FOLDER}/page.html"))?.lines() {
        page += &match line.strip_prefix("@include ") {
            Some("recordings") => data(stops, stories),
            Some(file) => fs::read_to_string(format!("{FOLDER}/{file}"))?,
            None => format!("{line}\n"),
        };
    }
    Ok(page)
}

/// JSON with a line per stop, case and function, so that a diff shows what changed.
fn data(stops: &[Stop], stories: &[Story<'_>]) -> String {
    let stops = stops.iter().map(|stop| {
        let names: Vec<_> = stop.cases.iter().map(|case| case.name).collect();
        json!({ "title": stop.title, "problem": stop.problem, "cases": names }).to_string()
    });
    let (mut sources, mut functions) = (Sources::default(), BTreeMap::new());
    let cases = stories.iter().map(|story| {
        let mut case = case(story, &mut sources);
        share_functions(&mut case, &mut functions);
        case.to_string()
    });
    let (stops, cases) = (lines(stops), lines(cases));
    let functions = lines(functions.iter().map(|(key, text)| format!("{}:{text}", json!(key))));
    let data = format!(r#"{{"stops":[{stops}],"cases":[{cases}],"functions":{{{functions}}}}}"#);
    // Otherwise a string could end the script element.
    data.replace('<', "\\u003c") + "\n"
}

fn lines(items: impl Iterator<Item = String>) -> String {
    format!("\n{}\n", items.collect::<Vec<_>>().join(",\n"))
}

fn case(story: &Story<'_>, sources: &mut Sources) -> Value {
    let case = story.case;
    let kind = match case.kind {
        Kind::Weakening(..) => "weakening",
        Kind::Argued(_) => "argued",
        Kind::Mistake(_) => "mistake",
        Kind::Progress(_) => "progress",
    };
    let site = story.site.as_ref().map(|(site, function)| {
        json!({
            "source": function.to_json(),
            "column": site.word.column - function.indent,
            "call": site.call,
            "written": site.written,
            "choices": site.choices(),
            "sufficient": site.choices().iter().filter(|o| site.is_kept_by(o)).collect::<Vec<_>>(),
        })
    });
    let run = |run: &Run| {
        let recording = run.recording.as_ref().map(|recording| &recording.data);
        json!({ "model": run.model.name, "ordering": run.ordering, "recording": recording })
    };
    let model = case.models().first().and_then(|model| model_source(model.name, sources));
    json!({
        "name": case.name,
        "kind": kind,
        "summary": case.summary,
        "promise": case.promise,
        "reason": case.reason,
        "headings": story.headings(),
        "site": site,
        "source": model.as_ref().map(Excerpt::to_json),
        "runs": story.runs.iter().map(run).collect::<Value>(),
    })
}

/// A macro may have added modules to a model's name, or have written the whole function.
fn model_source(name: &str, sources: &mut Sources) -> Option<Excerpt> {
    let path: Vec<_> = name.split("::").collect();
    let (function, modules) = path.split_last()?;
    let files = (1..=modules.len()).rev().map(|length| modules[..length].join("/"));
    files.into_iter().find_map(|file| sources.named(&format!("loom-tests/{file}.rs"), function))
}

/// Moves the text of each excerpt into `functions`, and leaves its key there.
fn share_functions(value: &mut Value, functions: &mut BTreeMap<String, Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| share_functions(item, functions)),
        Value::Object(excerpt) if excerpt.contains_key("text") => {
            let line = excerpt.remove("line");
            let name = ["file", "function"].map(|part| excerpt[part].as_str().unwrap_or_default());
            let (mut key, function) = (name.join(" "), value.take());
            // A file may have several functions of one name.
            while *functions.entry(key.clone()).or_insert_with(|| function.clone()) != function {
                key.push('\'');
            }
            *value = json!({ "key": key, "line": line });
        }
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| share_functions(field, functions));
        }
        _ => {}
    }
}
