//! Who holds and awaits which fields, worked out from what the territory's observer reports.

use std::collections::HashMap;

use crate::risk::rules::letter;
use crate::sync::territory::{Activity, Field, Graph, Path, PlayerId};

/// A player, or `None` for Robin Hood.
pub type Mover = Option<PlayerId>;

/// A mover's name in one character.
pub fn initial(mover: Mover) -> char {
    if mover.is_some() { letter(mover) } else { '*' }
}

/// A lock that a mover has on a field. Movers are read at different instants, so two may seem to
/// conflict, and then the greater lock is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lock {
    /// A waiter's shared lock, on a neighbour of its target.
    Shared,
    /// A waiter's exclusive lock, on its target.
    Waiter,
    /// The only lock of a move that came by the fallback: the exclusive one on its target.
    Fallback,
    /// The same for a move that came by one CAS.
    Fast,
}

/// What is drawn on one field.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// In ascending order.
    pub locks: Vec<(Lock, Mover)>,
    pub awaited: bool,
}

pub struct Moves<'a> {
    graph: &'a Graph,
    activities: Vec<(Mover, Activity)>,
}

impl<'a> Moves<'a> {
    pub fn new(graph: &'a Graph, activities: Vec<(Mover, Activity)>) -> Self {
        Self { graph, activities }
    }

    pub fn movers(&self) -> impl Iterator<Item = Mover> {
        self.activities.iter().map(|&(mover, _)| mover)
    }

    pub fn activity(&self, mover: Mover) -> Activity {
        let found = self.activities.iter().find(|&&(other, _)| other == mover);
        found.map_or(Activity::Idle, |&(_, activity)| activity)
    }

    /// The mover's target and its neighbours, in ascending order.
    pub fn fields(&self, mover: Mover) -> Vec<Field> {
        let (Activity::Holding { target, .. } | Activity::Waiting { target, .. }) =
            self.activity(mover)
        else {
            return Vec::new();
        };
        let mut fields = self.graph.neighbours(target).to_vec();
        fields.insert(fields.partition_point(|&field| field < target), target);
        fields
    }

    /// The mover's locks, in ascending order.
    fn locks(&self, mover: Mover) -> Vec<(Field, Lock)> {
        match self.activity(mover) {
            Activity::Idle => Vec::new(),
            Activity::Holding { target, path: Path::Fast } => vec![(target, Lock::Fast)],
            Activity::Holding { target, path: Path::Fallback } => vec![(target, Lock::Fallback)],
            Activity::Waiting { target, awaited, .. } => (self.fields(mover).into_iter())
                .take_while(|&field| field < awaited)
                .map(|field| (field, if field == target { Lock::Waiter } else { Lock::Shared }))
                .collect(),
        }
    }

    /// The marks that these movers make.
    pub fn marks(&self, movers: impl IntoIterator<Item = Mover>) -> HashMap<Field, Marks> {
        let mut marks = HashMap::<_, Marks>::new();
        for mover in movers {
            for (field, lock) in self.locks(mover) {
                marks.entry(field).or_default().locks.push((lock, mover));
            }
            if let Activity::Waiting { awaited, .. } = self.activity(mover) {
                marks.entry(awaited).or_default().awaited = true;
            }
        }
        marks.values_mut().for_each(|marks| marks.locks.sort_unstable());
        marks
    }

    /// What the mover is doing, as phrases from the fullest to the shortest. Empty if it is idle.
    /// It "holds" an exclusive lock, "shares" a shared one, and "wants" a target not yet locked.
    pub fn descriptions(&self, mover: Mover) -> Vec<String> {
        match self.activity(mover) {
            Activity::Idle => Vec::new(),
            Activity::Holding { target, path } => {
                let how = if path == Path::Fast { "one CAS" } else { "fallback" };
                vec![format!("holds {target} ({how})"), format!("holds {target}")]
            }
            Activity::Waiting { target, awaited, ahead } => {
                let mut clauses = Vec::new();
                let locked = self.locks(mover).into_iter().map(|(field, _)| field);
                let shared: Vec<_> = locked.filter(|&field| field != target).collect();
                if !shared.is_empty() {
                    clauses.push(format!("shares {}", list_or_count(&shared, "fields")));
                }
                if target != awaited {
                    let verb = if target < awaited { "holds" } else { "wants" };
                    clauses.push(format!("{verb} {target}"));
                }
                let name = |other: Mover| other.map_or("Robin".into(), |id| letter(id).to_string());
                let blockers: Vec<_> = self.blockers(target, awaited, ahead).map(name).collect();
                let short = format!("waits for {awaited}");
                clauses.push(match blockers.len() {
                    // The holder has let go, and the waiter is about to wake.
                    0 => short.clone(),
                    _ => format!("{short} behind {}", list_or_count(&blockers, "others")),
                });
                (0..clauses.len()).map(|first| clauses[first..].join(", ")).chain([short]).collect()
            }
        }
    }

