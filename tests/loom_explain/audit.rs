//! The audit's verdicts.

use crate::{Folder, page};

#[test]
fn each_ordering_gets_its_verdict() {
    let folder = Folder::with_library(include_str!("crates/audited.rs"));
    let expected = [
        "Caught.",
        "src/lib.rs:16:22: Release to Relaxed, by `tests::a_letter_arrives`",
        "src/lib.rs:25:22: Acquire to Relaxed, by `tests::a_letter_arrives`",
        "Timed out.",
        "fence(Acquire) removed, in `tests::words_arrive_in_order`",
        "Survivors. A survivor means that these tests don't need that ordering, within their bounds.",
        "src/lib.rs:20:20: AcqRel to Acquire self.looks.fetch_add(1, Ordering::AcqRel);",
        "src/lib.rs:20:20: AcqRel to Release",
        "Not reached. No test ran these orderings. src/lib.rs:29: SeqCst",
        "Not reached directly.",
        "src/lib.rs:21: Acquire",
        "Of 5 weakenings, 2 caught, 2 survived and 1 timed out.",
        "the tests' own code were left alone: 1.",
        "[5/5]",
    ];
    let data = page(|file| _ = folder.explain(&["--audit", "--html", file]).is(1, &expected));
    let caught = data["cases"].as_array().unwrap().iter().find(|case| case["name"] == "caught/1");
    assert_eq!(caught.unwrap()["runs"][0]["recording"]["edge"]["kind"], "release-acquire");
}

#[test]
fn the_orderings_of_a_test_are_audited_if_there_are_no_others() {
    let folder = Folder::with_library(include_str!("crates/interface.rs"));
    let outcome = folder.explain(&["--audit", "--", "store_buffering"]);
    outcome.is(0, &["SeqCst to Release, by", "SeqCst to Acquire, by", "Of 2 weakenings, 2 caught"]);
}
