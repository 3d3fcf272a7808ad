//! The territory's baselines.

use std::sync::{Arc, Mutex, MutexGuard};

use lockfree_games::sync::territory::{Field, Graph, PlayerId};

use crate::territory::{Contender, Mover, Owner, Watcher};

/// A field of a torus and its neighbours.
const CHECKED: usize = 5;

pub trait Locks: Send + Sync + 'static {
    const NAME: &str;

    fn new(owners: &[Owner]) -> Self;
    fn attempt(&self, graph: &Graph, who: Owner, target: Field, wait: impl Fn()) -> Option<Owner>;
    fn copy(&self, into: &mut Vec<Owner>);
}

impl<L: Locks> Contender for L {
    const NAME: &str = L::NAME;

    fn open(graph: Arc<Graph>, players: u8, owners: Vec<Owner>) -> (Vec<impl Mover>, impl Watcher) {
        let locks = Arc::new(L::new(&owners));
        let mover = |index| (Arc::clone(&locks), Arc::clone(&graph), PlayerId::new(index));
        ((0..players).map(mover).collect(), locks)
    }
}

impl<L: Locks> Mover for (Arc<L>, Arc<Graph>, PlayerId) {
    #[inline]
    fn attempt(&mut self, target: Field, wait: impl Fn()) -> Option<Owner> {
        self.0.attempt(&self.1, Some(self.2), target, wait)
    }
}

impl<L: Locks> Watcher for Arc<L> {
    fn look(&mut self, into: &mut Vec<Owner>) {
        self.copy(into);
    }
}

pub struct Global(Mutex<Vec<Owner>>);

impl Locks for Global {
    const NAME: &str = "mutex";

    fn new(owners: &[Owner]) -> Self {
        Self(Mutex::new(owners.into()))
    }

    #[inline]
    fn attempt(&self, graph: &Graph, who: Owner, target: Field, wait: impl Fn()) -> Option<Owner> {
        let neighbours = graph.neighbours(target);
        let mut owners = self.0.lock().unwrap();
        let adjacent = || neighbours.iter().any(|field| owners[field.index()] == who);
        (owners[target.index()] != who && adjacent()).then(|| {
            wait();
            std::mem::replace(&mut owners[target.index()], who)
        })
    }

    fn copy(&self, into: &mut Vec<Owner>) {
        into.clone_from(&self.0.lock().unwrap());
    }
}

/// The lab's way: lock the target and its neighbours in ascending order.
pub struct PerField(Vec<Mutex<Owner>>);

impl Locks for PerField {
    const NAME: &str = "mutex-per-field";

    fn new(owners: &[Owner]) -> Self {
        Self(owners.iter().copied().map(Mutex::new).collect())
    }

    #[inline]
    fn attempt(&self, graph: &Graph, who: Owner, target: Field, wait: impl Fn()) -> Option<Owner> {
        let neighbours = graph.neighbours(target);
        let place = neighbours.iter().filter(|&&field| field < target).count();
        let mut guards: [MutexGuard<'_, Owner>; CHECKED] = std::array::from_fn(|i| {
            let field = if i == place { target } else { neighbours[i - usize::from(i > place)] };
            self.0[field.index()].lock().unwrap()
        });
        (*guards[place] != who && guards.iter().any(|owner| **owner == who)).then(|| {
            wait();
            std::mem::replace(&mut *guards[place], who)
        })
    }

    fn copy(&self, into: &mut Vec<Owner>) {
        let guards: Vec<_> = self.0.iter().map(|owner| owner.lock().unwrap()).collect();
        into.clear();
        into.extend(guards.into_iter().map(|owner| *owner));
    }
}
