//! Who waits at each end of a FIFO, and whom an operation wakes.
//!
//! *Work* is an item, for a receiver, or room for one, for a sender. There are three reasons to wake:
//!
//! | Method | Called by | It wakes |
//! |---|---|---|
//! | [`End::notify`] | An operation that has made work for this end, or that is blocked and watches it | One thread and one future for each piece of work |
//! | [`End::pass_on`] | A future that was woken, and won't use its wake-up | One future in its place |
//! | [`End::wake_one_more`] | An operation at the other end that gives up | One more future, in case the last is never polled |
//!
//! Here a thread in a select counts as a future. A stream or a sink may be left waiting while nobody
//! polls it. So those that come before the future are woken too, and are not counted. Linux's wait
//! queues call such a waiter *non-exclusive*.
//!
//! No task is woken unless one of the two ends can go on. So an idle FIFO wakes nobody.

use std::cell::Cell;
use std::ptr;

use super::policy::Misses;
use super::signal::Signal;
use super::timer::Timer;
use super::wakers::Wakers;
use crate::sync::attempt::Role;
use crate::sync::shim::per_thread;
use crate::sync::{EventCount, panics};

/// What the waiting code can ask of a FIFO without knowing the type of its items.
pub trait Readiness {
    /// Whether an exact attempt in this role would be refused for lack of work. It may wrongly say
    /// no, but only while another thread is changing the FIFO.
    fn would_block(&self, role: Role) -> bool;

    /// The same for a sender, where `receivers` that wait may be room.
    fn lacks_room(&self, _receivers: &Wakers) -> bool {
        self.would_block(Role::Sender)
    }

    /// Whether a permit holds room. It must say yes if that is why both ends would block.
    fn has_held_room(&self) -> bool {
        false
    }

    /// For a channel whose items come from the clock.
    fn timer(&self) -> Option<&Timer> {
        None
    }
}

/// The waiters at one end. Threads have a list of their own, so that they needn't allocate, and so
/// that no future can keep a wake-up from them.
#[derive(Debug, Default)]
pub struct WaitList {
    pub threads: EventCount,
    /// Tasks, and threads that are in a select.
    pub wakers: Wakers,
    /// What the waiting policy has learnt about this end.
    pub misses: Misses,
}

impl WaitList {
    #[inline(always)]
    fn may_need_a_wake_up(&self) -> bool {
        self.threads.needs_a_wake_call() || self.wakers.may_have_waiters()
    }
}

/// The waiters at both ends of one FIFO. Every operation reads them, so they have a cache line to
/// themselves.
#[derive(Debug)]
#[repr(align(64))]
pub struct WaitLists {
    lists: [WaitList; 2],
    /// The FIFO's.
    pub capacity: usize,
    /// Whether refused threads poll for a while before they sleep.
    pub polls: bool,
    /// Those who would have to watch the other end, but have gone to sleep because of a
    /// [stall](End::is_stalled). Each is in its own end's table too. Whenever a task is woken, at either
    /// end, they are all woken to watch again, because that task may never be polled.
    pub stalled: Wakers,
}

impl WaitLists {
    pub fn new(capacity: usize, polls: bool) -> Self {
        Self { lists: Default::default(), capacity, polls, stalled: Wakers::default() }
    }

    #[inline]
    pub fn of(&self, role: Role) -> &WaitList {
        &self.lists[role as usize]
    }

    /// Call this after closing the FIFO.
    pub fn wake_everyone(&self) {
        self.lists.iter().for_each(|list| list.threads.notify_all());
        self.lists.iter().for_each(|list| list.wakers.wake(usize::MAX, || true));
    }
}

/// One end of one FIFO.
#[derive(Clone, Copy)]
pub struct End<'a> {
    pub fifo: &'a dyn Readiness,
    pub lists: &'a WaitLists,
    pub role: Role,
}

impl<'a> End<'a> {
    #[inline]
    pub fn other(self) -> Self {
        Self { role: self.role.other(), ..self }
    }

    #[inline]
    pub fn list(self) -> &'a WaitList {
        self.lists.of(self.role)
    }

    #[inline]
    pub fn would_block(self) -> bool {
        match self.role {
            Role::Sender => self.fifo.lacks_room(&self.other().list().wakers),
            Role::Receiver => self.fifo.would_block(Role::Receiver),
        }
    }

    /// Whether neither end has work, because permits hold all the room.
    pub fn is_stalled(self) -> bool {
        self.fifo.has_held_room() && self.would_block() && self.other().would_block()
    }

    /// Call this after making `count` pieces of work for this end, each by a SeqCst read-modify-write
    /// or under the FIFO's lock. Returns whether it may have woken anybody.
    #[inline(always)]
    pub fn notify(self, count: usize) -> bool {
        let has_waiters = self.list().may_need_a_wake_up();
        if has_waiters {
            Self::wake(self.fifo, self.lists, self.role, count);
        }
        has_waiters
    }

    /// It takes the parts of an end, which fit in registers.
    #[cold]
    fn wake(fifo: &dyn Readiness, lists: &WaitLists, role: Role, count: usize) {
        lists.of(role).threads.notify_after_seq_cst(count);
        End { fifo, lists, role }.wake_futures(count);
    }

    #[inline]
    fn wake_futures(self, count: usize) {
        let (has_work, mut has_woken_a_task) = (|| !self.would_block(), false);
        self.list().wakers.take(count, has_work, |waker| {
            has_woken_a_task |= !Signal::owns(&waker);
            panics::contain(|| waker.wake());
        });
        if has_woken_a_task {
            self.lists.stalled.wake(usize::MAX, has_work);
        }
    }

    /// Wakes another waiter, for one that was woken and won't use its wake-up.
    ///
    /// Waking a task whose executor has gone drops it, and it then comes here in turn. With many
    /// such tasks that would overflow the stack, so a nested call leaves its work to the outer one.
    pub fn pass_on(self) {
        // The list on which this thread is passing wake-ups on, and how many it still owes there.
        per_thread!(static PASSING: Cell<(*const WaitList, usize)> = Cell::new((ptr::null(), 0)));
        PASSING.with(|passing| {
            let (ours, outer @ (list, owed)) = (ptr::from_ref(self.list()), passing.get());
            if list == ours {
                return passing.set((list, owed + 1));
            }
            passing.set((ours, 1));
            while let (_, owed @ 1..) = passing.replace((ours, 0)) {
                self.wake_futures(owed);
            }
            passing.set(outer);
        });
    }

    /// If this end has work and waiters at once, one of them has been woken and has not come. That
    /// future may be kept alive and never polled again.
    #[inline]
    pub fn wake_one_more(self) {
        self.wake_futures(1);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    struct Fifo {
        has_held_room: bool,
        would_block: [bool; 2],
    }

    impl Readiness for Fifo {
        fn would_block(&self, role: Role) -> bool {
            self.would_block[role as usize]
        }

        fn has_held_room(&self) -> bool {
            self.has_held_room
        }
    }

    /// Both ends also seem to block if the FIFO changes between the two looks. No stall ends then, so a
    /// waiter that took it for one would not be woken.
    #[test]
    fn a_stall_needs_held_room_and_no_work_at_either_end() {
        let lists = &WaitLists::new(1, false);
        for bits in 0..8 {
            let [has_held_room, first, second] = [1, 2, 4].map(|bit| bits & bit != 0);
            let fifo = &Fifo { has_held_room, would_block: [first, second] };
            assert_eq!(End { fifo, lists, role: Role::Sender }.is_stalled(), bits == 7);
        }
    }
}
