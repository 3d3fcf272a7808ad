//! Turns an attempt that may be refused into a call that waits. `Queue`, the channels and select
//! all use it.
//!
//! After a refusal, [`retry`] goes through these phases. Each is a method of [`Call`].
//!
//! | Refusal | Phase | What the thread does |
//! |---|---|---|
//! | `LostRace` | `give_way` | Lets the winner go on, and tries again. |
//! | `WouldBlock` | `poll` | Spins and yields for a bounded time, as [`policy`] says. |
//! | `WouldBlock` still | `sleep` | Sleeps until the other side notifies it, or the deadline passes. |
//! | `HalfFinished` | `outwait` | Takes short timed sleeps, until the other thread has finished. |
//!
//! Polling and then sleeping is *two-phase waiting*, as in most mutexes: spinning is cheaper for a
//! short wait, and sleeping for a long one.
//!
//! The last phase is needed because, in the fast ring, a sender reserves a slot, fills it, and then
//! looks for sleepers, with no fence between the last two steps:
//!
//! 1. The sender reserves the slot, and finds no sleeper. That load can overtake its stores.
//! 2. A receiver registers as a sleeper. It sees that the slot is reserved but not yet filled.
//! 3. The receiver can't wait for a notify, because the sender has already looked. It can't spin
//!    until the slot is filled either: if it is a real-time thread on the sender's core, the
//!    sender would never run again.
//! 4. So it takes a short timed sleep, and tries again. It is not registered meanwhile, so
//!    notifies go to the other receivers.
//!
//! Checked by `loom-tests/channel` and `loom-tests/queue.rs`.

use std::time::{Duration, Instant};

use crate::sync::event_count::{EventCount, time_left};
use crate::sync::fifo::Refusal::{Closed, HalfFinished, LostRace, WouldBlock};
use crate::sync::fifo::{Attempt, Check, Refusal, Role};
use crate::sync::shim::{now, sleep};
use crate::sync::wait::policy::{self, Misses, Poller};
use crate::sync::wait::wakers::Wakers;

/// Long enough for a running thread to finish with a slot.
const TIME_TO_FINISH: Duration = Duration::from_nanos(400);
/// The first sleep behind a half-finished operation. Each further one is twice as long.
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(4);
/// How long a sleeper gives a woken task, before it wakes another.
const TIME_TO_BE_POLLED: Duration = Duration::from_millis(1);

/// How long a call may wait for room, or for an item.
#[derive(Clone, Copy, Debug)]
pub enum Wait {
    /// Not at all, as in `try_send`.
    Never,
    /// For this long after the first refusal.
    For(Duration),
    /// Until this time.
    Until(Instant),
    /// For as long as it takes.
    Forever,
}

impl Wait {
    /// How sure the first attempt must be.
    #[inline]
    pub fn first_check(self) -> Check {
        if matches!(self, Self::Never) { Check::Exact } else { Check::Quick }
    }

