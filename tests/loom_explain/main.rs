//! `loom-explain`, on small crates of our own.

#![cfg(all(unix, not(loom), feature = "loom-explain"))]

mod audit;
mod causes;
mod configurations;
mod failures;
mod manual;
mod outcomes;
mod processes;
mod setups;
mod verdicts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const LOOM: &str = "[dependencies]\nloom = { version = \"0.7\", features = [\"futures\"] }\n";

const MODEL: &str = "#[test] fn model() { loom::model(|| _ = loom::cell::Cell::new(0).get()) }";

struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}")
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("a crate ").tempdir().unwrap());
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    fn with_library(source: &str) -> Self {
        Self::with(&[("Cargo.toml", &manifest("example", LOOM)), ("src/lib.rs", source)])
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Returns its stdout.
    fn run(&self, folder: &str, command: &str) -> String {
        let mut words = command.split(' ');
        let mut program = Command::new(words.next().unwrap());
        let output = program.args(words).current_dir(self.0.path().join(folder)).output().unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn explain(&self, arguments: &[&str]) -> Outcome {
        self.explain_in("", arguments)
    }

    fn explain_in(&self, folder: &str, arguments: &[&str]) -> Outcome {
        self.check(self.command(folder, arguments))
    }

    fn command(&self, folder: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loom-explain"));
        // All the tests share one build of the engine.
        command.env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
        command.env_remove("LOOM_MAX_PREEMPTIONS").env_remove("RUSTFLAGS");
        command.args(arguments).current_dir(self.0.path().join(folder));
        command
    }

    /// Runs the command, and checks that no file has changed.
    fn check(&self, mut command: Command) -> Outcome {
        let before = files(self.0.path());
        let output = command.output().unwrap();
        let after = files(self.0.path());
        let paths = before.keys().chain(after.keys());
        let changed: Vec<_> = paths.filter(|&path| before.get(path) != after.get(path)).collect();
        assert!(changed.is_empty(), "{changed:?}");
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }
}

fn files(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(_) if path.ends_with("target") => BTreeMap::new(),
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => [(path.into(), fs::read(path).unwrap())].into(),
    }
}

impl Outcome {
    /// The parts must come in this order. Spacing doesn't count.
    #[track_caller]
    fn is(&self, status: i32, parts: &[&str]) -> &Self {
        let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{all}");
        parts.iter().fold(squeezed(&all), |rest, part| {
            rest.split_once(&squeezed(part))
                .unwrap_or_else(|| panic!("no {part:?} in:\n{all}"))
                .1
                .into()
        });
        self
    }
}

/// The data of the page that `--html` writes.
fn page(run: impl FnOnce(&str)) -> serde_json::Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    run(file.path().to_str().unwrap());
    let page = fs::read_to_string(file).unwrap();
    let data = page.split_once("id=\"recordings\">").unwrap().1.split_once("</script>").unwrap().0;
    assert!(!data.contains('<'), "the user's text could end the script");
    serde_json::from_str(data).unwrap()
}
