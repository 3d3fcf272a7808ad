//! Writes the crates that stand in for loom, and the settings with which cargo uses them.
//!
//! A patch replaces loom for every crate in the build, and so it would for the stand-in too. That depends
//! on the real source under another package name.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::MetadataCommand;
use toml::{Table, Value, toml};

use crate::output::Result;

macro_rules! sources {
    ($($folder:literal: $($name:ident)*;)*) => {
        [$($((
            concat!($folder, "/", stringify!($name), ".rs"),
            include_str!(concat!($folder, "/", stringify!($name), ".rs")),
        ),)*)*]
    };
}

const SOURCES: &[(&str, &str)] = &sources! {
    "recorder": atomic cell execution locks log mod protocol search seq_cst statics steps weaken word;
    "stand_in": lib thread waiting;
};

const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

/// Returns a file for cargo's `--config`. `lock` is the workspace's lock file.
pub fn write(folder: &Path, lock: &Path, is_offline: bool) -> Result<PathBuf> {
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
    SOURCES.iter().try_for_each(|(path, text)| update(&folder.join(path), text))?;
    let manifest = toml! {
        package = { name = "stand-in", edition = "2024" }
        lib = { path = "lib.rs" }
        dependencies = { loom = { package = "real-loom", path = "../real", features = ["futures"] } }
    };
    update(&folder.join("stand_in/Cargo.toml"), &manifest.to_string())?;
    write_real_loom(folder, is_offline)?;
    // A test spends most of its time in these.
    let settings = toml! {
        patch = patches
        [profile.dev.package]
        stand-in = { opt-level = 3 }
        real-loom = { opt-level = 3, debug-assertions = false }
        generator = { opt-level = 3, debug-assertions = false }
    };
    update(&folder.join("settings.toml"), &settings.to_string())?;
    Ok(folder.join("settings.toml"))
}

fn text<'a>(table: &'a Value, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// A crate with the very version that it replaces, so that it meets every requirement. All versions
/// share one recorder. Returns its folder.
fn write_version(folder: &Path, version: &str) -> Result<String> {
    let manifest = toml! {
        package = { name = "loom", version = version, edition = "2024" }
        features = { default = [], checkpoint = [], futures = [] }
        dependencies = { stand-in = { path = "../stand_in" } }
    };
    let folder = folder.join(format!("loom-{version}"));
    update(&folder.join("Cargo.toml"), &manifest.to_string())?;
    update(&folder.join("src/lib.rs"), "pub use stand_in::*;\n")?;
    Ok(folder.display().to_string())
}

fn write_real_loom(folder: &Path, is_offline: bool) -> Result<()> {
    let fetcher = toml! {
        package = { name = "fetch-loom", edition = "2024" }
        lib = { path = "none.rs" }
        dependencies = { loom = "0.7.3" }
        [workspace]
    };
    update(&folder.join("fetch/Cargo.toml"), &fetcher.to_string())?;
    let mut metadata = MetadataCommand::new();
    metadata.manifest_path(folder.join("fetch/Cargo.toml"));
    let packages = metadata
        .other_options(Vec::from_iter(is_offline.then(|| "--offline".into())))
        .exec()?
        .packages;
    let loom =
        packages.iter().find(|package| *package.name == "loom").ok_or("loom can't be found")?;
    let original: Table = fs::read_to_string(&loom.manifest_path)?.parse()?;
    let (path, edition) =
        (loom.manifest_path.with_file_name("src/lib.rs").into_string(), loom.edition.as_str());
    let mut manifest = toml! {
        package = { name = "real-loom", edition = edition }
        lib = { path = path }
    };
    manifest.extend(
        original
            .into_iter()
            .filter(|part| ["dependencies", "features", "target"].contains(&&*part.0)),
    );
    update(&folder.join("real/Cargo.toml"), &manifest.to_string())
}

/// Writing the same text again would make cargo rebuild.
fn update(file: &Path, text: &str) -> Result<()> {
    if !fs::read_to_string(file).is_ok_and(|old| old == text) {
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(file, text)?;
    }
    Ok(())
}
