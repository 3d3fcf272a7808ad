//! The audit's verdicts.

use crate::{Folder, LOOM, manifest, page};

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
        "src/lib.rs:20:20: AcqRel to Acquire src/lib.rs:20:20: AcqRel to Release",
        "self.looks.fetch_add(1, Ordering::AcqRel);",
        "AcqRel here; the tests pass with Relaxed.",
        "Not reached. No test ran these orderings. src/lib.rs: 1 ordering",
        "Not reached directly.",
        "src/lib.rs: 1 ordering",
        "Of 5 weakenings, 2 caught, 2 survived and 1 timed out.",
        "the tests' own code were left alone: 1.",
        "[5/5]",
    ];
    let data = page(|file| _ = folder.explain(&["--audit", "--html", file]).is(1, &expected));
    let case = |name| data["cases"].as_array().unwrap().iter().find(|c| c["name"] == name).unwrap();
    assert_eq!(case("caught/1")["runs"][0]["recording"]["edge"]["kind"], "release-acquire");
    assert!(case("unreached/1")["output"].as_str().unwrap().starts_with("src/lib.rs:29: SeqCst"));
}

#[test]
fn orderings_that_share_a_location_are_weakened_one_at_a_time() {
    let source = include_str!("crates/shared_places.rs");
    let folder = Folder::with_library(source);
    // The second build also has fixed addresses.
    let optimised = ["--release", "--config", "build.rustflags='-Crelocation-model=static'"];
    for arguments in [&[][..], &optimised] {
        let outcome = folder.explain(&[&["--audit", "--"], arguments].concat());
        let (caught, survivors) = outcome.stdout.split_once("Survivors.").unwrap();
        for (number, line) in (1..).zip(source.lines()) {
            let is_in = |section: &str| section.contains(&format!("  src/lib.rs:{number}:"));
            match line.split_once("// ").map(|(_, comment)| comment) {
                Some("needed") => assert!(is_in(caught) && !is_in(survivors), "{line}"),
                Some("needless") => assert!(!is_in(caught) && is_in(survivors), "{line}"),
                _ => {}
            }
        }
        let expected = [
            "Release to Relaxed, for the call at src/lib.rs:25:24, by",
            "Survivors.",
            "Release to Relaxed, for the call at src/lib.rs:23:24",
            "SeqCst to Acquire",
            "SeqCst here; the tests pass with Relaxed.",
            "SeqCst to Release",
            "SeqCst here; the tests pass with Release, and fail with Relaxed.",
            "Of 15 weakenings, 7 caught, 8 survived",
        ];
        outcome.is(1, &expected);
    }
}

#[test]
fn all_the_users_code_is_audited_wherever_it_lies() {
    let raise = "pub fn raise(flag: &loom::sync::atomic::AtomicBool) { \
        flag.store(true, std::sync::atomic::Ordering::Release) }";
    let script = format!(
        "fn main() {{ std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/made.rs\", {raise:?}).unwrap() }}"
    );
    let test = "#[path = \"../src/included.rs\"] mod included;
        mod made { include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\")); }
        #[test] fn model() { loom::model(|| {
            let flag = Default::default();
            [included::raise, made::raise, near::raise, near::far::raise].map(|raise| raise(&flag));
            flag.load(std::sync::atomic::Ordering::Acquire);
        }) }";
    let folder = Folder::with(&[
        ("user/build.rs", &script),
        ("user/src/lib.rs", ""),
        ("user/src/included.rs", raise),
        ("user/tests/model.rs", test),
        ("near/Cargo.toml", &manifest("near", &format!("{LOOM}far.path = '../tests/far'"))),
        ("near/src/lib.rs", &format!("pub use far;\n{raise}")),
        ("tests/far/Cargo.toml", &manifest("far", LOOM)),
        ("tests/far/src/lib.rs", raise),
    ]);
    let near = format!("{LOOM}near.path = {:?}", folder.0.path().join("near"));
    folder.write("user/Cargo.toml", &manifest("example", &near));
    let outcome = folder.explain_in("user", &["--audit"]);
    for file in
        ["/near/src/lib.rs:2:", "/far/src/lib.rs:1:", "/out/made.rs:1:", " src/included.rs:1:"]
    {
        outcome.is(1, &["Survivors.", file, "Of 4 weakenings", "left alone: 1."]);
    }

    let some = folder.explain_in("user/src", &["--audit", "included.rs", "../../tests"]);
    some.is(1, &["/far/src/lib.rs:1:", "src/included.rs:1:", "Of 2 weakenings"]);
    let elsewhere = tempfile::tempdir().unwrap();
    let link = elsewhere.path().join("link");
    std::os::unix::fs::symlink(folder.0.path().join("user"), &link).unwrap();
    let manifest = format!("--manifest-path={}/Cargo.toml", link.display());
    let by_a_link = folder.explain(&["--audit", "user/src", "--", &manifest]);
    assert!(!by_a_link.is(1, &["Of 1 weakening"]).stdout.contains("Not reached"));
    folder.explain_in("user", &["--audit", "src/lib.rs"]).is(2, &["no test ran an ordering"]);
    folder.explain_in("user", &["--audit", "src/lob.rs"]).is(2, &["src/lob.rs", "No such file"]);
}

#[test]
fn no_test_runs_beside_itself() {
    let test = "#[test] fn model() {
        let file = std::env::temp_dir().join(std::os::unix::process::parent_id().to_string());
        std::fs::File::create_new(&file).unwrap();
        loom::model(|| {
            use std::sync::atomic::Ordering::AcqRel;
            loom::sync::atomic::AtomicU8::new(0).swap(1, AcqRel);
        });
        std::thread::sleep(std::time::Duration::from_millis(200));
        std::fs::remove_file(file).unwrap();
    }";
    let outcome = Folder::with_library(test).explain(&["--audit", "--", "--", "--test-threads=2"]);
    outcome.is(1, &["Of 2 weakenings, 0 caught"]);
}

#[test]
fn the_orderings_of_a_test_are_audited_if_there_are_no_others() {
    let folder = Folder::with_library(include_str!("crates/interface.rs"));
    let outcome = folder.explain(&["--audit", "--", "store_buffering"]);
    outcome.is(0, &["SeqCst to Release, by", "SeqCst to Acquire, by", "Of 2 weakenings, 2 caught"]);
}
