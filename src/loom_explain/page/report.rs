//! The page that `--html` writes.

use std::fs;
use std::path::{self, PathBuf};

use serde_json::{Value, json};

use crate::loom_explain::output::Result;
use crate::loom_explain::trace::Recording;

/// Its file, if the user wants one.
pub struct Page(Option<PathBuf>);

impl Page {
    pub fn new(file: Option<PathBuf>) -> Result<Self> {
        match file.map(path::absolute).transpose()? {
            Some(file) if file.is_dir() || !file.parent().is_some_and(|p| p.is_dir()) => {
                let file = file.display();
                Err(format!("--html {file}: this names no file in an existing folder").into())
            }
            file => Ok(Self(file)),
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    /// A pipe would get every version.
    pub fn can_be_rewritten(&self) -> bool {
        self.0.as_ref().is_some_and(|file| file.is_file() || !file.exists())
    }

    pub fn write(&self, all: Vec<Section>) -> Result<()> {
        let Some(file) = &self.0 else { return Ok(()) };
        let (mut sections, mut cases) = (Vec::new(), Vec::new());
        for Section { group, title, text, cases: its_cases } in all {
            sections.push(json!({ "title": title, "text": text, "group": group }));
            for (number, mut case) in (1..).zip(its_cases) {
                case["name"] = format!("{group}{number}").into();
                cases.push(case);
            }
        }
        let front = [include_str!("report.html"), "", include_str!("report.js")];
        let text = super::text(front, &[("sections", sections), ("cases", cases)]);
        Ok(fs::write(file, text).map_err(|error| format!("{}: {error}", file.display()))?)
    }
}

pub struct Section {
    /// It begins the address of each case.
    group: &'static str,
    title: &'static str,
    text: String,
    cases: Vec<Value>,
}

impl Section {
    pub fn new(group: &'static str, title: &'static str, text: &str, cases: Vec<Value>) -> Self {
        Self { group, title, text: text.into(), cases }
    }
}

/// It shows `text` where there is no recording.
pub fn case(summary: &str, text: &str, recording: Option<&Recording>) -> Value {
    let text = recording.is_none().then_some(text);
    let runs: Vec<_> =
        recording.map(|found| json!({ "recording": found.data })).into_iter().collect();
    json!({ "summary": summary, "output": text, "runs": runs })
}
