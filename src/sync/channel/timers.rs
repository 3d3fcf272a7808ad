//! Receivers that the clock sends to.

use std::time::{Duration, Instant};

use super::receiver::Receiver;
use super::shared::Handle;
use crate::sync::fifo::{Kind, Timer};
use crate::sync::shim::now;

/// A receiver that gets one item once `duration` has passed: the time at which it was due.
///
/// Like the other timers, it holds one item and never disconnects. A thread or a [`select!`](super::select!)
/// waits for it with no help. A task is woken by one thread, which serves all the timers of the process.
///
/// ```
/// use lockfree_games::sync::channel::{self, after, select};
/// use std::time::Duration;
///
/// let (_sender, jobs) = channel::unbounded::<u8>();
/// let time_is_up = after(Duration::from_millis(10));
/// loop {
///     select! {
///         recv(jobs) -> job => println!("{job:?}"),
///         recv(time_is_up) -> _ => break,
///     }
/// }
/// ```
#[must_use]
pub fn after(duration: Duration) -> Receiver<Instant> {
    timer(now().checked_add(duration), None)
}

/// A receiver that gets one item, `when`, at that time. See [`after`].
///
/// ```
/// let when = std::time::Instant::now();
/// assert_eq!(lockfree_games::sync::channel::at(when).recv(), Ok(when));
/// ```
#[must_use]
pub fn at(when: Instant) -> Receiver<Instant> {
    timer(Some(when), None)
}

/// A receiver that gets an item every `period`: the time at which that item was due. See [`after`].
///
/// Ticks don't pile up. If a receiver comes late, the next period starts then.
///
/// ```
/// use std::time::Duration;
///
/// let period = Duration::from_millis(2);
/// let ticks = Vec::from_iter(lockfree_games::sync::channel::tick(period).iter().take(2));
/// assert!(ticks[1] - ticks[0] >= period);
/// ```
#[must_use]
pub fn tick(period: Duration) -> Receiver<Instant> {
    timer(now().checked_add(period), Some(period))
}

/// A receiver that gets no item and never disconnects. It switches off an arm of a
/// [`select!`](super::select!).
///
/// It allocates, so make it outside a hot loop.
///
/// ```
/// use lockfree_games::sync::channel::{Receiver, never, select};
///
/// let optional: Option<Receiver<u8>> = None;
/// select! {
///     recv(optional.as_ref().unwrap_or(&never())) -> _ => unreachable!(),
///     default => {}
/// }
/// ```
#[must_use]
pub fn never<T>() -> Receiver<T> {
    let kind = Kind::Timer(Timer::new(None, None), |_| unreachable!("it is never due"));
    Receiver(Handle::receiver_alone(kind, false))
}

fn timer(due: Option<Instant>, period: Option<Duration>) -> Receiver<Instant> {
    Receiver(Handle::receiver_alone(Kind::Timer(Timer::new(due, period), |due| due), false))
}
