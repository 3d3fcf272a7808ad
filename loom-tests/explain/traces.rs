//! Writes `docs/traces.md`: the list of cases, and the text of those that the tour names.

use crate::story::Story;
use crate::tour::Stop;

pub const PATH: &str = "docs/traces.md";

const INTRODUCTION: &str = "\
# Why each ordering is needed

A *case* is one execution of a model, which is a small test that runs the shipped code on a model checker. In most
cases, one memory ordering has been made weaker, and the execution shows what then goes wrong. The others show a
classic mistake, or a suspended thread.

This page lists all the cases. Below the list are the traces that [the tour](tour.md) quotes, and
[Reading a trace](loom-explain.md#reading-a-trace) explains their format. To see any other case, open
[the explorer](explorer.html) in a browser, or run `cargo explain NAME`. `cargo explain --write` generates this page
and the explorer.

The traces show a word that packs several values as those values. In a ring, `lap 1, slot 0` is a position. In the
unbounded list, `crossing` means that an end is moving to the next block, and `place 0` is the place in which a sender
has put that block's address. `SUSPENDED` marks the point at which a model stops a thread for ever.

A *weakening* is one ordering, made weaker by one level. Some weakenings have several cases.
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
