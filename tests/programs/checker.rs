//! `mages-check`: it passes correct servers, and each of its verdicts has a planted fault.

mod class;
mod faults;
mod sanitizers;

use std::fs::File;
use std::io::Read;
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::thread;

use rustix::process::Signal;

use crate::program::{CHECK, Ending, Program};

const SOURCE: &str = "tests/programs/lab_server.c";

static LAB_SERVER: LazyLock<String> = LazyLock::new(|| compile("cc", "lab_server", &[]));

fn compile(compiler: &str, name: &str, flags: &[&str]) -> String {
    let program = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    // Another test process may be running the program, so it is replaced in one step.
    let draft = format!("{program}.{}", std::process::id());
    let arguments = ["-g", "-pthread", SOURCE, "-o", &draft];
    assert!(Command::new(compiler).args(flags).args(arguments).status().unwrap().success());
    std::fs::rename(draft, &program).unwrap();
    program
}

fn start_on(server: &str, stage: u8, options: &str, quirks: &str) -> Program {
    let mut command = Command::new(CHECK);
    command.args(format!("--stage {stage} {options} --").split_whitespace());
    Program::spawn(command.arg(server).args([stage.to_string(), format!(",{quirks},")]))
}

fn start(stage: u8, options: &str, quirks: &str) -> Program {
    start_on(&LAB_SERVER, stage, options, quirks)
}

/// The report of a run that ends with status 1.
fn failure(checker: Program) -> String {
    let Ending { status, out, err } = checker.end();
    assert_eq!((status.code(), err), (Some(1), vec![]), "{out:#?}");
    out.join("\n")
}

/// The cases that a report lists with this verdict.
fn cases<'a>(report: &'a str, verdict: &str) -> Vec<&'a str> {
    let mark = format!("] {verdict} ");
    report.lines().filter_map(|line| line.split_once(&mark)?.1.split_whitespace().next()).collect()
}

/// Tests each row, several at a time, because the checker mostly sleeps.
fn for_each_row<T: Sync>(rows: &[T], threads: usize, test: impl Fn(&T) + Sync) {
    let rows = Mutex::new(rows.iter());
    let next = || rows.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(next).for_each(&test));
        }
    });
}

#[test]
fn the_server_that_the_faults_are_planted_in_passes_without_them() {
    for_each_row(&[4, 3, 2, 1], 2, |&stage| {
        assert!(start(stage, "", "").succeed().last().unwrap().ends_with(" passed, 0 failed"));
    });
}

#[test]
fn the_lines_and_statuses_that_scripts_read_stay_the_same() {
    let heading = "names         names of 1 and 14 bytes; the padding byte means nothing";
    assert_eq!(
        start(1, "--only names", "").succeed(),
        [&format!("[ 1/1] ok   {heading}"), "1 passed, 0 failed"]
    );
    let report = failure(start(1, "--only names", "clips-name"));
    let details = "
      sent      Archibald: login as Bartholomew XI, with 0xaa as the padding byte
      expected  stdout: [Login] Welcome, Bartholomew XI
      came      stdout: [Login] Welcome, Bartholomew X\n";
    assert!(report.starts_with(&format!("[ 1/1] FAIL {heading}{details}")), "{report}");
    assert!(report.ends_with("\n0 passed, 1 failed"), "{report}");
    assert_eq!(
        start(1, "--only tie", "").fail(2).trim_end(),
        "mages-check: the case tie is not part of this stage; it begins at stage 4"
    );
}

#[test]
fn other_fair_readings_pass_with_notes() {
    let readings = "errors-on-stdout,pays-late,pouch-first,by-columns,ticks-at-once,prints-first,\
                    tests-first,logs,mute-surrender,kills-group";
    let report = start(4, "", readings).succeed().join("\n");
    for note in [
        "errors go to stdout",
        "pouch comes before its squares",
        "not sent row by row",
        "first tick comes as the game starts",
        "prints the pouches before it changes them",
        "loss is tested before",
        "sends no 'w' and 'l'",
    ] {
        assert!(report.contains(note), "{note}:\n{report}");
    }
}

#[test]
fn a_case_that_cannot_be_tried_has_not_passed() {
    let report = start(2, "", "ends-at-four,drops-silently").succeed().join("\n");
    assert!(report.contains("ends after 4 messages"), "{report}");
    assert_eq!(cases(&report, "untried"), ["fifo", "full-queue"]);
    assert!(report.ends_with("\n8 passed, 0 failed, 2 untried"), "{report}");
}

