//! One field: its owner and a fair reader-writer lock in one word, which is also its futex.
//!
//! Ordering: a claim, a change of owner and a look are SeqCst, as are the opening of a
//! snapshot and a mover's check for one. Each is one side of a race in which two threads write one
//! word and then read the other's. On x86 that costs nothing more than Acquire and Release.

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use super::PlayerId;
use super::state::{Mode, State};
use crate::sync::shim::{AtomicU32, futex, spin_loop};

/// One short pause before the first sleep, which outlasts a move that takes no time.
const PAUSES: u32 = 16;

#[derive(Debug)]
pub struct Cell {
    /// A [`State`].
    word: AtomicU32,
}

impl Cell {
    pub fn new(owner: Option<PlayerId>) -> Self {
        Self { word: AtomicU32::new(State::owned_by(owner).0) }
    }

    #[inline]
    pub fn look(&self) -> State {
        // Ordering: pairs with `try_exclusive` and with `hand_over`.
        State(self.word.load(SeqCst))
    }

    /// Takes the field exclusively, unless anybody holds it or waits for it.
    #[inline]
    pub fn try_exclusive(&self) -> bool {
        let old = self.look();
        let new = || old.held(Mode::Exclusive);
        // Ordering: pairs with `look`. Of two moves onto adjacent fields, one sees the other.
        old.admits_newcomer(Mode::Exclusive)
            && self.word.compare_exchange(old.0, new().0, SeqCst, Relaxed).is_ok()
    }

    /// Takes the field after everybody who asked earlier, asleep in the meantime.
    pub fn acquire(&self, mode: Mode) {
        // Ordering: a ticket only fixes a place in the line.
        let ticket = State(self.word.fetch_add(State::ONE_TICKET, Relaxed)).next_ticket();
        let mut may_pause = true;
        loop {
            // Ordering: it acquires from `release` and `hand_over`. SeqCst also puts the last
            // hand-over before our check for a snapshot, which then can't show our change alone.
            let entered = self.word.fetch_update(SeqCst, Relaxed, |word| {
                let state = State(word);
                (state.serving() == ticket && state.fits(mode)).then(|| state.held(mode).served().0)
            });
            match entered.map(State) {
                // The next in line may be able to share the field with us.
                Ok(old) if mode == Mode::Shared && old.served().has_waiters() => {
                    return futex::wake_all(&self.word);
                }
                Ok(_) => return,
                Err(_) if std::mem::take(&mut may_pause) => (0..PAUSES).for_each(|_| spin_loop()),
                Err(word) => futex::wait(&self.word, word),
            }
        }
    }

    #[inline]
    pub fn release(&self, mode: Mode) {
        let holder = State::holder(mode);
        // Ordering: Release puts all that the holder did before the field's next change.
        self.wake_if_free(self.word.fetch_sub(holder, Release) - holder);
    }

    /// Changes the owner and ends an exclusive hold, in one step.
    #[inline]
    pub fn hand_over(&self, from: Option<PlayerId>, to: Option<PlayerId>) {
        let change = State::handover(from, to);
        // Ordering: pairs with `look`. Without SeqCst, two players could each take a field from
        // the other, and then both be told that they still own theirs.
        self.wake_if_free(self.word.fetch_sub(change, SeqCst).wrapping_sub(change));
    }

    #[inline]
    fn wake_if_free(&self, word: u32) {
        if State(word).has_waiters() && State(word).fits(Mode::Exclusive) {
            // A futex can't pick out the next ticket, so every waiter checks its own.
            futex::wake_all(&self.word);
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn tickets_wrap_without_disturbing_the_holders_or_the_owner() {
        let [first, last] = [0, PlayerId::LIMIT - 1].map(|index| Some(PlayerId::new(index)));
        let cell = Cell::new(last);
        for (from, to) in [(last, first), (first, None), (None, last)].repeat(200) {
            cell.acquire(Mode::Shared);
            assert!(cell.look().admits_newcomer(Mode::Shared) && !cell.try_exclusive());
            cell.release(Mode::Shared);
            cell.acquire(Mode::Exclusive);
            cell.hand_over(from, to);
            assert_eq!(cell.look().owner(), to);
        }
        assert!(cell.try_exclusive());
    }
}
