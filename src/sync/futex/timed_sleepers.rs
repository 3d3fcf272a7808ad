//! Timed waits on a word, built from `park_timeout` and `unpark`.
//!
//! A mutex and a condition variable would be shorter, but a waker would then have to wait for the
//! mutex. Here it waits for nobody, so `try_send` stays lock-free on this path too.
//!
//! 1. A sleeper takes a free entry, puts its thread there, issues a fence and reads the word.
//! 2. A waker has changed the word. It issues a fence and reads the entries.
//! 3. If the sleeper's fence comes first, the waker finds the finished entry and unparks the
//!    thread. If the waker's comes first, the sleeper sees the change and doesn't park.
//!
//! Checked by `loom-tests/channel/timeouts.rs`.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use crate::sync::shim::{
    AtomicU32, AtomicU64, RwLock, Thread, current_thread, fence, park_timeout,
};

/// This many threads can be in a timed wait before the list allocates. It never shrinks.
const ENTRIES: usize = 32;
const FREE: u64 = 0;

/// The threads that are in a timed wait, each with the address of its word.
#[derive(Debug, Default)]
pub struct TimedSleepers {
    entries: [Entry; ENTRIES],
    more: OnceLock<Box<Self>>,
}

#[derive(Debug, Default)]
struct Entry {
    address: AtomicU64,
    /// Only the entry's sleeper locks this for writing, and only before its fence.
    thread: RwLock<Option<Thread>>,
}

impl TimedSleepers {
    #[cfg(not(loom))]
    pub const fn new() -> Self {
        let entries =
            [const { Entry { address: AtomicU64::new(FREE), thread: RwLock::new(None) } }; ENTRIES];
        Self { entries, more: OnceLock::new() }
    }

    /// Sleeps if `word` is `expected`, until a wake call or the timeout. It may return early.
    pub fn wait(&self, word: &AtomicU32, expected: u32, timeout: Duration) {
        let entry = self.take_entry(address_of(word));
        // Ordering: pairs with the fence in `wake_all`.
        fence(SeqCst);
        if word.load(Relaxed) == expected {
            park_timeout(timeout);
        }
        entry.address.store(FREE, Relaxed);
    }

    /// Wakes every thread that sleeps on `word`. Change the word first.
    pub fn wake_all(&self, word: &AtomicU32) {
        // Ordering: pairs with the fence in `wait`.
        fence(SeqCst);
        let lists = std::iter::successors(Some(self), |list| list.more.get().map(Box::as_ref));
        for entry in lists.flat_map(|list| &list.entries) {
            // A locked entry belongs to a sleeper whose fence comes after ours, so it sees the change.
            if entry.address.load(Relaxed) == address_of(word)
                && let Ok(Some(thread)) = entry.thread.try_read().as_deref()
            {
                thread.unpark();
            }
        }
    }

    fn take_entry(&self, address: u64) -> &Entry {
        let take = |entry: &&Entry| entry.try_take(address);
        let further = || self.more.get_or_init(Box::default).take_entry(address);
        self.entries.iter().find(take).unwrap_or_else(further)
    }
}

impl Entry {
    /// A waker may be suspended with the lock of a free entry, so this doesn't wait for the lock.
    fn try_take(&self, address: u64) -> bool {
        // Ordering: the fence in `wait` publishes the address, and the lock guards the thread.
        if self.address.compare_exchange(FREE, address, Relaxed, Relaxed).is_err() {
            return false;
        }
        let taken = self.thread.try_write().map(|mut thread| *thread = Some(current_thread()));
        if taken.is_err() {
            self.address.store(FREE, Relaxed);
        }
        taken.is_ok()
    }
}

fn address_of(word: &AtomicU32) -> u64 {
    std::ptr::from_ref(word).addr() as u64
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::time::Instant;

    use super::*;

    #[test]
    fn a_suspended_waker_holds_up_no_later_sleeper() {
        let sleepers = TimedSleepers::default();
        let _waker = sleepers.entries[0].thread.read();
        assert!(std::ptr::eq(sleepers.take_entry(8), &sleepers.entries[1]));
        assert_eq!(sleepers.entries[0].address.load(Relaxed), FREE);
    }

    #[test]
    fn a_wake_call_reaches_only_the_sleepers_on_its_own_word() {
        let (sleepers, words) = (TimedSleepers::default(), [0, 0].map(AtomicU32::new));
        // An unpark is kept for the next park, so this thread can play both parts.
        sleepers.take_entry(address_of(&words[0]));
        let ends_early = |word, timeout| {
            sleepers.wake_all(word);
            let start = Instant::now();
            park_timeout(timeout);
            start.elapsed() < timeout
        };
        assert!(ends_early(&words[0], Duration::from_secs(60)));
        // The best of three, since a park may end for no reason.
        assert!((0..3).any(|_| !ends_early(&words[1], Duration::from_millis(5))));
    }
}
