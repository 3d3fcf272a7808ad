//! Builds a crate's tests on the engine, and finds out how cargo would run each.
//!
//! Cargo is told to start every test program through this one, which only describes the call. So the
//! user's arguments mean just what they mean to `cargo test`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, iter};

use cargo_metadata::{Metadata, MetadataCommand, Package};
use rustix::fs::{FlockOperation, flock};

use super::crates;
use super::mirror::Mirror;
use super::output::Result;

const AS_RUNNER: &str = "--as-cargo-runner";

/// A test program with its arguments, its folder and its variables.
type Call = (Vec<String>, PathBuf, BTreeMap<String, String>);

pub struct Build {
    pub root: PathBuf,
    /// The workspace's members, and their path dependencies.
    pub packages: Vec<PathBuf>,
    pub tests: Vec<Test>,
    _mirror: Mirror,
    /// Keeps a second run out of the same scratch folder.
    _lock: File,
}

pub struct Test {
    /// With its program's name before it, if there are several programs.
    pub title: String,
    name: String,
    call: Call,
}

impl Test {
    /// For every later run of this test.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.call.2.insert(name.into(), value.into());
    }

    pub fn command(&self) -> Command {
        let mut command = program(&self.call);
        let kept = self
            .call
            .0
            .iter()
            .filter(|flag| ["--ignored", "--include-ignored"].contains(&&***flag));
        command.args(kept).args(["--exact", &self.name]);
        command
    }
}

fn program((arguments, folder, variables): &Call) -> Command {
    let mut command = Command::new(&arguments[0]);
    command.current_dir(folder).envs(variables);
    command
}

/// A program that makes a [`Build`] must ask this first, and then only [`describe_the_call`].
pub fn is_called_by_cargo() -> bool {
    env::args_os().nth(1).is_some_and(|first| first == AS_RUNNER)
}

pub fn describe_the_call() -> Result<()> {
    let variables =
        env::vars_os().filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?)));
    let call: Call = (env::args().skip(2).collect(), env::current_dir()?, variables.collect());
    println!("{}", serde_json::to_string(&call)?);
    Ok(())
}

impl Build {
    pub fn new(cfg: &str, mut arguments: Vec<String>) -> Result<Self> {
        let for_tests = arguments.split_off(arguments.iter().take_while(|a| *a != "--").count());
        let is_offline = has(&arguments, &["--offline", "--frozen"]);
        // It is the mirror's lock file that changes.
        arguments.retain(|argument| !["--locked", "--frozen", "--offline"].contains(&&**argument));
        let cargo = |subcommand| {
            let mut cargo = Command::new("cargo");
            cargo.arg(subcommand).args(is_offline.then_some("--offline"));
            cargo
        };
        let given = take_values(&mut arguments, &["--manifest-path"]);
        let mut locate = cargo("locate-project");
        locate
            .args(["--message-format", "plain"])
            .args(given.iter().flat_map(|path| ["--manifest-path", path]));
        let manifest = PathBuf::from(output(&mut locate, "there is no crate here")?.trim_end());
        let metadata = MetadataCommand::new().manifest_path(&manifest).no_deps().exec()?;
        let root = PathBuf::from(&metadata.workspace_root);
        let scratch = PathBuf::from(metadata.target_directory.join("loom-explain"));
        let lock = fs::create_dir_all(&scratch).and_then(|()| File::create(scratch.join("lock")));
        let lock =
            lock.map_err(|error| format!("{}: {error}. Set CARGO_TARGET_DIR.", scratch.display()))?;
        flock(&lock, FlockOperation::LockExclusive)?;

        let mirror = Mirror::new(scratch.join("mirror"), &root)?;
        let in_mirror = |subcommand| {
            let mut cargo = cargo(subcommand);
            cargo.arg("--manifest-path").arg(mirror.of(&manifest));
            cargo
        };
        let resolve = |settings: Option<&Path>| {
            let mut update = in_mirror("update");
            update.args(["--workspace", "--quiet"]);
            update.args(settings.iter().flat_map(|file| ["--config".as_ref(), *file]));
            output(&mut update, "the crate's dependencies can't be resolved")
        };
        resolve(None)?;
        let lock_file = mirror.of(&root).join("Cargo.lock");
        let settings = crates::write(&scratch.join("crates"), &lock_file)?;
        // The build would do this too, but would say that it is changing the lock file.
        resolve(Some(&settings))?;
        let runner =
            toml::Value::from(vec![env::current_exe()?.display().to_string(), AS_RUNNER.into()]);
        let mut test = in_mirror("test");
        test.arg("--config")
            .arg(settings)
            .arg("--config")
            .arg(format!("target.'cfg(all())'.runner={runner}"));
        test.env("CARGO_TARGET_DIR", scratch.join("target"))
            .env("CARGO_ENCODED_RUSTFLAGS", flags(cfg, &mirror)?);
        // Workspaces that share a target folder would otherwise reuse each other's crates of one name.
        // Cargo tells them apart by this wrapper's path.
        let wrapper = mirror.of(&root).join(".loom-explain/env");
        fs::create_dir(wrapper.with_file_name(""))?;
        symlink("/usr/bin/env", &wrapper)?;
        test.env("RUSTC_WORKSPACE_WRAPPER", wrapper);
        let targets = [
            "--lib",
            "--bin",
            "--bins",
            "--test",
            "--tests",
            "--example",
            "--examples",
            "--bench",
            "--benches",
            "--all-targets",
        ];
        // Doc tests and examples are not built for loom.
        test.args((!has(&arguments, &targets)).then_some("--tests"));
        test.args(features(&metadata, &manifest, &arguments)).args(arguments).args(for_tests);
        let calls = output(&mut test, "the crate's tests don't build")?;
        let calls: Vec<Call> =
            calls.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();

        let members =
            metadata.packages.iter().map(|package| package.manifest_path.with_file_name(""));
        let paths =
            metadata.packages.iter().flat_map(|p| &p.dependencies).filter_map(|d| d.path.clone());
        let packages = members.chain(paths).map(PathBuf::from).collect();
        Ok(Self { root, packages, tests: list(&calls)?, _mirror: mirror, _lock: lock })
    }
}

