//! Lets threads sleep until a condition on atomics holds.
//!
//! Reed and Kanodia introduced event counts in 1979. This module uses one as a condition variable
//! for lock-free code, following Dmitry Vyukov and folly's `EventCount`.
//!
//! **Promise.** If a thread makes the condition true and then notifies, a waiter either sees the
//! change or is woken to check the condition again. A notify that finds no waiter to wake makes no
//! system call and writes no shared memory. A burst of `notify_one` calls makes at most one system
//! call per waiter, however long the woken threads take to start running.
//!
//! **The state.** An event count has three counters:
//!
//! - `registered` counts the waiters, which are the threads that are asleep or about to sleep.
//! - `signalled` counts how many of the waiters a notifier has already decided to wake.
//! - The *epoch* is the futex word on which the waiters sleep. A notifier increments it before each
//!   futex wake call.
//!
//! **A wait races a notify.** A waiter must not fall asleep just after the only notify:
//!
//! 1. The waiter reads the epoch, increments `registered`, issues a SeqCst fence, and checks its
//!    condition once more.
//! 2. The notifier makes the condition true, issues a SeqCst fence, and reads `registered`.
//! 3. If the notifier's fence comes first, the waiter's check sees that the condition is true.
//! 4. If the waiter's fence comes first, the notifier sees the waiter. The notifier increments
//!    `signalled` and the epoch, and makes the wake call.
//! 5. The waiter sleeps only if the epoch still has the value from step 1. The kernel compares the
//!    value and puts the thread to sleep in one atomic step, so the waiter either stays awake or is
//!    woken.
//!
//! **Invariant.** Once all pending wake calls have been made, at least `signalled` of the
//! registered waiters are awake. So `notify_one` has nothing to do when `signalled` equals
//! `registered`.
//!
//! **Progress.** Notifying is lock-free, apart from the system call. Delivery of the wake-up is not
//! lock-free: a notifier that is suspended just before its wake call delays the waiter that it
//! signalled. Waiting is blocking.
//!
//! The models in `loom-tests/event_count.rs` check this module.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

use super::futex;
use super::shim::{AtomicU32, AtomicU64, fence, now};

/// A condition variable for code that has no mutex.
///
/// ```
/// use lockfree_games::sync::EventCount;
/// use std::sync::atomic::{AtomicBool, Ordering};
///
/// let (ready, event) = (AtomicBool::new(false), EventCount::new());
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         ready.store(true, Ordering::Release);
///         event.notify_one();
///     });
///     event.wait_until(|| ready.load(Ordering::Acquire).then_some(()));
///     assert!(ready.load(Ordering::Acquire));
/// });
/// ```
#[derive(Debug, Default)]
pub struct EventCount {
    /// A packed [`Waiters`].
    waiters: AtomicU64,
    /// The futex word. It changes before each wake call, so a waiter that is not yet asleep stays
    /// awake. A waiter would have to stall for an exact multiple of 2³² wake calls to miss that.
    epoch: AtomicU32,
}

impl EventCount {
    /// Creates an event count with no waiters.
    #[cfg(not(loom))]
    pub const fn new() -> Self {
        Self { waiters: AtomicU64::new(0), epoch: AtomicU32::new(0) }
    }

    /// Creates an event count with no waiters. This version is not `const`, because loom's atomics
    /// can't be created in a constant.
    #[cfg(loom)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `poll` until it returns `Some`, and returns that value. Between the calls, the thread
    /// sleeps until it is notified.
    ///
    /// `poll` may also be called when no thread has notified.
    ///
    /// # Panics
    /// This method and the timed waits panic only if `poll` panics. The event count stays usable.
    pub fn wait_until<T>(&self, poll: impl FnMut() -> Option<T>) -> T {
        self.wait(None, poll).expect("only a deadline ends a wait without a value")
    }

    /// Like [`wait_until`](Self::wait_until), but returns `None` once `timeout` has passed.
    /// [`Duration::MAX`] waits for ever.
    ///
    /// ```
    /// use lockfree_games::sync::EventCount;
    /// use std::time::Duration;
    ///
    /// static EVENT: EventCount = EventCount::new();
    /// assert_eq!(EVENT.wait_timeout(Duration::from_millis(1), || None::<u8>), None);
    /// assert_eq!(EVENT.wait_timeout(Duration::ZERO, || Some(7)), Some(7));
    /// ```
    pub fn wait_timeout<T>(&self, timeout: Duration, poll: impl FnMut() -> Option<T>) -> Option<T> {
        self.wait(now().checked_add(timeout), poll)
    }