    /// Whom a waiter is directly behind: the previous waiter in the field's queue or, if it is the
    /// first, those whose locks on the field exclude its own.
    fn blockers(&self, target: Field, awaited: Field, ahead: u32) -> impl Iterator<Item = Mover> {
        let excludes = move |&(field, lock): &(Field, Lock)| {
            field == awaited && (lock != Lock::Shared || awaited == target)
        };
        self.movers().filter(move |&other| match self.activity(other) {
            Activity::Waiting { awaited: field, ahead: place, .. } if field == awaited => {
                place + 1 == ahead
            }
            _ => ahead == 0 && self.locks(other).iter().any(excludes),
        })
    }
}

/// More than four items are only counted, as in "5 fields".
fn list_or_count(items: &[impl ToString], plural: &str) -> String {
    if items.len() > 4 { format!("{} {plural}", items.len()) } else { list(items) }
}

/// "3", "3 and 9" or "3, 9 and 12".
pub fn list(items: &[impl ToString]) -> String {
    let mut words: Vec<_> = items.iter().map(ToString::to_string).collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} and {last}", words.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(target: u32, path: Path) -> Activity {
        Activity::Holding { target: Field(target), path }
    }

    fn waiting(target: u32, awaited: u32, ahead: u32) -> Activity {
        Activity::Waiting { target: Field(target), awaited: Field(awaited), ahead }
    }

    /// Players A, B and so on, on this board:
    /// ```text
    /// 0 1 2
    /// 3 4 5
    /// ```
    fn with_moves<T>(activities: &[Activity], read: impl FnOnce(Moves) -> T) -> T {
        let lists = [&[1, 3][..], &[0, 2, 4], &[1, 5], &[0, 4], &[1, 3, 5], &[2, 4]];
        let graph = Graph::new(lists.map(<[u32]>::to_vec)).unwrap();
        let movers = (0..).map(|index| Some(PlayerId::new(index)));
        read(Moves::new(&graph, movers.zip(activities.iter().copied()).collect()))
    }

    #[test]
    fn a_move_lets_go_of_its_neighbours_once_it_is_granted() {
        let marked = |activity| {
            let marks = with_moves(&[activity], |moves| moves.marks(moves.movers()));
            [1, 3, 4, 5].map(|field| Some(marks.get(&Field(field))?.locks.first()?.0))
        };
        let shared = Some(Lock::Shared);
        assert_eq!(marked(waiting(4, 5, 0)), [shared, shared, Some(Lock::Waiter), None]);
        assert_eq!(marked(holding(4, Path::Fallback)), [None, None, Some(Lock::Fallback), None]);
    }

    #[test]
    fn a_waiter_is_behind_whoever_really_has_the_lock() {
        let (fast, fallback) = (Path::Fast, Path::Fallback);
        let (a, b) = (holding(5, fast), waiting(4, 5, 0));
        for (activities, expected) in [
            (&[a][..], "holds 5 (one CAS)"),
            (&[holding(5, fallback)], "holds 5 (fallback)"),
            (&[a, b], "shares 1 and 3, holds 4, waits for 5 behind A"),
            // B holds its target, and is itself waiting.
            (&[a, b, waiting(3, 4, 0)], "shares 0, holds 3, waits for 4 behind B"),
            // Field 1 is beside both moves, but neither has a lock on it.
            (&[holding(0, fast), holding(2, fallback), waiting(1, 1, 0)], "shares 0, waits for 1"),
            (&[a, b, waiting(2, 5, 1), waiting(1, 1, 0)], "shares 0, waits for 1 behind B and C"),
            // D could share field 1 with B, but C asked first.
            (&[a, b, waiting(1, 1, 0), waiting(2, 1, 1)], "wants 2, waits for 1 behind C"),
            (&[a, b, waiting(2, 1, 0)], "wants 2, waits for 1"),
        ] {
            let last = |moves: Moves| moves.descriptions(moves.movers().last().unwrap()).remove(0);
            assert_eq!(with_moves(activities, last), expected);
        }
    }
}
