//! Lets threads sleep until a condition on atomics holds.
//!
//! **Promise.** If a thread makes the condition true and then notifies, a waiter either sees the
//! change or is woken to look again. A notify that finds nobody to wake makes no system call and
//! writes nothing shared. A burst of `notify_one` makes one system call each time a waiter
//! registers, at most, however long the sleepers take to run.
//!
//! **Invariant.** At least `signalled` of the registered waiters will look at their condition
//! again without a further notify. So `notify_one` can be skipped when all of them are signalled.
//!
//! **Progress.** Notifying is lock-free, apart from the system call, but delivery is not: a
//! notifier that is suspended before its call delays the sleeper that it marked. Waiting blocks.
//!
//! Checked by `loom-tests/event_count.rs`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::shim::{AtomicU32, AtomicU64, fence, futex};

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
    /// An event count with no waiters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `poll` until it returns `Some`, and sleeps between calls until notified.
    ///
    /// `poll` may also be called without a notify.
    pub fn wait_until<T>(&self, mut poll: impl FnMut() -> Option<T>) -> T {
        loop {
            if let Some(value) = poll() {
                return value;
            }
            // Ordering: `register` keeps this load ahead of any notify that counts us.
            let epoch = self.epoch.load(Relaxed);
            let _registration = self.register();
            if let Some(value) = poll() {
                return value;
            }
            futex::wait(&self.epoch, epoch);
        }
    }

    /// Wakes one waiter. Call it after a change that any one of the waiters can use.
    #[inline]
    pub fn notify_one(&self) {
        if self.waiters().signal_one().is_some() {
            self.signal(Waiters::signal_one, futex::wake_one);
        }
    }

    /// Wakes every waiter.
    pub fn notify_all(&self) {
        if self.waiters().signal_all().is_some() {
            self.signal(Waiters::signal_all, futex::wake_all);
        }
    }

    /// `notify_one` without its fence, for a change that was made by a SeqCst read-modify-write.
    #[inline]
    pub(super) fn notify_one_after_seq_cst(&self) {
        // Ordering: the caller's change and this load are both SeqCst, so the fence in `register`
        // comes before the load or after the change, and one side sees the other.
        if Waiters::unpack(self.waiters.load(SeqCst)).signal_one().is_some() {
            self.signal(Waiters::signal_one, futex::wake_one);
        }
    }

    /// Whether a waiter has been woken and has not yet run. It is only a hint.
    pub(super) fn is_waking(&self) -> bool {
        Waiters::unpack(self.waiters.load(Relaxed)).signalled > 0
    }

    fn register(&self) -> Registration<'_> {
        // Ordering: Release pairs with `signal`. Without it, the caller could read the epoch that
        // its own notifier writes, and sleep on it while counted as signalled.
        self.waiters.fetch_add(Waiters::ONE.pack(), Release);
        // Ordering: pairs with the fence in `waiters`. If that fence comes first, our
        // next poll sees the change. If this one does, the notifier sees our registration.
        fence(SeqCst);
        Registration(self)
    }

    #[inline]
    fn waiters(&self) -> Waiters {
        // Ordering: pairs with the fence in `register`.
        fence(SeqCst);
        Waiters::unpack(self.waiters.load(Relaxed))
    }

    #[cold]
    fn signal(&self, mark: fn(Waiters) -> Option<Waiters>, wake: fn(*const AtomicU32)) {
        // Ordering: Acquire pairs with `register`.
        let marked = self
            .waiters
            .fetch_update(Acquire, Relaxed, |word| mark(Waiters::unpack(word)).map(Waiters::pack));
        if marked.is_ok() {
            // Ordering: the epoch carries no data. A waiter that reads a stale condition after
            // waking registers again, and the fences settle it.
            self.epoch.fetch_add(1, Relaxed);
            wake(&self.epoch);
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
#[derive(Clone, Copy)]
struct Waiters {
    registered: u32,
    signalled: u32,
}

impl Waiters {
    const ONE: Self = Self { registered: 1, signalled: 0 };

    #[inline]
    fn unpack(word: u64) -> Self {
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

    /// Signals don't excuse this call: a `wake_one` that is still to come may pick a later waiter.
    fn signal_all(self) -> Option<Self> {
        (self.registered > 0).then_some(Self { signalled: self.registered, ..self })
    }

    /// A leaver can't know whether a signal was meant for it, so it takes one if there is any.
    /// Taking one too many costs a spare wake call; one too few would lose a wake-up.
    fn leave(self) -> Self {
        Self { registered: self.registered - 1, signalled: self.signalled.saturating_sub(1) }
    }
}
