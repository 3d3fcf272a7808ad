//! Each link between the pages of the manual leads to a file, and to a heading that the file has.

use std::fs;
use std::path::{Path, PathBuf};

/// The text of a page, without its code blocks.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().trim().to_lowercase().replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
    // `cargo explain --audit` checks the names of the explorer's cases.
    let has_the_heading = || {
        file.ends_with(".html")
            || prose(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
    };
    target.exists() && (wanted.is_empty() || has_the_heading())
}

#[test]
fn no_link_is_broken() {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CHANGELOG.md"].map(PathBuf::from));
    let mut count = 0;
    for page in pages.filter(|page| page.extension() == Some("md".as_ref())) {
        let text = prose(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            assert!(leads_somewhere(&page, link), "{}: {link}", page.display());
            count += 1;
        }
    }
    assert!(count > 200, "only {count} links were found");
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let links = ["docs/tour.md#1-pouches", "#speed", "docs/tour.md#pouches", "docs/none.md"];
    let found = links.map(|link| leads_somewhere(Path::new("README.md"), link));
    assert_eq!(found, [true, true, false, false]);
}
