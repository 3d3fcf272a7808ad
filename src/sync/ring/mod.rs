//! The two bounded FIFOs under the channels. Neither ever waits: that is left to `blocking`.

mod cell_pool;
pub(super) mod fast;
mod item_cell;
pub(super) mod lock_free;
pub(super) mod position;
mod prefetch;

pub use fast::FastRing;
pub use lock_free::LockFreeRing;
use position::{Laps, Position};

/// The number of items. If the tail stood still while we read the head, the two were true at one
/// instant.
fn len(laps: Laps, head: impl Fn() -> Position, tail: impl Fn() -> Position) -> usize {
    loop {
        let (first_tail, head) = (tail(), head());
        if tail() == first_tail {
            return laps.distance(head, first_tail);
        }
    }
}

/// A slice of `length` elements. If there is no memory for it, this panics rather than aborts.
#[track_caller]
fn allocate<E>(length: usize, mut element: impl FnMut(usize) -> E) -> Box<[E]> {
    let mut elements = Vec::new();
    if let Err(error) = elements.try_reserve_exact(length) {
        panic!("the channel's capacity is too large: {error}");
    }
    for index in 0..length {
        elements.push(element(index));
    }
    elements.into_boxed_slice()
}
