//! Builds a crate's tests on the engine, and leaves the crate as it is.

mod arguments;
mod config;
mod crates;
mod listing;
mod mirror;

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, io, iter};

use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand, Package, PackageId};
use rustix::fs::{FlockOperation, flock};

use super::code::files;
use super::output::{Result, note};
use super::run::process::output;
use arguments::Arguments;
use config::{Config, Target};
use listing::AS_RUNNER;
pub use listing::{Program, Test, describe_the_call, is_called_by_cargo};
use mirror::Mirror;

/// With none of these, `cargo test` would also build doc tests and examples, which are not for loom.
const KINDS_OF_TARGET: &str =
    "--lib --bin --bins --test --tests --example --examples --bench --benches --all-targets";

/// The name by which cargo starts this program.
const RUNNER: &str = "loom-explain-runner";

pub struct Build {
    pub root: PathBuf,
    /// Of each package that was built, and of the files that its build script has made.
    pub folders: Vec<Folder>,
    pub tests: Vec<Test>,
    /// How many tests may run at once.
    pub jobs: usize,
    _mirror: Mirror,
    /// Keeps a second run out of the same scratch folder.
    _lock: File,
}

pub struct Folder {
    pub path: PathBuf,
    /// Whether its package is given by a path, and so is the user's to edit.
    pub is_own: bool,
}

impl Build {
    /// The tests will run with `variables` set. The workspace's folder becomes the current one.
    pub fn new(cfg: &str, arguments: Vec<String>, variables: &[(&str, &str)]) -> Result<Self> {
        let mut arguments = Arguments::new(arguments);
        let mut cargo = Cargo::new(&mut arguments);
        let (manifest, metadata) = cargo.find_the_crate(arguments.take(&["--manifest-path"]))?;
        let config = Config::load(&cargo.configs)?;
        let target = config.target(arguments.values(&["--target"]))?;
        let root = PathBuf::from(&metadata.workspace_root);
        let outputs = arguments.take(&["--target-dir"]).pop().map(path::absolute).transpose()?;
        let scratch = outputs.unwrap_or(metadata.target_directory.clone().into());
        let scratch = scratch.join("loom-explain");
        let lock = lock(&scratch)
            .map_err(|error| format!("{}: {error}. Set CARGO_TARGET_DIR.", scratch.display()))?;

        let members = metadata.packages.iter().map(|package| package.manifest_path.clone().into());
        let manifests: Vec<_> = members.chain([root.join("Cargo.toml")]).collect();
        let mirror = Mirror::new(&scratch, &root, &manifests)?;
        cargo.manifest = Some(mirror.of(&manifest));
        cargo.replace_loom(&config, &root, &mirror, &scratch.join("crates"))?;
        cargo.configs.push(config.with_runner(&target, &format!("{RUNNER} {AS_RUNNER}")));
        let mut test = cargo.command("test");
        test.envs(environment(cfg, (&config, &target), &mirror, &root)?)
            .envs(variables.iter().copied())
            .env("CARGO_BUILD_BUILD_DIR", scratch.join("target"))
            .arg("--target-dir")
            .arg(scratch.join("target"));
        arguments.take(&["--message-format"]);
        test.arg("--message-format=json-render-diagnostics");
        test.args(
            (!arguments.has(&Vec::from_iter(KINDS_OF_TARGET.split(' ')))).then_some("--tests"),
        );
        test.args(features(&metadata, &manifest, &arguments));
        test.args(arguments.for_cargo).args(arguments.for_tests);
        let lines = output(&mut test, "the crate's tests don't build")?;

        let (artifacts, mut folders) = read_messages(&lines, &mirror);
        folders.retain(|folder| !folder.path.starts_with(scratch.join("crates")));
        let runner = config.runner(&target)?;
        let calls = lines.lines().filter_map(|line| serde_json::from_str(line).ok());
        let programs = calls.map(|call| Program::new(call, &artifacts, &runner));
        let programs = programs.collect::<Result<Vec<_>>>()?;
        let (jobs, tests) = (listing::jobs(&programs), listing::tests(programs)?);
        files::enter(&root)?;
        Ok(Self { root, folders, tests, jobs, _mirror: mirror, _lock: lock })
    }
}

/// What every call of cargo gets.
struct Cargo {
    is_offline: bool,
    /// The values of `--config`.
    configs: Vec<String>,
    manifest: Option<PathBuf>,
}

impl Cargo {
    fn new(arguments: &mut Arguments) -> Self {
        let is_offline = arguments.has(&["--offline", "--frozen"]);
        // It is the mirror's lock file that changes.
        arguments
            .for_cargo
            .retain(|flag| !["--locked", "--frozen", "--offline"].contains(&&**flag));
        Self { is_offline, configs: arguments.take(&["--config"]), manifest: None }
    }

    fn command(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new("cargo");
        cargo.arg(subcommand).args(self.is_offline.then_some("--offline"));
        cargo.args(self.configs.iter().flat_map(|config| ["--config", config]));
        cargo.args(self.manifest.iter().flat_map(|path| [Path::new("--manifest-path"), path]));
        cargo
    }

    /// `given` are the values of `--manifest-path`.
    fn find_the_crate(&mut self, mut given: Vec<String>) -> Result<(PathBuf, Metadata)> {
        self.manifest = given.pop().map(PathBuf::from);
        let mut locate = self.command("locate-project");
        let manifest = output(locate.arg("--message-format=plain"), "there is no crate here")?;
        let mut describe = self.command("metadata");
        describe.args(["--no-deps", "--format-version=1"]);
        let metadata = output(&mut describe, "the crate's manifest can't be read")?;
        Ok((manifest.trim_end().into(), MetadataCommand::parse(metadata)?))
    }

