//! Chooses the name of each atomic, cell and lock: one that means this word in every thread.

use std::collections::{BTreeMap, HashSet};

use crate::loom_explain::code::expressions::{self, Name};
use crate::loom_explain::steps::{Object, Place, Step};

/// A call on a word.
pub struct Use<'a> {
    pub step: &'a Step,
    /// The calls that have led to it, from the innermost outwards. It may be empty.
    pub frames: &'a [Place],
}

/// A better one comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A field has one name in all threads.
    Field,
    /// The variable that the new word was put into.
    Creation,
    /// A variable of the thread that made the word, or a clone of one.
    OwnVariable,
    Variable,
    /// `note.load(..)` names a word better than `shared.1.load(..)` does.
    Tuple,
}

struct Candidate {
    rank: Rank,
    name: &'static str,
    /// For a field, what the callers call the value that has it.
    owner: Option<&'static str>,
}

/// Two words may still get the same name, as those of an array do.
pub fn names(steps: &[Step], uses: &BTreeMap<Object, Vec<Use<'_>>>) -> BTreeMap<Object, String> {
    let mut assignees = BTreeMap::new();
    let mut best = |object: &Object, uses: &[Use<'_>]| {
        let creation = &steps[object.0];
        let given = *assignees
            .entry(creation.place)
            .or_insert_with(|| expressions::assignee(creation.place));
        let given = given.map(|name| Candidate { rank: Rank::Creation, name, owner: None });
        let used = uses.iter().filter_map(|one| candidate(one, creation.thread));
        given.into_iter().chain(used).min_by_key(|candidate| candidate.rank)
    };
    let chosen: Vec<_> = uses.iter().map(|(object, uses)| (*object, best(object, uses))).collect();
    let mut owners = BTreeMap::<_, HashSet<_>>::new();
    for Candidate { name, owner, .. } in chosen.iter().flat_map(|one| &one.1) {
        owners.entry(*name).or_default().insert(*owner);
    }
    let name = |candidate: &Option<Candidate>| match candidate {
        Some(Candidate { name, owner: Some(owner), .. }) if owners[name].len() > 1 => {
            format!("{owner}.{name}")
        }
        Some(candidate) => candidate.name.into(),
        None => "value".into(),
    };
    chosen.iter().map(|(object, candidate)| (*object, name(candidate))).collect()
}

fn candidate(&Use { step, frames }: &Use<'_>, creator: usize) -> Option<Candidate> {
    let (&call, callers) = frames.split_first().unwrap_or((&step.place, &[]));
    let receiver = expressions::receiver(call).or_else(|| expressions::receiver(step.place))?;
    let (name, is_a_clone, callers) = follow(receiver, callers)?;
    let rank = match name {
        _ if name.is_a_field() => Rank::Field,
        _ if name.is_a_tuple => Rank::Tuple,
        _ if is_a_clone || step.thread == creator => Rank::OwnVariable,
        _ => Rank::Variable,
    };
    let owner = name.owner().and_then(|owner| follow(owner, callers)).map(|owner| owner.0.text());
    Some(Candidate { rank, name: name.text(), owner })
}

/// Follows a clone back to its original, and a parameter back to the caller's argument. Also returns whether
/// there was a clone, and the callers that are left.
fn follow(mut name: Name, mut callers: &[Place]) -> Option<(Name, bool, &[Place])> {
    let mut is_a_clone = false;
    while !name.is_a_field() {
        let passed = || {
            let (function, position) = name.parameter()?;
            let argument = |(depth, &call)| {
                Some((expressions::argument(call, function, position)?.name()?, depth))
            };
            callers.iter().enumerate().find_map(argument)
        };
        if let Some(original) = name.original() {
            (name, is_a_clone) = (original, true);
        } else if let Some((argument, depth)) = passed() {
            (name, callers) = (argument, &callers[depth + 1..]);
        } else {
            break;
        }
    }
    (name.text() != "self").then_some((name, is_a_clone, callers))
}
