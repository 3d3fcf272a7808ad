//! The manual's examples give the output that the manual shows.

use crate::{Folder, manifest};

const SPIN_LOCK: &str = "## A broken spin lock";
const RING: &str = "## Starting without loom";

/// Those in `language`, from `heading` on.
fn blocks(heading: &str, language: &str) -> Vec<&'static str> {
    let section = include_str!("../../docs/loom-explain.md").split_once(heading).unwrap().1;
    let all = section.split("```").skip(1).step_by(2);
    all.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// The text before a diff, or after it.
fn without(sign: char, diff: &str) -> String {
    let lines = diff.lines().filter(|line| !line.starts_with(sign));
    lines.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect()
}

#[test]
fn the_spin_lock_fails_and_is_then_fixed() {
    let (source, outputs) = (blocks(SPIN_LOCK, "rust")[0], blocks(SPIN_LOCK, "text"));
    let folder = Folder::with_library(source);
    folder.explain(&[]).is(1, &[outputs[0]]);

    let [before, after] = ['+', '-'].map(|sign| without(sign, blocks(SPIN_LOCK, "diff")[0]));
    folder.write("src/lib.rs", &source.replace(&before, &after));
    // What an earlier run has left in the default target folder is not the crate's source.
    folder.write("target/loom-explain/lock", "");
    folder.write("target/loom-explain/left.rs", source);
    folder.explain(&["--audit"]).is(0, &[outputs[1]]);
}

#[test]
fn source_from_windows_gives_the_same_trace() {
    let source = format!("\u{feff}{}", blocks(SPIN_LOCK, "rust")[0].replace('\n', "\r\n"));
    Folder::with_library(&source).explain(&[]).is(1, &[blocks(SPIN_LOCK, "text")[0]]);
}

#[test]
fn tabs_and_wide_characters_move_only_the_column() {
    let source = blocks(SPIN_LOCK, "rust")[0].replace("    ", "\t");
    let source = source.replace("\tself.", "\t/* 山é */ self.");
    let expected = blocks(SPIN_LOCK, "text")[0].replace("17:21", "17:24");
    Folder::with_library(&source).explain(&[]).is(1, &[&expected]);
}

#[test]
fn the_ring_buffer_is_ported_as_printed() {
    let [on_std, ported] = ['+', '-'].map(|sign| without(sign, blocks(RING, "diff")[0]));
    let folder = Folder::with(&[("Cargo.toml", &manifest("ring", "")), ("src/lib.rs", &on_std)]);
    let title = RING.trim_start_matches("## ");
    folder.explain(&[]).is(2, &["doesn't depend on loom", title, "docs/loom-explain.md"]);
    folder.write("Cargo.toml", &manifest("ring", blocks(RING, "toml")[0]));
    folder.explain(&[]).is(2, &["no model ran", title]);

    folder.write("src/lib.rs", &ported);
    folder.explain(&[]).is(1, &["NO ORDER", blocks(RING, "text")[0]]);
    folder.write("src/lib.rs", &ported.replace("head + 1, Relaxed", "head + 1, Release"));
    folder.explain(&["--audit"]).is(0, &["Of 4 weakenings, 4 caught"]);

    let with_stds_cell = ported
        .replace("{cell::UnsafeCell, sync::atomic::AtomicUsize}", "sync::atomic::AtomicUsize")
        .replace("#[cfg(not(loom))]\n#[derive", "#[derive")
        .replace("#[cfg(not(loom))]\nimpl", "impl");
    folder.write("src/lib.rs", &with_stds_cell);
    folder.explain(&[]).is(0, &["1 loom test passed"]);

    folder.write("src/lib.rs", &ported);
    folder.run("", "rustc --edition=2024 --crate-type=lib --emit=metadata -Dwarnings src/lib.rs");
}
