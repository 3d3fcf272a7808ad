//! What senders and receivers have in common: a FIFO, its waiters, the counts of handles, and the
//! calls that a thread makes on them.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::task::Waker;
use std::time::Instant;
use std::{fmt, ptr};

use super::flavor::Flavor;
use crate::sync::attempt::{Attempt, Check, OfferKey, Refusal, Role};
use crate::sync::fifo::{Fifo, Hold, Rendezvous, by_address};
use crate::sync::panics;
use crate::sync::shim::AtomicU64;
use crate::sync::wait::alarms::Alarm;
use crate::sync::wait::thread::{Failure, Wait, block_on};
use crate::sync::wait::wakers::Wakers;
use crate::sync::wait::{Caller, End, Offer, Operation, Readiness, WaitLists, policy};

pub struct Handle<T, F: Flavor> {
    /// Each receiver owns one reference count of the `Arc`. All the senders share one count, and
    /// the last sender releases it. So cloning or dropping a sender, or a permit, takes only one
    /// read-modify-write.
    shared: ManuallyDrop<Arc<Shared<F::Fifo<T>>>>,
    /// This value comes from this channel's FIFO, and is detached only in `drop`. The FIFO's unsafe
    /// methods require nothing else of it.
    local: <F::Fifo<T> as Fifo<T>>::Local,
    pub role: Role,
}

// SAFETY: every FIFO is `Send` and `Sync` when `T` is `Send`, and every `Local` is `Send`. The
// compiler can't see that for an unknown flavor.
unsafe impl<T: Send, F: Flavor> Send for Handle<T, F> {}

pub struct Shared<Q> {
    pub fifo: Q,
    lists: WaitLists,
    /// The futures that wait for the close.
    pub closing: Wakers,
    /// The live handles of each [`Role`].
    handles: [AtomicU64; 2],
}

impl<Q> Shared<Q> {
    /// It counts one sender and one receiver.
    pub fn new(fifo: Q, lists: WaitLists) -> Self {
        let handles = [AtomicU64::new(1), AtomicU64::new(1)];
        Self { fifo, lists, closing: Wakers::default(), handles }
    }
}

impl<Q: Readiness + Send + Sync> Alarm for Shared<Q> {
    fn ring(&self, to_wake: &mut Vec<Waker>) -> Option<Instant> {
        self.fifo.timer()?.ring(&self.lists.of(Role::Receiver).wakers, to_wake)
    }

    fn take_all_wakers(&self, to_wake: &mut Vec<Waker>) {
        self.lists.of(Role::Receiver).wakers.take(usize::MAX, || true, |waker| to_wake.push(waker));
    }
}

impl<T, F: Flavor> Handle<T, F> {
    /// The first sender and the first receiver of a new channel.
    pub fn pair(fifo: F::Fifo<T>, polls: bool) -> (Self, Self) {
        let lists = WaitLists::new(fifo.capacity(), polls);
        let shared = Arc::new(Shared::new(fifo, lists));
        let receiver = Self::new(Arc::clone(&shared), Role::Receiver);
        (Self::new(shared, Role::Sender), receiver)
    }

    /// A receiver, or the first sender. The caller has counted the handle, or is about to.
    pub fn new(shared: Arc<Shared<F::Fifo<T>>>, role: Role) -> Self {
        Self { local: shared.fifo.attach(), shared: ManuallyDrop::new(shared), role }
    }

    /// `None` if the last sender has gone.
    pub fn another_sender(shared: Arc<Shared<F::Fifo<T>>>) -> Option<Self> {
        // This may panic, so it comes before the count.
        let (local, role) = (shared.fifo.attach(), Role::Sender);
        let add_one = |count| (count > 0).then_some(count + 1);
        // Ordering: as in `clone`. The CAS makes sure that the count is still above zero.
        if shared.handles[role as usize].fetch_update(Relaxed, Relaxed, add_one).is_err() {
            // SAFETY: it has just been attached.
            unsafe { shared.fifo.detach(&local) };
            return None;
        }
        // SAFETY: it is counted among the senders.
        Some(Self { shared: unsafe { uncounted(&shared) }, local, role })
    }

    pub fn count(&self, role: Role) -> usize {
        // Ordering: the number orders nothing, as with `Arc::strong_count`.
        self.shared.handles[role as usize].load(Relaxed) as usize
    }

    pub fn shared(&self) -> &Arc<Shared<F::Fifo<T>>> {
        &self.shared
    }

    #[inline(always)]
    pub fn fifo(&self) -> &F::Fifo<T> {
        &self.shared.fifo
    }

