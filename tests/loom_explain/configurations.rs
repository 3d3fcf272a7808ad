//! Cargo's settings keep their effect, and none makes the program change a file of the user's.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{Folder, LOOM, MODEL, manifest};

const PASSES: [&str; 1] = ["1 loom test passed"];

impl Folder {
    fn commit(&self, folder: &str) {
        self.run(folder, "git init --quiet");
        self.run(folder, "git add --all");
        let author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false";
        self.run(folder, &format!("git {author} commit --quiet --message=first"));
    }
}

/// These need a build of their own, so they share one.
#[test]
fn a_target_folder_among_the_tests_and_flags_from_every_source() {
    let test = "#[cfg(all(from_the_file, from_an_include, from_the_call))]
        #[test] fn model() { loom::model(|| panic!(\"it ran\")) }";
    let config = "include = ['more.toml']\nbuild.rustflags = ['--cfg=from_the_file']\n\
        target.'cfg(windows)'.rustflags = '--no-such-flag'";
    let folder = Folder::with(&[
        ("Cargo.toml", &manifest("example", LOOM)),
        (".cargo/config.toml", config),
        (".cargo/more.toml", "build.rustflags = ['--cfg', 'from_an_include']"),
        ("src/lib.rs", MODEL),
        ("tests/failing.rs", test),
    ]);
    let arguments = ["--", "--config", "build.rustflags=['--cfg=from_the_call']"];
    let mut command = folder.command("tests", &arguments);
    command.env("CARGO_TARGET_DIR", "target");
    folder.check(command).is(1, &["it ran", "1 loom test passed, and 1 failed"]);
}

#[test]
fn the_flags_for_a_target_replace_those_of_the_build() {
    let folder = Folder::with_library(MODEL);
    folder.write(".cargo/config.toml", "build.rustflags = '--no-such-flag'");
    folder.explain(&[]).is(2, &["no-such-flag"]);
    let for_the_target = ["--", "--config", "target.'cfg(unix)'.rustflags='--another-flag'"];
    folder.explain(&for_the_target).is(2, &["another-flag"]);
}

#[test]
fn a_lock_file_elsewhere_stays_as_it_is() {
    let folder = Folder::with_library(MODEL);
    folder.write(".cargo/config.toml", "resolver.lockfile-path = 'locks/Cargo.lock'");
    folder.write("locks/Cargo.lock", "version = 4\n");
    let mut command = folder.command("src", &[]);
    // Before 1.97, the setting is unstable.
    command.env("CARGO_UNSTABLE_LOCKFILE_PATH", "true");
    command.env("__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS", "nightly");
    folder.check(command).is(0, &PASSES);
}

#[test]
fn each_test_is_started_through_the_users_runner() {
    let test = "#[test] fn model() {
        assert_eq!(std::env::var(\"GIVEN\").unwrap(), \"yes\");
        loom::model(|| _ = loom::cell::Cell::new(0).get());
    }";
    let folder = Folder::with_library(test);
    folder.write("tools/runner", "#!/bin/sh\nGIVEN=$1 && export GIVEN && shift && \"$@\"\n");
    let script = folder.0.path().join("tools/runner");
    fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    let host = folder.run("", "rustc --print host-tuple");
    let (by_triple, by_cfg) =
        (format!("target.{}.runner", host.trim()), "target.'cfg(unix)'.runner");
    for setting in [
        format!("{by_triple} = 'tools/runner yes'"),
        format!("{by_triple} = ['env', 'GIVEN=yes']\n{by_cfg} = 'false'"),
        format!("{by_cfg} = 'env GIVEN=yes'"),
    ] {
        folder.write(".cargo/config.toml", &setting);
        folder.explain_in("src", &[]).is(0, &PASSES);
    }
    let in_the_call = format!("{by_triple}='env GIVEN=no'");
    folder.explain(&["--", "--config", &in_the_call]).is(2, &["left: \"no\""]);
}

#[test]
fn a_patched_loom_is_replaced_too() {
    let fork = manifest("loom", "version = \"0.7.1\"\n[features]\nfutures = []\n");
    let folder = Folder::with(&[("fork/Cargo.toml", &fork), ("fork/src/lib.rs", "")]);
    folder.commit("fork");
    folder.write("user/src/lib.rs", MODEL);
    let url = format!("file://{}/fork", folder.0.path().display()).replace(' ', "%20");
    let patch = |source: &str| format!("[patch.crates-io]\nloom = {{ {source} }}\n");
    let [by_git, by_path] = [&*format!("git = '{url}'"), "path = '../fork'"].map(patch);
    let direct = format!("[dependencies]\nloom = {{ git = '{url}' }}");
    for (tables, config) in [
        (format!("{LOOM}{by_git}"), ""),
        (format!("{LOOM}{by_path}"), ""),
        (LOOM.into(), &by_git),
        (direct, ""),
    ] {
        folder.write("user/Cargo.toml", &manifest("example", &tables));
        folder.write("user/.cargo/config.toml", config);
        folder.explain_in("user", &[]).is(0, &PASSES);
    }
    folder.write("user/Cargo.toml", &manifest("example", "[dependencies]\nloom.path = '../fork'"));
    folder.explain_in("user", &[]).is(2, &["has loom by a path", "[patch.crates-io]"]);
}

#[test]
fn a_member_may_be_named_by_an_absolute_path_or_by_a_patch() {
    let folder = Folder::with(&[
        ("Cargo.toml", "[workspace]\nmembers = ['user', 'first', 'second']\nresolver = '3'"),
        (".cargo/config.toml", "patch.crates-io.fastrand.path = 'second'"),
        ("first/Cargo.toml", &manifest("first", "")),
        ("first/src/lib.rs", ""),
        ("second/Cargo.toml", &manifest("fastrand", "version = '2.99.0'")),
        ("second/src/lib.rs", ""),
        ("user/src/lib.rs", MODEL),
    ]);
    let both = format!("{LOOM}first.path = {:?}\nfastrand = '2'", folder.0.path().join("first"));
    folder.write("user/Cargo.toml", &manifest("example", &both));
    folder.explain(&[]).is(0, &PASSES);
}

#[test]
fn a_build_script_can_read_the_repository() {
    let script = "fn main() {
        assert!(std::fs::read_to_string(\".git/HEAD\").unwrap().starts_with(\"ref:\"));
        let git = std::process::Command::new(\"git\").args([\"log\", \"--format=%s\"]).output();
        assert_eq!(git.unwrap().stdout, b\"first\\n\");
    }";
    let folder = Folder::with_library(MODEL);
    folder.write("build.rs", script);
    folder.commit("");
    folder.explain(&[]).is(0, &PASSES);
}

#[test]
fn with_vendored_sources_it_says_what_to_add() {
    let folder = Folder::with_library(MODEL);
    let vendor = || {
        folder.write(".cargo/config.toml", "");
        folder.write(".cargo/config.toml", &folder.run("", "cargo vendor"));
    };
    vendor();
    let refusal = folder.explain(&[]);
    refusal.is(2, &["add this to Cargo.toml, and run `cargo fetch` or `cargo vendor` again"]);
    let addition = refusal.stderr.split_once("again:").unwrap().1;
    folder.write("Cargo.toml", &manifest("example", &format!("{LOOM}{addition}")));
    vendor();
    folder.explain(&["--", "--offline"]).is(0, &PASSES);
}
