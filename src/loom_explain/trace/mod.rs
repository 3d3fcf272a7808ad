//! Turns a recorded execution into a table for a terminal, and into data for the page.

mod chain;
mod edge;
mod execution;
mod failure;
mod history;
mod json;
mod names;
mod shorten;
pub mod source;
mod table;
mod unusual;
mod words;

use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::loom_explain::steps::{Ended, Place, Step};
use execution::Execution;
pub use execution::Row;
use failure::Ending;
pub use names::{Layout, Word};
use source::Excerpt;

/// What a project can add to its traces.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// The threads' roles in the order of spawning, separated by commas. It may be too short.
    pub roles: &'a str,
    /// Gives each word its name and its format, in place of those that the source tells.
    pub layout: Option<&'a dyn Fn(Word<'_>) -> Layout>,
    /// What stands before a step in place of `file:line`, for a text that must outlast edits.
    pub cite: Option<fn(&Row) -> String>,
    /// For a step's index, the call that the page shows in place of the step's own line.
    pub calls: &'a [Option<Excerpt>],
    /// Such a step gets a row only if it is essential.
    pub is_dull: fn(&Step) -> bool,
    /// An execution with no more steps than this is shown whole.
    pub whole_up_to: usize,
    /// Essential steps are shown even beyond this.
    pub most_rows: usize,
}

impl Default for Style<'_> {
    fn default() -> Self {
        Self {
            roles: "",
            layout: None,
            cite: None,
            calls: &[],
            is_dull: |_| false,
            whole_up_to: 20,
            most_rows: 40,
        }
    }
}

pub struct Recording {
    /// The bound under which it was found.
    pub preemptions: Option<usize>,
    pub table: String,
    /// A broken rule may have no execution to show.
    pub has_steps: bool,
    /// `None` if stronger orderings can't rule the execution out. Otherwise, the index of each step that
    /// is known to lack an ordering, and that ordering.
    pub suspects: Option<Vec<(usize, Ordering)>>,
    /// Only the page's script reads it.
    pub data: Value,
}

/// `frames` has the callers of each step, or is empty. The source files are read from the current folder.
pub fn describe(mut ended: Ended, frames: &[Vec<Place>], style: Style<'_>) -> Recording {
    let names = names::Names::new(&ended.trace, frames, style);
    let ending = match ended.cause {
        Some(cause) => Ending::new(&mut ended.trace, &names, cause, &ended.message),
        None => Ending::unmarked(ended.message.clone()),
    };
    let execution = Execution::new(&ended.trace, &names, ending, style);
    let (table, data) =
        (table::draw(&execution, style), json::recording(&execution, &ended, style));
    let (has_steps, suspects) = (!execution.rows.is_empty(), execution.suspects);
    Recording { preemptions: ended.bound, table, has_steps, suspects, data }
}
