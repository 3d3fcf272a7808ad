//! `--each` and `--csv`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;

use super::{LAB_SERVER, failure};
use crate::program::{CHECK, Program};

const HEADER: &str = "program,stage,passed,failed,blocked,first_cause,failed_cases,untried,\
                      stage1_passed,stage1_total,stage2_passed,stage2_total,\
                      stage3_passed,stage3_total,stage4_passed,stage4_total";

fn script(folder: &Path, name: &str, body: &str) {
    // Written by another process: a file that this one has had open for writing may be inherited by
    // another test's child, and then can't be executed.
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#]).arg(folder.join(name)).arg(body);
    assert!(shell.status().unwrap().success());
    fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
}

fn lab_server(stage: u8, quirks: &str) -> String {
    format!("exec '{}' {stage} ,{quirks}, $1", *LAB_SERVER)
}

fn start(folder: &Path, arguments: &[&str]) -> Program {
    Program::spawn(Command::new(CHECK).current_dir(folder).args(arguments))
}

fn rows(file: &Path) -> Vec<Vec<String>> {
    csv::Reader::from_path(file).unwrap().deserialize().map(Result::unwrap).collect()
}

#[test]
fn no_broken_program_stops_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("source.c"), "int main() {}").unwrap();
    script(folder, "crashes", "kill -SEGV $$");
    script(folder, "hangs", "sleep 3600");
    script(folder, "floods", "yes");
    script(folder, "forks", "setsid sleep 3600 & exit 0");
    script(folder, "misworded", &lab_server(1, "exclaims"));
    script(folder, "stuck", &lab_server(2, "exclaims,locks-twice"));
    script(folder, "right", &lab_server(2, ""));
    let expected = [
        ("missing", "", "0", "1", "cannot be run: No such file"),
        ("source.c", "", "0", "1", "cannot be run: Permission denied"),
        ("crashes", "", "0", "1", "crashed with SIGSEGV"),
        ("hangs", "", "0", "1", "never bound its port"),
        ("floods", "", "0", "1", "floods its output"),
        ("forks", "", "0", "1", "never bound its port"),
        ("misworded", "1", "7", "1", "the wording of the [Login] line"),
        ("stuck", "", "0", "1", "every thread waits on a lock"),
        ("right", "2", "10", "0", ""),
    ];
    let options = ["--start-timeout", "5", "--csv", "marks.csv", "--each"];
    let report = failure(start(folder, &[&options[..], &expected.map(|row| row.0)].concat()));

    let rows = rows(&folder.join("marks.csv"));
    let table: Vec<_> = report.lines().skip_while(|line| !line.starts_with("program ")).collect();
    assert_eq!((rows.len(), table.len()), (expected.len(), expected.len() + 1), "{report}");
    for ((row, line), (name, stage, passed, failed, cause)) in
        rows.iter().zip(&table[1..]).zip(expected)
    {
        assert_eq!(row[..4], [name, stage, passed, failed], "{report}");
        assert!(
            row[5].contains(cause) && line.starts_with(name) && line.contains(cause),
            "{report}"
        );
    }
}

#[test]
fn each_stage_has_its_counts_and_the_first_cause_is_the_one_that_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    script(folder, "short", &lab_server(2, "ends-at-four,clips-name"));
    script(folder, "limited", &lab_server(3, "exclaims,ends-at-four"));
    let report = failure(start(folder, &["--csv", "marks.csv", "--each", "short", "limited"]));
    let rows = rows(&folder.join("marks.csv"));
    assert_eq!(rows[0][..5], ["short", "2", "7", "1", "0"], "{report}");
    assert_eq!(rows[0][6..], ["names", "2", "6", "7", "1", "3", "0", "0", "0", "0"], "{report}");
    assert!(rows[1][5].starts_with("basics: the server stops receiving after four"), "{report}");

    let last_cells = |start: &str| {
        let cells: Vec<_> =
            report.lines().find(|l| l.starts_with(start)).unwrap().split_whitespace().collect();
        cells[cells.len() - 5..].join(" ")
    };
    assert_eq!(last_cells("program"), "untried stage1 stage2 stage3 stage4");
    assert_eq!(last_cells("short"), "2 6/7 1/3 0/0 0/0");
}

