//! Reads the few settings of cargo's that the build has to replace, so that it can keep their effect.
//!
//! The rules are those of the Cargo Book, under "Configuration". The cargo-config2 crate has them too, but
//! reads neither `--config` nor `include`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::{Table, Value};

use crate::loom_explain::output::Result;
use crate::loom_explain::run::process::output;

pub struct Config {
    /// A later layer overrides an earlier one. The variables rank between the two lists.
    files: Vec<Layer>,
    arguments: Vec<Layer>,
}

struct Layer {
    table: Table,
    /// What its paths are relative to.
    base: PathBuf,
}

/// The platform that the tests are built for.
pub struct Target {
    pub triple: String,
    cfgs: Vec<Cfg>,
}

impl Target {
    /// Whether its C library is linked statically, with these flags.
    pub fn is_static(&self, flags: &[String]) -> bool {
        let cfgs = self.cfgs.iter().map(ToString::to_string);
        cfgs.chain(flags.iter().cloned()).any(|text| text.contains("crt-static"))
    }
}

impl Config {
    /// `arguments` are the values of `--config`. Cargo must have accepted all of this already.
    pub fn load(arguments: &[String]) -> Result<Self> {
        let here = env::current_dir()?;
        let home = env::var_os("CARGO_HOME").map(|home| here.join(home));
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let mut folders: Vec<_> = here.ancestors().map(|folder| folder.join(".cargo")).collect();
        folders.extend(home.filter(|home| !folders.contains(home)));
        let mut config = Self { files: Vec::new(), arguments: Vec::new() };
        for folder in folders.iter().rev() {
            let files = ["config", "config.toml"].map(|name| folder.join(name));
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                read(file, &mut config.files)?;
            }
        }
        for argument in arguments {
            if Path::new(argument).is_file() {
                read(&here.join(argument), &mut config.arguments)?;
            } else {
                config.arguments.push(Layer { table: argument.parse()?, base: here.clone() });
            }
        }
        Ok(config)
    }

    /// Each value that `key` is given, with the base of its paths. The last one counts most.
    fn values(&self, key: &[&str]) -> Vec<(Value, &Path)> {
        let name = format!("CARGO_{}", key.join("_")).to_uppercase().replace(['-', '.'], "_");
        let variable = env::var(name).ok().map(|text| (text.into(), Path::new("")));
        let [files, arguments] = [&self.files, &self.arguments]
            .map(|layers| layers.iter().filter_map(|l| Some((l.get(key)?.clone(), &*l.base))));
        files.chain(variable).chain(arguments).collect()
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.files.iter().chain(&self.arguments)
    }

    pub fn patches(&self) -> impl Iterator<Item = &Value> {
        self.layers().filter_map(|layer| layer.get(&["patch"]))
    }

    /// The key of each patch that is given by a path, and that path.
    pub fn patch_paths(&self) -> Vec<(String, PathBuf)> {
        let mut paths = Vec::new();
        for layer in self.layers() {
            for (source, patches) in
                layer.get(&["patch"]).and_then(Value::as_table).into_iter().flatten()
            {
                paths.extend(patches.as_table().into_iter().flatten().filter_map(
                    |(name, patch)| {
                        let path = layer.base.join(patch.get("path")?.as_str()?);
                        Some((format!("patch.'{source}'.'{name}'.path"), path))
                    },
                ));
            }
        }
        paths
    }

    pub fn lock_file(&self) -> Option<PathBuf> {
        let (path, base) = self.values(&["resolver", "lockfile-path"]).pop()?;
        Some(base.join(path.as_str()?))
    }

    /// `given` are the values of `--target`.
    pub fn target(&self, given: Vec<String>) -> Result<Target> {
        let configured = self.values(&["build", "target"]).pop().map(|(value, _)| words(&value));
        let rustc = |arguments: &[&str]| {
            let program = env::var_os("RUSTC").unwrap_or("rustc".into());
            output(Command::new(program).args(arguments), "rustc doesn't know this target")
        };
        let triple = match &if given.is_empty() { configured.unwrap_or(given) } else { given }[..] {
            [triple] if triple != "host-tuple" => triple.clone(),
            [] | [_] => rustc(&["--print", "host-tuple"])?.trim().into(),
            _ => return Err("it checks one target at a time. Choose one by `-- --target`".into()),
        };
        let cfgs = rustc(&["--print", "cfg", "--target", &triple])?;
        Ok(Target { triple, cfgs: cfgs.lines().filter_map(|cfg| cfg.parse().ok()).collect() })
    }

    /// The keys under `target` that apply, with the triple's own first.
    fn sections<'a>(&'a self, target: &'a Target) -> Vec<&'a str> {
        let applies = |key: &&str| matches!(key.parse(), Ok(Platform::Cfg(condition)) if condition.matches(&target.cfgs));
        let tables = self.layers().filter_map(|layer| layer.get(&["target"])?.as_table());
        let mut keys: Vec<_> = tables.flat_map(Table::keys).map(|k| &**k).filter(applies).collect();
        keys.sort_unstable();
        keys.dedup();
        keys.insert(0, &target.triple);
        keys
    }

    /// The first of four sources that has any flags gives all of them.
    pub fn rustflags(&self, target: &Target) -> Vec<String> {
        if let Ok(encoded) = env::var("CARGO_ENCODED_RUSTFLAGS") {
            return encoded.split_terminator('\x1f').map(String::from).collect();
        } else if let Ok(flags) = env::var("RUSTFLAGS") {
            return words(&flags.into());
        }
        let sections = self.sections(target).into_iter();
        let flags: Vec<_> = sections.flat_map(|s| self.list(&["target", s, "rustflags"])).collect();
        if flags.is_empty() { self.list(&["build", "rustflags"]) } else { flags }
    }

    /// Arrays and a variable are joined, but a layer's string replaces those of earlier layers.
    fn list(&self, key: &[&str]) -> Vec<String> {
        let mut values = self.values(key);
        let is_a_layers_string =
            |(value, base): &(Value, &Path)| value.is_str() && !base.as_os_str().is_empty();
        if let Some(last) = values.iter().rfind(|value| is_a_layers_string(value)).cloned() {
            values.retain(|value| !is_a_layers_string(value));
            values.insert(0, last);
        }
        values.iter().flat_map(|(value, _)| words(value)).collect()
    }

    /// The program that cargo would start each test through, and its arguments. It may be empty.
    pub fn runner(&self, target: &Target) -> Result<Vec<String>> {
        let mut sections = self.sections(target).into_iter();
        let found = sections.find_map(|section| self.values(&["target", section, "runner"]).pop());
        let Some((value, base)) = found else { return Ok(Vec::new()) };
        let mut runner = words(&value);
        if let Some(program) = runner.first_mut().filter(|program| program.contains('/')) {
            *program = std::path::absolute(base.join(&program))?.display().to_string();
        }
        Ok(runner)
    }

    /// A value for `--config` that replaces the runner. Cargo can't put an array in a string's place, or
    /// the reverse, so no word of `runner` may hold a space.
    pub fn with_runner(&self, target: &Target, runner: &str) -> String {
        let key = ["target", &target.triple, "runner"];
        let is_an_array = self.layers().any(|layer| layer.get(&key).is_some_and(Value::is_array));
        let runner = Value::from(runner);
        let value = if is_an_array { words(&runner).into() } else { runner };
        format!("target.'{}'.runner={value}", target.triple)
    }
}

impl Layer {
    fn get(&self, key: &[&str]) -> Option<&Value> {
        key[1..].iter().try_fold(self.table.get(key[0])?, |value, part| value.get(part))
    }
}

/// Adds the files that `file` includes, and then `file`.
fn read(file: &Path, layers: &mut Vec<Layer>) -> Result<()> {
    let table: Table = fs::read_to_string(file)?.parse()?;
    for include in table.get("include").and_then(Value::as_array).into_iter().flatten() {
        let path = include.get("path").unwrap_or(include).as_str().unwrap_or_default();
        let included = file.parent().unwrap_or(file).join(path);
        if included.is_file() {
            read(&included, layers)?;
        }
    }
    layers.push(Layer { table, base: file.ancestors().nth(2).unwrap_or(Path::new("/")).into() });
    Ok(())
}

/// A list is an array, or a string with spaces in it.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).map(String::from).collect(),
        _ => value.as_str().unwrap_or_default().split_whitespace().map(String::from).collect(),
    }
}
