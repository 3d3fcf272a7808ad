//! Each kind of failure is explained, and what passes on loom passes.

use crate::{Folder, page};

#[test]
fn each_kind_of_failure_is_shown_and_none_stops_the_others() {
    let folder = Folder::with_library(include_str!("crates/faults.rs"));
    let expected = [
        "---- a_caught_panic_comes_first",
        "A check fails: not caught",
        "---- after_its_model",
        "no execution to show",
        "this is no fault of a model",
        "---- data_race ---- Found with no preemption",
        "src/lib.rs:15 reads counter",
        "DATA RACE with step 2",
        "nothing orders `main`'s access before `helper`'s",
        "---- endless_loop",
        "done.load(SeqCst) reads false (from step 10) ^ REPEATED",
        "---- leak",
        "Arc leaked. Allocated: src/lib.rs:",
        "---- lock_order ---- Found with up to 1 preemption",
        "locks left",
        "locks right",
        "waits to lock right, held by `other`",
        "waits to lock left, held by `main`",
        "---- lost_notify",
        "notifies changed",
        "sleeps on changed",
        "waits to join `waiter`",
        "---- lost_update",
        "count.load(SeqCst) reads 0",
        "OUT OF DATE",
        "2 * 1 * 1 \\u{1b}[31m\\u{202e}",
        "---- never_sent",
        "waits for replies",
        "---- never_unparked",
        "unparks `sleeper`",
        "parks",
        "wakes up",
        "`sleeper` sleeps for ever",
        "---- old_value",
        "main the writer",
        "data.load(Relaxed) reads 0 ^ OLD VALUE: it misses the write in step 2",
        "---- pointer",
        "head.store(SeqCst) writes address 1",
        "---- use_after_free",
        "uses an object ^ USE AFTER FREE",
        "0 loom tests passed, and 13 failed. Left out, for using loom's types outside a model: 1.",
    ];
    let data = page(|file| {
        _ = folder.explain(&["--html", file, "--", "--", "--test-threads=1"]).is(1, &expected)
    });
    let cases = data["cases"].as_array().unwrap();
    let has_steps = |case: &&serde_json::Value| case["runs"][0]["recording"]["steps"].is_array();
    assert_eq!((cases.len(), cases.iter().filter(has_steps).count()), (13, 12));

    folder
        .explain(&["--", "lo", "--", "--skip", "lost", "--skip", "loop"])
        .is(1, &["and 1 failed"]);
    folder.explain(&["--audit", "--", "leak"]).is(1, &["---- leak", "nothing was audited"]);
    folder.explain(&["--", "real_threads"]).is(2, &["no model ran", "outside `loom::model`"]);
}

#[test]
fn a_model_that_would_crash_or_hang_its_process_is_told_why() {
    let mut expected = vec![
        "---- double_panic",
        "A check fails: the first panic",
        "---- nine_threads",
        "too many threads. The limit is 8",
        "---- null_pointer",
        "null pointer dereference",
        "---- panic_and_then_deadlock",
        "A check fails: the cause",
        "---- stack_overflow",
        "exit status: 101",
        "A thread of the model has overflowed its stack",
    ];
    if cfg!(target_os = "linux") {
        expected.extend(["---- std_mutex_around_a_step", "never have ended", "a std Mutex"]);
    }
    expected.push("3 loom tests passed");
    Folder::with_library(include_str!("crates/crashes.rs"))
        .explain(&["--", "--", "--test-threads=1"])
        .is(1, &expected);
}

#[test]
fn all_of_looms_interface_works_and_seq_cst_gives_no_false_alarm() {
    let folder = Folder::with_library(include_str!("crates/interface.rs"));
    folder.explain(&[]).is(0, &["8 loom tests passed, and 0 failed."]);
}