    /// Tells the policy about the items that a call with this wait is moving.
    #[inline]
    pub fn count_items(self, items: usize) {
        if !matches!(self, Self::Never) {
            policy::count_items(items);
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

/// Who waits at one end of a FIFO. Each operation of the other end wakes one of each kind. That may
/// be one too many, but then neither kind can swallow a wake-up that the other needs.
#[derive(Debug, Default)]
pub struct WaitingEnd {
    pub threads: EventCount,
    /// Tasks, and threads that are in a select.
    pub wakers: Wakers,
    /// What the waiting policy has learnt about this end.
    pub misses: Misses,
}

impl WaitingEnd {
    /// Call this after `count` operations that each let one waiter go on. Each must have taken
    /// effect at a SeqCst read-modify-write. Returns whether it may have woken a thread.
    #[inline]
    pub fn notify(&self, count: usize) -> bool {
        (self.threads.needs_a_wake_call() || self.wakers.may_have_waiters()) && self.wake(count)
    }

    #[cold]
    fn wake(&self, count: usize) -> bool {
        let has_woken = self.threads.notify_after_seq_cst(count);
        self.wakers.wake(count);
        has_woken
    }
}

/// The waiters at both ends of one FIFO. Every operation reads them, so they have a cache line to
/// themselves.
#[derive(Debug)]
#[repr(align(64))]
pub struct Blocking {
    ends: [WaitingEnd; 2],
    /// The FIFO's capacity, if refused threads poll before they sleep.
    polling: Option<usize>,
}

impl Blocking {
    /// Refused threads poll for a while before they sleep.
    pub fn polling(capacity: usize) -> Self {
        Self { ends: Default::default(), polling: Some(capacity) }
    }

    /// Refused threads sleep at once.
    pub fn parking() -> Self {
        Self { ends: Default::default(), polling: None }
    }

    #[inline]
    pub fn waiters(&self, role: Role) -> &WaitingEnd {
        &self.ends[role as usize]
    }

    pub fn polled_capacity(&self) -> Option<usize> {
        self.polling
    }

    /// Call this after closing the FIFO.
    pub fn wake_everyone(&self) {
        self.ends.iter().for_each(|end| end.threads.notify_all());
        self.ends.iter().for_each(|end| end.wakers.wake(usize::MAX));
    }

    /// [`retry`] for an attempt on this FIFO alone.
    #[cold]
    pub fn retry(
        &self,
        role: Role,
        wait: Wait,
        refusal: Refusal,
        attempt: &mut dyn FnMut(Check) -> Attempt,
    ) -> Result<(), Failure> {
        match retry(&mut OnOneFifo { blocking: self, role, attempt }, wait, refusal) {
            Ok(()) => Ok(()),
            Err(Closed) => Err(Failure::Closed),
            Err(WouldBlock | LostRace) => Err(Failure::NotReady),
            Err(HalfFinished) => {
                // A notify may have woken us for an item or a slot that we now leave behind.
                self.waiters(role).threads.notify_one();
                Err(Failure::NotReady)
            }
        }
    }
}

/// What a thread waits to do: a send, a receive, or a select over several.
pub trait Operation {
    /// It never sleeps, yields or tries again.
    fn attempt(&mut self, check: Check) -> Attempt;

    /// Registers for a notify, and sleeps once unless it can go on. The caller then tries again.
    /// With a timeout of zero, `WouldBlock` is sure, and the caller may give up.
    fn sleep(&mut self, timeout: Option<Duration>) -> Attempt;

    /// As [`Blocking::polled_capacity`]. For several FIFOs, it is the smallest.
    fn polled_capacity(&self) -> Option<usize>;

    /// Those of one of the operation's own ends.
    fn misses(&self) -> &Misses;

    /// Calls `visit` for the other end of each FIFO.
    fn other_ends(&self, visit: &mut dyn FnMut(&WaitingEnd));
}

struct OnOneFifo<'a> {
    blocking: &'a Blocking,
    role: Role,
    attempt: &'a mut dyn FnMut(Check) -> Attempt,
}

impl Operation for OnOneFifo<'_> {
    fn attempt(&mut self, check: Check) -> Attempt {
        (self.attempt)(check)
    }

    fn sleep(&mut self, timeout: Option<Duration>) -> Attempt {
        let threads = &self.blocking.waiters(self.role).threads;
        let poll = || Some(self.attempt(Check::Exact)).filter(|&end| end != Err(WouldBlock));
        threads.sleep_once(timeout, poll).unwrap_or(Err(WouldBlock))
    }

    fn polled_capacity(&self) -> Option<usize> {
        self.blocking.polling
    }

    fn misses(&self) -> &Misses {
        &self.blocking.waiters(self.role).misses
    }

    fn other_ends(&self, visit: &mut dyn FnMut(&WaitingEnd)) {
        visit(self.blocking.waiters(self.role.other()));
    }
}

/// After a first attempt was refused, goes on until one succeeds, finds the FIFO closed, or the
/// call has waited long enough. Returns how the last attempt ended.
///
/// [`Wait::Never`] doesn't wait for room or for an item. But it tries again after a lost race, and
/// outwaits a half-finished operation, since the FIFO is then neither full nor empty.
pub fn retry(operation: &mut impl Operation, wait: Wait, refusal: Refusal) -> Attempt {
    let deadline = match wait {
        // A time that is too far off to represent never comes.
        Wait::For(timeout) => now().checked_add(timeout),
        Wait::Until(deadline) => Some(deadline),
        Wait::Never | Wait::Forever => None,
    };
    let has_waited_enough = matches!(wait, Wait::Never);
    let mut call = Call { operation, wait, deadline, has_waited_enough, outcome: Err(refusal) };
    loop {
        match call.outcome {
            Err(LostRace) => call.give_way(),
            Err(WouldBlock) if !call.has_waited_enough => call.poll_then_sleep(),
            Err(HalfFinished) => {
                call.outwait();
                if call.outcome == Err(HalfFinished) {
                    return call.outcome;
                }
            }
            Err(WouldBlock) => {
                call.wake_another_partner();
                return call.outcome;
            }
            Ok(()) | Err(Closed) => return call.outcome,
        }
    }
}

/// One call that has been refused.
struct Call<'a, O> {
    operation: &'a mut O,
    wait: Wait,
    deadline: Option<Instant>,
    has_waited_enough: bool,
    /// How the latest attempt ended.
    outcome: Attempt,
}

