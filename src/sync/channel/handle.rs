//! What senders and receivers have in common: a FIFO, its waiters and the handle counts.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::{fmt, thread};

use super::flavor::Flavor;
use crate::sync::fifo::rendezvous::Rendezvous;
use crate::sync::fifo::{Attempt, Check, Fifo, Role};
use crate::sync::panics;
use crate::sync::shim::AtomicU64;
use crate::sync::wait::blocking::{Blocking, Failure, Wait};

pub struct Handle<T, F: Flavor> {
    shared: Arc<Shared<F::Fifo<T>>>,
    local: <F::Fifo<T> as Fifo<T>>::Local,
    pub role: Role,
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
    pub fn pair(fifo: F::Fifo<T>, blocking: fn(usize) -> Blocking) -> (Self, Self) {
        let receiver = Self::receiver_alone(fifo, blocking);
        (Self::new(Arc::clone(&receiver.shared), Role::Sender), receiver)
    }

    /// The receiver of a new channel whose first sender is counted, but not yet made.
    pub fn receiver_alone(fifo: F::Fifo<T>, blocking: fn(usize) -> Blocking) -> Self {
        let (blocking, handles) = (blocking(fifo.capacity()), [1, 1].map(AtomicU64::new));
        Self::new(Arc::new(Shared { fifo, blocking, handles }), Role::Receiver)
    }

    fn new(shared: Arc<Shared<F::Fifo<T>>>, role: Role) -> Self {
        Self { local: shared.fifo.attach(), shared, role }
    }

    #[inline(always)]
    pub fn fifo(&self) -> &F::Fifo<T> {
        &self.shared.fifo
    }

    #[inline(always)]
    pub fn blocking(&self) -> &Blocking {
        &self.shared.blocking
    }

    pub fn rendezvous(&self) -> Option<&Rendezvous<T>> {
        F::rendezvous(self.fifo())
    }

    pub fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// One push or pop, which the caller follows with a notify. It passes this handle's role, so
    /// that the compiler can leave out the other.
    #[inline(always)]
    pub fn attempt(&self, role: Role, item: &mut Option<T>, check: Check) -> Attempt {
        match role {
            Role::Sender => self.fifo().push(&self.local, item, check),
            Role::Receiver => self.fifo().pop(&self.local, item, check),
        }
    }

    pub fn attempt_many(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Attempt {
        self.fifo().pop_many(&self.local, items, limit, check)
    }

    pub fn attempt_by_force(&self, item: &mut Option<T>) -> Attempt {
        self.fifo().force_push(&self.local, item)
    }

    /// Repeats `attempt` until it is sure of its answer, without waiting for room or for an item.
    pub fn try_now(&self, attempt: &mut dyn FnMut(Check) -> Attempt) -> Result<(), Failure> {
        attempt(Check::Exact)
            .or_else(|refusal| self.blocking().retry(self.role, Wait::Never, refusal, attempt))
    }

    pub fn close(&self) -> bool {
        let closed_now = self.fifo().close();
        // An earlier closer may be suspended before its wake calls, so we make them too.
        self.blocking().wake_everyone();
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
        let (mut item, mut first_panic) = (None, None);
        while self.try_now(&mut |check| self.attempt(Role::Receiver, &mut item, check)).is_ok() {
            if first_panic.is_none() && !thread::panicking() {
                first_panic = panic::catch_unwind(AssertUnwindSafe(|| drop(item.take()))).err();
            } else {
                panics::contain(|| drop(item.take()));
            }
        }
        if let Some(payload) = first_panic {
            panic::resume_unwind(payload);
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
            if self.role == Role::Receiver {
                self.drop_items();
            }
        }
        self.fifo().detach(&self.local);
    }
}
