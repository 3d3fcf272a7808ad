//! What an execution must have freed by its end.

use super::failure::Failure;
use super::object::Id;
use super::{Site, try_with, with};
use crate::steps::Place;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Arc,
    Allocation,
    Messages,
}

struct Allocation {
    kind: Kind,
    site: Site,
    /// Zero if it is never looked up by address.
    address: usize,
    /// An `Arc`'s counts.
    object: Option<Id>,
    is_freed: bool,
}

#[derive(Default)]
pub struct Allocations(Vec<Allocation>);

impl Allocations {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn add(&mut self, kind: Kind, site: Site, address: usize, object: Option<Id>) -> usize {
        self.0.push(Allocation { kind, site, address, object, is_freed: false });
        self.0.len() - 1
    }

    pub fn first_place(&self) -> Option<Place> {
        self.0.first().map(|one| Place::of(one.site))
    }

    /// The counts of the `Arc` whose value is at `address`, or was last.
    pub fn arc_at(&self, address: usize) -> Option<Id> {
        self.0.iter().rev().filter(|one| one.address == address).find_map(|one| one.object)
    }

    /// Returns whether there was such an allocation.
    pub fn free_at(&mut self, address: usize) -> bool {
        let is_it = |one: &&mut Allocation| one.address == address && one.object.is_none();
        let found = self.0.iter_mut().rfind(is_it).filter(|one| !one.is_freed);
        found.map(|one| one.is_freed = true).is_some()
    }

    /// `index` is what `add` has returned.
    pub fn free(&mut self, index: usize) {
        self.0[index].is_freed = true;
    }

    pub fn check(&self) -> Result<(), Failure> {
        let leaked = self.0.iter().find(|one| !one.is_freed);
        leaked.map_or(Ok(()), |one| Err(Failure::Leak(one.kind, one.site)))
    }
}

/// The execution fails unless this is dropped.
#[derive(Debug)]
pub struct MustDrop {
    execution: u32,
    index: usize,
}

impl MustDrop {
    pub fn new(kind: Kind, site: Site) -> Self {
        with(|execution| {
            execution.has_checked |= matches!(kind, Kind::Allocation);
            let index = execution.allocations.add(kind, site, 0, None);
            Self { execution: execution.serial, index }
        })
    }
}

impl Drop for MustDrop {
    fn drop(&mut self) {
        try_with(|execution| {
            if execution.serial == self.execution {
                execution.allocations.free(self.index);
            }
        });
    }
}
