//! The calls that a thread makes on one channel: a first attempt, the waiting, and the notify.

use super::choose::{Order, choose};
use super::flavor::Flavor;
use super::handle::Handle;
use super::transfer::Transfer;
use crate::sync::fifo::{Check, Fifo, Refusal, Role};
use crate::sync::wait::blocking::{Failure, Wait};
use crate::sync::wait::policy;

type Outcome = Result<(), Failure>;

impl<T, F: Flavor> Handle<T, F> {
    /// Sends `item`, or receives into it. A failure leaves it as it was.
    ///
    /// Only a ring's first attempt is inlined into the caller, so the other kinds cost it one branch.
    #[inline(always)]
    pub fn call(&self, role: Role, item: &mut Option<T>, wait: Wait) -> Outcome {
        let mut refusal = None;
        if F::is_ring(self.fifo()) {
            match self.attempt(role, item, wait.first_check()) {
                Ok(()) => {
                    self.after_a_call(role, wait, 1);
                    return Ok(());
                }
                Err(first) => refusal = Some(first),
            }
        }
        // Only this copy needs an address, so on the path above a small item stays in registers.
        let mut copy = item.take();
        let result = match role {
            Role::Sender => self.send_out_of_line(&mut copy, wait, refusal),
            Role::Receiver => self.receive_out_of_line(&mut copy, wait, refusal),
        };
        *item = copy;
        result
    }

    #[inline(never)]
    fn send_out_of_line(
        &self,
        item: &mut Option<T>,
        wait: Wait,
        first: Option<Refusal>,
    ) -> Outcome {
        self.go_on(Role::Sender, item, wait, first)
    }

    #[inline(never)]
    fn receive_out_of_line(
        &self,
        item: &mut Option<T>,
        wait: Wait,
        first: Option<Refusal>,
    ) -> Outcome {
        self.go_on(Role::Receiver, item, wait, first)
    }

    /// `first` is the refusal of the first attempt, if there has been one.
    #[inline(always)]
    fn go_on(
        &self,
        role: Role,
        item: &mut Option<T>,
        wait: Wait,
        first: Option<Refusal>,
    ) -> Outcome {
        let attempt = match first {
            Some(refusal) => Err(refusal),
            None => self.attempt(role, item, wait.first_check()),
        };
        if let Err(refusal) = attempt {
            self.call_again(item, wait, refusal)?;
        }
        self.after_a_call(role, wait, 1);
        Ok(())
    }

    #[inline(always)]
    fn after_a_call(&self, role: Role, wait: Wait, items: usize) {
        if self.blocking().waiters(role.other()).notify(items) && !matches!(wait, Wait::Never) {
            policy::count_a_wake_call();
        }
        wait.count_items(items);
    }

    #[cold]
    fn call_again(&self, item: &mut Option<T>, wait: Wait, refusal: Refusal) -> Outcome {
        if self.rendezvous().is_some() && !matches!(wait, Wait::Never) {
            return self.wait_for_a_partner(item, wait, refusal);
        }
        // A list always has room, so a send to it never times out.
        let has_room = self.role == Role::Sender && self.fifo().capacity() == usize::MAX;
        let wait = if has_room && matches!(wait, Wait::For(_) | Wait::Until(_)) {
            Wait::Never
        } else {
            wait
        };
        let mut attempt = |check| self.attempt(self.role, item, check);
        self.blocking().retry(self.role, wait, refusal, &mut attempt)
    }

    /// On a rendezvous a thread must leave an offer, so it waits as a select with one arm.
    fn wait_for_a_partner(&self, item: &mut Option<T>, wait: Wait, refusal: Refusal) -> Outcome {
        let mut transfer = Transfer::new(self, item.take());
        let ended = refusal == Refusal::Closed
            || choose(&mut [&mut transfer], wait, Order::AsGiven, Some(refusal)).is_some();
        *item = transfer.item.take();
        match (ended, self.role.has_moved(item)) {
            (false, _) => Err(Failure::NotReady),
            (true, false) => Err(Failure::Closed),
            (true, true) => Ok(()),
        }
    }

    /// Waits for the first item. `limit` is not zero.
    #[inline]
    pub fn receive_many(&self, items: &mut Vec<T>, limit: usize) -> Result<usize, Failure> {
        // This may panic, so it comes before we can have taken an item or a wake-up.
        items.reserve(1);
        let before = items.len();
        if let Err(refusal) = self.attempt_many(items, limit, Check::Quick) {
            self.receive_many_again(items, limit, refusal)?;
        }
        let count = items.len() - before;
        self.after_a_call(Role::Receiver, Wait::Forever, count);
        Ok(count)
    }

    #[cold]
    fn receive_many_again(&self, items: &mut Vec<T>, limit: usize, refusal: Refusal) -> Outcome {
        if self.rendezvous().is_some() {
            let mut item = None;
            let result = self.wait_for_a_partner(&mut item, Wait::Forever, refusal);
            items.extend(item);
            return result;
        }
        let mut attempt = |check| self.attempt_many(items, limit, check);
        self.blocking().retry(Role::Receiver, Wait::Forever, refusal, &mut attempt)
    }

    /// A success leaves the displaced item in `item`, if there is one.
    pub fn send_by_force(&self, item: &mut Option<T>) -> Outcome {
        self.try_now(&mut |_| self.attempt_by_force(item))?;
        self.after_a_call(Role::Sender, Wait::Never, 1);
        Ok(())
    }
}
