//! A trace points at the cause of its failure.

use crate::{Folder, Outcome, page};

const SOURCE: &str = include_str!("crates/causes.rs");

/// The start of the place of the first line that has `code`.
fn at(code: &str) -> String {
    format!("src/lib.rs:{}", SOURCE.lines().position(|line| line.contains(code)).unwrap() + 1)
}

fn explain(tests: &str) -> Outcome {
    Folder::with_library(SOURCE).explain(&["--", tests, "--", "--test-threads=1"])
}

#[test]
fn the_pair_that_fails_to_order_is_marked_and_a_stronger_ordering_is_tried() {
    let expected = [
        "NO ORDER: step 4 read step 3, but that store is Relaxed, and | this load is Relaxed",
        "`order_both` passes with these changes:",
        "Relaxed to Release",
        "Relaxed to Acquire",
        "`order_cannot_help` still fails if any one ordering in this execution is made SeqCst.",
        "NO ORDER: step 9 read step 8, but that swap is Acquire",
        &format!("`order_chain` passes with this change: {}:", at("is_passed_on.swap")),
        "Acquire to AcqRel",
        "NO ORDER: step 4 read step 3, but this load is Relaxed",
        "`order_load` passes with this change:",
        "Relaxed to Acquire",
        &format!(
            "`order_store_buffering` passes with this change: {}:",
            at("theirs.is_full.store")
        ),
        "Release to SeqCst",
        &format!("`order_through_a_wrapper` passes with this change: {}:", at("toggle(&mailbox")),
        "Relaxed to SeqCst",
    ];
    let outcome = explain("order_");
    assert_eq!(outcome.is(1, &expected).stdout.matches("NO ORDER").count(), 4);
}

#[test]
fn a_use_after_free_shows_the_free_and_the_use() {
    let free = format!("5 {} frees key", at("drop(node)"));
    let used = format!("6 {} | uses key | ^ USE AFTER FREE: step 5 freed it", at("map(|node|"));
    let expected = [&*free, &used];
    let data = page(|file| {
        let folder = Folder::with_library(SOURCE);
        folder.explain(&["--html", file, "--", "use_after_free"]).is(1, &expected);
    });
    let recording = &data["cases"][0]["runs"][0]["recording"];
    assert_eq!([&recording["fault"], &recording["steps"][5]["freedBy"]], [6, 5]);
}

#[test]
fn a_wake_is_a_step() {
    let wake = format!("{} | wakes the task of `main`", at("waker.wake()"));
    explain("wake")
        .is(1, &["puts a waker into slot", "takes the waker from slot", &wake, "wakes up"]);
}

#[test]
fn a_word_has_one_name_in_all_threads_and_none_of_a_wrapper() {
    let expected = [
        "state.load",
        "may write tx_task",
        "may write rx_task",
        "head.position.fetch_add",
        "tail.position.fetch_add",
        "locks right",
        "locks left",
        "waits to lock left",
        "waits to lock right",
    ];
    explain("names").is(1, &expected);
}

#[test]
fn a_loop_at_the_limit_is_not_called_endless() {
    let expected = [
        "---- loop_over_a_cell",
        "reads is_done ^ REPEATED",
        "it needs an atomic",
        "---- loop_that_is_only_long",
        "If this loop is only long, raise the limit by `max_branches` or LOOM_MAX_BRANCHES.",
    ];
    assert!(!explain("loop").is(1, &expected).stdout.contains("for ever"));
    let folder = Folder::with_library(SOURCE);
    let mut command = folder.command("", &["--", "only_long"]);
    command.env("LOOM_MAX_BRANCHES", "2000");
    folder.check(command).is(0, &["1 loom test passed"]);
}

#[test]
fn a_long_execution_gets_a_short_trace() {
    explain("many_steps").is(1, &["DATA RACE with step 14 (Steps left out: 9958.)"]);
}
