//! The sanitizers' reports, from GCC and from Clang.

use std::process::Command;

use super::{SOURCE, cases, compile, failure, start};
use crate::program::{CHECK, Program};

/// The server as each compiler builds it with these sanitizers. Only CI must have both compilers.
fn builds(sanitizers: &str) -> Vec<String> {
    let flag = format!("-fsanitize={sanitizers}");
    let is_usable = |compiler: &&str| {
        // Clang's runtime and its symbolizer are separate packages, so this tries them too.
        let probe = r#"echo 'int main() { return *(volatile int *)1; }' | "$0" -g "$1" -xc - -o probe &&
                       $2 ./probe 2>&1 | grep -q '<stdin>:1'"#;
        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell.current_dir(&folder).args(["-c", probe, compiler, &flag, &launcher().join(" ")]);
        let works = shell.output().unwrap().status.success();
        let is_ci = std::env::var_os("CI").is_some_and(|value| value == "true");
        assert!(works || !is_ci, "CI needs {compiler} {flag}, with source lines in its reports");
        if !works {
            eprintln!("not tested, because it doesn't work here: {compiler} {flag}");
        }
        works
    };
    let compilers = ["cc"].into_iter().chain(["clang"].into_iter().filter(is_usable));
    compilers.map(|cc| compile(cc, &format!("lab_server_{cc}_{sanitizers}"), &[&flag])).collect()
}

/// The sanitizers of GCC 12 and Clang 14 can't start under the address randomisation of some
/// kernels, so that is switched off where the system allows it.
fn launcher() -> &'static [&'static str] {
    let allowed = Command::new("setarch").args(["-R", "true"]).output();
    if allowed.is_ok_and(|output| output.status.success()) { &["setarch", "-R"] } else { &[] }
}

fn check(server: &str, options: &str, quirks: &str) -> Program {
    let mut command = Command::new(CHECK);
    command.args(format!("--stage 2 {options} --").split_whitespace()).args(launcher());
    Program::spawn(command.args([server, "2", &format!(",{quirks},")]))
}

/// Checks that the fault fails one case, which names its kind and the line with this comment.
fn assert_reported(server: &str, fault: &str, case: &str, kind: &str, comment: &str) {
    let source = std::fs::read_to_string(SOURCE).unwrap();
    let line = source.lines().position(|line| line.ends_with(comment)).unwrap() + 1;
    let report = failure(check(server, &format!("--only {case}"), fault));
    let cause = report.lines().find(|line| line.starts_with("      cause")).unwrap_or_default();
    let place = format!("lab_server.c:{line}");
    assert!(cause.contains(kind) && cause.ends_with(&place), "{server}:\n{report}");
    assert!(!report.contains("build with"), "{server}:\n{report}");
}

fn assert_crashes_are_explained(server: &str) {
    assert_reported(server, "crashes-on-bad,aborts", "ranges", "ABRT", "/* the abort */");
    let report = failure(check(server, "--only ranges", "crashes-on-bad,blocks-signals"));
    assert!(report.contains("SEGV") && !report.contains("-fsanitize"), "{server}:\n{report}");
}

#[test]
fn a_plain_build_that_crashes_is_told_to_use_the_sanitizers() {
    let report = failure(start(2, "--only ranges", "crashes-on-bad,blocks-signals"));
    assert!(report.contains("build with -g -fsanitize=address"), "{report}");
}

#[test]
fn a_memory_error_fails_its_case_with_its_kind_and_source_line() {
    for server in &builds("address,undefined") {
        check(server, "--only names", "").succeed();
        assert_reported(server, "overflows", "names", "heap-buffer-overflow", "/* the overflow */");
        assert_reported(server, "overreads", "names", "heap-buffer-overflow", "/* the overread */");
        assert_reported(server, "shifts-bad", "ranges", "shift exponent", "/* the shift */");
        assert_crashes_are_explained(server);
    }
}

#[test]
fn a_data_race_fails_one_case_and_blocks_the_others_and_a_bad_unlock_has_its_line() {
    for server in &builds("thread") {
        check(server, "", "").succeed();
        let report = failure(check(server, "", "races"));
        assert!(report.contains("ThreadSanitizer: data race at "), "{report}");
        assert!(report.contains("lab_server.c:") && report.contains(" blocked"), "{report}");
        assert_eq!(cases(&report, "FAIL").len(), 1, "{report}");
        let report = failure(check(server, "", "races,short-queue"));
        assert_eq!(cases(&report, "FAIL"), ["basics", "full-queue"], "{report}");
        assert_reported(server, "unlocks-unlocked", "ranges", "unlocked mutex", "/* the unlock */");
        assert_crashes_are_explained(server);
    }
}
