//! Chooses the steps that are worth a row.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use super::Style;
use super::failure::{Ending, Mark};
use super::history::{History, is_weakened, next, only_reads};
use crate::loom_explain::steps::{Action, Trace};

/// The indexes of the steps to show, in order. `wanted` are always among them.
pub fn rows(
    trace: &Trace,
    history: &History<'_>,
    ending: &Ending,
    wanted: &[usize],
    style: Style<'_>,
) -> Vec<usize> {
    let steps = &trace.steps;
    let mut essential = essential(history, ending);
    essential.extend(wanted);
    // With no weakened call and no marked step, the fault lies in what each thread read.
    let is_out_of_date = ending.marks.values().any(|mark| matches!(mark, Mark::OutOfDateBy(_)));
    let every_read_matters = (essential.is_empty() || is_out_of_date) && !history.has_a_weakening;
    essential.extend(trace.unusual.iter().map(|one| one.0));
    let is_an_act = |index: &usize| !matches!(steps[*index].action, Action::Create(_));
    if (0..steps.len()).filter(is_an_act).count() <= style.whole_up_to {
        return (0..steps.len())
            .filter(|index| is_an_act(index) || essential.contains(index))
            .collect();
    }
    let informative = |index: usize| {
        index >= trace.setup.unwrap_or(0)
            && !(style.is_dull)(&steps[index])
            && concerns_others(history, index)
            && !history.repeats[index]
            && (every_read_matters || !is_superseded(history, index))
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
        let nearest =
            essential.range(..index).next_back().into_iter().chain(essential.range(index..).next());
        let distance = nearest.map(|key| key.abs_diff(index)).min();
        (!involved.contains(&steps[index].object), only_reads(&steps[index]), distance, index)
    };
    let mut spare: Vec<_> = rows.extract_if(.., |index| !essential.contains(index)).collect();
    spare.sort_by_cached_key(dullness);
    spare.truncate(style.most_rows.saturating_sub(rows.len()));
    rows.extend(spare);

    // A value that was written after the first row would otherwise come from nowhere.
    let first = rows.iter().min().copied().unwrap_or(0);
    let is_late = |&i: &usize| i > first && is_an_act(&i);
    let sources: Vec<_> = rows.iter().filter_map(|&i| steps[i].action.source()).collect();
    rows.extend(sources.into_iter().filter(is_late));
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// Old reads, the writes that they missed, a suspension, one round of a spin, and whatever the
/// ending marks.
fn essential(history: &History<'_>, ending: &Ending) -> BTreeSet<usize> {
    let (mut essential, mut spins) = (BTreeSet::new(), HashSet::new());
    for (index, step) in history.steps.iter().enumerate() {
        let mut related = history.missed_writes(index).to_vec();
        let mark = ending.marks.get(&index);
        match mark {
            Some(Mark::NeverWoken) => related.extend(history.holds(index)),
            Some(mark) => related.extend(mark.other()),
            None => {}
        }
        let starts_a_spin = history.is_spinning(step) && spins.insert(step);
        let is_told = matches!(step.action, Action::Suspend | Action::Note(_) | Action::Blocked(_));
        if !related.is_empty() || mark.is_some() || is_told || starts_a_spin {
            essential.extend(related.into_iter().chain([index]));
        }
    }
    essential
}

/// Most accesses matter only if the word changes and another thread touches it too. A
/// fence matters only if its thread does something afterwards.
fn concerns_others(history: &History<'_>, index: usize) -> bool {
    let (step, accesses) = (&history.steps[index], history.accesses(index));
    match step.action {
        Action::Create(_) => false,
        Action::Fence => history.last_of_thread[&step.thread] > index,
        Action::Sleep | Action::Wake { .. } => true,
        Action::Call(_) if step.object.is_none() => true,
        Action::Update { .. } if step.ordering.is_some_and(|o| o.ordering != Relaxed) => true,
        _ => accesses.by_thread.len() > 1 && accesses.changes,
    }
}

/// Whether it is a read that tells no more than the thread's own next access to the same word.
/// The read through which a thread first learns of another's write is kept, unless a CAS repeats it.
fn is_superseded(history: &History<'_>, index: usize) -> bool {
    use Action::{FailedExchange, Load, ReadCell, Store, Update, WriteCell};
    let (steps, accesses) = (history.steps, history.accesses(index));
    let step = &steps[index];
    let is_news = match step.action {
        Load { source, .. } | FailedExchange { source, .. } => {
            steps[source].thread != step.thread
                && !matches!(steps[source].action, Action::Create(_))
        }
        ReadCell => false,
        _ => return false,
    };
    // Repeats have no row, so they can't stand for the last read before another thread's access.
    let after_repeats = next(&accesses.new, index).map(|i| &steps[i]);
    if after_repeats.is_some_and(|next| next.thread != step.thread) {
        return false;
    }
    let next = next(&accesses.all, index).map(|i| &steps[i]);
    next.filter(|next| next.thread == step.thread).is_some_and(|next| match next.action {
        Update { .. } => !(is_news && is_weakened(step)),
        Load { .. } | FailedExchange { .. } | Store { .. } | ReadCell | WriteCell => !is_news,
        _ => false,
    })
}
