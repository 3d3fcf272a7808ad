//! Blocks a thread until exactly one of its operations has ended. A send or a receive has one
//! operation, and a select has several. An operation *ends* when it succeeds or finds the FIFO
//! closed.
//!
//! [`block`] is a loop. The refusal of the latest attempt decides which method of [`Call`] runs
//! next, so the methods have no fixed order.
//!
//! | Refusal | Method | What the thread does before it tries again |
//! |---|---|---|
//! | `LostRace` | `give_way` | Pauses or yields, so that the winning thread can continue. |
//! | `WouldBlock` | `spin_and_yield` | Polls for a bounded time, as [`policy`] decides. |
//! | `WouldBlock` after polling | `sleep` | Sleeps until a notification or the deadline. |
//! | `HalfFinished` | `wait_for_slot` | Sleeps briefly, until the other thread has finished. |
//! | `Promised` | `wait_for_promise` | Cancels its other operations, and waits for the item. |
//!
//! While a sleeping thread [watches](Waiter::watch) the other end, it wakes every millisecond.
//!
//! Polling and then sleeping is called *two-phase waiting*, and most mutexes use it. Spinning is
//! cheaper for a short wait, and sleeping is cheaper for a long wait.
//!
//! # Why `wait_for_slot` uses timed sleeps
//!
//! In the fast ring, a sender reserves a slot, fills it, and then checks for sleeping receivers.
//! There is no fence between the last two steps, so this can happen:
//!
//! 1. The sender reserves the slot, and finds no sleeping receiver. This load can take effect
//!    before the stores that fill the slot.
//! 2. A receiver registers to sleep. It sees that the slot is reserved but not yet filled.
//! 3. The receiver can't wait for a notification, because the sender has already checked. It also
//!    can't spin until the slot is filled. If it is a real-time thread on the sender's core, the
//!    sender would never run again.
//! 4. So the receiver sleeps for a short time, and tries again. It is not registered during this
//!    sleep, so notifications go to the other receivers.
//!
//! The unbounded list and the fast ring's tail lock also cause `HalfFinished` refusals.
//!
//! Checked by `loom-tests/channel` and `loom-tests/queue.rs`.

use std::mem;
use std::ops::BitOr;
use std::time::{Duration, Instant};

use super::TIME_TO_COME;
use super::lists::End;
use super::policy::{self, Polling};
use super::signal::Signal;
use super::waiter::{Caller, Operation, WaitState, Waiter, Watch};
use crate::sync::attempt::Refusal::{Closed, HalfFinished, LostRace, Promised, WouldBlock};
use crate::sync::attempt::{Attempt, Check, Refusal, Role};
use crate::sync::event_count::time_left;
use crate::sync::shim::{now, sleep};

/// Long enough for a running thread to finish with a slot.
const TIME_TO_FINISH: Duration = Duration::from_nanos(400);
/// The length of the first sleep in `wait_for_slot`. Each further sleep is twice as long, up to
/// `LONGEST_SLEEP`.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(4);

/// How long a call may wait for room, or for an item.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    /// Not at all, as in `try_send`.
    Never,
    /// For this long after the first refusal.
    For(Duration),
    /// Until this time.
    Until(Instant),
    /// With no time limit.
    Forever,
}

impl Wait {
    /// Returns how carefully the first attempt must check the FIFO.
    #[inline]
    pub fn first_check(self) -> Check {
        if matches!(self, Self::Never) { Check::Exact } else { Check::Quick }
    }

    /// Tells the policy about the items that a call with this wait is moving.
    #[inline]
    pub fn count_items(self, role: Role, items: usize) {
        if !matches!(self, Self::Never) {
            policy::count_items(role, items);
        }
    }

    /// Returns `None` if there is no deadline, or if the deadline is too far away to represent.
    fn deadline(self) -> Option<Instant> {
        match self {
            Self::For(timeout) => now().checked_add(timeout),
            Self::Until(deadline) => Some(deadline),
            Self::Never | Self::Forever => None,
        }
    }
}

