//! The numbered cells of a lock-free ring: one for each slot, and one for each handle.
//!
//! Cells never move, and finding one takes no lock. Only cloning and dropping a handle take the
//! mutex. A dropped handle's cell goes to the next clone, so the pool grows only with the most
//! handles that are alive at once.

use std::sync::{OnceLock, PoisonError};

use super::memory::allocate;
use crate::sync::fifo::item_cell::ItemCell;
use crate::sync::shim::Mutex;

/// The bits of a cell's number.
pub const CELL_BITS: u32 = 28;
/// A channel starts with a sender and a receiver.
const FIRST_HANDLES: usize = 2;

type Segment<T> = Box<[ItemCell<T>]>;

pub struct CellPool<T> {
    first: Segment<T>,
    /// The cells that follow `first`. Segment `k` has 2ᵏ of them.
    later: [OnceLock<Segment<T>>; CELL_BITS as usize],
    unused: Mutex<Unused>,
}

struct Unused {
    returned: Vec<usize>,
    /// No cell from this number on has been handed out.
    fresh: usize,
}

impl<T> CellPool<T> {
    /// The cells below `slots` count as handed out.
    #[track_caller]
    pub fn new(slots: usize) -> Self {
        Self {
            first: allocate(slots + FIRST_HANDLES, |_| ItemCell::empty()),
            later: Default::default(),
            unused: Mutex::new(Unused { returned: Vec::new(), fresh: slots }),
        }
    }

    #[inline]
    pub fn cell(&self, number: usize) -> &ItemCell<T> {
        self.first.get(number).unwrap_or_else(|| {
            let (segment, offset) = self.place_in_later(number);
            &self.later[segment].get().expect("a cell that was handed out")[offset]
        })
    }

    /// The number of a cell that nobody else has.
    pub fn hand_out(&self) -> usize {
        let mut unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner);
        unused.returned.pop().unwrap_or_else(|| {
            let number = unused.fresh;
            assert!(number < 1 << CELL_BITS, "the channel has too many handles");
            if number >= self.first.len() {
                let (segment, _) = self.place_in_later(number);
                self.later[segment].get_or_init(|| allocate(1 << segment, |_| ItemCell::empty()));
            }
            unused.fresh += 1;
            number
        })
    }

    pub fn take_back(&self, number: usize) {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner).returned.push(number);
    }

    #[inline]
    fn place_in_later(&self, number: usize) -> (usize, usize) {
        let from_one = number - self.first.len() + 1;
        let segment = from_one.ilog2() as usize;
        (segment, from_one - (1 << segment))
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_pool_grows_only_with_the_cells_that_are_out_at_once() {
        let pool = CellPool::<u8>::new(10);
        let numbers = [(); 5].map(|()| pool.hand_out());
        assert_eq!(numbers, [10, 11, 12, 13, 14]);
        pool.take_back(13);
        assert_eq!(pool.hand_out(), 13);
        let sizes = pool.later.iter().filter_map(OnceLock::get).map(|segment| segment.len());
        assert!(sizes.eq([1, 2]));
    }
}
