//! What senders and receivers have in common: a FIFO, its waiters and the handle counts.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::{fmt, mem};

use super::flavor::Flavor;
use crate::sync::blocking::{Blocking, Failure, Wait};
use crate::sync::fifo::{Attempt, Check, Fifo, Role};
use crate::sync::shim::AtomicU64;

pub struct Handle<T, F: Flavor> {
    shared: Arc<Shared<F::Fifo<T>>>,
    local: <F::Fifo<T> as Fifo<T>>::Local,
    role: Role,
}

// SAFETY: every FIFO is `Send` and `Sync` when `T` is `Send`, and every `Local` is `Send`. The
// compiler can't see that for an unknown flavor.
#[allow(unsafe_code)]
unsafe impl<T: Send, F: Flavor> Send for Handle<T, F> {}

struct Shared<Q> {
    fifo: Q,
    blocking: Blocking,
    /// The live handles of each [`Role`].
    handles: [AtomicU64; 2],
}

impl<T, F: Flavor> Handle<T, F> {
    /// The first sender and the first receiver of a new channel.
    pub fn pair(fifo: F::Fifo<T>, blocking: Blocking) -> (Self, Self) {
        let shared = Arc::new(Shared { fifo, blocking, handles: [1, 1].map(AtomicU64::new) });
        (Self::new(Arc::clone(&shared), Role::Sender), Self::new(shared, Role::Receiver))
    }

    fn new(shared: Arc<Shared<F::Fifo<T>>>, role: Role) -> Self {
        Self { local: shared.fifo.attach(), shared, role }
    }

    #[inline(always)]
    pub fn fifo(&self) -> &F::Fifo<T> {
        &self.shared.fifo
    }

    /// A failure leaves the item in `item`.
    #[inline(always)]
    pub fn send(&self, item: &mut Option<T>, wait: Wait) -> Result<(), Failure> {
        self.transfer(Role::Sender, item, wait)
    }

    #[inline(always)]
    pub fn receive(&self, item: &mut Option<T>, wait: Wait) -> Result<(), Failure> {
        self.transfer(Role::Receiver, item, wait)
    }

    /// One push or pop, with no notify.
    #[inline(always)]
    fn attempt(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        match role {
            Role::Sender => self.fifo().push(&self.local, item, check),
            Role::Receiver => self.fifo().pop(&self.local, item, check),
        }
    }

    #[inline(always)]
    fn transfer(&self, role: Role, item: &mut Option<T>, wait: Wait) -> Result<(), Failure> {
        let blocking = &self.shared.blocking;
        wait.count_items(1);
        if let Err(refusal) = self.attempt(role, item, wait.first_check()) {
            // Only this copy needs an address, so without a refusal the item stays in registers.
            let mut waiting = None;
            mem::swap(item, &mut waiting);
            let result = blocking
                .retry(role, wait, refusal, &mut |check| self.attempt(role, &mut waiting, check));
            mem::swap(item, &mut waiting);
            result?;
        }
        blocking.waiters(role.other()).notify(1);
        Ok(())
    }

    /// Waits for the first item. `limit` is not zero.
    pub fn receive_many(&self, items: &mut Vec<T>, limit: usize) -> Result<usize, Failure> {
        // This may panic, so it comes before we can have taken an item or a wake-up.
        items.reserve(1);
        let (blocking, before) = (&self.shared.blocking, items.len());
        let mut attempt = |check| self.fifo().pop_many(&self.local, items, limit, check);
        attempt(Check::Quick).or_else(|refusal| {
            blocking.retry(Role::Receiver, Wait::Forever, refusal, &mut attempt)
        })?;
        let count = items.len() - before;
        blocking.waiters(Role::Sender).notify(count);
        Wait::Forever.count_items(count);
        Ok(count)
    }

    pub fn close(&self) -> bool {
        let closed_now = self.fifo().close();
        // An earlier closer may be suspended before its wake calls, so we make them too.
        self.shared.blocking.wake_everyone();
        closed_now
    }

    pub fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("len", &self.fifo().len())
            .field("capacity", &self.fifo().capacity())
            .field("closed", &self.fifo().is_closed())
            .finish()
    }

    /// Drops every item of a closed channel. Then it passes on the first panic of a destructor,
    /// unless this thread is unwinding already: a second panic would abort the process.
    fn drop_items(&self) {
        // The payloads are kept until the end, since dropping one could panic too.
        let (mut item, mut panics) = (None, Vec::new());
        while self.receive(&mut item, Wait::Never).is_ok() {
            panics.extend(panic::catch_unwind(AssertUnwindSafe(|| drop(item.take()))).err());
        }
        if let Some(first) = panics.into_iter().next().filter(|_| !std::thread::panicking()) {
            panic::resume_unwind(first);
        }
    }
}

impl<T, F: Flavor> Clone for Handle<T, F> {
    fn clone(&self) -> Self {
        let clone = Self::new(Arc::clone(&self.shared), self.role);
        // Ordering: `self` keeps the count above zero, as in `Arc`.
        self.shared.handles[self.role as usize].fetch_add(1, Relaxed);
        clone
    }
}

impl<T, F: Flavor> Drop for Handle<T, F> {
    fn drop(&mut self) {
        // Ordering: each handle releases its work and the last one acquires it, so a thread that is
        // told "disconnected" sees all that the other side did.
        if self.shared.handles[self.role as usize].fetch_sub(1, AcqRel) == 1 {
            self.close();
            if let Role::Receiver = self.role {
                return self.drop_items();
            }
        }
        self.fifo().detach(&self.local);
    }
}