/// Why a whole call did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// There was no room or no item for as long as the call could wait.
    NotReady,
    Closed,
}

/// Whether the order of a call's operations matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The first operation that is ready must win.
    Biased,
    /// Any operation that is ready may win.
    Any,
}

/// Retries the operations until one has ended or the time that `wait` allows has run out. It then
/// cancels the operations that have not ended. If the caller has a single operation and has already
/// attempted it, `first` is the refusal of that attempt.
///
/// With [`Wait::Never`], the call doesn't wait for room or for an item. It still retries after a
/// lost race, and waits for a half-finished operation. In these two cases the FIFO may be neither
/// full nor empty.
pub fn block(
    waiters: &mut [&mut Waiter<'_>],
    order: Order,
    wait: Wait,
    first: Option<Refusal>,
) -> Result<(), Failure> {
    let mut call = Call {
        waiters,
        order,
        wait,
        deadline: None,
        has_waited_enough: matches!(wait, Wait::Never),
        may_be_quick: first.is_some(),
        has_lost_a_race: false,
    };
    let mut outcome = match first {
        Some(refusal) => call.waiters[0].record(Err(refusal)),
        None => call.try_each(Check::Exact),
    };
    if outcome.is_ok() {
        return Ok(());
    }
    call.deadline = wait.deadline();
    let result = loop {
        outcome = match outcome {
            Ok(()) => break Ok(()),
            Err(Closed) => break Err(Failure::Closed),
            Err(LostRace) => call.give_way(),
            Err(Promised(_)) => call.wait_for_promise(),
            Err(WouldBlock) if call.has_waited_enough => {
                call.ends().for_each(|end| end.other().wake_one_more());
                break Err(Failure::NotReady);
            }
            Err(WouldBlock) => match call.spin_and_yield() {
                Err(WouldBlock) => call.sleep(),
                other => other,
            },
            Err(HalfFinished) => match call.wait_for_slot() {
                Err(HalfFinished) => {
                    // This thread may have used a notification for an item or a slot that it didn't
                    // take. Pass the notification on.
                    call.ends().for_each(|end| end.list().threads.notify_one());
                    break Err(Failure::NotReady);
                }
                other => other,
            },
        };
    };
    call.cancel();
    result
}

/// [`block`] for one operation.
#[inline]
pub fn block_on(
    end: End<'_>,
    wait: Wait,
    first: Option<Refusal>,
    operation: impl Operation,
) -> Result<(), Failure> {
    let mut waiter = Waiter { end, state: &mut WaitState::default(), operation };
    block(&mut [&mut waiter], Order::Any, wait, first)
}

/// The state of one blocking call whose first attempt was refused.
struct Call<'a, 'b, 'c> {
    waiters: &'a mut [&'b mut Waiter<'c>],
    order: Order,
    wait: Wait,
    deadline: Option<Instant>,
    has_waited_enough: bool,
    /// Whether [`Check::Quick`] is allowed. It is set once a pass has found no operation ready. A
    /// quick attempt doesn't notice a close. So a select that began with quick attempts would never
    /// choose a closed channel while another channel is ready.
    may_be_quick: bool,
    has_lost_a_race: bool,
}

impl<'c> Call<'_, '_, 'c> {
    /// Tries the operations in turn, and stops at the first that ends.
    #[inline]
    fn try_each(&mut self, check: Check) -> Attempt {
        let check = if self.may_be_quick { check } else { Check::Exact };
        let mut refusal = WouldBlock;
        for waiter in &mut *self.waiters {
            match waiter.attempt(check) {
                Err(WouldBlock) => {}
                Err(HalfFinished) if self.order == Order::Any => refusal = HalfFinished,
                // After a lost race this operation may still be ready, so a later operation must
                // not run in its place.
                other => return other,
            }
        }
        self.may_be_quick |= refusal == WouldBlock;
        Err(refusal)
    }

