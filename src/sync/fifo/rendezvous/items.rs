//! Room for the item of each offer. Each has a box of its own, so that a crowd of large items leaves
//! little behind.

use crate::sync::attempt::OfferKey;
use crate::sync::fifo::SPARE_BYTES;

/// One sender and one receiver never allocate again, however large their items are.
const FEWEST_SPARES: usize = 2;

pub struct Items<T> {
    by_key: Vec<Option<Box<Option<T>>>>,
    spares: Vec<Box<Option<T>>>,
}

impl<T> Items<T> {
    pub fn new() -> Self {
        Self { by_key: Vec::new(), spares: Vec::new() }
    }

    /// Makes empty room for a new offer. Keys come in order, and none is as high as `keys`.
    pub fn add(&mut self, key: OfferKey, keys: usize) -> &mut Option<T> {
        if key.0 as usize == self.by_key.len() {
            self.by_key.reserve_exact(keys - self.by_key.len());
            self.by_key.push(None);
        }
        let room = self.spares.pop().unwrap_or_default();
        self.by_key[key.0 as usize].insert(room)
    }

    pub fn of(&mut self, key: OfferKey) -> &mut Option<T> {
        self.by_key[key.0 as usize].as_mut().expect("an offer has room for its item")
    }

    /// The offer's room must be empty.
    pub fn remove(&mut self, key: OfferKey) {
        let (room, kept) = (self.by_key[key.0 as usize].take(), self.spares.len());
        if let Some(room) = room
            && (kept < FEWEST_SPARES || kept * size_of::<Option<T>>().max(16) < SPARE_BYTES)
        {
            self.spares.push(room);
        }
    }
}
