//! Runs this program again with a trace asked for, as `cargo explain` does.

use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::protocol::{FAILED, JSON, JSON_HEADING, TRACE, WEAKEN, WIDTH};
use super::sites;

/// The exit status, and all the output.
fn rerun(model: &str, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--include-ignored", model]).env_remove(WEAKEN).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_failure_gives_a_trace_and_no_panic() {
    let (status, text) =
        rerun("mistakes::sleeping_without_a_last_look", &[(TRACE, "waiter,notifier")]);
    assert_eq!(status, Some(FAILED), "{text}");
    for part in ["registered 1, signalled 0", "NEVER WOKEN", "The waiter sleeps for ever"] {
        assert!(text.contains(part), "{text}");
    }
    assert!(!text.contains("panicked") && text.lines().all(|line| line.len() <= WIDTH), "{text}");
}

#[test]
fn a_weakening_that_matches_no_site_is_an_error() {
    let (status, text) = rerun("pouches::racing", &[(WEAKEN, "src/sync/pouches.rs:1:1 0 Relaxed")]);
    assert_eq!(status, Some(2), "{text}");
    assert!(text.contains("matches no site"), "{text}");
}

/// The recording of `model` with the site `key` weakened.
fn recording(model: &str, key: &str) -> Value {
    let sites = sites::in_folder(Path::new("src/sync"));
    let site = sites.iter().find(|site| site.key == key).unwrap();
    let (status, text) = rerun(model, &[(WEAKEN, &site.request(site.weaker)), (JSON, "")]);
    assert_eq!(status, Some(FAILED), "{text}");
    serde_json::from_str(text.split_once(JSON_HEADING).unwrap().1).unwrap()
}

/// The calls at the two ends of the missing edge, after its kind.
fn edge(recording: &Value) -> Value {
    let edge = &recording["edge"];
    let call = |end: &str| &recording["steps"][edge[end].as_u64().unwrap() as usize - 1]["call"];
    json!([edge["kind"], call("from"), call("to")])
}

#[test]
fn a_removed_fence_loses_its_order_with_the_other_fence() {
    let model = "event_count::a_notify_racing_a_wait_is_not_lost";
    let recording = recording(model, "event_count.rs register fence SeqCst>Relaxed");
    assert_eq!(edge(&recording), json!(["seq-cst", "no fence", "fence(SeqCst)"]));
}

#[test]
fn a_weakened_release_loses_its_edge_to_the_acquire() {
    let model = "event_count::a_wake_call_comes_after_all_that_its_waiter_did_before_registering";
    let recording = recording(model, "event_count.rs register fetch_add Release>Relaxed");
    let expected = json!(["release-acquire", "waiters.fetch_add(Relaxed)", "waiters.CAS(Acquire)"]);
    assert_eq!(edge(&recording), expected);
}
