//! Builds the models, and runs one of them in a process of its own.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use lockfree_games::sync::shim::layouts::{self, Contents};
use serde_json::Value;

use crate::output::Result;
use crate::trace::{self, Layout, Recording, Row, Style, Word};
use crate::weakenings::Weakening;
use crate::{protocol, run};

/// With its remarks and the text around it, a table of this many rows fills a screen.
const MOST_ROWS: usize = 16;

pub struct Models {
    /// What `cargo test --test models` runs.
    program: PathBuf,
    /// The entries of `layouts::KNOWN` that have matched a word.
    pub used_layouts: Mutex<BTreeSet<usize>>,
}

pub enum Outcome {
    Passed,
    /// One of the model's executions failed.
    Failed(Recording),
    /// The model picked an execution to show.
    Shown(Recording),
}

#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// An ordering in the source, and the one that it runs with.
    pub change: Option<(&'a Weakening, Ordering)>,
    pub threads: &'a str,
    pub most_preemptions: Option<usize>,
    /// Otherwise the steps cite functions, so that the text outlasts edits.
    pub cites_lines: bool,
}

impl Models {
    pub fn build() -> Result<Self> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["test", "--quiet", "--test", "models", "--no-run"]);
        cargo.args(["--message-format", "json-render-diagnostics"]);
        // The same flags as in the alias, so that the two builds share the library.
        cargo.args(["--config", "target.'cfg(all())'.rustflags = ['--cfg', 'loom']"]);
        let messages = cargo.stderr(Stdio::inherit()).output()?.stdout;
        let program = serde_json::Deserializer::from_slice(&messages)
            .into_iter::<Value>()
            .flatten()
            .filter(|message| message["target"]["name"] == "models")
            .find_map(|message| message["executable"].as_str().map(PathBuf::from));
        let program = program.ok_or("the models don't build")?;
        Ok(Self { program, used_layouts: Mutex::default() })
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let list = String::from_utf8(Command::new(&self.program).arg("--list").output()?.stdout)?;
        Ok(list.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect())
    }

    /// Any other end of the process, such as a crash, is an error and proves nothing.
    pub fn run(&self, model: &str, settings: Settings<'_>) -> Result<Outcome> {
        let mut command = Command::new(&self.program);
        command.args(["--include-ignored", "--exact", model]);
        for (name, _) in env::vars_os().filter(|v| v.0.as_encoded_bytes().starts_with(b"LOOM_")) {
            command.env_remove(name);
        }
        // The shipped code catches a waker's panics, and must not hide one of loom's.
        command.env(protocol::SEARCH, protocol::SIMPLEST).env(protocol::STOP, "");
        command.envs(settings.most_preemptions.map(|n| (protocol::PREEMPTIONS, n.to_string())));
        if let Some((Weakening { site, place, .. }, ordering)) = settings.change {
            run::weaken(&mut command, place, site.position, [site.written, ordering]);
        }
        let run = run::run(&mut command, None)?;
        let style = Style {
            roles: settings.threads,
            layout: &|word| Some(self.layout(word)),
            cite: (!settings.cites_lines).then_some(function_of),
            hidden: "loom-tests/shim/",
            whole_up_to: 0,
            most_rows: MOST_ROWS,
        };
        match (run.has_passed(), run.ended) {
            (false, Some(ended)) => Ok(Outcome::Failed(trace::describe(ended, style))),
            (true, Some(ended)) => Ok(Outcome::Shown(trace::describe(ended, style))),
            (true, None) if run.output.contains(" 1 passed;") => Ok(Outcome::Passed),
            (true, None) => Err(format!("there is no model {model}").into()),
            (false, None) => {
                Err(format!("{model} ended with {:?}:\n{}", run.status, run.output).into())
            }
        }
    }

    fn layout(&self, Word { object, file, name, steps }: Word<'_>) -> Layout {
        let file = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        let layouts::Layout { name, contents, entry } =
            layouts::Layout::of(object, &file, name, steps);
        self.used_layouts.lock().unwrap().extend(entry);
        Layout {
            name,
            decode: if let Contents::Decoded(decode) = contents { Some(decode) } else { None },
        }
    }
}

fn function_of(row: &Row) -> String {
    match &row.source {
        Some(_) if row.step.place.file.starts_with("loom-tests") => "(model)".into(),
        Some(source) => source.function.clone(),
        None => String::new(),
    }
}
