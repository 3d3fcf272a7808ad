//! Figures that are not times, kept beside criterion's results for the report.

use std::fs;

/// Prints and saves the figures of `group/contender/shape`.
pub fn save(id: &str, figures: &[(&str, f64)]) {
    let shown: Vec<_> = figures.iter().map(|(name, value)| format!("{name} {value:.3}")).collect();
    println!("{id}: {}", shown.join(", "));
    let folder = super::folder::results().join(id);
    let figures: serde_json::Map<_, _> =
        figures.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("notes.json"), serde_json::Value::from(figures).to_string()).unwrap();
}
