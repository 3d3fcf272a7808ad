//! Writes `docs/explorer.html`: `loom-explain`'s page, with the course in this folder as its front.

use std::fs;

use serde_json::{Value, json};

use crate::cases::{self, COURSE, Guess, Kind, Lesson, Listing};
use crate::keys::Keyed;
use crate::loom_explain::output::Result;
use crate::loom_explain::page;
use crate::loom_explain::steps::Access;
use crate::loom_explain::trace::source::{Excerpt, Sources};
use crate::story::{Run, Story};
use crate::tour::Stop;

pub const PATH: &str = "docs/explorer.html";

const SCRIPTS: [&str; 5] = [
    include_str!("terms.js"),
    include_str!("order.js"),
    include_str!("progress.js"),
    include_str!("question.js"),
    include_str!("front.js"),
];

/// `stories` are in the order of the stops' cases.
pub fn page(stops: &[Stop], stories: &[Story<'_>]) -> Result<String> {
    let mut in_the_course = COURSE.iter().flat_map(|part| part.1);
    if let Some(name) = in_the_course.find(|name| cases::all().all(|case| case.name != **name)) {
        return Err(format!("the course has {name}, which is no case").into());
    }
    let course = COURSE.iter().map(|(title, cases)| json!({ "title": title, "cases": cases }));
    let stops = stops.iter().map(|stop| {
        let names: Vec<_> = stop.cases.iter().map(|case| case.name).collect();
        json!({ "title": stop.title, "problem": stop.problem, "cases": names })
    });
    let mut sources = Sources::default();
    let cases = stories.iter().map(|story| case(story, &mut sources)).collect::<Result<_>>()?;
    let front = [include_str!("front.html"), include_str!("front.css"), &SCRIPTS.concat()];
    Ok(page::text(
        front,
        &[("course", course.collect()), ("stops", stops.collect()), ("cases", cases)],
    ))
}

fn case(story: &Story<'_>, sources: &mut Sources) -> Result<Value> {
    let case = story.case;
    let kind = match case.kind {
        Kind::Weakening(..) => "weakening",
        Kind::Mistake(..) => "mistake",
        Kind::Progress(..) => "progress",
    };
    let lesson = case.lesson().map(|taught| lesson(taught, sources)).transpose()?;
    let site = story.site.as_ref().map(|(Keyed { weakening, site, .. }, function)| {
        let access = weakening.origin.order.access;
        let choices = access.choices().iter().map(|ordering| format!("{ordering:?}"));
        json!({
            "source": function.to_json(),
            "column": function.offset_of(site.word.column),
            "isFence": access == Access::Fence,
            "written": format!("{:?}", site.written),
            "choices": choices.collect::<Vec<_>>(),
        })
    });
    let titles = case.lesson().map_or(&[][..], |taught| taught.titles);
    let run = |(index, run): (usize, &Run)| {
        let recording = run.recording.as_ref().map(|recording| &recording.data);
        let ordering = run.ordering.map(|ordering| format!("{ordering:?}"));
        json!({ "title": titles.get(index), "ordering": ordering, "recording": recording })
    };
    let model = case.models().first().and_then(|model| model_source(model.name, sources));
    Ok(json!({
        "name": case.name,
        "kind": kind,
        "summary": case.summary,
        "promise": case.promise,
        "reason": case.reason,
        "headings": story.headings(),
        "site": site,
        "lesson": lesson,
        "source": model.as_ref().map(Excerpt::to_json),
        "runs": story.runs.iter().enumerate().map(run).collect::<Value>(),
    }))
}

fn lesson(lesson: &Lesson, sources: &mut Sources) -> Result<Value> {
    let guess =
        |guess: &Guess| json!({ "text": guess.text, "isRight": guess.is_right, "why": guess.why });
    let listings =
        lesson.listings.iter().map(|one| listing(one, sources)).collect::<Result<Value>>()?;
    Ok(json!({
        "listings": listings,
        "question": lesson.question,
        "guesses": lesson.guesses.iter().map(guess).collect::<Value>(),
        "cure": lesson.cure.as_ref().map(|cure| listing(cure, sources)).transpose()?,
    }))
}

fn listing(
    Listing { caption, file, function, marked }: &Listing,
    sources: &mut Sources,
) -> Result<Value> {
    let source = named(file, function, sources).ok_or(format!("{file} has no `{function}`"))?;
    let line_of = |code: &&str| {
        let line = source.text.lines().position(|line| line.contains(code));
        line.ok_or(format!("`{function}` has no `{code}`").into())
    };
    let marked = marked.iter().map(line_of).collect::<Result<Vec<_>>>()?;
    Ok(json!({ "caption": caption, "source": source.to_json(), "marked": marked }))
}

/// A macro may have added modules to a model's name, or have written the whole function.
fn model_source(name: &str, sources: &mut Sources) -> Option<Excerpt> {
    let path: Vec<_> = name.split("::").collect();
    let (function, modules) = path.split_last()?;
    let files = (1..=modules.len()).rev().map(|length| modules[..length].join("/"));
    files.into_iter().find_map(|file| named(&format!("loom-tests/{file}.rs"), function, sources))
}

fn named(file: &str, function: &str, sources: &mut Sources) -> Option<Excerpt> {
    let starts = ['(', '<'].map(|next| format!("fn {function}{next}"));
    let text = fs::read_to_string(file).ok()?;
    let line = text.lines().position(|line| starts.iter().any(|start| line.contains(start)))?;
    sources.around(file, line + 1)
}
