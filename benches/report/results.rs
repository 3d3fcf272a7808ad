//! Reads what the benchmarks saved.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::Fallible;

#[path = "../common/folder.rs"]
mod folder;

pub const PEERS: [&str; 4] = ["crossfire", "kanal", "crossbeam-channel", "flume"];
pub const QUEUES: [&str; 7] =
    ["ours", "ours-park", "crossfire", "kanal", "crossbeam-channel", "flume", "mutex"];

pub struct Results(PathBuf);

impl Results {
    pub fn in_default_place() -> Self {
        Self(folder::results())
    }

    /// In natural order, so that 10 comes before 1024.
    pub fn shapes(&self, group: &str) -> Fallible<Vec<String>> {
        let entries = fs::read_dir(self.0.join(group).join("ours"))
            .map_err(|_| format!("no results for {group}: run `cargo bench` first"))?;
        let mut shapes: Vec<_> =
            entries.flatten().flat_map(|e| e.file_name().into_string()).collect();
        shapes.sort_by_key(|shape| (shape.len(), shape.clone()));
        Ok(shapes)
    }

    /// The mean time of one operation.
    pub fn nanoseconds(&self, id: [&str; 3]) -> Fallible<f64> {
        self.number(id, "new/estimates.json", "/mean/point_estimate")
    }

    pub fn note(&self, id: [&str; 3], name: &str) -> Fallible<f64> {
        self.number(id, "notes.json", &format!("/{name}"))
    }

    fn number(&self, id: [&str; 3], file: &str, pointer: &str) -> Fallible<f64> {
        let missing = || format!("no results for {}: run `cargo bench` first", id.join("/"));
        let text = fs::read(self.0.join(id.join("/")).join(file)).map_err(|_| missing())?;
        let json: Value = serde_json::from_slice(&text)?;
        Ok(json.pointer(pointer).and_then(Value::as_f64).ok_or_else(missing)?)
    }
}

/// About three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}