impl<O: Operation> Call<'_, O> {
    fn give_way(&mut self) {
        match self.wait {
            Wait::Forever if self.operation.polled_capacity().is_some() => policy::give_way(),
            _ => policy::pause_briefly(),
        }
        // A call may give up only on an exact answer.
        let check = if self.has_waited_enough { Check::Exact } else { Check::Quick };
        self.outcome = self.operation.attempt(check);
    }

    fn poll_then_sleep(&mut self) {
        if let Some(capacity) = self.operation.polled_capacity().filter(|_| !self.time_is_up()) {
            policy::poll(self, capacity);
        }
        if self.outcome == Err(WouldBlock) {
            self.sleep();
        }
    }

    fn sleep(&mut self) {
        let mut timeout = time_left(self.deadline);
        self.has_waited_enough = timeout == Some(Duration::ZERO);
        let partners_wait = self.any_other_end(|end| end.wakers.may_have_waiters());
        if partners_wait {
            timeout = Some(timeout.unwrap_or(Duration::MAX).min(TIME_TO_BE_POLLED));
        }
        policy::leave_a_note();
        self.outcome = self.operation.sleep(timeout);
        if self.outcome == Err(WouldBlock) && !self.has_waited_enough {
            self.outcome = self.operation.attempt(Check::Exact);
            if partners_wait && self.outcome == Err(WouldBlock) {
                self.wake_another_partner();
            }
        }
    }

    /// We have found the FIFO empty while senders wait for room, or the other way round. So one
    /// was woken and has not come: it may be a future that is kept alive, but no longer polled.
    fn wake_another_partner(&self) {
        self.operation.other_ends(&mut |end| end.wakers.wake(1));
    }

    /// It leaves `HalfFinished` only after the deadline.
    fn outwait(&mut self) {
        // The other thread is most likely running, and a few instructions from its end.
        policy::pause(TIME_TO_FINISH);
        self.outcome = self.operation.attempt(Check::Exact);
        let mut next_sleep = SHORTEST_SLEEP;
        while self.outcome == Err(HalfFinished) && !self.time_is_up() {
            sleep(time_left(self.deadline).map_or(next_sleep, |left| left.min(next_sleep)));
            next_sleep = (next_sleep * 2).min(LONGEST_SLEEP);
            self.outcome = self.operation.attempt(Check::Exact);
        }
    }

    fn time_is_up(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    fn any_other_end(&self, test: fn(&WaitingEnd) -> bool) -> bool {
        let mut any = false;
        self.operation.other_ends(&mut |end| any |= test(end));
        any
    }
}

