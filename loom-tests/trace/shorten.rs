//! Chooses the steps that are worth a row.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use lockfree_games::sync::shim::trace::{Action, Step, Trace};

use super::failure::{Ending, Mark};

/// With its remarks and the text around it, a table of this many rows fills a screen.
const MOST_ROWS: usize = 16;
/// A read that is repeated this often after a suspension is waiting for the suspended thread.
const SPINS: usize = 10;

/// The indexes of the steps to show, in order. `wanted` are always among them.
pub fn rows(trace: &Trace, ending: &Ending, wanted: &[usize]) -> Vec<usize> {
    let steps = &trace.steps;
    let mut essential = essential(steps, ending);
    essential.extend(wanted);
    // With no weakened call and no marked step, the fault lies in what each thread read.
    let every_read_matters = essential.is_empty() && !steps.iter().any(is_weakened);
    let informative = |index: usize| {
        index >= trace.setup.unwrap_or(0)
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
    while rows.len() > MOST_ROWS {
        let spare = rows.iter().copied().filter(|index| !essential.contains(index));
        let Some(dullest) = spare.max_by_key(dullness) else { break };
        rows.retain(|&index| index != dullest);
    }

    // A value that was written after the first row would otherwise come from nowhere.
    let first = rows.first().copied().unwrap_or(0);
    let is_late = |&i: &usize| i > first && !matches!(steps[i].action, Action::Create(_));
    let sources: Vec<_> = rows.iter().filter_map(|&i| steps[i].action.source()).collect();
    rows.extend(sources.into_iter().filter(is_late));
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// The writes that the step at `index` should have seen, if it is a load of an old value.
pub fn missed_writes(steps: &[Step], index: usize) -> Vec<usize> {
    let Action::Load { source, old: true, .. } = steps[index].action else { return Vec::new() };
    let writes = |step: &Step| matches!(step.action, Action::Store { .. } | Action::Update { .. });
    let later = source + 1..index;
    later.filter(|&i| steps[i].object == steps[index].object && writes(&steps[i])).collect()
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
        if let Some(&Mark::RacesWith(other)) = mark {
            related.push(other);
        }
        let starts_a_spin = is_spinning(steps, step) && !steps[..index].contains(step);
        if !related.is_empty() || mark.is_some() || step.action == Action::Suspend || starts_a_spin
        {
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
