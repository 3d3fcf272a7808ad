//! A second view of a workspace, with a lock file of its own.
//!
//! Replacing loom changes the lock file, which must stay as it is. A copy of the workspace would be slow,
//! and would break each path that leads out of it. So the mirror has the workspace's folder and all
//! those above it, and everything else in them is a link to the original. Cargo resolves `..` without
//! following links, so a path dependency is found in the mirror too.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Dropping it removes the links.
pub struct Mirror(pub PathBuf);

impl Mirror {
    /// Makes it inside `scratch`, to which no link within the workspace leads. `root` is the workspace's
    /// folder, which gets no lock file yet. `manifests` are those of the workspace.
    pub fn new(scratch: &Path, root: &Path, manifests: &[PathBuf]) -> io::Result<Self> {
        let mirror = Self(scratch.join("mirror"));
        if mirror.0.exists() {
            fs::remove_dir_all(&mirror.0)?;
        }
        let edited: BTreeMap<_, _> =
            manifests.iter().filter_map(|path| Some((path, mirror.edited(path, root)?))).collect();
        let inside = edited
            .keys()
            .map(|path| path.as_path())
            .chain([scratch].into_iter().filter(|s| s.starts_with(root)));
        let inside = inside.flat_map(|path| path.ancestors().skip(1));
        let folders: BTreeSet<_> = root.ancestors().chain(inside).collect();
        folders.iter().try_for_each(|folder| fs::create_dir_all(mirror.of(folder)))?;
        let lock = root.join("Cargo.lock");
        // A folder above the workspace may be closed to us, and then so is what lies beside it.
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            if let Some(text) = edited.get(&path) {
                fs::write(mirror.of(&path), text)?;
            } else if !(folders.contains(&*path) || path == scratch || path == lock) {
                symlink(&path, mirror.of(&path))?;
            }
        }
        Ok(mirror)
    }

    /// The text for a manifest that names a folder of the workspace by its absolute path. Cargo would find
    /// that package twice.
    fn edited(&self, manifest: &Path, root: &Path) -> Option<String> {
        let (text, inside) = (fs::read_to_string(manifest).ok()?, self.of(root));
        let mut edited = text.clone();
        // The mirror's path may begin with the workspace's, so the longer paths come first.
        for (quote, end) in [('"', '/'), ('"', '"'), ('\'', '/'), ('\'', '\'')] {
            let [old, new] = [root, &inside].map(|path| format!("{quote}{}{end}", path.display()));
            edited = edited.replace(&old, &new);
        }
        (edited != text).then_some(edited)
    }

    pub fn of(&self, absolute: &Path) -> PathBuf {
        self.0.join(absolute.strip_prefix("/").unwrap_or(absolute))
    }

    /// The reverse of `of`. A path outside the mirror stays as it is.
    pub fn original(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path.strip_prefix(&self.0).unwrap_or(path))
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        // It doesn't follow links. What it can't remove, the next run does.
        let _ = fs::remove_dir_all(&self.0);
    }
}
