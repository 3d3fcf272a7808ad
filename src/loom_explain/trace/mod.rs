//! Turns a recorded execution into a table for a terminal, and into data for the page.

mod edge;
mod execution;
mod failure;
mod json;
mod names;
mod shorten;
pub mod source;
mod table;
mod unusual;

use serde_json::Value;

use crate::loom_explain::steps::{Action, Ended, Step, Trace};
use execution::Execution;
pub use execution::Row;
use failure::Ending;
pub use names::{Layout, Word};

/// What a project can add to its traces.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// The threads' roles in the order of spawning, separated by commas. It may be too short.
    pub roles: &'a str,
    /// A word's name and format, where the source doesn't tell them.
    pub layout: &'a dyn Fn(Word<'_>) -> Option<Layout>,
    /// What stands before a step in place of `file:line`, for a text that must outlast edits.
    pub cite: Option<fn(&Row) -> String>,
    /// The source of a file whose path contains this would not help a reader.
    pub hidden: &'a str,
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
            layout: &|_| None,
            cite: None,
            hidden: "/loom-explain/crates/",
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
    /// Only the page's script reads it.
    pub data: Value,
}

/// The source files are read from the current folder.
pub fn describe(mut ended: Ended, style: Style<'_>) -> Recording {
    forget_freed_objects(&mut ended.trace);
    let names = names::Names::new(&ended.trace, style);
    let ending = match ended.cause {
        Some(cause) => Ending::new(&mut ended.trace, &names, cause, &ended.message),
        None => Ending::unmarked(ended.message.clone()),
    };
    let execution = Execution::new(&ended.trace, &names, ending, style);
    let (table, data) =
        (table::draw(&execution, style), json::recording(&execution, &ended, style));
    Recording { preemptions: ended.bound, table, data }
}

/// The allocator may have overwritten the number of an object that was used after it had been freed.
fn forget_freed_objects(Trace { steps, begun, .. }: &mut Trace) {
    let creates: Vec<_> =
        steps.iter().map(|step| matches!(step.action, Action::Create(_))).collect();
    for step in steps.iter_mut().chain(begun) {
        step.object.take_if(|object| creates.get(object.0) != Some(&true));
    }
}
