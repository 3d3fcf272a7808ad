//! Runs one test in a process of its own, and reads what its recorder says.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::output::Result;
use crate::protocol::{PREFIX, WEAKEN};
use crate::steps::{
    Action, Effective, Holds, Object, Place, Shape, Step, Trace, Verb, ordering_named,
};

#[derive(Default)]
pub struct Run {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub time: Duration,
    /// The bound on preemptions of each model that began.
    pub models: Vec<Option<usize>>,
    /// The first step with each ordering above Relaxed.
    pub reached: Vec<Step>,
    /// The last execution that was handed over.
    pub ended: Option<Ended>,
    /// All else that it printed.
    pub output: String,
}

#[derive(Clone, Default)]
pub struct Ended {
    pub trace: Trace,
    pub message: String,
    /// `None` if the model chose to show the execution.
    pub panic: Option<Place>,
    /// The bounds on preemptions of the search that found it, and of the model.
    pub bound: Option<usize>,
    pub model_bound: Option<usize>,
}

impl Run {
    pub fn has_passed(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Makes the `position`-th ordering of the call at `place` run as `ordering`.
pub fn weaken(
    test: &mut Command,
    place: &str,
    position: usize,
    [written, ordering]: [Ordering; 2],
) {
    test.env(WEAKEN, format!("{position} {written:?} {ordering:?} {place}"));
}

pub fn run(test: &mut Command, time_limit: Option<Duration>) -> Result<Run> {
    let (mut file, start) = (tempfile::tempfile()?, Instant::now());
    // A backtrace can overflow the small stack of one of loom's threads.
    test.env("RUST_BACKTRACE", "0").stdin(Stdio::null());
    let mut child = test.stdout(file.try_clone()?).stderr(file.try_clone()?).spawn()?;
    let status = match time_limit {
        Some(limit) => child.wait_timeout(limit)?,
        None => Some(child.wait()?),
    };
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let (mut run, mut bytes) =
        (Run { status, time: start.elapsed(), ..Run::default() }, Vec::new());
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let mut ended = Ended::default();
    for line in String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()) {
        if line.strip_prefix(PREFIX).and_then(|line| read(line, &mut run, &mut ended)).is_none() {
            run.output.extend([line, "\n"]);
        }
    }
    Ok(run)
}

fn read(line: &str, run: &mut Run, ended: &mut Ended) -> Option<()> {
    let (kind, rest) = line.split_once('\t')?;
    let (first, second) = rest.split_once('\t').unwrap_or((rest, ""));
    match kind {
        "model" => run.models.push(number_in(rest)),
        "reached" => run.reached.push(step(rest)?),
        "step" => ended.trace.steps.push(step(rest)?),
        "begun" => ended.trace.begun.push(step(rest)?),
        "setup" => ended.trace.setup = rest.parse().ok(),
        "name" => ended.trace.names.push((first.parse().ok()?, second.into())),
        "message" => ended.message.extend([if ended.message.is_empty() { "" } else { "\n" }, rest]),
        "failed" | "shown" => {
            (ended.bound, ended.model_bound) = (number_in(first), *run.models.last()?);
            ended.panic = Place::parse(second);
            run.ended = Some(std::mem::take(ended));
        }
        _ => return None,
    }
    Some(())
}

/// The names and numbers in what `Debug` has printed.
fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

fn number_in(text: &str) -> Option<usize> {
    words(text).last()?.parse().ok()
}

fn step(text: &str) -> Option<Step> {
    let [thread, place, object, ordering, action_text] = text.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let ordering = match words(ordering)[..] {
        [_, _, _, ordering, _, written, _, position] => {
            let (ordering, written) = (ordering_named(ordering)?, ordering_named(written)?);
            Some(Effective { ordering, written, position: position.parse().ok()? })
        }
        _ => None,
    };
    let (thread, place, object) = (thread.parse().ok()?, Place::parse(place)?, number_in(object));
    Some(Step { thread, place, object: object.map(Object), action: action(action_text)?, ordering })
}

fn action(text: &str) -> Option<Action> {
    use Action::*;
    use Verb::*;
    let words = words(text);
    let field = |name| words.iter().skip_while(|word| **word != name).nth(1).copied();
    let number = |name| field(name).and_then(|word| word.parse::<u64>().ok()).unwrap_or(0);
    let (value, source, other) =
        (number("value"), number("source") as _, number_in(text).unwrap_or(0));
    let quoted = text.split('"').nth(1).map_or("", |text| String::from(text).leak());
    let (bits, initial) = (number("bits") as u32, number("initial"));
    let holds = [Holds::Nothing, Holds::Bool, Holds::Unsigned, Holds::Signed, Holds::Pointer];
    let verbs = [Lock, ReadLock, FailToLock, Unlock, NotifyOne, NotifyAll, Send, Receive];
    let verbs = verbs.into_iter().chain([Spawn(other), Join(other), Unpark(other)]);
    let others = [Load { value, source, old: field("old") == Some("true") }, Store { value }]
        .into_iter()
        .chain([Update { method: quoted, value, source }, FailedExchange { value, source }])
        .chain([Fence, ReadCell, WriteCell, Sleep, TimeOut, StayAwake, WakeUp, Suspend])
        .chain([Wake { woken: other }, Note(quoted)]);
    let mut candidates = others
        .chain(holds.map(|holds| Create(Shape { holds, bits, initial })))
        .chain(verbs.flat_map(|verb| [Call(verb), Blocked(verb)]));
    candidates.find(|action| format!("{action:?}") == text)
}

/// Uses every core. The results are in the order of the items.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (jobs, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || jobs.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = work(item);
                    results.lock().unwrap().insert(index, result);
                }
            });
        }
    });
    results.into_inner().unwrap().into_values().collect()
}
