//! The arms of a select, and [`Selector`]. The macros are a thin layer on the same code.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{RecvError, SendError};
use std::time::{Duration, Instant};

use super::flavor::Flavor;
use super::receiver::Receiver;
use super::sender::Sender;
use super::shared::Handle;
use super::transfer::{Move, Transfer};
use crate::sync::shim::per_thread;
use crate::sync::wait::Waiter;
use crate::sync::wait::thread::{Failure, block};
pub use crate::sync::wait::thread::{Order, Wait};

/// What one arm of the macro keeps. It borrows nothing, so the arm's body may move the channel.
pub struct Arm<T>(Transfer<T>);

impl<T> Default for Arm<T> {
    #[inline]
    fn default() -> Self {
        Self(Transfer::default())
    }
}

#[allow(missing_docs)]
impl<T> Arm<T> {
    #[inline]
    pub fn recv<'a, F: Flavor>(&'a mut self, on: &'a Receiver<T, F>) -> Waiter<'a, Move<'a, T, F>> {
        self.0.on(&on.0)
    }

    #[inline]
    pub fn send<'a, F: Flavor>(
        &'a mut self,
        on: &'a Sender<T, F>,
        item: T,
    ) -> Waiter<'a, Move<'a, T, F>> {
        self.0.item = Some(item);
        self.0.on(&on.0)
    }

    #[inline]
    pub fn has_won(&mut self) -> bool {
        if !self.0.progress.has_ended() {
            self.0.item = None;
        }
        self.0.progress.has_ended()
    }

    #[inline]
    pub fn received(&mut self) -> Result<T, RecvError> {
        self.0.item.take().ok_or(RecvError)
    }

    #[inline]
    pub fn sent(&mut self) -> Result<(), SendError<T>> {
        self.0.item.take().map(SendError).map_or(Ok(()), Err)
    }
}

/// Waits until one arm has ended, or the time has run out.
pub fn run(arms: &mut [&mut Waiter<'_>], order: Order, wait: Wait) {
    wait.count_items(1);
    if order == Order::Any {
        // A random start would not do: it favours an arm that follows others that aren't ready.
        shuffle(arms);
    }
    let none_was_ready = block(arms, order, wait, None) == Err(Failure::NotReady);
    // One arm may have become ready behind us while another stopped being so ahead of us. A call
    // that waits has made a second pass anyway.
    if none_was_ready && matches!(wait, Wait::Never) && arms.len() > 1 {
        let _ = block(arms, order, wait, None);
    }
}

/// The generator is our own, so that a program that seeds fastrand's gets its usual numbers.
fn shuffle(arms: &mut [&mut Waiter<'_>]) {
    per_thread!(static SEED: Cell<u64> = Cell::new(0));
    SEED.with(|seed| {
        // Each execution of a model must make the same choices.
        if seed.get() == 0 && !cfg!(loom) {
            seed.set(RandomState::new().hash_one(()));
        }
        let mut generator = fastrand::Rng::with_seed(seed.get());
        generator.shuffle(arms);
        seed.set(generator.get_seed());
    });
}

/// An arm of a [`Selector`], whatever its item and its channel.
trait AnyArm<R> {
    fn waiter(&mut self) -> Box<Waiter<'_>>;

    /// Runs the handler, if this is the arm that has won.
    fn finish(self: Box<Self>) -> Option<R>;
}

struct WithHandler<'a, T, F: Flavor, H> {
    handle: &'a Handle<T, F>,
    arm: Arm<T>,
    handler: H,
}

impl<T, F: Flavor, R, H: FnOnce(&mut Arm<T>) -> R> AnyArm<R> for WithHandler<'_, T, F, H> {
    fn waiter(&mut self) -> Box<Waiter<'_>> {
        Box::new(self.arm.0.on(self.handle))
    }

    fn finish(mut self: Box<Self>) -> Option<R> {
        if self.arm.has_won() { Some((self.handler)(&mut self.arm)) } else { None }
    }
}

/// A [`select!`](super::select!) over a list whose length is known only at run time.
///
/// Each arm has a handler. Exactly one of them runs, and the wait returns its result. Ready arms get
/// equal turns, and a disconnected channel counts as ready. It allocates for each arm.
///
/// ```
/// use lockfree_games::sync::channel::{self, Selector};
///
/// let (senders, receivers): (Vec<_>, Vec<_>) = (0..5).map(|_| channel::bounded(1)).unzip();
/// senders[3].send("ready").unwrap();
///
/// let mut selector = Selector::new();
/// for (index, receiver) in receivers.iter().enumerate() {
///     selector = selector.recv(receiver, move |item| (index, item));
/// }
/// assert_eq!(selector.wait(), (3, Ok("ready")));
/// ```
#[must_use = "a selector does nothing until it waits"]
pub struct Selector<'a, R>(Vec<Box<dyn AnyArm<R> + 'a>>);

impl<'a, R: 'a> Selector<'a, R> {
    /// A selector with no arms.
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds an arm that receives.
    pub fn recv<T, F: Flavor>(
        mut self,
        receiver: &'a Receiver<T, F>,
        handler: impl FnOnce(Result<T, RecvError>) -> R + 'a,
    ) -> Self {
        let handler = |arm: &mut Arm<T>| handler(arm.received());
        self.0.push(Box::new(WithHandler { handle: &receiver.0, arm: Arm::default(), handler }));
        self
    }

    /// Adds an arm that sends. If it is not the one that runs, `item` is dropped.
    pub fn send<T, F: Flavor>(
        mut self,
        sender: &'a Sender<T, F>,
        item: T,
        handler: impl FnOnce(Result<(), SendError<T>>) -> R + 'a,
    ) -> Self {
        let handler = |arm: &mut Arm<T>| handler(arm.sent());
        let mut entry = Box::new(WithHandler { handle: &sender.0, arm: Arm::default(), handler });
        entry.arm.0.item = Some(item);
        self.0.push(entry);
        self
    }

    /// Waits until one arm is ready, and runs it.
    ///
    /// # Panics
    /// If there are no arms, since it would wait for ever.
    #[track_caller]
    pub fn wait(self) -> R {
        assert!(!self.0.is_empty(), "a selector with no arms would wait for ever");
        self.run(Wait::Forever).expect("only a deadline ends a select without an arm")
    }

    /// Like [`wait`](Self::wait), but gives `None` once `timeout` has passed. An arm that is ready
    /// now runs even if the timeout is zero.
    pub fn wait_timeout(self, timeout: Duration) -> Option<R> {
        self.run(Wait::For(timeout))
    }

    /// Like [`wait`](Self::wait), but gives `None` once `deadline` has passed.
    pub fn wait_deadline(self, deadline: Instant) -> Option<R> {
        self.run(Wait::Until(deadline))
    }

    fn run(mut self, wait: Wait) -> Option<R> {
        let mut waiters = Vec::from_iter(self.0.iter_mut().map(|arm| arm.waiter()));
        run(&mut Vec::from_iter(waiters.iter_mut().map(Box::as_mut)), Order::Any, wait);
        drop(waiters);
        self.0.into_iter().find_map(AnyArm::finish)
    }
}

impl<'a, R: 'a> Default for Selector<'a, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R> fmt::Debug for Selector<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Selector").field("arms", &self.0.len()).finish()
    }
}