    fn give_way(&mut self) -> Attempt {
        let may_yield = mem::replace(&mut self.has_lost_a_race, true)
            && matches!(self.wait, Wait::Forever)
            && self.ends().any(|end| end.lists.polls);
        if may_yield {
            policy::give_way()
        } else {
            policy::pause_briefly()
        }
        // A call may fail with `NotReady` only after an exact check.
        self.try_each(if self.has_waited_enough { Check::Exact } else { Check::Quick })
    }

    fn spin_and_yield(&mut self) -> Attempt {
        let mut outcome = Err(WouldBlock);
        // A rendezvous is not polled here. A polling thread leaves no offer, so two polling threads
        // would never find each other.
        if !self.time_is_up()
            && let Some(polling) = self.polling().filter(|polling| polling.capacity > 0)
        {
            polling.until(|| {
                outcome = self.try_each(Check::Quick);
                while outcome == Err(LostRace) {
                    outcome = self.give_way();
                }
                outcome != Err(WouldBlock)
            });
        }
        outcome
    }

    /// Registers the thread as a waiter, and sleeps unless an operation can now proceed.
    fn sleep(&mut self) -> Attempt {
        self.has_waited_enough = self.time_is_up();
        policy::record_activity_on_core();
        let outcome = match self.waiters {
            [waiter] if waiter.end.lists.capacity > 0 => self.sleep_on_event_count(),
            _ if self.has_waited_enough => Some(self.try_each(Check::Exact)),
            _ => Signal::with(|signal| self.sleep_on_signal(signal)),
        };
        outcome.unwrap_or_else(|| self.try_each(Check::Exact))
    }

    /// The sleep of a thread that has one operation and leaves no offer. Returns the result of the
    /// last attempt before the sleep, or `None` if the caller must make a new attempt.
    fn sleep_on_event_count(&mut self) -> Option<Attempt> {
        let (end_of_sleep, waiter) = (self.end_of_sleep(), &mut *self.waiters[0]);
        let sleeper = waiter.end.list().threads.prepare_to_sleep();
        let last_look = waiter.attempt(Check::Exact);
        if last_look != Err(WouldBlock) || self.has_waited_enough {
            return Some(last_look);
        }
        let watch = waiter.watch();
        if watch == Watch::Stalled {
            // Permits hold all the room. The waiters in `WaitLists::stalled` are woken through
            // wakers, so this thread needs a signal, which has a waker.
            drop(sleeper);
            Signal::with(|signal| {
                if waiter.register(Caller::Thread(signal))
                    && waiter.join_the_stalled(&signal.waker())
                {
                    signal.sleep(time_left(end_of_sleep));
                }
                let _ = waiter.unregister();
            });
        } else {
            sleeper.sleep(time_to_sleep(end_of_sleep, watch == Watch::Again));
            waiter.end.fifo.timer().inspect(|timer| timer.record_end_of_wait());
        }
        None
    }

    /// The sleep of a select, or of a thread on a rendezvous. Two operations can never both end:
    /// the thread makes no attempt while any operation is registered, and the signal allows at most
    /// one offer to be completed.
    fn sleep_on_signal(&mut self, signal: &'static Signal) -> Option<Attempt> {
        if self.waiters.iter_mut().all(|waiter| waiter.register(Caller::Thread(signal))) {
            self.wait_for_signal(signal);
        }
        let mut chosen = None;
        for waiter in &mut *self.waiters {
            chosen = chosen.or(Some(waiter.unregister()).filter(|&end| end != Err(WouldBlock)));
        }
        chosen
    }