    #[inline(always)]
    pub fn end(&self, role: Role) -> End<'_> {
        End { fifo: self.fifo(), lists: &self.shared.lists, role }
    }

    /// For an operation that has left an offer.
    pub fn rendezvous(&self) -> &Rendezvous<T> {
        self.fifo().rendezvous().expect("only a rendezvous takes offers")
    }

    pub fn same_channel(&self, other: &Self) -> bool {
        let is_never = |handle: &Self| handle.fifo().timer().is_some_and(|timer| timer.is_never);
        Arc::ptr_eq(self.shared(), other.shared()) || is_never(self) && is_never(other)
    }

    /// Sends `item`, or receives into it. A failure leaves it as it was. The caller passes this
    /// handle's role, so that the compiler can leave out the other.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn call(&self, role: Role, item: &mut Option<T>, wait: Wait) -> Result<(), Failure> {
        match self.push_or_pop(role, item, wait.first_check()) {
            Ok(true) if !matches!(wait, Wait::Never) => policy::count_a_wake_call(),
            Ok(_) => {}
            Err(refusal) => by_address(item, |item| self.slow_path(item, wait, Some(refusal)))?,
        }
        wait.count_items(role, 1);
        Ok(())
    }

    /// One push or pop, and its notify. Returns whether that may have woken anybody.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_or_pop(
        &self,
        role: Role,
        item: &mut Option<T>,
        check: Check,
    ) -> Result<bool, Refusal> {
        // SAFETY: see `local`.
        unsafe {
            match role {
                Role::Sender => self.fifo().push(&self.local, item, check)?,
                Role::Receiver => self.after_pop(self.fifo().pop(&self.local, item, check))?,
            }
        }
        Ok(self.end(role.other()).notify(1))
    }

    /// On a rendezvous, even a refused receive may allow a waiting `reserve` to get its permit.
    #[inline(always)]
    fn after_pop(&self, attempt: Attempt) -> Attempt {
        if attempt.is_err() && self.fifo().rendezvous().is_some() {
            self.end(Role::Sender).notify(1);
        }
        attempt
    }

    /// Makes one attempt to push into the room of `hold`, and notifies the waiters if it succeeds.
    ///
    /// # Safety
    /// The hold is from this channel, and has not been used up or released.
    #[inline]
    pub unsafe fn push_held(&self, hold: &Hold, item: &mut Option<T>) -> Attempt {
        // SAFETY: see `local`.
        let has_freed_room = unsafe { self.fifo().push_held(&self.local, hold, item)? };
        self.end(Role::Receiver).notify(1);
        if has_freed_room {
            self.end(Role::Sender).notify(1);
        }
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn slow_path(
        &self,
        item: &mut Option<T>,
        wait: Wait,
        first: Option<Refusal>,
    ) -> Result<(), Failure> {
        block_on(self.end(self.role), wait, first, MoveItem { handle: self, item })
    }

    /// Waits for the first item. `limit` is not zero.
    #[inline]
    pub fn receive_many(&self, items: &mut Vec<T>, limit: usize) -> Result<usize, Failure> {
        // This may panic, so it comes before we can have taken an item or a wake-up.
        items.reserve(1);
        let count = self.pop_many(items, limit, Check::Quick).or_else(|refusal| {
            let mut first = None;
            self.slow_path(&mut first, Wait::Forever, Some(refusal))?;
            Ok(self.finish_a_batch(&mut first, items, limit, Check::Quick))
        })?;
        policy::count_items(Role::Receiver, count);
        Ok(count)
    }

    /// Appends `first` and the further items that are ready, and returns their number. `items` must
    /// have spare capacity for `first`.
    pub fn finish_a_batch(
        &self,
        first: &mut Option<T>,
        items: &mut Vec<T>,
        limit: usize,
        check: Check,
    ) -> usize {
        items.extend(first.take());
        let has_room = limit > 1 && items.try_reserve(1).is_ok();
        1 + if has_room { self.pop_many(items, limit - 1, check).unwrap_or(0) } else { 0 }
    }

    /// One attempt, and its notify. Returns how many items it has appended.
    #[inline]
    fn pop_many(&self, items: &mut Vec<T>, limit: usize, check: Check) -> Result<usize, Refusal> {
        let before = items.len();
        // SAFETY: see `local`.
        self.after_pop(unsafe { self.fifo().pop_many(&self.local, items, limit, check) })?;
        self.end(Role::Sender).notify(items.len() - before);
        Ok(items.len() - before)
    }

    /// A success leaves the displaced item in `item`, if there is one.
    pub fn send_by_force(&self, item: &mut Option<T>) -> Result<(), Failure> {
        // SAFETY: see `local`.
        let mut attempt = |_| unsafe { self.fifo().force_push(&self.local, item) };
        if let Err(refusal) = attempt(Check::Exact) {
            block_on(self.end(Role::Sender), Wait::Never, Some(refusal), attempt)?;
        }
        self.end(Role::Receiver).notify(1);
        Ok(())
    }

    pub fn close(&self) -> bool {
        let closed_now = self.fifo().close();
        // An earlier closer may be suspended before its wake calls, so we make them too.
        self.shared.lists.wake_everyone();
        self.shared.closing.wake(usize::MAX, || true);
        closed_now
    }

    pub fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("len", &self.fifo().len())
            .field("capacity", &self.fifo().capacity())
            .field("closed", &self.fifo().is_closed())
            .finish()
    }
}

