//! The arms of a select, and [`Selector`]. The macros are a thin layer on the same functions.

use std::fmt;
use std::sync::mpsc::{RecvError, SendError};
use std::time::{Duration, Instant};

pub use super::choose::Order;
use super::choose::choose;
use super::flavor::Flavor;
use super::handle::Handle;
use super::receiver::Receiver;
use super::sender::Sender;
use super::transfer::{Steps, Transfer};
use crate::sync::fifo::{Attempt, Check};
pub use crate::sync::wait::blocking::Wait;
use crate::sync::wait::blocking::WaitingEnd;
use crate::sync::wait::signal::Waiter;

/// A transfer, and what to do if it is the one that ends.
pub trait Arm<R>: Steps {
    fn finish(&mut self) -> R;
}

struct WithHandler<'a, T, F: Flavor, C> {
    transfer: Transfer<T, F, &'a Handle<T, F>>,
    handler: Option<C>,
}

/// An arm that receives.
#[inline]
pub fn recv<T, F: Flavor, R>(
    receiver: &Receiver<T, F>,
    then: impl FnOnce(Result<T, RecvError>) -> R,
) -> impl Arm<R> {
    let handler = move |item: Option<T>| then(item.ok_or(RecvError));
    WithHandler { transfer: Transfer::new(&receiver.0, None), handler: Some(handler) }
}

/// An arm that sends.
#[inline]
pub fn send<T, F: Flavor, R>(
    sender: &Sender<T, F>,
    item: T,
    then: impl FnOnce(Result<(), SendError<T>>) -> R,
) -> impl Arm<R> {
    let handler = move |left: Option<T>| then(left.map(SendError).map_or(Ok(()), Err));
    WithHandler { transfer: Transfer::new(&sender.0, Some(item)), handler: Some(handler) }
}

/// Waits for one arm, and returns what its handler does. `None` means that the time ran out.
#[inline]
pub fn run<R>(arms: &mut [&mut (dyn Arm<R> + '_)], wait: Wait, order: Order) -> Option<R> {
    wait.count_items(1);
    let chosen = choose(arms, wait, order, None)?;
    Some(arms[chosen].finish())
}

impl<T, F: Flavor, R, C: FnOnce(Option<T>) -> R> Arm<R> for WithHandler<'_, T, F, C> {
    fn finish(&mut self) -> R {
        self.handler.take().expect("an arm ends once")(self.transfer.item.take())
    }
}

impl<T, F: Flavor, C> Steps for WithHandler<'_, T, F, C> {
    fn attempt(&mut self, check: Check) -> Attempt {
        self.transfer.attempt(check)
    }

    fn register(&mut self, waiter: Waiter) -> bool {
        self.transfer.register(waiter)
    }

    fn unregister(&mut self) -> bool {
        self.transfer.unregister()
    }

    fn cancel(&mut self) -> bool {
        self.transfer.cancel()
    }

    fn own_end(&self) -> &WaitingEnd {
        self.transfer.own_end()
    }

    fn other_end(&self) -> &WaitingEnd {
        self.transfer.other_end()
    }

    fn polled_capacity(&self) -> Option<usize> {
        self.transfer.polled_capacity()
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
pub struct Selector<'a, R>(Vec<Box<dyn Arm<R> + 'a>>);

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
        self.0.push(Box::new(recv(receiver, handler)));
        self
    }

    /// Adds an arm that sends. If it is not the one that runs, `item` is dropped.
    pub fn send<T, F: Flavor>(
        mut self,
        sender: &'a Sender<T, F>,
        item: T,
        handler: impl FnOnce(Result<(), SendError<T>>) -> R + 'a,
    ) -> Self {
        self.0.push(Box::new(send(sender, item, handler)));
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
        run(&mut Vec::from_iter(self.0.iter_mut().map(Box::as_mut)), wait, Order::Shuffled)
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
