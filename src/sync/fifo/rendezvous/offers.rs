//! One side's offers, oldest first: a doubly linked list in a vector. Any offer can leave in
//! constant time, and its entry is used again.

use std::iter;

use crate::sync::wait::signal::Waiter;

/// Names an entry until it is freed.
#[derive(Debug)]
pub struct Key(usize);

pub struct Offers<T> {
    entries: Vec<Entry<T>>,
    oldest: Option<usize>,
    newest: Option<usize>,
    /// The first of the free entries, which are linked by `newer`.
    free: Option<usize>,
}

struct Entry<T> {
    item: Option<T>,
    /// The entry is in the list for as long as it has one.
    waiter: Option<Waiter>,
    older: Option<usize>,
    newer: Option<usize>,
}

impl<T> Offers<T> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), oldest: None, newest: None, free: None }
    }

    /// Adds an offer with no item.
    pub fn add(&mut self, waiter: Waiter) -> Key {
        let index = self.free.unwrap_or_else(|| self.grow());
        let entry = &mut self.entries[index];
        self.free = entry.newer.take();
        (entry.waiter, entry.older) = (Some(waiter), self.newest);
        *self.link_after(self.newest) = Some(index);
        self.newest = Some(index);
        Key(index)
    }

    /// The first offer whose waiter passes `test`.
    pub fn oldest(&self, test: impl Fn(&Waiter) -> bool) -> Option<Key> {
        let mut indices = iter::successors(self.oldest, |&index| self.entries[index].newer);
        indices.find(|&index| self.entries[index].waiter.as_ref().is_some_and(&test)).map(Key)
    }

    pub fn item(&mut self, &Key(index): &Key) -> &mut Option<T> {
        &mut self.entries[index].item
    }

    /// Takes the offer out of the list, if it is still there. Its entry stays.
    pub fn take_waiter(&mut self, &Key(index): &Key) -> Option<Waiter> {
        let entry = &mut self.entries[index];
        let (waiter, older, newer) = (entry.waiter.take()?, entry.older, entry.newer);
        *self.link_after(older) = newer;
        *self.link_before(newer) = older;
        Some(waiter)
    }

    /// The entry must have no waiter and no item.
    pub fn free(&mut self, Key(index): Key) {
        self.entries[index].newer = self.free.replace(index);
    }

    #[cold]
    fn grow(&mut self) -> usize {
        self.entries.push(Entry { item: None, waiter: None, older: None, newer: None });
        self.entries.len() - 1
    }

    fn link_after(&mut self, index: Option<usize>) -> &mut Option<usize> {
        index.map_or(&mut self.oldest, |index| &mut self.entries[index].newer)
    }

    fn link_before(&mut self, index: Option<usize>) -> &mut Option<usize> {
        index.map_or(&mut self.newest, |index| &mut self.entries[index].older)
    }
}
