//! Takes a task through one `poll`. It reads no clock, and never sleeps or yields the thread.

use std::task::{Poll, Waker};

use super::policy;
use super::waiter::{Caller, Waiter};
use super::wakers::Exclusivity;
use crate::sync::attempt::Refusal::{Closed, HalfFinished, LostRace, Promised, WouldBlock};
use crate::sync::attempt::{Check, Refusal};

/// How often one poll looks at a half-finished operation. A running thread ends it in less time.
const LOOKS: u32 = if cfg!(loom) { 1 } else { 8 };

/// It is ready once the operation has ended. `first` is the refusal of an attempt that this poll has
/// made already.
///
/// It gives `Pending` if it has just seen that the operation can't go on, or if
/// another thread is in mid-operation.
#[inline(always)]
pub fn poll(
    waiter: &mut Waiter<'_>,
    waker: &Waker,
    exclusivity: Exclusivity,
    first: Option<Refusal>,
) -> Poll<()> {
    let mut outcome = match first {
        Some(refusal) => Err(refusal),
        None if waiter.keep_place(waker) => return pending(waiter, waker),
        None => waiter.unregister().or_else(|_| waiter.attempt(Check::InTask)),
    };
    let mut looks = 0;
    loop {
        match outcome {
            Ok(()) | Err(Closed) => return Poll::Ready(()),
            Err(WouldBlock) => {
                if waiter.register(Caller::Task(waker.clone(), exclusivity)) {
                    if waiter.put_off_watching() {
                        waker.wake_by_ref();
                        return Poll::Pending;
                    }
                    return pending(waiter, waker);
                }
            }
            Err(Promised(_)) => unreachable!("a task asks for an item instead"),
            Err(LostRace) => policy::pause_for_a_batch(waiter.end.lists.capacity),
            Err(HalfFinished) if looks < LOOKS => {
                looks += 1;
                policy::pause_for_a_batch(waiter.end.lists.capacity);
            }
            Err(HalfFinished) => {
                // No notify says when that operation has ended.
                waker.wake_by_ref();
                return Poll::Pending;
            }
        }
        outcome = waiter.attempt(Check::InTask);
    }
}

/// The last step of a poll whose task is registered, and has to wait.
#[inline]
fn pending(waiter: &mut Waiter<'_>, waker: &Waker) -> Poll<()> {
    if waiter.watch_or_join_the_stalled(waker) {
        // The executor runs its other tasks first, so those that were woken get their chance.
        waker.wake_by_ref();
    }
    waiter.end.fifo.timer().inspect(|timer| timer.set_alarm());
    Poll::Pending
}
