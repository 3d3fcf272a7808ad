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
    /// `root` is the workspace's. No link leads to `folder` itself.
    pub fn new(folder: PathBuf, root: &Path) -> io::Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        let mirror = Self(folder);
        fs::create_dir_all(mirror.of(root))?;
        let (lock, git) = (root.join("Cargo.lock"), root.join(".git"));
        // A folder above the workspace may be closed to us, and then so is what lies beside it.
        let entries = root.ancestors().flat_map(fs::read_dir).flatten().flatten();
        for path in entries.map(|entry| entry.path()) {
            let is_the_target = path.starts_with(root) && mirror.0.starts_with(&path);
            if path == lock {
                fs::write(mirror.of(&path), fs::read(&path)?)?;
            } else if !(root.starts_with(&path) || is_the_target || path == git) {
                symlink(&path, mirror.of(&path))?;
            }
        }
        Ok(mirror)
    }

    pub fn of(&self, absolute: &Path) -> PathBuf {
        self.0.join(absolute.strip_prefix("/").unwrap_or(absolute))
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        // It doesn't follow links. What it can't remove, the next run does.
        let _ = fs::remove_dir_all(&self.0);
    }
}
