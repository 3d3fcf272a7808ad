//! The arms of a select, and [`Selector`]. The macros are a thin layer on the same code.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::mem::{self, ManuallyDrop};
use std::sync::mpsc::{RecvError, SendError};
use std::time::{Duration, Instant};

use super::flavor::Flavor;
use super::permit::{GetHold, Permit, WinningSend};
use super::receiver::Receiver;
use super::sender::Sender;
use super::shared::{Handle, MoveItem};
use super::transfer::Transfer;
use crate::sync::attempt::Role;
use crate::sync::shim::per_thread;
use crate::sync::wait::thread::{Failure, block};
pub use crate::sync::wait::thread::{Order, Wait};
use crate::sync::wait::{WaitState, Waiter};

/// The state of a `recv` arm. It borrows nothing, so the arm's body may move the channel.
pub struct RecvArm<T>(Transfer<T>);

/// The state of a `send` arm. Only the winning arm has a permit, and [`winner`](Self::winner) takes
/// it out. So this type needs no destructor. With a destructor, anything that the item borrows
/// would stay borrowed during the arm's body.
pub struct SendArm<T, F: Flavor> {
    state: WaitState,
    permit: ManuallyDrop<Option<Permit<T, F>>>,
}

/// Releases a send arm's permit if the select unwinds. This can happen after the arm has won,
/// because a temporary's destructor may panic.
pub struct PermitGuard<'a, T, F: Flavor>(&'a mut SendArm<T, F>);

#[allow(missing_docs)]
impl<T, F: Flavor> PermitGuard<'_, T, F> {
    #[inline]
    pub fn on<'a>(&'a mut self, sender: &'a Sender<T, F>) -> Waiter<'a, GetHold<'a, T, F>> {
        self.0.on(sender)
    }

    #[inline]
    pub fn dismiss(self) {
        mem::forget(self);
    }
}

impl<T, F: Flavor> Drop for PermitGuard<'_, T, F> {
    fn drop(&mut self) {
        self.0.permit.take();
    }
}

#[allow(missing_docs, clippy::missing_errors_doc, clippy::new_without_default)]
impl<T> RecvArm<T> {
    #[inline]
    pub fn new() -> Self {
        Self(Transfer::default())
    }

    #[inline]
    pub fn on<'a, F: Flavor>(
        &'a mut self,
        end: &'a Receiver<T, F>,
    ) -> Waiter<'a, MoveItem<'a, T, F>> {
        self.0.on(&end.0)
    }

    #[inline]
    pub fn has_won(&self) -> bool {
        self.0.state.has_ended()
    }

    /// A `recv` arm drops its own item, so it needs no separate guard.
    #[inline]
    pub fn guard(&mut self) -> &mut Self {
        self
    }

    #[inline]
    pub fn dismiss(&self) {}

    #[inline]
    pub fn winner(&mut self) -> &mut Self {
        self
    }

    #[inline]
    pub fn finish(&mut self) -> Result<T, RecvError> {
        self.0.received()
    }
}

#[allow(missing_docs, clippy::new_without_default)]
impl<T, F: Flavor> SendArm<T, F> {
    #[inline]
    pub fn new() -> Self {
        Self { state: WaitState::default(), permit: ManuallyDrop::new(None) }
    }

    #[inline]
    pub fn on<'a>(&'a mut self, Sender(handle): &'a Sender<T, F>) -> Waiter<'a, GetHold<'a, T, F>> {
        let operation = GetHold { handle, permit: &mut self.permit };
        Waiter { end: handle.end(Role::Sender), state: &mut self.state, operation }
    }

    #[inline]
    pub fn has_won(&self) -> bool {
        self.state.has_ended()
    }

    #[inline]
    pub fn guard(&mut self) -> PermitGuard<'_, T, F> {
        PermitGuard(self)
    }

    #[inline]
    pub fn winner(&mut self) -> WinningSend<T, F> {
        WinningSend::new(self.permit.take())
    }
}

/// Waits until one arm has ended, or the time has run out.
#[inline]
pub fn run(arms: &mut [&mut Waiter<'_>], order: Order, wait: Wait) {
    wait.count_items(Role::Receiver, 1);
    if order == Order::Any {
        // A random starting point is not enough: it favours an arm that comes after arms that
        // aren't ready.
        shuffle(arms);
    }
    let none_was_ready = block(arms, order, wait, None) == Err(Failure::NotReady);
    // During one pass, an arm that was already checked may become ready while a later arm stops
    // being ready. So check again. A call that waits has already made a second pass.
    if none_was_ready && matches!(wait, Wait::Never) && arms.len() > 1 {
        let _ = block(arms, order, wait, None);
    }
}

/// Uses a separate generator, so that a select doesn't change the numbers that a program gets from
/// fastrand's thread-local generator.
#[inline]
fn shuffle(arms: &mut [&mut Waiter<'_>]) {
    per_thread!(static SEED: Cell<u64> = Cell::new(0));
    let mut seed = SEED.with(Cell::get);
    // Each execution of a model must make the same choices.
    if seed == 0 && !cfg!(loom) {
        seed = RandomState::new().hash_one(());
    }
    let mut generator = fastrand::Rng::with_seed(seed);
    generator.shuffle(arms);
    SEED.with(|seed| seed.set(generator.get_seed()));
}

/// An arm of a [`Selector`], whatever its item and its channel.
trait AnyArm<R> {
    fn waiter(&mut self) -> Box<Waiter<'_>>;

    fn has_won(&self) -> bool;

    fn run_handler(self: Box<Self>) -> R;
}

/// An arm that receives, or that sends an item that it has from the start.
struct WithItem<'a, T, F: Flavor, H> {
    handle: &'a Handle<T, F>,
    transfer: Transfer<T>,
    handler: H,
}

impl<T, F: Flavor, R, H: FnOnce(&mut Transfer<T>) -> R> AnyArm<R> for WithItem<'_, T, F, H> {
    fn waiter(&mut self) -> Box<Waiter<'_>> {
        Box::new(self.transfer.on(self.handle))
    }

    fn has_won(&self) -> bool {
        self.transfer.state.has_ended()
    }

    fn run_handler(mut self: Box<Self>) -> R {
        (self.handler)(&mut self.transfer)
    }
}

