//! Treiber's lock-free stack, of numbers whose links are kept elsewhere.
//!
//! A pop reads the top and its link, and then swaps the link in. Meanwhile others may pop that
//! number and the next, and push the first again. The top then looks the same, but the link is
//! wrong: the *ABA problem*. So each push also changes a tag beside the top. A pop would have to be
//! suspended for an exact multiple of 2³² pushes to miss that.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use crate::sync::shim::{AtomicU32, AtomicU64};

/// No entry has this number.
const NONE: u32 = 0;

#[derive(Default)]
pub struct Stack {
    /// A packed [`Top`].
    top: AtomicU64,
}

/// ```text
///  63     32 31     0
/// |   tag   | number |
/// ```
#[derive(Clone, Copy)]
struct Top {
    tag: u32,
    number: u32,
}

impl Top {
    #[inline]
    fn unpack(word: u64) -> Self {
        Self { tag: (word >> u32::BITS) as u32, number: word as u32 }
    }

    fn pack(self) -> u64 {
        u64::from(self.tag) << u32::BITS | u64::from(self.number)
    }
}

impl Stack {
    #[inline]
    fn top(&self) -> Top {
        // Ordering: it acquires the link and the entry from `push`. SeqCst lets a notifier look
        // for waiters without a fence.
        Top::unpack(self.top.load(SeqCst))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.top().number == NONE
    }

    /// `link` is the one that belongs to `number`.
    pub fn push(&self, number: u32, link: &AtomicU32) {
        let on_top = |word| {
            let old = Top::unpack(word);
            link.store(old.number, Relaxed);
            Some(Top { tag: old.tag.wrapping_add(1), number }.pack())
        };
        // Ordering: Release pairs with `top`.
        let _ = self.top.fetch_update(Release, Relaxed, on_top);
    }

    pub fn pop<'a>(&self, link_of: impl Fn(u32) -> &'a AtomicU32) -> Option<u32> {
        loop {
            let old = Some(self.top()).filter(|top| top.number != NONE)?;
            let new = Top { number: link_of(old.number).load(Relaxed), ..old };
            // Ordering: `top` has acquired this very value. A read-modify-write passes the earlier
            // pushes' Release on to the next pop.
            if self.top.compare_exchange(old.pack(), new.pack(), Relaxed, Relaxed).is_ok() {
                return Some(old.number);
            }
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::cell::Cell;
    use std::iter;

    use super::*;

    #[test]
    fn a_pop_starts_again_if_its_top_has_left_and_come_back() {
        let (stack, links) = (Stack::default(), [0; 3].map(AtomicU32::new));
        let push = |number| stack.push(number, &links[number as usize]);
        let pop = || stack.pop(|number| &links[number as usize]);
        [1, 2].into_iter().for_each(push);
        // The pop has read that 1 is below 2. Then both leave, and only 2 comes back.
        let (old_link, is_first) = (AtomicU32::new(1), Cell::new(true));
        let popped = stack.pop(|number| {
            if !is_first.replace(false) {
                return &links[number as usize];
            }
            assert_eq!([pop(), pop()], [Some(2), Some(1)]);
            push(2);
            &old_link
        });
        assert_eq!((popped, iter::from_fn(pop).count()), (Some(2), 0));
    }
}
