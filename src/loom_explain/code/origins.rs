//! Finds where in the source an ordering that ran comes from, and runs a test with another one there.
//!
//! The engine knows a call by its `Location` and its callers. One `Location` may stand for several
//! orderings of the source: all those in a macro or a `#[track_caller]` function, or all that are passed to
//! a wrapper. And one ordering in a macro has a `Location` for each use of the macro.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::atomic::Ordering::{self, Relaxed};

use super::expressions::{self, Argument, Name};
use super::files;
use super::sites::{self, Site};
use crate::loom_explain::cargo::Test;
use crate::loom_explain::output::Result;
use crate::loom_explain::protocol::{Change, Reached};
use crate::loom_explain::run::{self, Request, Run};
use crate::loom_explain::steps::{Access, Callers, Cause, Effective, Ended, Place};

/// One ordering of the source, and one kind of access that it is given to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The call that names it. If none does, as with a constant, this is the `Location`.
    pub place: Place,
    pub order: Effective,
    pub site: Option<&'static Site>,
    /// If no call names it, and the atomic is called in another place than the `Location`.
    pub inner: Option<Place>,
}

impl Origin {
    /// `frames` are the callers, from the innermost outwards.
    fn new(location: Place, order: Effective, frames: &[Place]) -> Self {
        let (location, order) = (files::of_location(location), order.as_written());
        let named = match trace_back(order, frames) {
            Source::Named(place, site) => Some((place, site)),
            Source::Computed => None,
            Source::Unknown => sites::at(location, order).map(|site| (location, site)),
        };
        match named {
            Some((place, site)) => Self { place, order, site: Some(site), inner: None },
            None => {
                let inner = frames.first().copied().filter(|&inner| inner != location);
                Self { place: location, order, site: None, inner }
            }
        }
    }

    /// The line on which it is written.
    pub fn line(&self) -> u32 {
        self.site.map_or(self.place.line, |site| site.word.line as u32)
    }

    /// Sorts as the source does.
    pub fn key(&self) -> impl Ord + use<> {
        let Effective { position, access, written, .. } = self.order;
        (self.place.file, self.place, self.inner, position, access, written as u8)
    }
}

enum Source {
    Named(Place, &'static Site),
    /// A constant, a variable or another expression.
    Computed,
    /// The way back has been lost, for example in a function whose name a macro gives.
    Unknown,
}

/// Follows the argument of the call on the atomic back through the parameters of wrappers.
fn trace_back(order: Effective, frames: &[Place]) -> Source {
    let Some((&first, callers)) = frames.split_first() else { return Source::Unknown };
    let Some(mut argument) = ordering_argument(first, order) else { return Source::Unknown };
    let (mut call, mut callers) = (first, callers.iter());
    loop {
        let sites = || sites::in_file(call.file).iter().filter(|s| s.written == order.written);
        if let Some(site) = sites().find(|site| site.word == argument.last_word()) {
            // The output must tell two equal arguments of a wrapper apart.
            if call != first && sites().filter(|other| other.call == site.call).count() > 1 {
                (call.line, call.column) = (site.word.line as u32, site.word.column as u32 + 1);
            }
            return Source::Named(call, site);
        }
        let Some((function, position)) = argument.variable().and_then(Name::parameter) else {
            return Source::Computed;
        };
        let passed = |&caller| Some((caller, expressions::argument(caller, function, position)?));
        let Some(next) = callers.find_map(passed) else { return Source::Unknown };
        (call, argument) = next;
    }
}

/// The argument that gives `order` to the call on an atomic at `place`.
fn ordering_argument(place: Place, order: Effective) -> Option<Argument> {
    let (method, arguments) = expressions::call(place)?;
    let after_it = match method {
        "fetch_update" | "try_update" | "update" => 2 - order.position,
        // A CAS has these, with the atomic.
        _ if arguments.len() == 5 => 1 - order.position,
        _ => 0,
    };
    arguments.into_iter().nth_back(after_it)
}

/// An origin, and the ordering that it is to run with.
#[derive(Clone, Copy)]
pub struct Edit(pub Origin, pub Ordering);

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Origin { place, order, inner, .. }, new) = *self;
        match (order.access, new) {
            (Access::Fence, Relaxed) => write!(f, "{place}: fence({:?}) removed", order.written)?,
            _ => write!(f, "{place}: {:?} to {new:?}", order.written)?,
        }
        f.write_str(if order.position > 0 { " on failure" } else { "" })?;
        inner.map_or(Ok(()), |inner| write!(f, ", for the call at {inner}"))
    }
}