    /// Gives the mirror a lock file in which the engine stands in for loom.
    fn replace_loom(
        &mut self,
        config: &Config,
        root: &Path,
        mirror: &Mirror,
        crates: &Path,
    ) -> Result<()> {
        let lock = mirror.of(root).join("Cargo.lock");
        let originals = config.lock_file().into_iter().chain([root.join("Cargo.lock")]);
        originals.flat_map(fs::read).take(1).try_for_each(|bytes| fs::write(&lock, bytes))?;
        // Before 1.97, cargo warns of this setting.
        if config.lock_file().is_some() {
            let path = toml::Value::from(lock.display().to_string());
            self.configs.push(format!("resolver.lockfile-path={path}"));
        }
        // A member of the workspace would otherwise be found twice.
        for (key, path) in config.patch_paths() {
            let path = toml::Value::from(mirror.of(&path).display().to_string());
            self.configs.push(format!("{key}={path}"));
        }
        self.resolve("the crate's dependencies can't be resolved")?;
        let settings = crates::write(crates, &lock, &root.join("Cargo.toml"), config)?;
        self.configs.push(settings.display().to_string());
        // The build would do this too, but would say that it is changing the lock file.
        self.resolve(&crates::missing_dependencies())?;
        crates::check_that_loom_is_gone(&lock)
    }

    fn resolve(&self, failure: &str) -> Result<String> {
        output(self.command("update").args(["--workspace", "--quiet"]), failure)
    }
}

fn lock(scratch: &Path) -> io::Result<File> {
    fs::create_dir_all(scratch)?;
    let file = File::create(scratch.join("lock"))?;
    if flock(&file, FlockOperation::NonBlockingLockExclusive).is_err() {
        note(format!("loom-explain: waiting for another run that uses {}", scratch.display()));
        flock(&file, FlockOperation::LockExclusive)?;
    }
    Ok(file)
}

/// The variables of the build.
fn environment(
    cfg: &str,
    (config, target): (&Config, &Target),
    mirror: &Mirror,
    root: &Path,
) -> Result<[(&'static str, OsString); 3]> {
    let mut flags = config.rustflags(target);
    // Cargo caps the lints of loom from a registry, but not from a path. For a static target it needs one
    // of rustc's warnings, which says that there can be no dynamic library.
    let lints = if target.is_static(&flags) { "warn" } else { "allow" };
    flags.extend([
        format!("--cfg={cfg}"),
        "--cfg=loom_explain".into(),
        format!("--remap-path-prefix={}=/", mirror.0.display()),
        format!("--cap-lints={lints}"),
        // These let `code::frames` find each call, even one that a macro makes.
        "-Cforce-frame-pointers=yes".into(),
        "-Cdebuginfo=line-tables-only".into(),
        "-Ccollapse-macro-debuginfo=no".into(),
        "-Cstrip=none".into(),
    ]);
    // Workspaces that share a target folder would otherwise reuse each other's crates of one name.
    // Cargo tells them apart by this wrapper's path.
    let wrapper = mirror.of(root).join(".loom-explain/env");
    fs::create_dir(wrapper.with_file_name(""))?;
    symlink("/usr/bin/env", &wrapper)?;
    // Cargo finds the runner by its name, because its path may hold a space.
    let programs = mirror.0.join(".loom-explain-programs");
    fs::create_dir(&programs)?;
    symlink(env::current_exe()?, programs.join(RUNNER))?;
    let path = env::var_os("PATH").unwrap_or_default();
    Ok([
        ("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f").into()),
        ("RUSTC_WORKSPACE_WRAPPER", wrapper.into()),
        ("PATH", env::join_paths(iter::once(programs).chain(env::split_paths(&path)))?),
    ])
}

/// The features that turn an optional loom on, unless the user has chosen features.
fn features(metadata: &Metadata, manifest: &Path, arguments: &Arguments) -> Vec<String> {
    let named = arguments.values(&["--package", "-p"]);
    let is_selected = |package: &&Package| match &named[..] {
        [] => {
            arguments.has(&["--workspace", "--all"])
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
    let has_chosen = arguments.has(&["--features", "-F", "--all-features"]);
    metadata
        .packages
        .iter()
        .filter(is_selected)
        .filter_map(feature)
        .filter(|_| !has_chosen)
        .collect()
}

/// What cargo says that it has built, and from which folders.
fn read_messages(lines: &str, mirror: &Mirror) -> (Vec<Artifact>, Vec<Folder>) {
    let (mut artifacts, mut folders) = (Vec::new(), Vec::new());
    let mut add = |path: &Path, package: &PackageId| {
        folders
            .push(Folder { path: mirror.original(path), is_own: package.repr.starts_with("path+") })
    };
    for message in Message::parse_stream(lines.as_bytes()).flatten() {
        match message {
            Message::CompilerArtifact(artifact) => {
                add(artifact.manifest_path.with_file_name("").as_ref(), &artifact.package_id);
                artifacts.push(artifact);
            }
            Message::BuildScriptExecuted(run) => add(run.out_dir.as_ref(), &run.package_id),
            _ => {}
        }
    }
    (artifacts, folders)
}
