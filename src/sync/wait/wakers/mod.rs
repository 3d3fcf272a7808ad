//! A lock-free table of wakers, for the tasks and selects that wait at one end of a channel.
//!
//! **Promise.** A waiter arms a slot, and then looks at the channel once more. Either that look
//! sees an operation, or the operation's notify finds an armed slot. Arming, disarming and waking
//! take no lock, and their cost doesn't grow with the number of waiters. Arming allocates only when
//! more slots are armed at once than ever before.
//!
//! **Prior work.** The lists are Treiber's stack, on slot numbers with a tag against ABA. The
//! crates whisk and async_ach also keep wakers without a lock.
//!
//! **Invariant.** Whoever clears a slot's `ARMED` flag owns its waker, and frees the slot. So a
//! wake-up has exactly one owner:
//!
//! 1. A receiving task arms a slot, finds the channel empty, and returns `Pending`.
//! 2. A sender pushes an item, and takes the slot off the list. Meanwhile the task is cancelled.
//! 3. If the task clears `ARMED` first, the sender finds nobody there, and tries the next slot.
//! 4. If the sender clears it first, the task's [`disarm`](Wakers::disarm) fails. The task has then
//!    been given a wake-up that it won't use, and must pass it on.
//!
//! A stack can't give up a slot from its middle. So a disarmed slot stays listed, and is free at the
//! same time. The next waiter arms it where it is, and a notifier that meets it first drops it from
//! the list. Waits that are cancelled again and again therefore use one slot.
//!
//! **Order.** Notifiers look in these places, in this order:
//!
//! | Place | Who waits there | Why |
//! |---|---|---|
//! | `overtaken` | A waiter that has been woken in vain more often than those who are there | Otherwise, of two that are always woken together, the same one could win each time. |
//! | The *front* slot | A waiter that found nobody else | Most channels have one waiter at a time, and this saves it four CASes on the stacks. |
//! | The two `listed` stacks | All others | One stack would serve the newest first. So waiters join one while notifiers empty the other, and then the two change roles. |
//!
//! A waiter joins `overtaken` only after its turn has come, and never twice in a row. Nobody takes the
//! front slot while a stack has an entry. So later waiters can't keep a wake-up from one for ever.
//!
//! **Progress.** Lock-free, apart from the allocator and the waker's own code. A notifier that is
//! suspended with a slot in its hands delays that slot's waiter.
//!
//! Checked by `loom-tests/channel/futures.rs`.

mod slot;
mod stack;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::task::Waker;
use std::{array, fmt};

use crate::sync::once_box::OnceBox;
use crate::sync::panics;
use crate::sync::segments::Segments;
use crate::sync::shim::{AtomicBool, AtomicU32, fence};
#[cfg(all(feature = "loom-explain", not(loom)))]
pub use slot::State;
use slot::{Generation, WakerSlot};
use stack::Stack;

/// The slot that is on no list.
const FRONT: u32 = 0;
/// The slots that are allocated with the table.
const FIRST_SLOTS: usize = 4;

/// Whether waking a waiter counts as the wake-up that a notifier owes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusivity {
    /// A future or a select. It will either go on, or pass its wake-up on.
    Exclusive,
    /// A stream or a sink. It stays registered even when nobody is going to poll it.
    NonExclusive,
}

/// The table is allocated when the first waiter comes.
#[derive(Default)]
pub struct Wakers(OnceBox<Table>);

/// Names one wait. It holds no pointer, so forgetting it is harmless.
#[derive(Debug)]
pub struct Ticket {
    number: u32,
    generation: Generation,
}

/// Every armed slot but the front one is on `overtaken` or `listed`, or in the hands of a notifier.
struct Table {
    overtaken: Stack,
    listed: [Stack; 2],
    /// The futile wake-ups of the last waiter to join `overtaken`. It only chooses a stack, so it is
    /// Relaxed.
    most_futile_wake_ups: AtomicU32,
    /// Which of the two `listed` the notifiers are emptying. It is Relaxed for the same reason.
    emptying: AtomicBool,
    /// Set from before a waiter arms the front slot until its waker has been taken out.
    front_is_taken: AtomicBool,
    free: Stack,
    /// The highest number that has been used.
    used: AtomicU32,
    first: [WakerSlot; FIRST_SLOTS],
    /// Slots never move, so a stale number is always safe to look up.
    later: Segments<WakerSlot>,
}

impl Wakers {
    /// Adds a waiter. It must then look at the channel again before it waits.
    #[inline(always)]
    pub fn arm(&self, waker: Waker, exclusivity: Exclusivity, futile_wake_ups: u32) -> Ticket {
        let table = self.0.get_or_init(Table::new);
        let number = table.take_slot();
        #[allow(unsafe_code)]
        // SAFETY: `take_slot` gave the slot to us alone.
        unsafe {
            table.arm(number, waker, exclusivity, futile_wake_ups)
        }
    }

