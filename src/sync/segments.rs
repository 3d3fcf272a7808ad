//! An array that grows without moving its elements, and without a lock.

use std::array;

use super::once_box::OnceBox;

/// The length of the first segment. Each further one is twice as long.
const SHORTEST: usize = 4;
/// Enough for any index below 2³² − 4. Each costs a model an atomic, and no model needs as many.
const SEGMENTS: usize = if cfg!(loom) { 6 } else { 30 };

pub struct Segments<E: Send + Sync>([OnceBox<Box<[E]>>; SEGMENTS]);

impl<E: Send + Sync> Default for Segments<E> {
    fn default() -> Self {
        Self(array::from_fn(|_| OnceBox::default()))
    }
}

impl<E: Default + Send + Sync> Segments<E> {
    /// The first call for an index in a new segment allocates that segment.
    #[inline]
    pub fn at(&self, index: usize) -> &E {
        let segment = (index / SHORTEST + 1).ilog2() as usize;
        let length = SHORTEST << segment;
        let elements = self.0[segment].get_or_init(|| (0..length).map(|_| E::default()).collect());
        &elements[index + SHORTEST - length]
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    #[test]
    fn each_index_has_an_element_of_its_own_and_at_most_half_are_unused() {
        let segments = Segments::<AtomicUsize>::default();
        (0..61).for_each(|index| segments.at(index).store(index, Relaxed));
        assert!((0..61).all(|index| segments.at(index).load(Relaxed) == index));
        let lengths = segments.0.iter().filter_map(OnceBox::get).map(|segment| segment.len());
        assert!(lengths.eq([4, 8, 16, 32, 64]));
    }
}
