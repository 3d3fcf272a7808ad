//! A field's claim: a fair reader-writer lock in one word, which is also its futex.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::shim::{AtomicU32, futex};

/// How a field is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As a neighbour of a move's target.
    Shared,
    /// As the target.
    Exclusive,
}

#[derive(Debug, Default)]
pub struct Claim {
    /// A [`State`].
    word: AtomicU32,
}

impl Claim {
    /// Takes the field exclusively, unless anybody holds it or waits for it.
    #[inline]
    pub fn try_exclusive(&self) -> bool {
        let state = State(self.word.load(Relaxed));
        // Ordering: the caller's fence, which follows at once, does the acquiring.
        state.admits_newcomer(Mode::Exclusive)
            && (self.word)
                .compare_exchange(state.0, state.held(Mode::Exclusive).0, Relaxed, Relaxed)
                .is_ok()
    }

    /// Whether the field is no move's target and has no waiters.
    #[inline]
    pub fn is_calm(&self) -> bool {
        // Ordering: Acquire pairs with `release`, so the caller sees the last move onto this field.
        State(self.word.load(Acquire)).admits_newcomer(Mode::Shared)
    }

    /// Takes the field after everybody who asked earlier, asleep in the meantime.
    pub fn acquire(&self, mode: Mode) {
        // Ordering: a ticket only fixes a place in the line.
        let ticket = State(self.word.fetch_add(State::ONE_TICKET, Relaxed)).next_ticket();
        loop {
            // Ordering: Acquire pairs with `release`.
            let entered = self.word.fetch_update(Acquire, Relaxed, |word| {
                let state = State(word);
                (state.serving() == ticket && state.fits(mode)).then(|| state.held(mode).served().0)
            });
            match entered.map(State) {
                // The next in line may be able to share the field with us.
                Ok(old) if mode == Mode::Shared && old.served().has_waiters() => {
                    return futex::wake_all(&self.word);
                }
                Ok(_) => return,
                Err(word) => futex::wait(&self.word, word),
            }
        }
    }

    #[inline]
    pub fn release(&self, mode: Mode) {
        // Ordering: Release hands the holder's reads and writes of owners to the next holder.
        let state = State(self.word.fetch_sub(State::unit(mode), Release) - State::unit(mode));
        if state.has_waiters() && state.fits(Mode::Exclusive) {
            // A futex can't pick out the next ticket, so every waiter checks its own.
            futex::wake_all(&self.word);
        }
    }
}

/// ```text
///  31         22 21         12      11      10          0
/// | next ticket |   serving   | exclusive |   sharers    |
/// ```
/// There are waiters while the two ticket counters differ. They wrap at 1,024, and a territory
/// has at most 256 claimants, so a waiter's word can't come round again while it waits.
#[derive(Clone, Copy)]
struct State(u32);

impl State {
    const EXCLUSIVE: u32 = 1 << 11;
    const HOLDERS: u32 = (1 << 12) - 1;
    const ONE_SERVED: u32 = 1 << 12;
    const SERVING: u32 = Self::ONE_TICKET - Self::ONE_SERVED;
    const ONE_TICKET: u32 = 1 << 22;

    #[inline]
    fn unit(mode: Mode) -> u32 {
        match mode {
            Mode::Shared => 1,
            Mode::Exclusive => Self::EXCLUSIVE,
        }
    }

    #[inline]
    fn next_ticket(self) -> u32 {
        self.0 / Self::ONE_TICKET
    }

    #[inline]
    fn serving(self) -> u32 {
        (self.0 & Self::SERVING) / Self::ONE_SERVED
    }

    #[inline]
    fn has_waiters(self) -> bool {
        self.next_ticket() != self.serving()
    }

    /// Whether the present holders leave room for one in `mode`.
    #[inline]
    fn fits(self, mode: Mode) -> bool {
        match mode {
            Mode::Shared => self.0 & Self::EXCLUSIVE == 0,
            Mode::Exclusive => self.0 & Self::HOLDERS == 0,
        }
    }

    #[inline]
    fn admits_newcomer(self, mode: Mode) -> bool {
        self.fits(mode) && !self.has_waiters()
    }

    #[inline]
    fn held(self, mode: Mode) -> Self {
        Self(self.0 + Self::unit(mode))
    }

    fn served(self) -> Self {
        Self(self.0 & !Self::SERVING | self.0.wrapping_add(Self::ONE_SERVED) & Self::SERVING)
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn tickets_wrap_without_disturbing_the_holders() {
        let claim = Claim::default();
        claim.acquire(Mode::Shared);
        for _ in 0..3000 {
            claim.acquire(Mode::Shared);
            claim.release(Mode::Shared);
            assert!(claim.is_calm() && !claim.try_exclusive());
        }
        claim.release(Mode::Shared);
        assert!(claim.try_exclusive() && !claim.is_calm());
    }
}