/// The flags that cargo would use, and ours.
fn flags(cfg: &str, mirror: &Mirror) -> Result<String> {
    let config = cargo_config2::Config::load()?;
    let mut flags = config.rustflags(config.host_triple()?)?.unwrap_or_default();
    flags.push(format!("--cfg={cfg}"));
    flags.push("--cfg=loom_explain");
    flags.push(format!("--remap-path-prefix={}=/", mirror.0.display()));
    // Cargo caps the lints of loom from a registry, but not from a path.
    flags.push("--cap-lints=allow");
    Ok(flags.encode()?)
}

/// The features that turn an optional loom on, unless the user has chosen features.
fn features(metadata: &Metadata, manifest: &Path, arguments: &[String]) -> Vec<String> {
    let named = take_values(&mut arguments.to_vec(), &["--package", "-p"]);
    let is_selected = |package: &&Package| match &named[..] {
        [] => {
            has(arguments, &["--workspace", "--all"])
                || metadata.workspace_default_members.contains(&package.id)
        }
        names => names.contains(&package.name),
    };
    let feature = |package: &Package| {
        let loom = package.dependencies.iter().find(|d| d.name == "loom" && d.optional)?;
        let name = loom.rename.as_deref().unwrap_or("loom");
        let enabling =
            package.features.iter().filter(|feature| feature.1.contains(&format!("dep:{name}")));
        let feature = enabling.min_by_key(|feature| feature.1.len())?.0;
        // The first resolver knows no name for the package in the current folder.
        let owner = (package.manifest_path != manifest).then(|| format!("{}/", package.name));
        Some(format!("--features={}{feature}", owner.unwrap_or_default()))
    };
    let has_chosen = has(arguments, &["--features", "-F", "--all-features"]);
    metadata
        .packages
        .iter()
        .filter(is_selected)
        .filter_map(feature)
        .filter(|_| !has_chosen)
        .collect()
}

fn list(calls: &[Call]) -> Result<Vec<Test>> {
    let mut programs = Vec::new();
    for call in calls {
        let list =
            output(program(call).args(&call.0[1..]).arg("--list"), "its tests can't be listed")?;
        let names: Vec<_> =
            list.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect();
        programs.extend((!names.is_empty()).then_some((call, names)));
    }
    let test = |(call, name): (&Call, &String)| {
        let file = call.0[0].rsplit('/').next().and_then(|file| file.rsplit_once('-'));
        let program =
            file.filter(|_| programs.len() > 1).map(|(program, _hash)| format!("{program}: "));
        Test { title: program.unwrap_or_default() + name, name: name.clone(), call: call.clone() }
    };
    Ok(programs.iter().flat_map(|(call, names)| iter::repeat(*call).zip(names)).map(test).collect())
}

/// The command explains a failure itself, on stderr.
fn output(command: &mut Command, failure: &str) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).into())
        .ok_or(failure.into())
}

fn has(arguments: &[String], flags: &[&str]) -> bool {
    arguments.iter().any(|argument| flags.contains(&argument.split('=').next().unwrap_or_default()))
}

/// Removes each `FLAG VALUE` and `FLAG=VALUE`.
fn take_values(arguments: &mut Vec<String>, flags: &[&str]) -> Vec<String> {
    let mut values = Vec::new();
    while let Some(index) =
        (0..arguments.len()).find(|&index| has(&arguments[index..=index], flags))
    {
        let joined = arguments.remove(index).split_once('=').map(|(_, value)| value.into());
        values
            .extend(joined.or_else(|| (index < arguments.len()).then(|| arguments.remove(index))));
    }
    values
}