impl<O: Operation> Poller for Call<'_, O> {
    #[inline]
    fn poll(&mut self) -> bool {
        self.outcome = self.operation.attempt(Check::Quick);
        while self.outcome == Err(LostRace) {
            self.give_way();
        }
        self.outcome != Err(WouldBlock)
    }

    fn time_left(&self) -> Option<Duration> {
        time_left(self.deadline)
    }

    fn partner_is_waking(&self) -> bool {
        self.any_other_end(|end| end.threads.is_waking())
    }

    fn misses(&self) -> &Misses {
        self.operation.misses()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// It takes five threads to get here through a ring, which is too many for a model.
    #[test]
    fn a_timeout_behind_a_half_finished_operation_passes_its_notify_on() {
        let blocking = &Blocking::parking();
        let (refusals, refused) = mpsc::channel();
        std::thread::scope(|scope| {
            // One attempt after registering. Then it sleeps.
            let mut answers = [Err(WouldBlock)].into_iter();
            let sleeper = scope.spawn(move || {
                blocking.retry(Role::Receiver, Wait::Forever, WouldBlock, &mut |_| {
                    answers.next().inspect(|_| refusals.send(()).unwrap()).unwrap_or(Ok(()))
                })
            });
            refused.recv().unwrap();
            let wait = Wait::For(Duration::from_millis(1));
            let timed =
                blocking.retry(Role::Receiver, wait, WouldBlock, &mut |_| Err(HalfFinished));
            assert_eq!((timed, sleeper.join().unwrap()), (Err(Failure::NotReady), Ok(())));
        });
    }

    #[test]
    fn a_try_outwaits_a_half_finished_operation_but_not_an_empty_fifo() {
        for (last, expected) in [(Ok(()), Ok(())), (Err(WouldBlock), Err(Failure::NotReady))] {
            let mut answers =
                [Err(HalfFinished), Err(LostRace)].repeat(3).into_iter().chain([last]);
            let result =
                Blocking::polling(1).retry(Role::Sender, Wait::Never, LostRace, &mut |check| {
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
        let result = Blocking::polling(1).retry(Role::Receiver, wait, WouldBlock, &mut |check| {
            last = Some(check);
            Err(answers.next().unwrap())
        });
        assert_eq!((result, last), (Err(Failure::NotReady), Some(Check::Exact)));
    }

    /// The quick attempts that come before the first exact one, which then succeeds.
    fn quick_attempts(blocking: &Blocking, wait: Wait) -> usize {
        let mut quick = 0;
        policy::count_items(1000);
        let _ = blocking.retry(Role::Sender, wait, WouldBlock, &mut |check| {
            quick += usize::from(check == Check::Quick);
            if check == Check::Quick { Err(WouldBlock) } else { Ok(()) }
        });
        quick
    }

    #[test]
    fn only_a_polling_fifo_polls_and_only_with_time_to_spare() {
        assert!(quick_attempts(&Blocking::polling(1), Wait::Forever) > 0);
        assert_eq!(quick_attempts(&Blocking::parking(), Wait::Forever), 0);
        assert_eq!(quick_attempts(&Blocking::polling(1), Wait::For(Duration::ZERO)), 0);
        assert_eq!(quick_attempts(&Blocking::polling(1), Wait::Never), 0);
    }

    #[test]
    fn sleeps_behind_a_half_finished_operation_grow_longer() {
        let (wait, mut attempts) = (Wait::For(5 * LONGEST_SLEEP), 0);
        let result = Blocking::parking().retry(Role::Sender, wait, HalfFinished, &mut |_| {
            attempts += 1;
            Err(HalfFinished)
        });
        // Twelve sleeps fill that time, and a slow machine makes fewer.
        assert!(result == Err(Failure::NotReady) && attempts <= 13, "{attempts}");
    }
}
