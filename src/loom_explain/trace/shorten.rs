//! Chooses the steps that are worth a row.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use super::Style;
use super::failure::{Ending, Mark};
use crate::loom_explain::steps::{Action, Step, Trace, Verb};

/// A read that is repeated this often after a suspension is waiting for the suspended thread.
const SPINS: usize = 10;

/// The indexes of the steps to show, in order. `wanted` are always among them.
pub fn rows(trace: &Trace, ending: &Ending, wanted: &[usize], style: Style<'_>) -> Vec<usize> {
    let steps = &trace.steps;
    let mut essential = essential(steps, ending);
    essential.extend(wanted);
    // With no weakened call and no marked step, the fault lies in what each thread read.
    let is_out_of_date = ending.marks.values().any(|mark| matches!(mark, Mark::OutOfDateBy(_)));
    let every_read_matters =
        (essential.is_empty() || is_out_of_date) && !steps.iter().any(is_weakened);
    // The end of an endless loop has been cut off.
    essential.extend(trace.unusual.iter().map(|one| one.0).filter(|&index| index < steps.len()));
    let is_an_act = |index: &usize| !matches!(steps[*index].action, Action::Create(_));
    if (0..steps.len()).filter(is_an_act).count() <= style.whole_up_to {
        return (0..steps.len())
            .filter(|index| is_an_act(index) || essential.contains(index))
            .collect();
    }
    let informative = |index: usize| {
        index >= trace.setup.unwrap_or(0)
            && !(style.is_dull)(&steps[index])
            && concerns_others(steps, index)
            && !repeats(steps, index)
            && (every_read_matters || !is_superseded(steps, index))
    };
    let mut rows: Vec<_> =
        (0..steps.len()).filter(|&i| essential.contains(&i) || informative(i)).collect();
    // What comes after the failure can matter only if it is read.
    let to_the_end = every_read_matters || steps.iter().any(|step| step.action == Action::Suspend);
    let is_read = |index: usize| steps[index].object.is_some() && only_reads(&steps[index]);
    while rows.pop_if(|i| !to_the_end && !essential.contains(i) && !is_read(*i)).is_some() {}

    // If that is too many, steps on other words go first, then reads, then the most distant.
    let involved: BTreeSet<_> = (rows.iter().copied())
        .filter(|&index| essential.contains(&index) || is_weakened(&steps[index]))
        .map(|index| steps[index].object)
        .collect();
    let dullness = |&index: &usize| {
        let distance = essential.iter().map(|key| key.abs_diff(index)).min();
        (!involved.contains(&steps[index].object), only_reads(&steps[index]), distance)
    };
    while rows.len() > style.most_rows {
        let spare = rows.iter().copied().filter(|index| !essential.contains(index));
        let Some(dullest) = spare.max_by_key(dullness) else { break };
        rows.retain(|&index| index != dullest);
    }

    // A value that was written after the first row would otherwise come from nowhere.
    let first = rows.first().copied().unwrap_or(0);
    let is_late = |&i: &usize| i > first && is_an_act(&i);
    let sources: Vec<_> = rows.iter().filter_map(|&i| steps[i].action.source()).collect();
    rows.extend(sources.into_iter().filter(is_late));
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// The writes that the step at `index` should have seen, if it is a load of an old value.
pub fn missed_writes(steps: &[Step], index: usize) -> Vec<usize> {
    let Action::Load { source, old: true, .. } = steps[index].action else { return Vec::new() };
    let later = source + 1..index;
    later.filter(|&i| steps[i].object == steps[index].object && steps[i].action.writes()).collect()
}

/// The steps that took the lock that the step at `index` waits for, and have not given it up.
pub fn holds(steps: &[Step], index: usize) -> Vec<usize> {
    let mut holds: Vec<usize> = Vec::new();
    for (i, step) in steps[..index].iter().enumerate().filter(|s| s.1.object == steps[index].object)
    {
        match step.action {
            Action::Call(Verb::Lock | Verb::ReadLock) => holds.push(i),
            Action::Call(Verb::Unlock) => {
                let own = holds.iter().rposition(|&hold| steps[hold].thread == step.thread);
                own.map(|own| holds.remove(own));
            }
            _ => {}
        }
    }
    holds
}

/// Whether the step is in a loop that waits for a suspended thread.
pub fn is_spinning(steps: &[Step], step: &Step) -> bool {
    let since = steps.iter().skip_while(|step| step.action != Action::Suspend);
    only_reads(step) && since.filter(|other| *other == step).count() >= SPINS
}

pub fn is_weakened(step: &Step) -> bool {
    step.ordering.is_some_and(|order| order.ordering != order.written)
}

/// Old reads, the writes that they missed, a suspension, one round of a spin, and whatever the
/// ending marks.
fn essential(steps: &[Step], ending: &Ending) -> BTreeSet<usize> {
    let mut essential = BTreeSet::new();
    for (index, step) in steps.iter().enumerate() {
        let mut related = missed_writes(steps, index);
        let mark = ending.marks.get(&index);
        match mark {
            Some(&Mark::RacesWith(other) | &Mark::OutOfDateBy(other)) => related.push(other),
            Some(Mark::NeverWoken) => related.extend(holds(steps, index)),
            _ => {}
        }
        let starts_a_spin = is_spinning(steps, step) && !steps[..index].contains(step);
        let is_told = matches!(step.action, Action::Suspend | Action::Note(_) | Action::Blocked(_));
        if !related.is_empty() || mark.is_some() || is_told || starts_a_spin {
            essential.extend(related.into_iter().chain([index]));
        }
    }
    essential
}

/// Most accesses matter only if the word changes and another thread touches it too. A
/// fence matters only if its thread does something afterwards.
fn concerns_others(steps: &[Step], index: usize) -> bool {
    let step = &steps[index];
    let accesses = || steps.iter().filter(|other| other.object == step.object);
    match step.action {
        Action::Create(_) => false,
        Action::Fence => steps[index + 1..].iter().any(|later| later.thread == step.thread),
        Action::Sleep | Action::Wake { .. } => true,
        Action::Call(_) if step.object.is_none() => true,
        Action::Update { .. } if step.ordering.is_some_and(|o| o.ordering != Relaxed) => true,
        _ => accesses().any(|s| s.thread != step.thread) && !accesses().all(only_reads),
    }
}

fn only_reads(step: &Step) -> bool {
    use Action::{FailedExchange, Fence, Load, ReadCell};
    matches!(step.action, Load { .. } | FailedExchange { .. } | ReadCell | Fence)
}

/// Whether the thread has done the same since it last wrote anything, and seen the same.
fn repeats(steps: &[Step], index: usize) -> bool {
    let step = &steps[index];
    let own = steps[..index].iter().rev().filter(|earlier| earlier.thread == step.thread);
    only_reads(step) && own.take_while(|earlier| only_reads(earlier)).any(|earlier| earlier == step)
}

/// Whether it is a read that tells no more than the thread's own next access to the same word.
/// The read through which a thread first learns of another's write is kept, unless a CAS repeats it.
fn is_superseded(steps: &[Step], index: usize) -> bool {
    use Action::{FailedExchange, Load, ReadCell, Store, Update, WriteCell};
    let step = &steps[index];
    let is_news = match step.action {
        Load { source, .. } | FailedExchange { source, .. } => {
            steps[source].thread != step.thread
                && !matches!(steps[source].action, Action::Create(_))
        }
        ReadCell => false,
        _ => return false,
    };
    let later = (index + 1..steps.len()).filter(|&i| steps[i].object == step.object);
    // Repeats have no row, so they can't stand for the last read before another thread's access.
    let after_repeats = later.clone().find(|&i| !repeats(steps, i)).map(|i| &steps[i]);
    if after_repeats.is_some_and(|next| next.thread != step.thread) {
        return false;
    }
    let next = later.map(|i| &steps[i]).next();
    next.filter(|next| next.thread == step.thread).is_some_and(|next| match next.action {
        Update { .. } => !(is_news && is_weakened(step)),
        Load { .. } | FailedExchange { .. } | Store { .. } | ReadCell | WriteCell => !is_news,
        _ => false,
    })
}
