//! Status 0 means that every selected test ran to the end of its search.

use crate::{Folder, LOOM, MODEL, manifest, page};

const SOURCE: &str = include_str!("crates/outcomes.rs");

#[test]
fn a_search_that_is_cut_short_is_no_pass() {
    let outcome = Folder::with_library(SOURCE).explain(&["--", "cut_short"]);
    let extent = "(not complete: cut short by the model's limit; any number of preemptions;";
    for parts in [
        &["CUT SHORT cut_short_by_executions", extent, "10 executions)"][..],
        &["CUT SHORT cut_short_by_time", extent, "5 executions)"],
        &["---- cut_short_by_time ---- Its search was cut short", "LOOM_MAX_DURATION"],
        &["---- cut_short_by_an_exit ---- Its process exited in the middle of a model"],
        &["0 loom tests passed, and 0 failed. Cut short: 3."],
    ] {
        outcome.is(1, parts);
    }
}

#[test]
fn a_test_that_runs_out_of_time_is_no_pass() {
    let folder = Folder::with_library(SOURCE);
    let expected = ["--timeout", "0 loom tests passed, and 0 failed. Timed out: 1.", "TIMED OUT"];
    let data = page(|file| {
        folder.explain(&["--timeout", "1", "--html", file, "--", "endless"]).is(1, &expected);
    });
    assert_eq!(data["cases"][0]["summary"], "`endless` timed out");
    for wrong in ["0", "-1", "soon", "inf", "NaN"] {
        folder.explain(&["--timeout", wrong]).is(2, &["a number above zero"]);
    }
}

#[test]
fn a_loom_test_that_begins_too_early_is_told_from_a_test_for_real_threads() {
    let outcome = Folder::with_library(SOURCE).explain(&["--", "--", "early", "real_threads"]);
    let too_early = "uses one of loom's types before its model begins, at";
    for parts in [
        &["---- early_arc", too_early, "src/lib.rs:48:"][..],
        &["---- early_store", too_early, "src/lib.rs:54:"],
        &["---- early_atomic", "OUT OF DATE"],
        &["---- early_cell_and_lock", too_early],
        &["---- early_failure", "before the model"],
        &["and 5 failed. Left out, for using loom's types outside a model: 3."],
        &["left out real_threads_of_std"],
    ] {
        outcome.is(1, parts);
    }
}

#[test]
fn a_model_that_uses_none_of_looms_types_is_told_so() {
    let outcome = Folder::with_library(SOURCE).explain(&["--", "import"]);
    for test in ["import_of_the_atomic_is_missing", "import_of_everything_is_missing"] {
        outcome.is(1, &[test, "---- Its model used none of loom's", "Is an import missing"]);
    }
    outcome.is(
        1,
        &["1 loom test passed, and 0 failed. Unchecked, for using none of loom's types: 3."],
    );
}

#[test]
fn a_program_with_no_harness_is_one_test() {
    let target = "[[test]]\nname = \"own-main\"\nharness = false\n";
    let main = "fn main() { loom::model(|| panic!(\"it got {:?}\", std::env::args().nth(1))) }";
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest("example", &format!("{LOOM}{target}"))),
        ("src/lib.rs", MODEL),
        ("tests/own-main.rs", main),
    ]);
    let expected = ["---- own_main", "it got Some(\"model\")", "1 loom test passed, and 1 failed."];
    folder.explain(&["--", "model"]).is(1, &expected);
}