    /// Gives a waiter a new waker, in the slot where it is. It must then look at the channel again.
    /// Returns false if a notifier has chosen the waiter already.
    #[inline]
    pub fn renew(&self, ticket: &mut Ticket, waker: &Waker) -> bool {
        let table = self.0.get().expect("a ticket comes from a table");
        let slot = table.slot(ticket.number);
        // The clone may panic or use the channel, so it comes before the slot is disarmed.
        let Some(new) = slot.is_armed(ticket.generation).then(|| waker.clone()) else {
            return false;
        };
        let Some((old, exclusivity)) = slot.disarm(ticket.generation) else { return false };
        // A notifier that comes now drops the slot from its list, and wakes another waiter. For this
        // one that is as good as a wake-up in vain.
        let futile_wake_ups = 1;
        #[allow(unsafe_code)]
        // SAFETY: we cleared `ARMED`, and have not freed the slot.
        let renewed = unsafe { table.arm(ticket.number, new, exclusivity, futile_wake_ups) };
        *ticket = renewed;
        panics::contain(|| drop(old));
        true
    }

    /// If so, the ticket has no further use. It may wrongly say no.
    #[inline]
    pub fn has_chosen(&self, ticket: &Ticket) -> bool {
        self.0.get().is_some_and(|table| !table.slot(ticket.number).is_armed(ticket.generation))
    }

    /// Takes the waiter out. Returns false if a notifier has chosen it already.
    #[inline]
    pub fn disarm(&self, ticket: Ticket) -> bool {
        let table = self.0.get().expect("a ticket comes from a table");
        let waker = table.slot(ticket.number).disarm(ticket.generation);
        let was_armed = waker.is_some();
        if was_armed {
            table.free_slot(ticket.number);
            panics::contain(|| drop(waker));
        }
        was_armed
    }

    /// Wakes waiters, until `count` of them were exclusive or `has_work` says no. The caller must
    /// have changed the channel by a SeqCst read-modify-write, or under a lock that the waiter's look
    /// takes too.
    ///
    /// A stream may be polled and armed again while this runs, but only if there is no work. So
    /// `has_work` also makes sure that this ends.
    #[inline]
    pub fn wake(&self, count: usize, has_work: impl Fn() -> bool) {
        // The table is in order whenever it gives a waker, so that may use the channel, or panic.
        self.take(count, has_work, |waker| panics::contain(|| waker.wake()));
    }

    /// Like [`wake`](Self::wake), but it gives each waker to the caller, who must wake it.
    #[inline]
    pub fn take(&self, mut count: usize, has_work: impl Fn() -> bool, mut give: impl FnMut(Waker)) {
        let Some(table) = self.0.get() else { return };
        while count > 0
            && table.may_have_waiters()
            && has_work()
            && let Some(number) = table.take_listed()
        {
            if let Some((waker, exclusivity)) = table.slot(number).unlist() {
                table.free_slot(number);
                count -= usize::from(exclusivity == Exclusivity::Exclusive);
                give(waker);
            }
        }
    }

    /// It looks at every slot that has ever been used, until it has found enough.
    pub fn has_more_waiters_than(&self, count: usize) -> bool {
        let Some(table) = self.0.get().filter(|table| table.may_have_waiters()) else {
            return false;
        };
        // Ordering: if this misses a new slot, that slot's waiter sees the caller after its fence.
        let numbers = FRONT..=table.used.load(Relaxed);
        numbers.filter(|&number| table.slot(number).has_a_waiter()).nth(count).is_some()
    }

    /// It may also be true for waiters that have left, until the next [`wake`](Self::wake).
    #[inline]
    pub fn may_have_waiters(&self) -> bool {
        self.0.get().is_some_and(Table::may_have_waiters)
    }
}

impl Table {
    fn new() -> Self {
        Self {
            overtaken: Stack::default(),
            listed: array::from_fn(|_| Stack::default()),
            most_futile_wake_ups: AtomicU32::new(0),
            emptying: AtomicBool::new(false),
            front_is_taken: AtomicBool::new(false),
            free: Stack::default(),
            used: AtomicU32::new(0),
            first: array::from_fn(|_| WakerSlot::default()),
            later: Segments::default(),
        }
    }

    /// # Safety
    /// The caller has the slot to itself, as for [`WakerSlot::arm`].
    #[allow(unsafe_code)]
    #[inline(always)]
    unsafe fn arm(
        &self,
        number: u32,
        waker: Waker,
        exclusivity: Exclusivity,
        futile_wake_ups: u32,
    ) -> Ticket {
        let slot = self.slot(number);
        // SAFETY: the caller says so.
        let (generation, was_listed) = unsafe { slot.arm(waker, exclusivity) };
        if !was_listed && number != FRONT {
            self.stack_to_join(futile_wake_ups).push(number, &slot.next_listed);
        }
        // Ordering: a notifier's operation and its loads of the lists are SeqCst. If this fence
        // comes after the operation, our next look sees it. If not, the notifier sees our slot.
        fence(SeqCst);
        Ticket { number, generation }
    }

