//! Sorts the cases into the stops of the tour, by the tour's own links to the explorer.
//!
//! A link to `explorer.html#claims/fast-lock` puts that case at its stop, and one to
//! `explorer.html#claims/` puts the rest of that group there. A group with no link comes last.

use std::fs;

use crate::cases::{self, Case};
use crate::loom_explain::output::Result;

const TOUR: &str = "docs/tour.md";

pub struct Stop {
    pub title: String,
    /// The paragraph that states the stop's problem.
    pub problem: Option<String>,
    pub cases: Vec<&'static Case>,
    /// How many of the first cases the tour links to by name.
    pub named: usize,
}

pub fn stops() -> Result<Vec<Stop>> {
    let tour = fs::read_to_string(TOUR)?;
    let known = |link: &&str| cases::all().any(|case| [case.name, case.group()].contains(link));
    if let Some(link) = links(&tour).find(|link| !known(link)) {
        return Err(format!("{TOUR} links to {link}, which is no case and no group").into());
    }
    let sections = tour.split("\n## ").filter(|section| section.starts_with(char::is_numeric));
    let sections: Vec<_> = sections.collect();
    let mut left: Vec<_> = cases::all().collect();
    let mut stops = Vec::new();
    for section in &sections {
        let title = section.lines().next().unwrap_or_default().into();
        let problem = section.split("\n\n").find_map(|text| text.strip_prefix("**The problem.** "));
        let problem = problem.map(|text| text.replace('\n', " "));
        let mut cases = Vec::new();
        for link in links(section) {
            cases.extend(left.extract_if(.., |case| case.name == link));
        }
        stops.push(Stop { title, problem, named: cases.len(), cases });
    }
    for (section, stop) in sections.iter().zip(&mut stops) {
        for link in links(section) {
            stop.cases.extend(left.extract_if(.., |case| case.group() == link));
        }
    }
    while let Some(group) = left.first().map(|case| case.group()) {
        let cases = left.extract_if(.., |case| case.group() == group).collect();
        let title = group.trim_end_matches('/').into();
        stops.push(Stop { title, problem: None, cases, named: 0 });
    }
    stops.retain(|stop| !stop.cases.is_empty());
    Ok(stops)
}

/// What each link to the explorer leads to, without its step.
fn links(text: &str) -> impl Iterator<Item = &str> {
    text.split("(explorer.html#").skip(1).filter_map(|rest| rest.split([')', '?']).next())
}