/// An arm whose handler makes its item, and sends it.
struct WithoutItem<'a, T, F: Flavor, H> {
    sender: &'a Sender<T, F>,
    arm: SendArm<T, F>,
    handler: H,
}

impl<T, F: Flavor, R, H: FnOnce(&mut SendArm<T, F>) -> R> AnyArm<R> for WithoutItem<'_, T, F, H> {
    fn waiter(&mut self) -> Box<Waiter<'_>> {
        Box::new(self.arm.on(self.sender))
    }

    fn has_won(&self) -> bool {
        self.arm.has_won()
    }

    fn run_handler(mut self: Box<Self>) -> R {
        (self.handler)(&mut self.arm)
    }
}

/// A [`select!`](super::select!) whose number of arms is known only at run time.
///
/// Each arm has a handler. When you wait on the selector, the handler of one ready arm runs, and
/// the wait returns that handler's result. If several arms are ready, each has the same chance. A
/// disconnected channel counts as ready. A selector allocates for each arm.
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
    /// Creates a selector with no arms.
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds an arm that receives an item, and passes the result to `handler`.
    pub fn recv<T, F: Flavor>(
        mut self,
        receiver: &'a Receiver<T, F>,
        handler: impl FnOnce(Result<T, RecvError>) -> R + 'a,
    ) -> Self {
        let handler = |transfer: &mut Transfer<T>| handler(transfer.received());
        let transfer = Transfer::default();
        self.0.push(Box::new(WithItem { handle: &receiver.0, transfer, handler }));
        self
    }

    /// Adds an arm that sends `item`, and passes the result to `handler`.
    ///
    /// The selector owns `item`, and drops it if another arm runs or the wait times out. To keep
    /// the item in those cases, use [`send_with`](Self::send_with).
    pub fn send<T, F: Flavor>(
        mut self,
        sender: &'a Sender<T, F>,
        item: T,
        handler: impl FnOnce(Result<(), SendError<T>>) -> R + 'a,
    ) -> Self {
        let handler = |transfer: &mut Transfer<T>| handler(transfer.sent());
        let mut arm =
            Box::new(WithItem { handle: &sender.0, transfer: Transfer::default(), handler });
        arm.transfer.item = Some(item);
        self.0.push(arm);
        self
    }

    /// Adds an arm that sends the item that `make` returns, and passes the result to `handler`.
    ///
    /// The selector calls `make` only if it chooses this arm. A `send` arm of
    /// [`select!`](super::select!) evaluates its item in the same way.
    ///
    /// ```
    /// use lockfree_games::sync::channel::{self, Selector};
    /// use std::time::Duration;
    ///
    /// let ((nobody_listens, _receiver), mut jobs) = (channel::bounded(0), vec!["job"]);
    /// let selector = Selector::new().send_with(&nobody_listens, || jobs.pop(), |sent| sent);
    /// assert_eq!(selector.wait_timeout(Duration::ZERO), None);
    /// assert_eq!(jobs, ["job"]);
    /// ```
    pub fn send_with<T, F: Flavor>(
        mut self,
        sender: &'a Sender<T, F>,
        make: impl FnOnce() -> T + 'a,
        handler: impl FnOnce(Result<(), SendError<T>>) -> R + 'a,
    ) -> Self {
        let handler = |arm: &mut SendArm<T, F>| {
            let mut winner = arm.winner();
            winner.put(make());
            handler(winner.finish())
        };
        self.0.push(Box::new(WithoutItem { sender, arm: SendArm::new(), handler }));
        self
    }

    /// Blocks the thread until an arm is ready, and returns the result of that arm's handler.
    ///
    /// # Panics
    /// If the selector has no arms, because it would wait for ever.
    #[track_caller]
    pub fn wait(self) -> R {
        assert!(!self.0.is_empty(), "a selector with no arms would wait for ever");
        self.run(Wait::Forever).expect("only a deadline ends a select without an arm")
    }

    /// Like [`wait`](Self::wait), but returns `None` if no arm is ready within `timeout`. An arm
    /// that is ready now runs even if the timeout is zero.
    pub fn wait_timeout(self, timeout: Duration) -> Option<R> {
        self.run(Wait::For(timeout))
    }

    /// Like [`wait`](Self::wait), but returns `None` if no arm is ready by `deadline`.
    pub fn wait_deadline(self, deadline: Instant) -> Option<R> {
        self.run(Wait::Until(deadline))
    }

    fn run(mut self, wait: Wait) -> Option<R> {
        let mut waiters = Vec::from_iter(self.0.iter_mut().map(|arm| arm.waiter()));
        run(&mut Vec::from_iter(waiters.iter_mut().map(Box::as_mut)), Order::Any, wait);
        drop(waiters);
        let winner = self.0.iter().position(|arm| arm.has_won())?;
        Some(self.0.swap_remove(winner).run_handler())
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
