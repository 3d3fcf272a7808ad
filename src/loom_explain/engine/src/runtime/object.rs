//! What an execution knows of each atomic, cell, lock and the like.

use std::ops::{Index, IndexMut};

use super::clock::Clock;
use super::memory::Word;
use super::races::Uses;
use super::search::History;
use super::sleep::Key;

/// Names an object of one execution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Id {
    pub execution: u32,
    pub index: u32,
}

#[derive(Default)]
pub struct Object {
    /// An atomic's latest value. Each other kind of object gives this a meaning of its own.
    pub state: u64,
    /// What has been released to a lock or the like.
    pub released: Clock,
    /// Only an atomic uses it.
    pub word: Word,
    /// For any other object, how many steps have written it. `None` before its first step.
    pub writes: Option<u32>,
    pub uses: Uses,
    pub history: History,
    /// The step that created it, if a trace shows it.
    pub created: Option<usize>,
    /// An `Arc`'s index among the allocations.
    pub allocation: usize,
    pub is_dropped: bool,
    pub has_woken_spuriously: bool,
    /// See [`Key`].
    origin: usize,
}

impl Object {
    /// The place of a write in the modification order. Only on an atomic can one come before another.
    pub fn rank(&self, write: u32) -> usize {
        if self.writes.is_some() { write as usize } else { self.word.write(write).rank }
    }
}

/// The objects of earlier executions are kept, so that their memory can be used again.
#[derive(Default)]
pub struct Objects {
    all: Vec<Object>,
    count: usize,
}

impl Objects {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, state: u64, origin: usize) -> usize {
        if self.count == self.all.len() {
            self.all.push(Object::default());
        }
        let object = &mut self.all[self.count];
        (object.state, object.origin) = (state, origin);
        (object.released, object.created, object.is_dropped) = (Clock::default(), None, false);
        (object.has_woken_spuriously, object.writes) = (false, None);
        object.uses.clear();
        object.history.clear();
        self.count += 1;
        self.count - 1
    }

    pub fn key(&self, index: usize) -> Key {
        Key { index, origin: self.all[index].origin }
    }

    /// What the search needs for a step on the object.
    pub fn for_search(&mut self, index: usize) -> (Key, &mut History) {
        (self.key(index), &mut self.all[index].history)
    }
}

impl Index<usize> for Objects {
    type Output = Object;

    fn index(&self, index: usize) -> &Object {
        &self.all[index]
    }
}

impl IndexMut<usize> for Objects {
    fn index_mut(&mut self, index: usize) -> &mut Object {
        &mut self.all[index]
    }
}