    fn stack_to_join(&self, futile_wake_ups: u32) -> &Stack {
        let most = &self.most_futile_wake_ups;
        // Only every second futile wake-up gives a place in `overtaken`. Otherwise a waiter that is
        // always overtaken would take every wake-up.
        if futile_wake_ups % 2 == 1
            && (self.overtaken.is_empty() || futile_wake_ups > most.load(Relaxed))
        {
            most.store(futile_wake_ups, Relaxed);
            return &self.overtaken;
        }
        self.listed(!self.emptying.load(Relaxed))
    }

    #[inline]
    fn listed(&self, which: bool) -> &Stack {
        &self.listed[usize::from(which)]
    }

    #[inline]
    fn may_have_waiters(&self) -> bool {
        self.slot(FRONT).is_listed() || !self.lists_are_empty()
    }

    #[inline]
    fn lists_are_empty(&self) -> bool {
        self.overtaken.is_empty() && self.listed[0].is_empty() && self.listed[1].is_empty()
    }

    /// Several notifiers may get the front slot, but only one of them gets its waker.
    #[inline]
    fn take_listed(&self) -> Option<u32> {
        let front = || self.slot(FRONT).is_listed().then_some(FRONT);
        self.pop(&self.overtaken).or_else(front).or_else(|| self.pop_listed())
    }

    #[inline(never)]
    fn pop_listed(&self) -> Option<u32> {
        let emptying = self.emptying.load(Relaxed);
        self.pop(self.listed(emptying)).or_else(|| {
            self.pop(self.listed(!emptying)).inspect(|_| self.emptying.store(!emptying, Relaxed))
        })
    }

    #[inline]
    fn pop(&self, stack: &Stack) -> Option<u32> {
        stack.pop(|number| &self.slot(number).next_listed)
    }

    #[inline]
    fn take_slot(&self) -> u32 {
        // Ordering: Acquire pairs with `free_slot`, so the last waker is out before ours goes in.
        let has_the_front = self.lists_are_empty() && !self.front_is_taken.swap(true, Acquire);
        if has_the_front { FRONT } else { self.take_another_slot() }
    }

    fn take_another_slot(&self) -> u32 {
        self.free.pop(|number| &self.slot(number).next_free).unwrap_or_else(|| {
            // Ordering: this only hands out numbers.
            let used = self.used.fetch_update(Relaxed, Relaxed, |used| used.checked_add(1));
            used.expect("too many tasks are waiting on one channel") + 1
        })
    }

    #[inline]
    fn free_slot(&self, number: u32) {
        match number {
            // Ordering: Release pairs with `take_slot`.
            FRONT => self.front_is_taken.store(false, Release),
            _ => self.free.push(number, &self.slot(number).next_free),
        }
    }

    /// A number on a list has its slot already, so taking a waker doesn't allocate.
    #[inline]
    fn slot(&self, number: u32) -> &WakerSlot {
        let number = number as usize;
        self.first.get(number).unwrap_or_else(|| self.later.at(number - FIRST_SLOTS))
    }
}

impl fmt::Debug for Wakers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wakers").finish_non_exhaustive()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::{Arc, Mutex};
    use std::task::Wake;

    use super::*;

    struct Logger(usize, Arc<Mutex<Vec<usize>>>);

    impl Wake for Logger {
        fn wake(self: Arc<Self>) {
            self.1.lock().unwrap().push(self.0);
        }
    }

    #[test]
    fn cancelled_waits_reuse_one_slot_and_take_no_wake_up() {
        let (wakers, log) = (Wakers::default(), Arc::default());
        let arm = |name| {
            wakers.arm(Arc::new(Logger(name, Arc::clone(&log))).into(), Exclusivity::Exclusive, 0)
        };
        let stays = arm(0);
        (1..1000).for_each(|name| assert!(wakers.disarm(arm(name))));
        assert_eq!(wakers.0.get().unwrap().used.load(Relaxed), 1);
        wakers.wake(1, || true);
        assert_eq!(*log.lock().unwrap(), [0]);
        wakers.wake(1, || true);
        // Its slot has a new waiter, whom the old ticket must not disturb.
        let newcomer = arm(1000);
        assert_eq!(newcomer.number, stays.number);
        assert!(!wakers.disarm(stays) && wakers.disarm(newcomer));
        assert_eq!(Arc::strong_count(&log), 1);
    }

    #[test]
    fn waiters_that_come_straight_back_do_not_starve_the_others() {
        let (wakers, log) = (Wakers::default(), Arc::<Mutex<Vec<_>>>::default());
        let arm = |name| {
            wakers.arm(Arc::new(Logger(name, Arc::clone(&log))).into(), Exclusivity::Exclusive, 0)
        };
        // The waiter in the front slot is served before the lists, so it is left out of the count.
        let front = arm(0);
        (0..100).for_each(|name| _ = arm(name));
        assert!(wakers.disarm(front));
        let mut turns = [0; 100];
        for _ in 0..300 {
            wakers.wake(1, || true);
            let name = log.lock().unwrap().pop().unwrap();
            turns[name] += 1;
            arm(name);
        }
        assert_eq!(turns, [3; 100]);
    }
}
