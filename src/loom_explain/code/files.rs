//! Reads each source file once, and gives each place one spelling.
//!
//! A path is then relative to the workspace if it lies in it, and has no `..`. A column counts
//! characters from 1.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{env, fs, io};

use crate::loom_explain::steps::Place;

static ROOT: OnceLock<PathBuf> = OnceLock::new();

/// Makes the workspace's folder the current one.
pub fn enter(root: &Path) -> io::Result<()> {
    env::set_current_dir(ROOT.get_or_init(|| root.into()))
}

/// What has been made from each file. It lasts as long as the program.
pub struct PerFile<T: 'static>(Mutex<BTreeMap<String, &'static T>>);

impl<T> PerFile<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, path: &str, make: impl FnOnce() -> T) -> &'static T {
        let mut all = self.0.lock().unwrap();
        if !all.contains_key(path) {
            all.insert(path.into(), Box::leak(Box::new(make())));
        }
        all[path]
    }
}

pub struct File {
    pub path: String,
    /// It is empty if the file can't be read.
    pub text: String,
    line_starts: Vec<usize>,
}

pub fn file(path: &str) -> &'static File {
    static FILES: PerFile<File> = PerFile::new();
    FILES.get(path, || {
        let text = fs::read_to_string(path).unwrap_or_default();
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let line_starts = text.match_indices('\n').map(|(index, _)| index + 1);
        let line_starts = [0].into_iter().chain(line_starts).collect();
        File { path: normal(Path::new(path)).display().to_string(), text, line_starts }
    })
}

impl File {
    /// Counted from 1.
    pub fn line(&self, number: u32) -> &str {
        let start = (number as usize).checked_sub(1).and_then(|index| self.line_starts.get(index));
        start.and_then(|&start| self.text[start..].lines().next()).unwrap_or_default()
    }

    /// `column` counts the `width` of each character.
    fn place(&'static self, line: u32, column: u32, width: fn(char) -> usize) -> Place {
        let (mut characters, mut left, mut passed) = (self.line(line).chars(), column as usize, 1);
        while left > 1 {
            left = left.saturating_sub(characters.next().map_or(1, width));
            passed += 1;
        }
        Place { file: &self.path, line, column: passed }
    }
}

/// `Location` counts the columns of a terminal.
pub fn of_location(Place { file: path, line, column }: Place) -> Place {
    let width = |c: char| if c == '\t' { 4 } else { textwrap::core::display_width(&c.to_string()) };
    file(path).place(line, column, width)
}

/// Debug information counts bytes.
pub fn of_debug_information(path: &str, line: u32, column: u32) -> Place {
    file(path).place(line, column, char::len_utf8)
}

pub fn normal(path: &Path) -> PathBuf {
    let root = ROOT.get().map_or(Path::new(""), |root| root);
    let mut whole = PathBuf::new();
    for part in root.join(path).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole.strip_prefix(root).unwrap_or(&whole).into()
}

/// Whether the file is std's or the engine's, so that it would not help a reader.
pub fn is_internal(path: &str) -> bool {
    let folders = ["/lib/rustlib/src/", "loom-explain/crates/", "/corosensei-"];
    path.starts_with("/rustc/") || folders.iter().any(|folder| path.contains(folder))
}