    /// Waits until the signal is set, an operation can proceed or the time runs out. The thread
    /// stays registered while it watches the other ends, so it keeps its place among the waiters.
    fn wait_for_signal(&mut self, signal: &'static Signal) {
        let (waker, end_of_sleep) = (signal.waker(), self.end_of_sleep());
        // The thread has left its offer on a rendezvous, so the other end can complete that offer
        // while the thread polls the signal.
        let mut polling = self.polling().filter(|polling| polling.capacity == 0);
        loop {
            let watches =
                self.waiters.iter_mut().map(|waiter| waiter.watch_or_join_the_stalled(&waker));
            let is_watching = watches.fold(false, BitOr::bitor);
            polling.take().inspect(|polling| polling.until(|| signal.is_set()));
            signal.sleep(time_to_sleep(end_of_sleep, is_watching));
            let is_over = || signal.is_set() || time_left(end_of_sleep) == Some(Duration::ZERO);
            // The notification for an item or for room may have gone to a future instead of this
            // thread, so check the FIFOs too.
            if !is_watching || is_over() || !self.ends().all(End::would_block) {
                return;
            }
        }
    }

    /// Waits for the item that a send arm has promised. The item's expression may take any time, so
    /// the thread first cancels its other operations, which passes on their wake-ups.
    fn wait_for_promise(&mut self) -> Attempt {
        self.cancel();
        let taken = self.waiters.iter_mut().find_map(|waiter| waiter.take_promised_item());
        taken.expect("one operation has the promise")
    }

    fn cancel(&mut self) {
        let waiting = self.waiters.iter_mut().filter(|waiter| waiter.state.is_waiting());
        waiting.for_each(|waiter| waiter.cancel());
    }

    /// Waits until another thread has finished its operation. Returns `HalfFinished` only after the
    /// deadline.
    fn wait_for_slot(&mut self) -> Attempt {
        // The other thread is probably running, and needs only a few more instructions.
        policy::pause(TIME_TO_FINISH);
        let (mut outcome, mut next_sleep) = (self.try_each(Check::Exact), SHORTEST_SLEEP);
        while outcome == Err(HalfFinished) && !self.time_is_up() {
            sleep(time_left(self.deadline).map_or(next_sleep, |left| left.min(next_sleep)));
            next_sleep = (next_sleep * 2).min(LONGEST_SLEEP);
            outcome = self.try_each(Check::Exact);
        }
        outcome
    }

    /// Returns the earliest of the deadline and the timers' due times.
    fn end_of_sleep(&self) -> Option<Instant> {
        self.ends().filter_map(|end| end.fifo.timer()?.due()).chain(self.deadline).min()
    }

    /// Returns the polling parameters of the smallest FIFO that allows polling, or `None` if no
    /// FIFO allows it.
    fn polling(&self) -> Option<Polling<'c>> {
        let end = self.ends().filter(|end| end.lists.polls).min_by_key(|end| end.lists.capacity)?;
        Some(Polling {
            role: end.role,
            capacity: end.lists.capacity,
            deadline: self.end_of_sleep(),
            misses: &end.list().misses,
            partners: &end.other().list().threads,
        })
    }

    fn ends(&self) -> impl Iterator<Item = End<'c>> {
        self.waiters.iter().map(|waiter| waiter.end)
    }

    fn time_is_up(&self) -> bool {
        time_left(self.deadline) == Some(Duration::ZERO)
    }
}