/// A copy that adds no count.
///
/// # Safety
/// It may be used only while some other count keeps the value alive.
#[inline]
unsafe fn uncounted<S>(shared: &Arc<S>) -> ManuallyDrop<Arc<S>> {
    // SAFETY: the copy is not dropped.
    ManuallyDrop::new(unsafe { ptr::read(shared) })
}

impl<T, F: Flavor> Clone for Handle<T, F> {
    #[inline]
    fn clone(&self) -> Self {
        let (local, role) = (self.fifo().attach(), self.role);
        let shared = match role {
            // SAFETY: it is about to be counted among the senders.
            Role::Sender => unsafe { uncounted(self.shared()) },
            Role::Receiver => ManuallyDrop::new(Arc::clone(self.shared())),
        };
        // Ordering: `self` keeps the count above zero, as in `Arc`.
        self.shared.handles[role as usize].fetch_add(1, Relaxed);
        Self { shared, local, role }
    }
}

impl<T, F: Flavor> Drop for Handle<T, F> {
    #[inline]
    fn drop(&mut self) {
        // Once a sender is no longer counted, the channel may be freed at any moment.
        if self.role == Role::Sender {
            // SAFETY: see `local`.
            unsafe { self.fifo().detach(&self.local) };
        }
        // Ordering: each handle releases its work and the last one acquires it, so a thread that is
        // told "disconnected" sees all that the other side did.
        let is_the_last = self.shared.handles[self.role as usize].fetch_sub(1, AcqRel) == 1;
        if is_the_last || self.role == Role::Receiver {
            // SAFETY: see `shared`.
            unsafe { self.give_up_its_count(is_the_last) };
        }
    }
}

impl<T, F: Flavor> Handle<T, F> {
    /// The rest of a drop.
    ///
    /// # Safety
    /// The handle owns a count of the `Arc`, and is not used again.
    unsafe fn give_up_its_count(&self, is_the_last: bool) {
        // SAFETY: the caller says so. It is dropped last, even if an item's destructor panics.
        let _count = unsafe { ptr::read(self.shared()) };
        if is_the_last {
            self.close();
        }
        if self.role == Role::Receiver {
            if is_the_last {
                let mut drop_an_item = || self.slow_path(&mut None, Wait::Never, None).is_ok();
                panics::repeat_despite_panics(&mut drop_an_item);
            }
            // SAFETY: see `local`.
            unsafe { self.fifo().detach(&self.local) };
        }
    }
}

/// Moves `item` into the channel, or the oldest item out of it.
pub struct MoveItem<'a, T, F: Flavor> {
    pub handle: &'a Handle<T, F>,
    pub item: &'a mut Option<T>,
}

impl<T, F: Flavor> Operation for MoveItem<'_, T, F> {
    fn try_once(&mut self, check: Check) -> Attempt {
        self.handle.push_or_pop(self.handle.role, self.item, check).map(drop)
    }

    #[inline]
    fn offer(&mut self, caller: Caller) -> Offer {
        match self.handle.fifo().rendezvous() {
            Some(rendezvous) => rendezvous.offer(self.handle.role, self.item, caller),
            None => Offer::NotAllowed(caller),
        }
    }

    fn renew_offer(&mut self, key: OfferKey, waker: &Waker) -> bool {
        self.handle.rendezvous().renew(key, waker)
    }

    fn withdraw_offer(&mut self, key: OfferKey) -> Attempt {
        self.handle.rendezvous().withdraw(self.handle.role, key, self.item)
    }

    fn take_promised_item(&mut self, key: OfferKey) -> Attempt {
        self.handle.rendezvous().take_promised_item(key, self.item)
    }
}