/// A test, and the orderings that it is known to run.
pub struct Surveyed<'a> {
    pub test: &'a Test,
    reached: Vec<(Reached, Origin)>,
}

impl<'a> Surveyed<'a> {
    pub fn new(test: &'a Test, reached: &[Reached]) -> Result<Self> {
        let mut surveyed = Self { test, reached: Vec::new() };
        reached.iter().try_for_each(|reached| surveyed.add(reached))?;
        Ok(surveyed)
    }

    fn add(&mut self, reached: &Reached) -> Result<()> {
        let frames = self.test.program.frames.places(&reached.callers)?;
        self.reached.push((reached.clone(), Origin::new(reached.place, reached.order, &frames)));
        Ok(())
    }

    /// With repetitions.
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        self.reached.iter().map(|reached| reached.1)
    }

    /// Runs the test as if its source had these edits.
    ///
    /// An edit may lead the test to calls that it has not made before. If it turns out that one of them
    /// was wrongly changed, or wrongly left alone, the test runs again.
    pub fn run(&self, edits: &[Edit], request: Request<'_>) -> Result<Run> {
        let matters = |reached: &Reached| edits.iter().any(|edit| edit.0.order == reached.order);
        let reached = self.reached.iter().filter(|one| matters(&one.0)).cloned().collect();
        let mut known = Self { test: self.test, reached };
        loop {
            let changes = known.changes(edits);
            let request = Request { changes: &changes, wants_callers: true, ..request };
            let run = run::run(self.test, request)?;
            let learnt = known.reached.len();
            let old: HashSet<_> = known.reached.iter().map(|one| one.0.clone()).collect();
            let mut new = run.reached.iter().filter(|one| matters(one) && !old.contains(one));
            new.try_for_each(|one| known.add(one))?;
            let was_right = |(reached, origin): &(Reached, Origin)| {
                let wanted = edits.iter().find(|edit| edit.0 == *origin).map(|edit| edit.1);
                let applies =
                    |c: &&Change| c.applies(reached.place, reached.order, &reached.callers);
                changes.iter().find(applies).map(|change| change.order.ordering) == wanted
            };
            if known.reached[learnt..].iter().all(was_right) {
                return Ok(run);
            }
        }
    }

    fn changes(&self, edits: &[Edit]) -> Vec<Change> {
        let of_an_edit = |&Edit(origin, ordering): &Edit| {
            let places = self.reached.iter().filter(|one| one.1 == origin).map(|one| one.0.place);
            BTreeSet::from_iter(places).into_iter().map(move |place| Change {
                place,
                order: Effective { ordering, ..origin.order },
                except: self.others_at(place, origin),
            })
        };
        edits.iter().flat_map(of_an_edit).collect()
    }

    /// For each other origin that shares this `Location`, as few of its callers as tell it from `origin`.
    fn others_at(&self, place: Place, origin: Origin) -> Vec<Callers> {
        let here =
            self.reached.iter().filter(|one| (one.0.place, one.0.order) == (place, origin.order));
        let (own, others): (Vec<_>, Vec<_>) = here.partition(|one| one.1 == origin);
        let beginning = |(Reached { callers, .. }, _): &(Reached, Origin)| {
            let shared = own.iter().map(|(own, _)| {
                callers.iter().zip(&own.callers).take_while(|(a, b)| a == b).count()
            });
            Some(callers.get(..=shared.max()?)?.to_vec())
        };
        Vec::from_iter(BTreeSet::from_iter(others.into_iter().filter_map(beginning)))
    }
}

/// The callers and the origin of each step of a trace.
pub struct Calls {
    pub frames: Vec<Vec<Place>>,
    pub origins: Vec<Option<Origin>>,
}

/// Also gives each step the place that helps a reader most.
pub fn locate(test: &Test, Ended { trace, cause, .. }: &mut Ended) -> Result<Calls> {
    let mut frames = vec![Vec::new(); trace.steps.len()];
    for (step, callers) in &trace.callers {
        frames[*step] = test.program.frames.places(callers)?;
    }
    let mut origins = Vec::new();
    for (step, frames) in trace.steps.iter_mut().zip(&frames) {
        let origin = step.ordering.map(|order| Origin::new(step.place, order, frames));
        step.place = origin.map_or_else(|| files::of_location(step.place), |origin| origin.place);
        if let Some(&caller) = frames.first().filter(|_| files::is_internal(step.place.file)) {
            step.place = caller;
        }
        origins.push(origin);
    }
    trace.begun.iter_mut().for_each(|step| step.place = files::of_location(step.place));
    if let Some(Cause::Panic(Some(place))) = cause {
        *place = files::of_location(*place);
    }
    Ok(Calls { frames, origins })
}
