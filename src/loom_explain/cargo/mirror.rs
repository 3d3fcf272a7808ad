//! A second view of a workspace, with a lock file of its own.
//!
//! Replacing loom changes the lock file, which must stay as it is. A copy of the workspace would be slow,
//! and would break each path that leads out of it. So the mirror has the workspace's folder and all
//! those above it, and everything else in them is a link to the original. Cargo resolves `..` without
//! following links, so a path dependency is found in the mirror too.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Dropping it removes the links.
pub struct Mirror(pub PathBuf);

impl Mirror {
    /// Makes it inside `scratch`, to which no link within the workspace leads. `root` is the workspace's
    /// folder, which gets no lock file yet.
    pub fn new(scratch: &Path, root: &Path) -> io::Result<Self> {
        let mirror = Self(scratch.join("mirror"));
        if mirror.0.exists() {
            fs::remove_dir_all(&mirror.0)?;
        }
        let inside = scratch.ancestors().skip(1).filter(|f| f.starts_with(root) && *f != root);
        let folders: Vec<_> = root.ancestors().chain(inside).collect();
        folders.iter().try_for_each(|folder| fs::create_dir_all(mirror.of(folder)))?;
        let lock = root.join("Cargo.lock");
        // A folder above the workspace may be closed to us, and then so is what lies beside it.
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            if !(folders.contains(&&*path) || path == scratch || path == lock) {
                symlink(&path, mirror.of(&path))?;
            }
        }
        Ok(mirror)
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
