//! Writes the crates that stand in for loom, and the settings with which cargo uses them.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value, toml};

use super::config::Config;
use crate::loom_explain::output::{FIRST_TEST, Result};

macro_rules! sources {
    ($($folder:literal: $($name:ident)*;)*) => {
        [$($((
            concat!($folder, stringify!($name), ".rs"),
            include_str!(concat!("../engine_source/", $folder, stringify!($name), ".rs")),
        ),)*)*]
    };
}

const ENGINE: &[(&str, &str)] = &sources! {
    "": alloc cell future lazy_static lib model;
    "runtime/": atomics blocking bound callers cells choices clock coroutine data driver execution;
    "runtime/": failure frees handle leaks memory mod object outside path races runner;
    "runtime/": search seq_cst signals sleep spinning trace;
    "steps/": encoding mod protocol;
    "sync/": arc atomic barrier condvar futex lock mod mpsc mutex notify once_lock rwlock waiters;
    "thread/": local mod scope;
};

const BY_A_PATH: &str = "this crate has loom by a path, and cargo can't replace that. Depend on a \
    version of loom, and give the path under `[patch.crates-io]`.";

const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

/// The engine's, as lines of a manifest.
const DEPENDENCIES: &str = r#"corosensei = { version = "0.3.4", default-features = false, features = ["default-stack"] }
libc = { version = "0.2", default-features = false }"#;

/// It ends the version of a stand-in. That meets every requirement that the plain version meets, but
/// counts as higher, so cargo prefers it to a patch of the user's.
const MARK: &str = "+explain";

/// Returns a file for cargo's `--config`, and takes loom out of `lock`. That and `manifest` are the
/// workspace's.
pub fn write(folder: &Path, lock: &Path, manifest: &Path, config: &Config) -> Result<PathBuf> {
    let looms = take_looms(lock)?;
    if looms.is_empty() {
        let cause = "this crate doesn't depend on loom 0.5 to 0.7, so it has no loom tests to run";
        return Err(format!("{cause}.\n{FIRST_TEST}").into());
    }
    // A patch with the key of one in the manifest replaces that one. In cargo's settings, the two would merge.
    let manifest: Table = fs::read_to_string(manifest)?.parse()?;
    let in_manifest = manifest.get("patch").into_iter().flat_map(patches_of_loom);
    let in_settings = config.patches().flat_map(patches_of_loom).map(|(source, _)| (source, None));
    let theirs: Vec<_> = in_manifest.chain(in_settings).collect();
    let mut patches = Table::new();
    for (number, loom) in looms.iter().enumerate() {
        let (version, source) = (text(loom, "version"), text(loom, "source"));
        let url = source.split(['?', '#']).next().and_then(|url| url.split_once('+'));
        let (source, key) = match (theirs.first(), url) {
            _ if source == CRATES_IO => ("crates-io", None),
            (Some(&patch), _) => patch,
            (None, Some((_, url))) => (url, None),
            (None, None) => return Err(BY_A_PATH.into()),
        };
        let stand_in = write_version(folder, version)?;
        let source = patches.entry(source).or_insert(Table::new().into());
        source.as_table_mut().expect("it is a table").insert(
            key.map_or(format!("loom{number}"), String::from),
            toml! { package = "loom" path = stand_in }.into(),
        );
    }
    write_engine(&folder.join("engine"))?;
    // A test spends most of its time in the engine.
    let settings = toml! {
        patch = patches
        [profile.dev.package.loom-explain-engine]
        opt-level = 2
        debug-assertions = false
        overflow-checks = false
        incremental = false
    };
    update(&folder.join("settings.toml"), &settings.to_string())?;
    Ok(folder.join("settings.toml"))
}

/// The error for a lock file that can't be given the engine's dependencies.
pub fn missing_dependencies() -> String {
    format!(
        "the engine needs two crates that cargo can't get. If you are offline, or your sources are \
         vendored, add this to Cargo.toml, and run `cargo fetch` or `cargo vendor` again:\n\n\
         [target.'cfg(loom_explain)'.dev-dependencies]\n{DEPENDENCIES}"
    )
}

/// If cargo can't get the engine's dependencies, it may fall back on loom itself.
pub fn check_that_loom_is_gone(lock: &Path) -> Result<()> {
    if read_looms(lock)?.0.is_empty() { Ok(()) } else { Err(missing_dependencies().into()) }
}

/// The versions of loom that a lock file has and the engine can replace, and the rest of that file.
fn read_looms(lock: &Path) -> Result<(Vec<Value>, Table)> {
    let mut lock: Table = fs::read_to_string(lock)?.parse()?;
    let is_loom = |package: &mut Value| {
        let version = text(package, "version");
        let is_known = ["0.5.", "0.6.", "0.7."].iter().any(|series| version.starts_with(series));
        text(package, "name") == "loom" && is_known && !version.ends_with(MARK)
    };
    let packages = lock.get_mut("package").and_then(Value::as_array_mut);
    let looms = packages.map(|packages| packages.extract_if(.., is_loom).collect());
    Ok((looms.unwrap_or_default(), lock))
}

fn take_looms(lock: &Path) -> Result<Vec<Value>> {
    let (looms, rest) = read_looms(lock)?;
    fs::write(lock, rest.to_string())?;
    Ok(looms)
}

/// The source and the key of each entry for loom in a `[patch]` table.
fn patches_of_loom(patch: &Value) -> impl Iterator<Item = (&str, Option<&str>)> {
    patch.as_table().into_iter().flatten().flat_map(|(source, entries)| {
        let is_loom = |(key, entry): &(&String, &Value)| {
            entry.get("package").and_then(Value::as_str).unwrap_or(key) == "loom"
        };
        let entries = entries.as_table().into_iter().flatten().filter(is_loom);
        entries.map(move |(key, _)| (&**source, Some(&**key)))
    })
}

fn text<'a>(table: &'a Value, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// A crate with the version that it replaces. All versions share one engine. Returns its folder.
fn write_version(folder: &Path, version: &str) -> Result<String> {
    let version = version.split('+').next().unwrap_or(version);
    let marked = format!("{version}{MARK}");
    let manifest = toml! {
        package = { name = "loom", version = marked, edition = "2024" }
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
    let package = "[package]\nname = \"loom-explain-engine\"\nedition = \"2024\"";
    update(&folder.join("Cargo.toml"), &format!("{package}\n[dependencies]\n{DEPENDENCIES}\n"))
}

/// Writing the same text again would make cargo rebuild.
fn update(file: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(file).is_ok_and(|old| old == text) {
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(file, text)?;
    }
    Ok(())
}
