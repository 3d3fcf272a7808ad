//! Writes `docs/traces.md`: the list of cases, and the text of those that the tour names.

use crate::story::Story;
use crate::tour::Stop;

pub const PATH: &str = "docs/traces.md";

const INTRODUCTION: &str = "\
# Why each ordering is needed

Each case is recorded from a loom model that runs the shipped code. Open [the explorer](explorer.html) in a
browser to step through one, or print it with `cargo explain NAME`. This page lists them all, and has the
traces that [the tour](tour.md) names. [loom-explain's page](loom-explain.md#reading-a-trace) says how to read one.
`cargo explain --write` generates both pages.
";

/// `stories` are in the order of the stops' cases.
pub fn page(stops: &[Stop], stories: &[Story<'_>], score: &str) -> String {
    let (mut index, mut traces) = (String::new(), String::new());
    let mut stories = stories.iter();
    for stop in stops {
        index += &format!("| **{}** | | |\n", stop.title);
        for (position, story) in stories.by_ref().take(stop.cases.len()).enumerate() {
            let name = story.case.name;
            let site = story.site.as_ref().map_or(String::new(), |(site, function)| {
                let file = function.file.trim_start_matches("src/sync/");
                format!("{:?} in `{}`, `{file}`", site.site.written, function.function)
            });
            let summary = story.case.summary;
            index += &format!("| [`{name}`](explorer.html#{name}) | {site} | {summary} |\n");
            if position < stop.named {
                traces += &format!("\n## {name}\n\n```text\n{}```\n", story.text());
            }
        }
    }
    let heading = "| Case | Ordering | What happens |\n|---|---|---|";
    format!("{INTRODUCTION}\n{score}\n{heading}\n{index}{traces}")
}
