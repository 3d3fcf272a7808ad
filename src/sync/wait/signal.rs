//! How a thread waits on several channels at once: one flag that they all share.
//!
//! Setting the flag ends the wait. A rendezvous may complete a thread's offer only if it is the one
//! that sets the flag, so a select that offers on two channels completes at most one of them.
//!
//! The flag carries no data, so it is Relaxed. Items pass under the rendezvous's lock or through a
//! FIFO, and the event count's fences make sure that a sleeper sees the flag.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Wake, Waker};
use std::time::Duration;

use crate::sync::shim::AtomicBool;
use crate::sync::{EventCount, panics};

#[derive(Default)]
pub struct Signal {
    is_set: AtomicBool,
    sleeper: EventCount,
}

impl Signal {
    /// Lends this thread's signal. A waker from an earlier loan may still set it, so a thread that
    /// wakes must find out why.
    pub fn with<R>(work: impl FnOnce(&Arc<Self>) -> R) -> R {
        kept::with(|signal| {
            // A store would do, but loom can't order one against the swap of a late waker.
            signal.is_set.swap(false, Relaxed);
            work(signal)
        })
    }

    pub fn is_set(&self) -> bool {
        self.is_set.load(Relaxed)
    }

    /// Returns whether this call set it.
    fn set(&self) -> bool {
        !self.is_set.swap(true, Relaxed)
    }

    /// Sleeps until it is set, or the timeout has passed. It may return early.
    pub fn sleep(&self, timeout: Option<Duration>) {
        if !self.is_set() {
            self.sleeper.sleep_once(timeout, || self.is_set().then_some(()));
        }
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.set();
        self.sleeper.notify_one();
    }
}

/// Whom a channel wakes.
pub enum Waiter {
    Thread(Arc<Signal>),
    Task(Waker),
}

impl Waiter {
    /// Whether `other` could still meet this waiter. A thread can't meet itself.
    pub fn is_free_for(&self, other: Option<&Self>) -> bool {
        match (self, other) {
            (Self::Thread(one), Some(Self::Thread(other))) if Arc::ptr_eq(one, other) => false,
            (Self::Thread(signal), _) => !signal.is_set(),
            (Self::Task(_), _) => true,
        }
    }

    /// Returns whether the caller may complete this waiter's offer. A task has only one.
    pub fn choose(&self) -> bool {
        match self {
            Self::Thread(signal) => signal.set(),
            Self::Task(_) => true,
        }
    }

    #[inline]
    pub fn into_waker(self) -> Waker {
        match self {
            Self::Thread(signal) => signal.into(),
            Self::Task(waker) => waker,
        }
    }

    pub fn wake(self) {
        panics::contain(|| self.into_waker().wake());
    }
}

/// A signal is never freed: when its thread ends, it is kept for another. So waking one frees no
/// memory, and a signal handler may do that.
#[cfg(not(loom))]
mod kept {
    use std::cell::Cell;
    use std::sync::{Arc, Mutex, PoisonError};

    use super::Signal;

    static UNUSED: Mutex<Vec<Arc<Signal>>> = Mutex::new(Vec::new());

    thread_local!(static OURS: Cell<Option<Loan>> = const { Cell::new(None) });

    struct Loan(Arc<Signal>);

    impl Drop for Loan {
        fn drop(&mut self) {
            UNUSED.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&self.0));
        }
    }

    /// The thread's own is missing in a nested call, and in a thread-local's destructor.
    pub fn with<R>(work: impl FnOnce(&Arc<Signal>) -> R) -> R {
        let loan = OURS.try_with(Cell::take).ok().flatten().unwrap_or_else(|| {
            Loan(UNUSED.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default())
        });
        let result = work(&loan.0);
        let _ = OURS.try_with(|ours| ours.set(Some(loan)));
        result
    }
}

/// Loom's atomics can't outlive an execution, so each of its threads has a signal of its own.
#[cfg(loom)]
mod kept {
    use std::sync::Arc;

    use super::Signal;

    loom::thread_local!(static OURS: Arc<Signal> = Arc::default());

    pub fn with<R>(work: impl FnOnce(&Arc<Signal>) -> R) -> R {
        work(&OURS.with(Arc::clone))
    }
}
