//! `mages-check`: it passes correct servers, and each of its cases can fail.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{LazyLock, Mutex};
use std::thread;

use rustix::process::Signal;

use crate::program::{CHECK, Ending, MAGES, Program};

/// The stage, the fault, the case that finds it, and a part of what that case then says.
#[rustfmt::skip]
const PLANTED: &[(u8, &str, &str, &str)] = &[
    (4, "early-clock", "judge-clock", "a tick after"),
    (2, "spins", "idle", "the threads to sleep"),
    (2, "polls", "idle", "wake-ups"),
    (1, "swaps-xy", "lines", "Fireball onto 5,4"),
    (1, "clips-name", "names", "Welcome, Bartholomew XI"),
    (1, "takes-long", "sizes", "in 17 bytes"),
    (4, "takes-short", "sizes", "in 15 bytes"),
    (1, "any-case", "types", "type 'C'"),
    (2, "silent", "types", "an error message"),
    (2, "silent,logs", "types", "an error message"),
    (1, "x-8", "ranges", "onto 8,0"),
    (2, "spell-3", "ranges", "Mystery"),
    (4, "charges-bad", "ranges", "only the valid cast to be paid for"),
    (1, "never-ends", "four-messages", "to end by itself"),
    (1, "ends-at-three", "four-messages", "still running"),
    (2, "one-familiar", "familiars", "at about the same time"),
    (2, "no-delay", "familiars", "after the 100 ms delay"),
    (2, "lifo", "fifo", "older casts to finish first"),
    (2, "many-familiars", "fifo", "300 ms"),
    (2, "drops-silently", "full-queue", "an error message"),
    (2, "drops-silently,logs", "full-queue", "an error message"),
    (2, "short-queue", "full-queue", "12 were cast"),
    (3, "long-queue", "full-queue", "queue full"),
    (3, "early-casts", "before-start", "Archibald quit"),
    (3, "double-login", "addresses", "Welcome, Eleonora"),
    (3, "port-only", "addresses", "Welcome, Eleonora"),
    (3, "serves-strangers", "strangers", "Mallory: quit"),
    (3, "cheap-summon", "costs", "Not enough pebbles, Eleonora"),
    (4, "cheap-summon", "costs", "pouch 5"),
    (4, "one-payer", "costs", "pouch"),
    (4, "answers-unpaid", "too-poor", "none to the summons"),
    (3, "no-sulk", "too-poor", "waited its 100 ms"),
    (3, "checks-then-pays", "racing-casts", "two fireballs and four tee hees"),
    (3, "quitter-wins", "surrender", "Congratulations, Eleonora"),
    (3, "hangs-at-end", "surrender", "to end by itself"),
    (4, "absolute-sight", "divination", "sight"),
    (4, "summon-evicts", "summon", "sight"),
    (4, "spares-own", "fireball", "sight"),
    (4, "huge-fireball", "fireball", "sight"),
    (4, "fireball-wraps", "fireball", "Divination onto 7,0"),
    (4, "no-legend", "judge-print", "a legend"),
    (4, "no-board", "judge-print", "shows the new elemental"),
    (4, "rounds-up", "income", "pouch 0"),
    (4, "zero-loses", "income", "Congratulations"),
    (4, "wraps", "ruin", "pouch 65535"),
    (4, "hangs-at-end", "ruin", "to end by itself"),
    (4, "tie-to-second", "tie", "Congratulations, Archibald"),
    (4, "no-htons", "basics", "htons"),
];

static LAB_SERVER: LazyLock<String> = LazyLock::new(|| {
    let program = format!("{}/lab_server", env!("CARGO_TARGET_TMPDIR"));
    // Another test process may be running the program, so it is replaced in one step.
    let draft = format!("{program}.{}", std::process::id());
    let arguments = ["-O1", "-pthread", "tests/programs/lab_server.c", "-o", &draft];
    assert!(Command::new("cc").args(arguments).status().unwrap().success());
    std::fs::rename(draft, &program).unwrap();
    program
});

fn start(stage: u8, options: &str, quirks: &str) -> Program {
    let mut command = Command::new(CHECK);
    command.args(format!("--stage {stage} {options} --").split_whitespace());
    Program::spawn(command.arg(&*LAB_SERVER).args([stage.to_string(), format!(",{quirks},")]))
}

fn failure(checker: Program) -> String {
    let Ending { status, out, err } = checker.end();
    assert_eq!((status.code(), err), (Some(1), vec![]), "{out:#?}");
    out.join("\n")
}

#[test]
fn our_server_passes_every_stage_and_every_case_has_a_planted_fault() {
    let mut cases = BTreeSet::new();
    for stage in ["1", "2", "3", "4"] {
        let arguments = ["--stage", stage, "--", MAGES, "--bind", "127.0.0.1", "--stage", stage];
        let report = Program::spawn(Command::new(CHECK).args(arguments)).succeed();
        let passed =
            report.iter().filter_map(|line| line.split_once("] ok ")?.1.split_whitespace().next());
        cases.extend(passed.map(String::from));
    }
    assert_eq!(cases, PLANTED.iter().map(|planted| planted.2.into()).collect());
}

#[test]
fn the_server_that_the_faults_are_planted_in_passes_without_them() {
    for stage in 1..=4 {
        assert!(start(stage, "", "").succeed().last().unwrap().ends_with(" 0 failed"));
    }
}

#[test]
fn each_planted_fault_fails_its_case() {
    let planted = Mutex::new(PLANTED.iter());
    let next = || planted.lock().unwrap().next();
    // The cases mostly sleep.
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                while let Some(&(stage, fault, case, part)) = next() {
                    let Ending { status, out, .. } =
                        start(stage, &format!("--only {case}"), fault).end();
                    let report = out.join("\n");
                    assert!(
                        status.code() == Some(1) && report.contains(part),
                        "{fault}:\n{report}"
                    );
                }
            });
        }
    });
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
    assert!(start(2, "", "ends-at-four").succeed().concat().contains("ends after 4 messages"));
}

#[test]
fn a_usual_cause_is_named_once() {
    let causes = [
        ("no-ntohs", "host byte order"),
        ("brackets", "angle brackets"),
        ("floods", "floods its output"),
        ("never-binds", "never bound its port"),
        ("crashes-on-bad", "crashed with SIGSEGV"),
    ];
    for (checker, cause) in causes.map(|(fault, cause)| (start(2, "", fault), cause)) {
        let report = failure(checker);
        assert_eq!(
            (report.matches(cause).count(), report.matches("FAIL").count()),
            (1, 1),
            "{report}"
        );
    }
}

#[test]
fn ctrl_c_leaves_no_server_behind() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("alive");
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
    let stubborn = "trap '' HUP INT TERM; exec 3>\"$0\"; setsid sleep 3600 & sleep 3600";
    let checker = Program::spawn(Command::new(CHECK).args(["--", "sh", "-c", stubborn]).arg(&pipe));
    // The open returns once the server has the pipe, and the read once all its processes are gone.
    let alive = std::fs::File::open(&pipe).unwrap();
    checker.signal(Signal::INT);
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    assert!(!checker.end().status.success());
}
