//! Joins the stepper, a front and the recordings into one page that needs no other file.
//!
//! The stepper shows one execution. The *front* lists the cases, and shows what comes before each
//! execution: see `report.js` for what its script must provide.

pub mod report;

use std::collections::BTreeMap;

use serde_json::{Value, json};

const STEPPER: [&str; 6] = [
    include_str!("elements.js"),
    include_str!("source.js"),
    include_str!("words.js"),
    include_str!("arrows.js"),
    include_str!("lanes.js"),
    include_str!("stepper.js"),
];

/// The first argument is the front. The script finds each of `lists` in `DATA`, and needs `cases`.
pub fn text([markup, style, script]: [&str; 3], lists: &[(&str, Vec<Value>)]) -> String {
    let scripts = [&STEPPER[..], &[script, include_str!("main.js")]].concat().concat();
    // A page that is opened from a file can import no module, so they all become one.
    let lines = scripts.lines().filter(|line| !line.starts_with("import "));
    let script: String =
        lines.flat_map(|line| [line.trim_start_matches("export "), "\n"]).collect();
    let part = |line: &str| match line {
        "@style" => [include_str!("style.css"), style].concat(),
        "@front" => markup.into(),
        "@data" => data(lists),
        "@script" => script.clone(),
        _ => format!("{line}\n"),
    };
    include_str!("page.html").lines().map(part).collect()
}

/// JSON with a line per item and per function, so that a diff shows what changed.
fn data(lists: &[(&str, Vec<Value>)]) -> String {
    let (mut data, mut functions) = (String::new(), BTreeMap::new());
    for (name, items) in lists {
        let items = items.iter().cloned().map(|mut item| {
            share_functions(&mut item, &mut functions);
            item.to_string()
        });
        data += &format!("{}:[{}],", json!(name), lines(items));
    }
    let functions = lines(functions.iter().map(|(key, text)| format!("{}:{text}", json!(key))));
    // Otherwise a string could end the script element.
    format!("{{{data}\"functions\":{{{functions}}}}}\n").replace('<', "\\u003c")
}

fn lines(items: impl Iterator<Item = String>) -> String {
    format!("\n{}\n", items.collect::<Vec<_>>().join(",\n"))
}

/// Moves the text of each excerpt into `functions`, and leaves its key there.
fn share_functions(value: &mut Value, functions: &mut BTreeMap<String, Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| share_functions(item, functions)),
        Value::Object(excerpt) if excerpt.contains_key("function") => {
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
