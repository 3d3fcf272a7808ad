//! Timers: receivers whose items become available at set times.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::receiver::Receiver;
use super::shared::{Handle, Shared};
use crate::sync::attempt::Role;
use crate::sync::fifo::{Fifo, Kind};
use crate::sync::shim::now;
use crate::sync::wait::{Timer, WaitLists};

/// Creates a timer that delivers one item after `duration`. The item is the time at which it was
/// due.
///
/// A timer is a receiver with no real sender. It holds at most one item, and it disconnects only if
/// you call [`close`](Receiver::close).
///
/// A thread or a [`select!`](super::select!) waits for a timer by a timed sleep, and needs no other
/// thread. A task is woken by one background thread, which serves all the timers of the process. A
/// task's wait may allocate, and its poll panics if the background thread can't be started.
///
/// Before a `fork`, the background thread wakes every task that awaits a timer. The child process
/// starts its own background thread when one of its tasks next waits for a timer.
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

/// Creates a timer that delivers one item at the time `when`. The item is `when` itself. [`after`]
/// describes how timers work.
///
/// ```
/// let when = std::time::Instant::now();
/// assert_eq!(lockfree_games::sync::channel::at(when).recv(), Ok(when));
/// ```
#[must_use]
pub fn at(when: Instant) -> Receiver<Instant> {
    timer(Some(when), None)
}

/// Creates a timer that delivers one item per `period`. Each item is the time at which it was due,
/// and goes to one receiver. [`after`] describes how timers work.
///
/// Missed ticks don't accumulate. If a receiver takes a tick late, the next period starts at that
/// moment. A thread, task or select that was already waiting when the tick became due doesn't count
/// as late, unless it needs a whole period to wake up.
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

/// Creates a receiver that never gets an item, and disconnects only if you call
/// [`close`](Receiver::close). Use it to disable an arm of a [`select!`](super::select!).
///
/// This function allocates, so call it outside a hot loop.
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
    let shared = share(Timer::new(None, None, None), |_| unreachable!("it is never due"));
    Receiver(Handle::new(Arc::new(shared), Role::Receiver))
}

fn timer(due: Option<Instant>, period: Option<Duration>) -> Receiver<Instant> {
    let shared = Arc::new_cyclic(|channel: &Weak<Shared<Kind<Instant>>>| {
        share(Timer::new(due, period, Some(channel.clone())), |due| due)
    });
    Receiver(Handle::new(shared, Role::Receiver))
}

/// `Shared::new` counts one sender. A timer never creates or drops that sender, so the count never
/// reaches zero.
fn share<T>(timer: Timer, make_item: fn(Instant) -> T) -> Shared<Kind<T>> {
    let kind = Kind::Timer(timer, make_item);
    let lists = WaitLists::new(kind.capacity(), false);
    Shared::new(kind, lists)
}
