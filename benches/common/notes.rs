//! Figures that are not times, kept beside criterion's results for the report.

use std::fs;
use std::path::{Path, PathBuf};

pub fn results_folder() -> PathBuf {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("criterion");
    std::env::var_os("CRITERION_HOME").map_or_else(default, PathBuf::from)
}

/// Prints and saves the figures of `group/contender/shape`.
pub fn save(id: &str, figures: &[(&str, f64)]) {
    let shown: Vec<_> = figures.iter().map(|(name, value)| format!("{name} {value:.3}")).collect();
    println!("{id}: {}", shown.join(", "));
    let folder = results_folder().join(id);
    let figures: serde_json::Map<_, _> =
        figures.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("notes.json"), serde_json::Value::from(figures).to_string()).unwrap();
}
