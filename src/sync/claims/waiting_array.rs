//! Where the waiters of all the ticket locks sleep.
//!
//! If they slept on the lock word, every unlock would have to wake them all, since a futex can't
//! pick out the next ticket. Serving `n` waiters would take about `n²/2` wake-ups. Instead, a field
//! and a ticket select one of many counters, and an unlock wakes only those who sleep on that one.
//! The idea is from Dice and Kogan, "TWA - Ticket Locks Augmented with a Waiting Array" (Euro-Par
//! 2019).
//!
//! A waiter reads its counter, tries the lock, and sleeps if the counter is still the same. A waker
//! changes the lock, increments the counter, and wakes its sleepers. No wake-up is lost:
//!
//! 1. If the waiter reads the incremented counter, it also sees the changed lock.
//! 2. If the increment comes between that read and the sleep, the futex refuses to sleep.
//! 3. If it comes later, so does the wake-up.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::sync::claims::graph::Field;
use crate::sync::shim::{AtomicU32, futex};

/// Waiters that share a counter wake each other needlessly, which is harmless. Loom builds the
/// array anew for each execution, so it gets a small one.
const COUNTERS: usize = if cfg!(loom) { 4 } else { 1024 };

/// Keeps the first tickets of nearby fields on different counters.
const FIELD_STRIDE: usize = 61;

pub struct WaitingArray(Box<[AtomicU32; COUNTERS]>);

impl WaitingArray {
    pub fn new() -> Self {
        Self(Box::new(std::array::from_fn(|_| AtomicU32::new(0))))
    }

    /// Returns once `try_enter` has succeeded, and sleeps between the tries.
    pub fn wait_until(&self, field: Field, ticket: u32, try_enter: impl Fn() -> bool) {
        let counter = self.counter(field, ticket);
        loop {
            // Ordering: pairs with `wake`, for case 1 above.
            let seen = counter.load(Acquire);
            if try_enter() {
                return;
            }
            futex::wait(counter, seen);
        }
    }

    /// Makes the holder of this ticket try again. Call it after changing the lock.
    #[cold]
    pub fn wake(&self, field: Field, ticket: u32) {
        let counter = self.counter(field, ticket);
        // Ordering: pairs with `wait_until`.
        counter.fetch_add(1, Release);
        futex::wake_all(counter);
    }

    fn counter(&self, field: Field, ticket: u32) -> &AtomicU32 {
        let hash = field.index().wrapping_mul(FIELD_STRIDE).wrapping_add(ticket as usize);
        &self.0[hash & (COUNTERS - 1)]
    }
}

impl fmt::Debug for WaitingArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WaitingArray").finish_non_exhaustive()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_waiters_of_one_field_and_the_first_waiters_of_many_sleep_apart() {
        let array = WaitingArray::new();
        let counter = |field, ticket| std::ptr::from_ref(array.counter(Field(field), ticket));
        assert_eq!((0..1024).map(|ticket| counter(7, ticket)).collect::<HashSet<_>>().len(), 1024);
        assert_eq!((0..1024).map(|field| counter(field, 0)).collect::<HashSet<_>>().len(), 1024);
    }

    #[test]
    fn debug_output_leaves_out_the_counters() {
        assert_eq!(format!("{:?}", WaitingArray::new()), "WaitingArray { .. }");
    }
}
