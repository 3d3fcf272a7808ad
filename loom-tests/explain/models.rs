//! Builds the models, and runs one of them in a process of its own.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::output::Result;
use crate::protocol;
use crate::sites::Site;

/// The program that `cargo test --test models` runs.
pub struct Models(PathBuf);

pub enum Outcome {
    Passed,
    /// One of the model's executions failed.
    Failed(Recording),
    /// The model picked an execution to show.
    Shown(Recording),
}

pub struct Recording {
    /// The bound under which it was found.
    pub preemptions: Option<usize>,
    pub table: String,
    /// The entries of `layouts::KNOWN` that matched a word.
    pub layouts: Vec<usize>,
    /// The rest of what `trace/json.rs` wrote. Only the explorer's script reads it.
    pub data: Value,
}

impl Recording {
    fn parse(line: &str) -> Result<Self> {
        let mut data: Value = serde_json::from_str(line)?;
        let preemptions = serde_json::from_value(data["preemptions"].clone())?;
        let mut take = |key| data.as_object_mut().and_then(|o| o.remove(key)).unwrap_or_default();
        let table = serde_json::from_value(take("table"))?;
        let layouts = serde_json::from_value(take("layouts"))?;
        Ok(Self { preemptions, table, layouts, data })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// A site, and the ordering that it runs with.
    pub change: Option<(&'a Site, &'a str)>,
    pub threads: &'a str,
    pub most_preemptions: Option<usize>,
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
        Ok(Self(program.ok_or("the models don't build")?))
    }

    pub fn names(&self) -> Result<Vec<String>> {
        let list = String::from_utf8(Command::new(&self.0).arg("--list").output()?.stdout)?;
        Ok(list.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect())
    }

    /// Any other end of the process, such as a crash, is an error and proves nothing.
    pub fn run(&self, model: &str, settings: Settings<'_>) -> Result<Outcome> {
        let mut command = Command::new(&self.0);
        command.args(["--include-ignored", "--exact", model]);
        for (name, _) in env::vars_os().filter(|v| v.0.as_encoded_bytes().starts_with(b"LOOM_")) {
            command.env_remove(name);
        }
        command.env(protocol::TRACE, settings.threads).env(protocol::JSON, "");
        command.envs(settings.change.map(|(site, to)| (protocol::WEAKEN, site.request(to))));
        command.envs(settings.most_preemptions.map(|n| (protocol::PREEMPTIONS, n.to_string())));
        let output = command.output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|o| String::from_utf8_lossy(o));
        let line = stdout.lines().find_map(|line| line.strip_prefix(protocol::JSON_HEADING));
        match (output.status.code(), line.map(Recording::parse).transpose()?) {
            (Some(protocol::FAILED), Some(recording)) => Ok(Outcome::Failed(recording)),
            (Some(protocol::SHOWN), Some(recording)) => Ok(Outcome::Shown(recording)),
            (Some(0), None) if stdout.contains(" 1 passed;") => Ok(Outcome::Passed),
            (Some(0), None) => Err(format!("there is no model {model}").into()),
            _ => Err(format!("{model} ended with {}:\n{stdout}{stderr}", output.status).into()),
        }
    }
}
