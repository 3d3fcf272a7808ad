//! What a trace assumes, and how far a test that passes was searched.

use crate::Folder;

const SOURCE: &str = include_str!("crates/verdicts.rs");

#[test]
fn a_trace_names_each_choice_that_loom_never_makes() {
    let folder = Folder::with_library(SOURCE);
    let expected = [
        "---- early_write",
        "writes 5 | ^ EARLY WRITE",
        "needs a choice that the language allows and loom never makes",
        "---- relaxed_publication",
        "creates node",
        "head.store(Relaxed)",
        "node.load(Relaxed) reads 1",
        "DATA RACE with step 2",
        "passes with these changes",
        "---- spurious_failure",
        "fails, reads 0 ^ SPURIOUS FAILURE",
        "needs a weak CAS that fails spuriously. `--no-spurious`",
        "---- spurious_wake_up",
        "wakes up ^ SPURIOUS WAKE-UP",
        "needs a spurious wake-up. `--no-spurious`",
        "---- unseen_publication",
        "published through std's types",
        "0 loom tests passed, and 5 failed.",
    ];
    folder.explain(&["--", "--", "--test-threads=1", "--skip", "extent"]).is(1, &expected);
    folder.explain(&["--no-spurious", "--", "spurious"]).is(0, &["2 loom tests passed"]);
}

#[test]
fn each_test_says_how_far_it_was_searched() {
    let outcome = Folder::with_library(SOURCE).explain(&["--", "extent"]);
    for line in [
        "4 loom tests passed, and 0 failed. Searched completely: 1.",
        "extent_complete (complete; 2 executions)",
        "extent_with_a_loop (complete, except for repeated rounds of loops;",
        "extent_bounded (not complete: up to 1 preemption;",
        "extent_with_reused_addresses (not complete: addresses differ between executions;",
    ] {
        outcome.is(0, &[line]);
    }
}
