//! Finds out how cargo would run each test.
//!
//! Cargo is told to start every test program through this one, which only describes the call. So the
//! user's arguments mean just what they mean to `cargo test`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs, thread};

use cargo_metadata::Artifact;
use toml::{Table, Value};

use super::arguments::take_values;
use crate::loom_explain::code::Frames;
use crate::loom_explain::output::Result;
use crate::loom_explain::run::process::output;

pub const AS_RUNNER: &str = "--as-cargo-runner";

/// A test program with its arguments, its folder and its variables.
pub type Call = (Vec<String>, PathBuf, BTreeMap<String, String>);

/// Whether cargo has started this program in place of a test program. A program that makes a
/// [`Build`](super::Build) must ask this first, and must then only [`describe_the_call`].
pub fn is_called_by_cargo() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == AS_RUNNER)
}

pub fn describe_the_call() -> Result<()> {
    let variables =
        env::vars_os().filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?)));
    let call: Call = (env::args().skip(2).collect(), env::current_dir()?, variables.collect());
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&call)?)?)
}

pub struct Program {
    pub path: PathBuf,
    /// Whether it has Rust's own test harness. If not, the whole program is one test.
    pub has_harness: bool,
    pub frames: Frames,
    /// That of its target.
    name: String,
    runner: Vec<String>,
    arguments: Vec<String>,
    folder: PathBuf,
    variables: BTreeMap<String, String>,
}

impl Program {
    pub fn new(call: Call, artifacts: &[Artifact], runner: &[String]) -> Result<Self> {
        let (mut arguments, folder, variables) = call;
        let path = folder.join(arguments.remove(0));
        let is_its =
            |artifact: &&Artifact| artifact.executable.as_ref().is_some_and(|e| *e == path);
        let artifact = artifacts.iter().find(is_its).ok_or("doc tests can't be checked")?;
        let (name, has_harness) = (artifact.target.name.replace('-', "_"), has_harness(artifact)?);
        let frames = Frames::new(&path);
        Ok(Self {
            frames,
            path,
            has_harness,
            name,
            runner: runner.into(),
            arguments,
            folder,
            variables,
        })
    }

    pub fn has_a_runner(&self) -> bool {
        !self.runner.is_empty()
    }

    fn command(&self) -> Command {
        let mut words = self.runner.iter().map(Path::new).chain([&*self.path]);
        let mut command = Command::new(words.next().expect("the program is among them"));
        command.args(words).current_dir(&self.folder).envs(&self.variables);
        command
    }

    /// How many of its tests may run at once, if the user has said so.
    fn test_threads(&self) -> Option<NonZero<usize>> {
        let given = take_values(&mut self.arguments.clone(), &["--test-threads"]).pop();
        given.as_ref().or(self.variables.get("RUST_TEST_THREADS"))?.parse().ok()
    }

    fn tests(&self) -> Result<Vec<Option<String>>> {
        if !self.has_harness {
            return Ok(vec![None]);
        }
        let mut command = self.command();
        let list =
            output(command.args(&self.arguments).arg("--list"), "its tests can't be listed")?;
        Ok(list
            .lines()
            .filter_map(|line| Some(Some(line.strip_suffix(": test")?.into())))
            .collect())
    }
}

/// Cargo's messages don't tell, so this reads the manifest.
fn has_harness(Artifact { manifest_path, target, .. }: &Artifact) -> Result<bool> {
    let manifest: Table = fs::read_to_string(manifest_path)?.parse()?;
    let kind = target.kind.first().map(ToString::to_string).unwrap_or_default();
    let is_named = |one: &&Value| one.get("name").and_then(Value::as_str) == Some(&target.name);
    let section = match &*kind {
        "test" | "bench" | "example" | "bin" => {
            manifest.get(&kind).and_then(Value::as_array).and_then(|all| all.iter().find(is_named))
        }
        _ => manifest.get("lib"),
    };
    Ok(section.and_then(|section| section.get("harness")?.as_bool()).unwrap_or(true))
}

pub struct Test {
    /// With its program's name before it, if there are several programs.
    pub title: String,
    pub program: Arc<Program>,
    /// `None` if the program has no harness.
    name: Option<String>,
    is_running: Mutex<()>,
}

impl Test {
    /// Waits until the test is not running, because it may use a file or a port. Keep the guard until the
    /// command has ended.
    pub fn command(&self) -> (Command, MutexGuard<'_, ()>) {
        let (mut command, arguments) = (self.program.command(), self.program.arguments.iter());
        match &self.name {
            Some(name) => command
                .args(
                    arguments.filter(|flag| ["--ignored", "--include-ignored"].contains(&&***flag)),
                )
                .args(["--exact", name]),
            None => command.args(arguments),
        };
        (command, self.is_running.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// How many tests may run at once.
pub fn jobs(programs: &[Program]) -> usize {
    let asked = programs.iter().filter_map(Program::test_threads).min();
    asked.or(thread::available_parallelism().ok()).map_or(1, usize::from)
}

pub fn tests(programs: Vec<Program>) -> Result<Vec<Test>> {
    let mut lists = Vec::new();
    for program in programs {
        let names = program.tests()?;
        lists.extend((!names.is_empty()).then_some((Arc::new(program), names)));
    }
    let test = |program: &Arc<Program>, name: &Option<String>| {
        let title = match name {
            Some(name) if lists.len() > 1 => format!("{}: {name}", program.name),
            _ => name.as_ref().unwrap_or(&program.name).clone(),
        };
        Test { title, program: program.clone(), name: name.clone(), is_running: Mutex::new(()) }
    };
    Ok(lists.iter().flat_map(|(program, names)| names.iter().map(|n| test(program, n))).collect())
}
