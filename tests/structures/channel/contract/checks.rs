//! Whom a step must wake, and whom it may.

use super::actor::{Actor, Species};
use super::model::{Answer, BATCH};
use super::world::{Step, World};
use crate::channel::kinds::Kind;

impl<K: Kind> World<K> {
    /// Takes a step, and checks the contract. Returns the actors that it has woken.
    pub fn take(&mut self, step: Step, id: u32) -> Vec<u32> {
        self.history += &format!("\n{id}: {step:?}");
        let ids = |is_wanted: &dyn Fn(&Actor<K>) -> bool| {
            Vec::from_iter(self.actors.iter().filter(|actor| is_wanted(actor)).map(|a| a.id))
        };
        let asleep = ids(&Actor::is_asleep);
        let beside_an_arm = ids(&|actor| actor.began_in_a_stall || self.model.has_asked(actor.id));
        // The end of an operation that may have to wait: whether it sends.
        let caller = match step {
            Step::Poll { index, .. } => Some(self.actors[index].sends()),
            Step::TrySend | Step::TryReserve => Some(true),
            Step::TryRecv => Some(false),
            Step::Drop(index) if self.actors[index].owes_a_wake_up => {
                Some(self.actors[index].sends())
            }
            _ => None,
        };
        let most_woken = self.most_woken_by(step);

        let answer = self.apply(step, id);

        let woken = self.actors.iter().filter(|a| asleep.contains(&a.id) && a.flag.is_woken());
        let counted = Vec::from_iter(woken.clone().filter(|a| !beside_an_arm.contains(&a.id)));
        self.check_that_few_were_woken(most_woken, &counted);
        self.check_that_nobody_sleeps_beside_work();
        let mut relies_on_another = false;
        if let Some(sends) =
            caller.filter(|_| answer == Answer::NotReady || matches!(step, Step::Drop(_)))
        {
            let woke_one = woken.clone().any(|actor| actor.sends() != sends && actor.is_future());
            let had_to = self.work_at(!sends) > 0 && self.sleepers_at(!sends).next().is_some();
            // One that the end of a stall has woken is still in its own end's table too.
            let was_stalled = |actor: &Actor<K>| actor.sends() != sends && actor.began_in_a_stall;
            let woke_one = woke_one || self.actors.iter().any(was_stalled);
            relies_on_another = had_to && !woke_one;
        }
        let woken = woken.map(|actor| actor.id).collect();
        // A task may leave that to its next poll, or to its drop, but only once.
        if let (Step::Poll { index, .. }, Answer::NotReady) = (step, answer) {
            let actor = &mut self.actors[index];
            actor.owes_a_wake_up =
                relies_on_another && actor.has_woken_itself && !actor.owes_a_wake_up;
            relies_on_another &= !actor.owes_a_wake_up;
        }
        self.check(!relies_on_another, "it relies on a future that was woken before");
        woken
    }

    fn most_woken_by(&self, step: Step) -> usize {
        match step {
            Step::Close => usize::MAX,
            Step::StartArm if self.model.capacity == 0 => usize::MAX,
            Step::RecvMany(limit) => limit,
            Step::Poll { index, .. } if self.actors[index].species == Species::ReceiveMany => BATCH,
            _ => 2,
        }
    }

    fn check_that_few_were_woken(&self, most: usize, woken: &[&Actor<K>]) {
        let have_work = woken.iter().all(|actor| actor.can_go_on(&self.model));
        self.check(have_work, "it woke a waiter that can't go on");
        let futures = woken.iter().filter(|actor| actor.is_future()).count();
        self.check(futures <= most, "it woke too many futures");
    }

    fn check_that_nobody_sleeps_beside_work(&self) {
        for sends in [true, false] {
            let holds_a_wake_up = |actor: &&Actor<K>| {
                actor.sends() == sends
                    && actor.is_future()
                    && actor.is_waiting
                    && !actor.is_asleep()
            };
            let is_covered =
                self.actors.iter().filter(holds_a_wake_up).count() >= self.work_at(sends);
            let any_is_asleep = self.sleepers_at(sends).next().is_some();
            self.check(is_covered || !any_is_asleep, "a waiter sleeps beside work");
        }
        for actor in self.actors.iter().filter(|actor| actor.is_asleep()) {
            let was_met = actor.item.is_some_and(|item| self.model.was_taken(item));
            self.check(!was_met, "a sender sleeps though its item was taken");
            let has_an_item = self.model.has_asked(actor.id) && self.model.can_receive_at_once();
            self.check(!has_an_item, "an arm keeps a task from another sender's item");
        }
    }

    /// Polls the actors that have been woken and are not kept, until there is none. No call may then
    /// be blocked that a live waiter at the other end could serve. Returns the actors that were woken.
    pub fn run_the_executor(&mut self, id: u32) -> Vec<u32> {
        let (mut woken, mut polls_left) = (Vec::new(), 2 * self.actors.len().pow(2));
        while let Some(index) = self.actors.iter().position(Actor::is_scheduled) {
            self.check(polls_left > 0, "the actors never stop waking each other");
            polls_left -= 1;
            // It goes to the back, as in an executor's queue.
            self.actors[index..].rotate_left(1);
            woken.extend(
                self.take(Step::Poll { index: self.actors.len() - 1, new_waker: false }, id),
            );
        }
        let is_blocked = |sends| self.sleepers_at(sends).any(|actor| !actor.is_kept);
        let has_work = self.work_at(true) > 0 || self.work_at(false) > 0;
        let is_stuck = has_work && is_blocked(true) && is_blocked(false);
        self.check(!is_stuck, "a call is blocked beside a live waiter at the other end");
        woken
    }

    /// Those that are asleep, can't go on, and have nobody to wake at the other end.
    pub fn actors_with_nothing_to_do(&self) -> Vec<usize> {
        let is_idle = |actor: &Actor<K>| {
            let is_alone = self.sleepers_at(!actor.sends()).next().is_none();
            let is_at_rest = actor.is_asleep() && !actor.is_kept && !actor.is_scheduled();
            is_at_rest && is_alone && !actor.can_go_on(&self.model)
        };
        (0..self.actors.len()).filter(|&index| is_idle(&self.actors[index])).collect()
    }

    fn work_at(&self, sends: bool) -> usize {
        if sends { self.model.room() } else { self.model.items() }
    }
}
