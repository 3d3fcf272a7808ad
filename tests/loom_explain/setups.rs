//! The ways in which a crate may depend on loom, and those in which a call can be wrong.

use crate::{Folder, LOOM, MODEL, manifest};

#[test]
fn a_workspace_with_an_old_optional_renamed_loom_and_a_cfg_of_its_own() {
    let member = "[dependencies]\nflag = { path = \"../../outside\" }\n\
        [target.'cfg(checked)'.dependencies]\n\
        checker = { package = \"loom\", version = \"=0.5.6\", optional = true }\n\
        [features]\nmodels = [\"dep:checker\"]\n";
    let test = "#[cfg(checked)] #[test] fn model() { checker::model(|| flag::raise(&Default::default())) }";
    let flag = "use loom::sync::atomic::*;\npub fn raise(flag: &AtomicBool) { flag.store(true, Ordering::Release) }";
    let folder = Folder::with(&[
        ("workspace/Cargo.toml", "[workspace]\nmembers = [\"member\"]\nresolver = \"3\"\n"),
        ("workspace/Cargo.lock", "version = 4\n"),
        ("workspace/member/Cargo.toml", &manifest("member", member)),
        ("workspace/member/src/lib.rs", test),
        ("outside/Cargo.toml", &manifest("flag", "[dependencies]\nloom = \"0.6\"\n")),
        ("outside/src/lib.rs", flag),
    ]);
    let passes = ["1 loom test passed"];
    folder.explain_in("workspace/member/src", &["--cfg", "checked"]).is(0, &passes);
    folder
        .explain_in("workspace", &["--cfg", "checked", "--", "-p", "member", "--locked"])
        .is(0, &passes);
    let audit = ["--cfg", "checked", "--audit", "--", "--manifest-path", "workspace/Cargo.toml"];
    folder.explain(&audit).is(1, &["Survivors.", "/outside/src/lib.rs:2:", "Release to Relaxed"]);
}

#[test]
fn a_crate_that_cannot_be_checked_gets_status_2_and_the_cause() {
    Folder::with(&[]).explain(&[]).is(2, &["there is no crate here"]);
    let plain = Folder::with(&[("Cargo.toml", &manifest("plain", "")), ("src/lib.rs", "")]);
    plain.explain(&[]).is(2, &["doesn't depend on loom"]);
    Folder::with_library("fn")
        .explain(&[])
        .is(2, &["src/lib.rs:1", "the crate's tests don't build"]);
    let hidden = Folder::with_library(&format!("#[cfg(other)] {MODEL} #[test] fn plain() {{}}"));
    hidden
        .explain(&[])
        .is(2, &["no model ran. With `--cfg loom`, 1 test is selected", "--cfg NAME"]);
}

#[test]
fn a_wrong_call_gets_status_2() {
    let folder = Folder::with(&[("Cargo.toml", &manifest("example", LOOM)), ("src/lib.rs", MODEL)]);
    folder.explain(&["--cfg", "two words"]).is(2, &["it must be an identifier"]);
    folder.explain(&["--html", "no/such/page.html"]).is(2, &["no file in an existing folder"]);
    folder.explain(&["--", "--no-such-flag"]).is(2, &["--no-such-flag"]);
    folder.explain(&["model"]).is(2, &["unexpected argument"]);
}

#[test]
fn a_model_that_cannot_begin_gets_its_own_cause() {
    let source = format!("#[ignore] {MODEL} #[test] fn early() {{ panic!(\"too early\") }}");
    let folder = Folder::with_library(&source);
    folder.explain(&[]).is(2, &["too early", "A test failed before any began"]);
    folder.explain(&["--", "model"]).is(2, &["Some tests are ignored"]);
    folder.explain(&["--", "--", "--ignored"]).is(0, &["1 loom test passed"]);
}
