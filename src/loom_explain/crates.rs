//! Writes the crates that stand in for loom, and the settings with which cargo uses them.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use super::output::Result;

macro_rules! sources {
    ($($folder:literal: $($name:ident)*;)*) => {
        [$($((
            concat!($folder, stringify!($name), ".rs"),
            include_str!(concat!("engine_source/", $folder, stringify!($name), ".rs")),
        ),)*)*]
    };
}

const ENGINE: &[(&str, &str)] = &sources! {
    "": alloc cell future lazy_static lib model;
    "runtime/": atomics blocking bound cells choices clock coroutine data driver execution failure;
    "runtime/": handle leaks memory mod object path races runner search seq_cst;
    "runtime/": signals sleep spinning trace;
    "steps/": encoding mod protocol;
    "sync/": arc atomic barrier condvar futex lock mod mpsc mutex notify once_lock rwlock waiters;
    "thread/": local mod scope;
};

const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

/// Returns a file for cargo's `--config`. `lock` is the workspace's lock file.
pub fn write(folder: &Path, lock: &Path) -> Result<PathBuf> {
    let lock: Table = fs::read_to_string(lock)?.parse()?;
    let packages = lock.get("package").and_then(Value::as_array).into_iter().flatten();
    let mut patches = Table::new();
    for package in packages.filter(|package| text(package, "name") == "loom") {
        let (version, source) = (text(package, "version"), text(package, "source"));
        let url = source.split(['?', '#']).next().and_then(|url| url.split_once('+'));
        let url = url.ok_or("this crate has loom by a path, and cargo can't replace that")?.1;
        if !["0.5.", "0.6.", "0.7."].iter().any(|series| version.starts_with(series)) {
            continue;
        }
        let stand_in = write_version(folder, version)?;
        let source = patches.entry(if source == CRATES_IO { "crates-io" } else { url });
        let source = source.or_insert(Table::new().into()).as_table_mut().expect("it is a table");
        source.insert(
            format!("loom{}", source.len()),
            toml! { package = "loom" path = stand_in }.into(),
        );
    }
    if patches.is_empty() {
        return Err(
            "this crate doesn't depend on loom 0.5 to 0.7, so it has no loom tests to run".into()
        );
    }
    write_engine(&folder.join("engine"))?;
    // A test spends most of its time in the engine.
    let settings = toml! {
        patch = patches
        [profile.dev.package.loom-explain-engine]
        opt-level = 2
        debug = false
        debug-assertions = false
        overflow-checks = false
        incremental = false
    };
    update(&folder.join("settings.toml"), &settings.to_string())?;
    Ok(folder.join("settings.toml"))
}

fn text<'a>(table: &'a Value, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// A crate with the very version that it replaces, so that it meets every requirement. All versions
/// share one engine. Returns its folder.
fn write_version(folder: &Path, version: &str) -> Result<String> {
    let manifest = toml! {
        package = { name = "loom", version = version, edition = "2024" }
        features = { default = [], checkpoint = [], futures = [] }
        dependencies = { loom-explain-engine = { path = "../engine" } }
    };
    let folder = folder.join(format!("loom-{version}"));
    update(&folder.join("Cargo.toml"), &manifest.to_string())?;
    update(&folder.join("src/lib.rs"), "pub use loom_explain_engine::*;\n")?;
    Ok(folder.display().to_string())
}

fn write_engine(folder: &Path) -> Result<()> {
    ENGINE.iter().try_for_each(|(path, text)| update(&folder.join("src").join(path), text))?;
    let manifest = toml! {
        package = { name = "loom-explain-engine", edition = "2024" }
        [dependencies]
        corosensei = { version = "0.3.4", default-features = false, features = ["default-stack"] }
        libc = { version = "0.2", default-features = false }
    };
    update(&folder.join("Cargo.toml"), &manifest.to_string())
}

/// Writing the same text again would make cargo rebuild.
fn update(file: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(file).is_ok_and(|old| old == text) {
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(file, text)?;
    }
    Ok(())
}
