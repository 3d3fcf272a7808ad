//! Under `--cfg loom`, hands the real source of `ArrayQueue` to the models. Otherwise does nothing.
//!
//! crossbeam-queue is a build dependency, so rustc has already compiled it, and has listed its
//! source files in a dep-info file (`crossbeam_queue-HASH.d`). That list follows `[patch]` and
//! vendoring, needs no network, and is not changed by `--remap-path-prefix`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Names the source file, for a build in which the search fails.
const SOURCE_VARIABLE: &str = "LOCKFREE_GAMES_ARRAY_QUEUE";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // With `--target`, this script itself is built without `--cfg loom`.
    if env::var_os("CARGO_CFG_LOOM").is_some() {
        // Rustdoc doesn't get `RUSTFLAGS`, but it does get this.
        println!("cargo::rustc-cfg=loom");
        println!("cargo::rerun-if-env-changed={SOURCE_VARIABLE}");
        if let Err(problem) = copy_source() {
            println!("cargo::error=`--cfg loom` needs the source of crossbeam-queue: {problem}");
            println!(
                "cargo::error=set {SOURCE_VARIABLE} to the absolute path of its \
                 src/array_queue.rs. `cargo metadata` shows where the crate is."
            );
        }
    }
}

fn copy_source() -> Result<(), String> {
    let path = env::var_os(SOURCE_VARIABLE).map_or_else(find_source, |path| Ok(path.into()))?;
    println!("cargo::rerun-if-changed={}", path.display());
    let source = fs::read_to_string(&path).map_err(|e| format!("{}: {e}", path.display()))?;
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // `include!` accepts no inner doc comments.
    fs::write(out.join("array_queue.rs"), source.replace("//!", "//")).expect("a writable OUT_DIR");
    Ok(())
}

fn find_source() -> Result<PathBuf, String> {
    let script = env::current_exe().map_err(|e| format!("this script's path is unknown: {e}"))?;
    let build = script.ancestors().find(|folder| folder.ends_with("build"));
    let build = build.ok_or("this script is not in cargo's `build` folder")?;
    // Cargo has two layouts: one folder for all the crates, or one for each.
    let mut files = files_under(&build.with_file_name("deps"));
    files.extend(files_under(&build.join("crossbeam-queue")));

    let listed = files.iter().filter_map(|file| listed_source(file));
    let found = listed.filter_map(|path| in_workspace(&path, &script));
    // Earlier builds may have left lists too, and nothing tells which is ours. If they all lead to
    // the same text, it doesn't matter.
    let by_text: BTreeMap<_, _> = found.map(|path| (fs::read(&path).ok(), path)).collect();
    match &Vec::from_iter(by_text.into_values())[..] {
        [path] => Ok(path.clone()),
        [] => Err(format!("no dep-info file near {} leads to it", build.display())),
        paths => Err(format!("it was built from each of {paths:?}. Run `cargo clean`, or else")),
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The path of `array_queue.rs`, if `file` is a dep-info file of crossbeam-queue.
fn listed_source(file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    if !(name.starts_with("crossbeam_queue-") && name.ends_with(".d")) {
        return None;
    }
    // It is a makefile, with an empty rule for each source file.
    let rules = fs::read_to_string(file).ok()?;
    let rule = rules.lines().find(|line| line.ends_with("array_queue.rs:"))?;
    Some(rule.strip_suffix(':')?.replace("\\ ", " ").into())
}

/// The path of a patch is relative to the root of the workspace, which cargo doesn't tell a build
/// script. The root is usually above the target folder, or above the folder where cargo was run.
/// Joining leaves an absolute path as it is.
fn in_workspace(path: &Path, script: &Path) -> Option<PathBuf> {
    let started_in = PathBuf::from(env::var_os("PWD").unwrap_or_default());
    let roots = script.ancestors().chain(started_in.ancestors());
    roots.map(|root| root.join(path)).find(|path| path.is_file())
}
