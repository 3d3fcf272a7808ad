//! Runs a future in a thread of the model.

use std::panic::Location;
use std::pin::pin;
use std::sync::atomic::Ordering::AcqRel;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use crate::runtime::blocking::{Call, Effect};
use crate::runtime::bound::Spurious;
use crate::runtime::handle::Handle;
use crate::runtime::leaks::{Kind, MustDrop};
use crate::runtime::with;
use crate::steps::{Action, Verb};
use crate::sync::opaque_debug;

/// A waker that is never dropped is a leak, as on loom.
struct Task {
    token: Call,
    thread: usize,
    _must_drop: MustDrop,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // The place of the call is lost in the waker's table of functions. Only its callers tell it.
        let call = Call { site: Location::caller(), ..self.token };
        call.give_token();
        call.record(Action::Call(Verb::WakeTask(self.thread)));
    }
}

/// Polls `future` until it is ready, and sleeps in between. One poll may come with no wake-up.
#[track_caller]
pub fn block_on<F: Future>(future: F) -> F::Output {
    let site = Location::caller();
    let token = Call { id: with(|execution| execution.new_object(0)), site };
    let (thread, _must_drop) =
        (with(|execution| execution.current), MustDrop::new(Kind::Arc, site));
    let waker = Waker::from(Arc::new(Task { token, thread, _must_drop }));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => token.take_token(Spurious::Notification),
        }
    }
}

/// Holds one waker. Each call is one step, which acquires and releases.
pub struct AtomicWaker {
    handle: Handle,
    /// The lock is never contended. It only makes the type `Sync`.
    waker: Mutex<Option<Waker>>,
}

opaque_debug!(AtomicWaker);

impl Default for AtomicWaker {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

#[allow(missing_docs, reason = "they are as in loom")]
impl AtomicWaker {
    #[track_caller]
    pub fn new() -> Self {
        Self { handle: Handle::new(), waker: Mutex::new(None) }
    }

    #[track_caller]
    pub fn register(&self, waker: Waker) {
        self.replace(Some(waker));
    }

    #[track_caller]
    pub fn register_by_ref(&self, waker: &Waker) {
        self.register(waker.clone());
    }

    #[track_caller]
    pub fn wake(&self) {
        if let Some(waker) = self.take_waker() {
            waker.wake();
        }
    }

    #[track_caller]
    pub fn take_waker(&self) -> Option<Waker> {
        self.replace(None)
    }

    #[track_caller]
    fn replace(&self, waker: Option<Waker>) -> Option<Waker> {
        let (site, state) = (Location::caller(), u64::from(waker.is_some()));
        let call = Call { id: self.handle.id(site), site };
        let before = call.step(&|_| Effect::write(state, AcqRel));
        call.record(Action::Call(match (state, before) {
            (0, 0) => Verb::FindNoWaker,
            (0, _) => Verb::TakeWaker,
            _ => Verb::KeepWaker,
        }));
        std::mem::replace(&mut self.waker.lock().unwrap_or_else(PoisonError::into_inner), waker)
    }
}
