//! The offers on one rendezvous. Those that are waiting form a doubly linked list for each role,
//! oldest first, so any of them can leave in constant time.

use std::{iter, ptr};

use slab::Slab;

use crate::sync::attempt::{OfferKey, Role};
use crate::sync::fifo::Turn;
use crate::sync::wait::Caller;

#[derive(Default)]
pub struct Offers {
    entries: Slab<Entry>,
    /// The two ends of each role's list: `newer` is its oldest offer, and `older` its newest.
    lists: [Links; 2],
}

struct Entry {
    /// The offer is in its list for as long as it has one.
    caller: Option<Caller>,
    links: Links,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// The offer's room has a sender's item, or can take one.
    Plain,
    /// A select will make its item if this offer is chosen.
    Empty,
    /// An empty offer that a task has chosen.
    ForTasks,
    /// A select is making the item for this offer, and a receiving thread waits for it.
    Promised,
}

#[derive(Clone, Copy)]
struct Links {
    older: u32,
    newer: u32,
}

/// A link to a list's own [`Links`].
const LIST: u32 = u32::MAX;

impl Default for Links {
    fn default() -> Self {
        Self { older: LIST, newer: LIST }
    }
}

impl Offers {
    /// How many there is room for.
    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub fn add(&mut self, role: Role, caller: Caller, stage: Stage, turn: Turn) -> OfferKey {
        let count = self.entries.len();
        assert!(count < LIST as usize, "too many are waiting on one channel");
        if count == self.capacity() {
            // The room is never given back, so it grows by less than a vector's would.
            self.entries.reserve_exact(count / 4 + 2);
        }
        let links = match turn {
            Turn::First => Links { older: LIST, ..self.lists[role as usize] },
            Turn::Last => Links { newer: LIST, ..self.lists[role as usize] },
        };
        let key = self.entries.insert(Entry { caller: Some(caller), links, stage }) as u32;
        self.links(role, links.older).newer = key;
        self.links(role, links.newer).older = key;
        OfferKey(key)
    }

    /// Whether a caller in this role could be met by `asker`. A thread can't meet itself.
    pub fn any_is_free(&self, role: Role, asker: Option<&Caller>) -> bool {
        self.waiting(role).any(|(_, caller)| match (caller, asker) {
            (Caller::Thread(one), Some(Caller::Thread(other))) if ptr::eq(*one, *other) => false,
            (Caller::Thread(signal), _) => !signal.is_set(),
            (Caller::Task(..), _) => true,
        })
    }

    /// Takes the oldest offer that may be completed out of its list.
    pub fn choose(&mut self, role: Role) -> Option<(OfferKey, Caller)> {
        let (key, _) = self.waiting(role).find(|(_, caller)| caller.choose())?;
        Some((key, self.unlist(role, key)?))
    }

    pub fn stage(&mut self, OfferKey(key): OfferKey) -> &mut Stage {
        &mut self.entries[key as usize].stage
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// `None` if the offer is no longer in its list.
    pub fn caller(&mut self, OfferKey(key): OfferKey) -> Option<&mut Caller> {
        self.entries[key as usize].caller.as_mut()
    }

    /// Returns the caller, if the offer was still in its list.
    pub fn remove(&mut self, role: Role, key: OfferKey) -> Option<Caller> {
        let caller = self.unlist(role, key);
        self.entries.remove(key.0 as usize);
        caller
    }

    fn unlist(&mut self, role: Role, OfferKey(key): OfferKey) -> Option<Caller> {
        let entry = &mut self.entries[key as usize];
        let (caller, Links { older, newer }) = (entry.caller.take()?, entry.links);
        self.links(role, older).newer = newer;
        self.links(role, newer).older = older;
        Some(caller)
    }

    fn waiting(&self, role: Role) -> impl Iterator<Item = (OfferKey, &Caller)> {
        let mut next = self.lists[role as usize].newer;
        iter::from_fn(move || {
            let (key, entry) = (OfferKey(next), self.entries.get(next as usize)?);
            next = entry.links.newer;
            Some((key, entry.caller.as_ref()?))
        })
    }

    fn links(&mut self, role: Role, key: u32) -> &mut Links {
        match key {
            LIST => &mut self.lists[role as usize],
            _ => &mut self.entries[key as usize].links,
        }
    }
}
