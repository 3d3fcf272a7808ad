//! The manual's example gives the output that the manual shows.

use crate::Folder;

fn blocks(language: &str) -> Vec<&'static str> {
    let all = include_str!("../../docs/loom-explain.md").split("```").skip(1).step_by(2);
    all.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_spin_lock_fails_and_is_then_fixed() {
    let (source, outputs) = (blocks("rust")[0], blocks("text"));
    let folder = Folder::with_library(source);
    folder.explain(&[]).is(1, &[outputs[0]]);

    let change: Vec<_> = blocks("diff")[0].lines().map(|line| &line[1..]).collect();
    folder.write("src/lib.rs", &source.replace(change[0], change[1]));
    folder.explain(&["--audit"]).is(0, &[outputs[1]]);
}

#[test]
fn source_from_windows_gives_the_same_trace() {
    let source = format!("\u{feff}{}", blocks("rust")[0].replace('\n', "\r\n"));
    Folder::with_library(&source).explain(&[]).is(1, &[blocks("text")[0]]);
}