    /// Like [`wait_until`](Self::wait_until), but returns `None` once `deadline` has passed. It
    /// calls `poll` even if the deadline has already passed.
    pub fn wait_deadline<T>(
        &self,
        deadline: Instant,
        poll: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        self.wait(Some(deadline), poll)
    }

    pub(super) fn wait<T>(
        &self,
        deadline: Option<Instant>,
        mut poll: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        loop {
            if let Some(value) = poll() {
                return Some(value);
            }
            let left = time_left(deadline);
            let value = self.sleep_once(left, &mut poll);
            if value.is_some() || left == Some(Duration::ZERO) {
                return value;
            }
        }
    }

    /// Registers and polls. If that gives `None`, it sleeps until a notify or the timeout.
    ///
    /// A caller may give up only after a call with a timeout of zero. A notify may have woken it
    /// instead of another waiter, and only a poll that follows the fence is sure to see that change.
    pub(super) fn sleep_once<T>(
        &self,
        timeout: Option<Duration>,
        poll: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let sleeper = self.prepare_to_sleep();
        let value = poll();
        if value.is_none() {
            sleeper.sleep(timeout);
        }
        value
    }

    /// The first half of [`sleep_once`](Self::sleep_once), for a caller that chooses its timeout
    /// after its poll.
    pub(super) fn prepare_to_sleep(&self) -> Sleeper<'_> {
        // Ordering: by `register`, we read the epoch before a notifier that sees us changes it.
        let epoch = self.epoch.load(Relaxed);
        Sleeper { epoch, registration: self.register() }
    }

    /// Wakes one waiter. Use it only if every waiter could act on the change, because the caller
    /// can't choose which one wakes.
    #[inline]
    pub fn notify_one(&self) {
        if self.fence_and_load().signal_one().is_some() {
            self.signal(Waiters::signal_one, futex::wake_one);
        }
    }

    /// Wakes every waiter.
    pub fn notify_all(&self) {
        if self.fence_and_load().signal_all().is_some() {
            self.signal(Waiters::signal_all, futex::wake_all);
        }
    }

    /// Like `count` calls of `notify_one`, but with no fence. The caller must have changed an
    /// atomic by a SeqCst read-modify-write, and the waiter's poll must read that atomic. A waiter
    /// that sees an unfinished operation must not wait for a notify: see `wait::thread`.
    #[inline]
    pub(super) fn notify_after_seq_cst(&self, count: usize) {
        for _ in (0..count).take_while(|_| self.needs_a_wake_call()) {
            self.signal(Waiters::signal_one, futex::wake_one);
        }
    }

    /// Whether [`notify_after_seq_cst`](Self::notify_after_seq_cst) has anything to do.
    #[inline]
    pub(super) fn needs_a_wake_call(&self) -> bool {
        // Ordering: the caller's change and this load are both SeqCst, so the fence in
        // `register` comes before the load or after the change, and one side sees the other.
        Waiters::unpack(self.waiters.load(SeqCst)).signal_one().is_some()
    }

    /// Whether a waiter has been woken and has not yet run. It is only a hint.
    pub(super) fn is_waking(&self) -> bool {
        Waiters::unpack(self.waiters.load(Relaxed)).signalled > 0
    }

    fn register(&self) -> Registration<'_> {
        // Ordering: Release pairs with `signal`. Without it, the caller could read the epoch that
        // its own notifier writes, and sleep on it while counted as signalled.
        self.waiters.fetch_add(Waiters::ONE.pack(), Release);
        // Ordering: pairs with the fence in `fence_and_load`. If that fence comes first, our
        // next poll sees the change. If this one does, the notifier sees our registration.
        fence(SeqCst);
        Registration(self)
    }

    #[inline]
    fn fence_and_load(&self) -> Waiters {
        // Ordering: pairs with the fence in `register`.
        fence(SeqCst);
        Waiters::unpack(self.waiters.load(Relaxed))
    }

    #[cold]
    fn signal(&self, mark: fn(Waiters) -> Option<Waiters>, wake: fn(&AtomicU32)) {
        // Ordering: Acquire pairs with `register`.
        let marked = self
            .waiters
            .fetch_update(Acquire, Relaxed, |word| mark(Waiters::unpack(word)).map(Waiters::pack));
        if marked.is_ok() {
            // Ordering: the epoch carries no data. A waiter that reads a stale condition after
            // waking registers again, and its next poll comes after the fence.
            self.epoch.fetch_add(1, Relaxed);
            wake(&self.epoch);
        }
    }
}