#[test]
fn a_cause_that_is_not_ascii_gives_the_file_its_byte_order_mark() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let error = "echo 'żółć.c:12:5: runtime error: division by zero' >&2";
    script(folder, "polish", &format!("{error}; {}", lab_server(1, "")));
    let options = ["--stage", "1", "--only", "basics", "--csv", "marks.csv", "--each"];
    failure(start(folder, &[&options[..], &["before", "polish", "polish", "after"]].concat()));
    let file = folder.join("marks.csv");
    assert!(fs::read_to_string(&file).unwrap().starts_with(&format!("\u{feff}{HEADER}\n")));
    let rows = rows(&file);
    assert!(rows.iter().map(|row| &row[0]).eq(["before", "polish", "polish", "after"]));
    assert!(rows[1][5].ends_with("at żółć.c:12"), "{rows:?}");
}

#[test]
fn a_fault_does_not_hide_the_stage() {
    let servers = [
        (1, "never-ends"),
        (2, "no-delay"),
        (2, "ends-at-four"),
        (2, "casts-at"),
        (2, "hello,logs-casts,ends-at-four"),
        (3, "hello"),
        (3, "no-keyword"),
        (3, "nameless"),
        (3, "no-ntohs,brackets"),
        (3, "replies-early"),
        (4, "no-htons,no-upkeep"),
        (4, "ends-at-four"),
    ];
    super::for_each_row(&servers, 3, |(stage, quirks)| {
        let server = [LAB_SERVER.clone(), stage.to_string(), format!(",{quirks},")];
        let options = ["--stage", "auto", "--only", "basics", "--"];
        let ending = Program::spawn(Command::new(CHECK).args(options).args(server)).end();
        assert_eq!(ending.out[0], format!("stage {stage}"), "{quirks}");
    });
}

#[test]
fn names_stay_text_in_a_spreadsheet_and_in_a_terminal() {
    let folder = tempfile::tempdir().unwrap();
    let names = [
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("a;+1", "a;'+1"),
        ("a,\"b\"", "a,\"b\""),
        ("\x1b[2J\r\n", "\\x1b[2J\\x0d\\x0a"),
        ("Żółć", "Żółć"),
    ];
    let arguments = [&["--csv", "marks.csv", "--each"][..], &names.map(|name| name.0)].concat();
    assert!(!failure(start(folder.path(), &arguments)).contains(['\x1b', '\r']));
    let file = folder.path().join("marks.csv");
    assert!(fs::read_to_string(&file).unwrap().starts_with(&format!("\u{feff}{HEADER}\n")));
    let written: Vec<_> = rows(&file).into_iter().map(|row| row[0].clone()).collect();
    assert_eq!(written, names.map(|name| name.1));
}

#[test]
fn a_bad_csv_path_is_refused_at_once_and_nothing_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    script(folder, "alice", "true");
    script(folder, "bob", "true");
    std::os::unix::fs::symlink("bob", folder.join("link.csv")).unwrap();
    for (path, cause) in [
        ("no/such/folder.csv", "No such file"),
        (".", "Is a directory"),
        ("alice", "is not a CSV file"),
        ("./bob", "one of the programs"),
        ("link.csv", "one of the programs"),
    ] {
        let message = start(folder, &["--csv", path, "--each", "bob"]).fail(2);
        assert!(message.contains(&format!("cannot write {path}: ")) && message.contains(cause));
    }
    for name in ["alice", "bob"] {
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), "#!/bin/sh\ntrue\n");
    }
}

#[test]
fn an_interrupted_run_keeps_its_finished_rows() {
    let folder = tempfile::tempdir().unwrap();
    script(folder.path(), "hangs", "sleep 3600");
    let arguments = ["--start-timeout", "3600", "--csv", "marks", "--each", "missing", "hangs"];
    let mut checker = start(folder.path(), &arguments);
    checker.out.until("missing");
    checker.signal(Signal::TERM);
    assert!(!checker.end().status.success());
    let csv = fs::read_to_string(folder.path().join("marks")).unwrap();
    assert!(csv.starts_with(&format!("{HEADER}\nmissing,,0,1,")) && csv.lines().count() == 2);
}
