//! What it prints while tests are running, and how it ends.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use rustix::fs::{FlockOperation, flock};
use rustix::process::{Pid, Signal, kill_process};

use crate::{Folder, MODEL, page};

/// The program, with its stdout and its stderr in one pipe.
struct Running(Child, BufReader<io::PipeReader>);

impl Running {
    fn start(mut command: Command) -> Self {
        let (reader, writer) = io::pipe().unwrap();
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        Self(child, BufReader::new(reader))
    }

    /// Reads until each of `parts` has come, in any order.
    fn read_until(&mut self, parts: &[&str]) {
        let mut text = String::new();
        while !parts.iter().all(|part| text.contains(part)) {
            assert!(self.1.read_line(&mut text).unwrap() > 0, "not all of {parts:?} in:\n{text}");
        }
    }

    fn terminate(&mut self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        assert_eq!(self.0.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    }
}

#[test]
fn a_failure_is_shown_while_a_slow_test_is_still_running() {
    let folder = Folder::with_library(include_str!("crates/outcomes.rs"));
    let data = page(|file| {
        let tests = ["--html", file, "--", "--", "--test-threads=2", "endless", "fails_at_once"];
        let mut program = Running::start(folder.command("", &tests));
        program.read_until(&["A check fails", "s: endless"]);
        program.terminate();
    });
    assert_eq!(data["cases"][0]["summary"], "`fails_at_once` fails");
}

/// The test holds a pipe open, which ends only when the test does. Its runner is a shell that stays.
#[cfg(target_os = "linux")]
#[test]
fn sigterm_ends_the_running_test() {
    let test = "#[test] fn model() {
        let _open = std::fs::File::create(std::env::var(\"PIPE\").unwrap()).unwrap();
        loom::model(|| std::thread::sleep(std::time::Duration::MAX));
    }";
    let (folder, elsewhere) = (Folder::with_library(test), tempfile::tempdir().unwrap());
    let runner = "[target.'cfg(unix)']\nrunner = ['sh', '-c', '\"$@\"; exit $?', 'sh']";
    folder.write(".cargo/config.toml", runner);
    let pipe = elsewhere.path().join("pipe");
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
    let mut command = folder.command("", &[]);
    command.env("PIPE", &pipe);
    let mut program = Running::start(command);
    program.read_until(&["Finished"]);
    let mut pipe = File::open(pipe).unwrap();
    program.terminate();
    assert_eq!(pipe.read(&mut [0]).unwrap(), 0);
    let mut rest = String::new();
    program.1.read_to_string(&mut rest).unwrap();
    assert!(!rest.contains("FAILED"), "{rest}");
}

#[test]
fn a_second_run_says_what_it_waits_for() {
    let (folder, target) = (Folder::with_library(MODEL), tempfile::tempdir().unwrap());
    fs::create_dir(target.path().join("loom-explain")).unwrap();
    let lock = File::create(target.path().join("loom-explain/lock")).unwrap();
    flock(&lock, FlockOperation::LockExclusive).unwrap();
    let arguments = ["--", "--target-dir", target.path().to_str().unwrap()];
    let mut program = Running::start(folder.command("", &arguments));
    program.read_until(&["waiting for another run"]);
    program.terminate();
}

#[test]
fn a_closed_stderr_changes_no_status() {
    for (source, status) in [(MODEL, 0), ("fn", 2)] {
        let folder = Folder::with_library(source);
        let mut command = folder.command("", &[]);
        let ended = command.stdout(Stdio::null()).stderr(io::pipe().unwrap().1).status().unwrap();
        assert_eq!(ended.code(), Some(status));
    }
}

#[test]
fn tests_that_share_a_file_can_run_one_at_a_time() {
    let test = |name| {
        format!(
            "#[test] fn {name}() {{
                let file = std::env::temp_dir().join(std::os::unix::process::parent_id().to_string());
                std::fs::File::create_new(&file).unwrap();
                loom::model(|| _ = loom::cell::Cell::new(0).get());
                std::thread::sleep(std::time::Duration::from_millis(200));
                std::fs::remove_file(file).unwrap();
            }}"
        )
    };
    let folder = Folder::with_library(&["a", "b", "c"].map(test).concat());
    folder.explain(&["--", "--", "--test-threads", "1"]).is(0, &["3 loom tests passed"]);
    folder.write(".cargo/config.toml", "[env]\nRUST_TEST_THREADS = \"1\"\n");
    folder.explain(&[]).is(0, &["3 loom tests passed"]);
}