/// `None` if there is no deadline.
#[inline]
pub(super) fn time_left(deadline: Option<Instant>) -> Option<Duration> {
    deadline.map(|deadline| deadline.saturating_duration_since(now()))
}

/// A registered thread, and the epoch that it read before it registered.
pub(super) struct Sleeper<'a> {
    epoch: u32,
    registration: Registration<'a>,
}

impl Sleeper<'_> {
    /// Sleeps until a notify or the timeout. It may return early.
    pub fn sleep(self, timeout: Option<Duration>) {
        let (event, expected) = (self.registration.0, self.epoch);
        match timeout {
            None => futex::wait(&event.epoch, expected),
            Some(Duration::ZERO) => {}
            Some(timeout) => futex::wait_timeout(&event.epoch, expected, timeout),
        }
    }
}

/// Counts a thread among the waiters until dropped, even if its `poll` panics.
struct Registration<'a>(&'a EventCount);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        // Ordering: leaving publishes nothing.
        let leave = |word| Some(Waiters::unpack(word).leave().pack());
        let _ = self.0.waiters.fetch_update(Relaxed, Relaxed, leave);
    }
}

/// ```text
///  63          32 31           0
/// |  signalled   |  registered  |
/// ```
///
/// | State | Meaning | `notify_one` | `notify_all` |
/// |---|---|---|---|
/// | `registered == 0` | Nobody waits. | does nothing | does nothing |
/// | `signalled < registered` | A waiter may be asleep, with no wake call on its way. | wakes one | wakes all |
/// | `signalled == registered` | Every waiter has a wake call made or on its way. | does nothing | wakes all |
#[derive(Clone, Copy)]
pub(super) struct Waiters {
    pub registered: u32,
    pub signalled: u32,
}

impl Waiters {
    const ONE: Self = Self { registered: 1, signalled: 0 };

    #[inline]
    pub fn unpack(word: u64) -> Self {
        Self { registered: word as u32, signalled: (word >> 32) as u32 }
    }

    fn pack(self) -> u64 {
        u64::from(self.signalled) << 32 | u64::from(self.registered)
    }

    /// `None` if no wake call is needed.
    #[inline]
    fn signal_one(self) -> Option<Self> {
        (self.signalled < self.registered).then(|| Self { signalled: self.signalled + 1, ..self })
    }

    /// Wake everyone even if all are already signalled, because a pending `wake_one` may wake a
    /// thread that registers later.
    fn signal_all(self) -> Option<Self> {
        (self.registered > 0).then_some(Self { signalled: self.registered, ..self })
    }

    /// A waiter that leaves can't know whether a signal was meant for it, so it takes one if there
    /// is any. Taking one too many costs a spare wake call; one too few would lose a wake-up.
    fn leave(self) -> Self {
        Self { registered: self.registered - 1, signalled: self.signalled.saturating_sub(1) }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// The waiters that are registered and signalled, and the wake calls so far.
    fn state(event: &EventCount) -> (u32, u32, u32) {
        let Waiters { registered, signalled } = event.fence_and_load();
        assert_eq!(event.is_waking(), signalled > 0);
        (registered, signalled, event.epoch.load(Relaxed))
    }

    #[test]
    fn a_wake_call_is_made_only_for_a_waiter_that_may_need_it() {
        let event = EventCount::new();
        event.notify_one();
        event.notify_all();
        assert_eq!(state(&event), (0, 0, 0));
        let mut waiters = Vec::from([(); 5].map(|()| event.register()));
        event.notify_one();
        assert_eq!(state(&event), (5, 1, 1));
        event.notify_after_seq_cst(2);
        assert_eq!(state(&event), (5, 3, 3));
        event.notify_all();
        assert_eq!(state(&event), (5, 5, 4));
        event.notify_one();
        event.notify_after_seq_cst(9);
        assert_eq!(state(&event), (5, 5, 4));
        waiters.pop();
        assert_eq!(state(&event), (4, 4, 4));
        waiters.clear();
        assert_eq!(state(&event), (0, 0, 4));
    }
}