#[test]
fn any_layout_of_the_judges_print_passes_or_is_untried() {
    let (passed, untried) = ("1 passed, 0 failed", "0 passed, 0 failed, 1 untried");
    let layouts = [
        ("axes", passed),
        ("letters,colours,logs", passed),
        ("lists", passed),
        ("lists,chess-notation", untried),
        ("draws-alike,colours", untried),
    ];
    for_each_row(&layouts, 5, |(layout, summary)| {
        let report = start(4, "--only judge-print", layout).succeed();
        assert_eq!(report.last().unwrap(), summary, "{layout}: {report:#?}");
    });
}

#[test]
fn a_judge_whose_clock_starts_with_the_process_gets_a_note() {
    let report = start(4, "--only judge-clock", "early-clock").succeed().concat();
    assert!(report.contains("the judge's clock starts before the game does"), "{report}");
}

#[test]
fn a_server_may_start_slowly_or_end_its_main_thread() {
    for_each_row(&["starts-slowly", "main-exits"], 2, |quirk| {
        assert_eq!(
            start(3, "--only basics", quirk).succeed().last().unwrap(),
            "1 passed, 0 failed"
        );
    });
}

#[test]
fn a_server_from_an_earlier_stage_is_told_so() {
    for_each_row(&[("2", "try --stage auto"), ("3", "try --stage 3")], 2, |(stage, advice)| {
        let arguments = ["--", &LAB_SERVER, stage, ","];
        let report = failure(Program::spawn(Command::new(CHECK).args(arguments)));
        assert!(report.contains(advice), "{report}");
    });
}

#[test]
fn a_thread_that_cannot_start_is_an_error() {
    let mut command = Command::new(CHECK);
    // No address space holds a stack of this size.
    command.env("RUST_MIN_STACK", (1_u64 << 60).to_string()).args(["--", "true"]);
    let message = Program::spawn(&mut command).fail(2);
    assert!(message.starts_with("mages-check: cannot start a thread: "), "{message}");
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let mut command = Command::new("nohup");
    command.args([CHECK, "--stage", "1", "--", &LAB_SERVER, "1", ","]);
    let mut checker = Program::spawn(&mut command);
    checker.out.until("basics");
    checker.signal(Signal::HUP);
    assert_eq!(checker.succeed().last().unwrap(), "8 passed, 0 failed");
}

/// Starts the checker on a shell script whose processes all hold a pipe open, and returns the pipe's
/// other end. Reading it ends once they are all gone.
fn start_with_pipe(script: &str) -> (Program, File) {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("alive");
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
    let script = format!("trap '' HUP INT TERM; exec 3>\"$0\"; {script}");
    let options = ["--stage", "1", "--only", "basics", "--", "sh", "-c", &script];
    let checker = Program::spawn(Command::new(CHECK).args(options).arg(&pipe));
    let mut alive = File::open(&pipe).unwrap();
    alive.read_exact(&mut [0]).unwrap();
    (checker, alive)
}

/// A child with another session and no environment, and a child of its own in a third session. It
/// writes to the pipe once it has left.
const STRAYS: &str = "setsid env -i sh -c 'setsid sleep 173 & echo >&3; exec sleep 173' &";

fn assert_all_gone(alive: File) {
    rustix::io::ioctl_fionbio(&alive, true).unwrap();
    assert_eq!(std::io::read_to_string(alive).expect("no writer left"), "");
}

#[test]
fn ctrl_c_leaves_no_server_behind() {
    let (checker, alive) = start_with_pipe(&format!("{STRAYS} sleep 3600"));
    checker.signal(Signal::INT);
    assert!(!checker.end().status.success());
    assert_all_gone(alive);
}

#[test]
fn no_child_of_a_server_outlives_the_run() {
    // The substitution ends when the child has left the session, and closes its stdout.
    let script = format!(
        "_=$(setsid env -i sh -c 'exec sleep 173 >&-' &); echo >&3; exec '{}' 1 , $1",
        *LAB_SERVER
    );
    let (checker, alive) = start_with_pipe(&script);
    checker.succeed();
    assert_all_gone(alive);
}

#[test]
fn a_child_that_the_checker_inherits_is_left_alone() {
    // `cat` is the checker's child, and copies the report, whose last line comes after the clean-up.
    let script = r#"exec > >(exec cat); exec "$0" --stage 1 --only basics -- "$1" 1 ,"#;
    let shell = Program::spawn(Command::new("bash").args(["-c", script, CHECK, &LAB_SERVER]));
    assert_eq!(shell.succeed().last().unwrap(), "1 passed, 0 failed");
}
