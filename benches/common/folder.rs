//! Where criterion keeps its results.

use std::path::{Path, PathBuf};

pub fn results() -> PathBuf {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("criterion");
    std::env::var_os("CRITERION_HOME").map_or_else(default, PathBuf::from)
}
