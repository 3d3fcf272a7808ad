//! The tour's excerpts are real. A fence such as "```rust src/sync/pouches.rs" names their source,
//! and "```text CASE" or "```diff CASE" quotes that case in `docs/traces.md`.

use std::fs;

/// Trace excerpts leave out the column of functions, so spacing and column rules are ignored.
fn squeezed(text: &str) -> String {
    text.replace(" | ", " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_quoted_line_stands_in_its_source_in_that_order() {
    let tour = fs::read_to_string("docs/tour.md").unwrap();
    let mut excerpts = 0;
    for block in tour.split("```").skip(1).step_by(2) {
        let (fence, lines) = block.split_once('\n').unwrap();
        let source = match fence.split_once(' ') {
            Some(("rust", file)) => fs::read_to_string(file).unwrap(),
            Some(("text" | "diff", case)) => {
                let traces = fs::read_to_string("docs/traces.md").unwrap();
                let section =
                    traces.split("\n## ").find(|section| section.lines().next() == Some(case));
                let section = section.unwrap_or_else(|| {
                    panic!("link to explorer.html#{case}, and run `cargo explain --write`")
                });
                format!("$ cargo explain {case}\n{section}")
            }
            _ => continue,
        };
        let source = squeezed(&source);
        let mut rest = &*source;
        for line in lines.lines().map(|line| squeezed(line.trim_start_matches([' ', '|']))) {
            rest = rest.split_once(&line).unwrap_or_else(|| panic!("{fence} lacks: {line}")).1;
        }
        excerpts += 1;
    }
    assert!(excerpts >= 21, "only {excerpts} excerpts name their source");
}

#[test]
fn each_stop_shows_the_broken_code_and_links_to_the_explorer() {
    let tour = fs::read_to_string("docs/tour.md").unwrap();
    let stops = tour.split("\n## ").filter(|section| section.starts_with(char::is_numeric));
    let stops: Vec<_> = stops.collect();
    assert!(stops.len() >= 9, "only {} stops were found", stops.len());
    for stop in stops {
        let title = stop.lines().next().unwrap();
        let before_the_real_code = stop.split("**The real code**").next().unwrap();
        let shows_code = before_the_real_code.contains("```rust ") || stop.contains("```diff ");
        assert!(shows_code, "{title} doesn't show the code that breaks");
        assert!(stop.contains("(explorer.html#"), "{title} doesn't link to the explorer");
    }
}