fn time_to_sleep(end: Option<Instant>, is_watching: bool) -> Option<Duration> {
    time_left(end).into_iter().chain(is_watching.then_some(TIME_TO_COME)).min()
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::sync::wait::{Readiness, WaitLists};

    /// No task waits in these tests, so `would_block` is never called.
    struct NoFifo;

    impl Readiness for NoFifo {
        fn would_block(&self, _: Role) -> bool {
            unreachable!()
        }
    }

    fn retry(
        lists: &WaitLists,
        wait: Wait,
        first: Refusal,
        attempt: impl FnMut(Check) -> Attempt,
    ) -> Result<(), Failure> {
        block_on(End { fifo: &NoFifo, lists, role: Role::Sender }, wait, Some(first), attempt)
    }

    fn polling() -> WaitLists {
        WaitLists::new(1, true)
    }

    fn parking() -> WaitLists {
        WaitLists::new(1, false)
    }

    /// With a real ring this case needs five threads, which is too many for a loom model.
    #[test]
    fn a_timeout_behind_a_half_finished_operation_passes_its_notify_on() {
        let lists = &parking();
        let (refusals, refused) = mpsc::channel();
        std::thread::scope(|scope| {
            // The thread makes one attempt after it registers, and then sleeps.
            let mut answers = [Err(WouldBlock)].into_iter();
            let sleeper = scope.spawn(move || {
                retry(lists, Wait::Forever, WouldBlock, |_| {
                    answers.next().inspect(|_| refusals.send(()).unwrap()).unwrap_or(Ok(()))
                })
            });
            refused.recv().unwrap();
            let wait = Wait::For(Duration::from_millis(1));
            let timed = retry(lists, wait, WouldBlock, |_| Err(HalfFinished));
            assert_eq!((timed, sleeper.join().unwrap()), (Err(Failure::NotReady), Ok(())));
        });
    }

    #[test]
    fn a_try_outwaits_a_half_finished_operation_but_not_an_empty_fifo() {
        for (last, expected) in [(Ok(()), Ok(())), (Err(WouldBlock), Err(Failure::NotReady))] {
            let mut answers =
                [Err(HalfFinished), Err(LostRace)].repeat(3).into_iter().chain([last]);
            let result = retry(&polling(), Wait::Never, LostRace, |check| {
                assert_eq!(check, Check::Exact);
                answers.next().unwrap()
            });
            assert_eq!(result, expected);
        }
    }

    #[test]
    fn a_timed_call_gives_up_only_on_an_exact_answer() {
        let (mut answers, mut last) = ([LostRace, WouldBlock].into_iter(), None);
        let wait = Wait::For(Duration::ZERO);
        let result = retry(&polling(), wait, WouldBlock, |check| {
            last = Some(check);
            Err(answers.next().unwrap())
        });
        assert_eq!((result, last), (Err(Failure::NotReady), Some(Check::Exact)));
    }

    /// Counts the quick attempts before the first exact attempt, which succeeds.
    fn quick_attempts(lists: &WaitLists, wait: Wait) -> usize {
        let mut quick = 0;
        policy::count_items(Role::Sender, 1000);
        let _ = retry(lists, wait, WouldBlock, |check| {
            quick += usize::from(check == Check::Quick);
            if check == Check::Quick { Err(WouldBlock) } else { Ok(()) }
        });
        quick
    }

    #[test]
    fn only_a_polling_fifo_polls_and_only_with_time_to_spare() {
        assert!(quick_attempts(&polling(), Wait::Forever) > 0);
        assert_eq!(quick_attempts(&parking(), Wait::Forever), 0);
        assert_eq!(quick_attempts(&polling(), Wait::For(Duration::ZERO)), 0);
        assert_eq!(quick_attempts(&polling(), Wait::Never), 0);
    }

    #[test]
    fn sleeps_behind_a_half_finished_operation_grow_longer() {
        let (wait, mut attempts) = (Wait::For(5 * LONGEST_SLEEP), 0);
        let result = retry(&parking(), wait, HalfFinished, |_| {
            attempts += 1;
            Err(HalfFinished)
        });
        // Twelve sleeps fill that time, and a slow machine makes fewer.
        assert!(result == Err(Failure::NotReady) && attempts <= 13, "{attempts}");
    }

    #[test]
    fn only_a_biased_call_waits_for_an_earlier_operation_that_is_half_finished() {
        for (order, first_wins) in [(Order::Biased, true), (Order::Any, false)] {
            let end = End { fifo: &NoFifo, lists: &parking(), role: Role::Sender };
            let mut answers = [Err(HalfFinished), Ok(())].into_iter();
            let [mut first, mut second] = [(); 2].map(|()| WaitState::default());
            let waiters: &mut [&mut Waiter<'_>] = &mut [
                &mut Waiter { end, state: &mut first, operation: |_| answers.next().unwrap() },
                &mut Waiter { end, state: &mut second, operation: |_| Ok(()) },
            ];
            assert_eq!(block(waiters, order, Wait::Never, None), Ok(()));
            assert_eq!([first.has_ended(), second.has_ended()], [first_wins, !first_wins]);
        }
    }
}
