//! A channel, its model and its waiters, and the steps that are taken on both.

use std::mem;
use std::sync::Arc;

use lockfree_games::sync::channel::{TryRecvError, TrySendError, WeakSender};

use super::actor::{Actor, Permits, Species};
use super::arm::{Arm, Event};
use super::model::{Answer, Model};
use crate::channel::kinds::{Kind, Rx, Tx};
use crate::channel::waiters::{Task, eventually};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Start(Species),
    Poll {
        index: usize,
        new_waker: bool,
    },
    StartSend(usize),
    /// The actor is never polled again, though it may be dropped.
    Keep(usize),
    Drop(usize),
    StartArm,
    /// An arm that has not won loses to another arm of its select.
    EndArm {
        index: usize,
        makes_its_item: bool,
    },
    TryReserve,
    EndPermit {
        sends: bool,
    },
    /// A task begins to wait for the close, at this end.
    AwaitClose {
        as_a_sender: bool,
    },
    /// By a weak sender.
    TrySend,
    ForceSend,
    TryRecv,
    RecvMany(usize),
    Close,
}

pub struct World<K: Kind> {
    tx: Tx<u32, K>,
    rx: Rx<u32, K>,
    weak: WeakSender<u32, K::Flavor>,
    permits: Permits<K>,
    closings: Vec<Task<()>>,
    /// An arm's thread drops its sender at some time after it has ended.
    has_had_an_arm: bool,
    pub model: Model,
    pub actors: Vec<Actor<K>>,
    pub arms: Vec<Arm>,
    pub history: String,
}

impl<K: Kind> World<K> {
    pub fn new(capacity: usize, history: String) -> Self {
        let (tx, rx) = K::channel(capacity);
        let model = Model::new(tx.capacity());
        let (weak, (permits, closings, has_had_an_arm, actors, arms)) =
            (tx.downgrade(), Default::default());
        Self { tx, rx, weak, permits, closings, has_had_an_arm, model, actors, arms, history }
    }

    /// Takes a step, and checks its results. `id` is the new item, or the new actor's name. Returns
    /// the channel's answer to a call or a poll.
    pub fn apply(&mut self, step: Step, id: u32) -> Answer {
        let [answer, expected] = self.answers(step, id);
        self.check(answer == expected, &format!("it gave {answer:?}, and not {expected:?}"));
        for index in 0..self.arms.len() {
            let arm = &mut self.arms[index];
            if self.model.has_won(arm.id) && !mem::replace(&mut arm.has_won, true) {
                self.expect(&self.arms[index], Event::Won);
            }
        }
        self.check(self.rx.len() == self.model.len(), "the length is wrong");
        let is_right = |closing: &Task<()>| closing.is_woken() == self.model.is_closed;
        self.check(self.closings.iter().all(is_right), "only a close must wake those who await it");
        let handles = |sends| 1 + self.actors.iter().filter(|actor| actor.sends() == sends).count();
        let has_the_senders = self.rx.sender_count() == handles(true) + self.model.permits;
        self.check(has_the_senders || self.has_had_an_arm, "the count of senders is wrong");
        self.check(self.tx.receiver_count() == handles(false), "the count of receivers is wrong");
        answer
    }

    /// The channel's answer, and the model's.
    fn answers(&mut self, step: Step, id: u32) -> [Answer; 2] {
        let Self { tx, rx, weak, permits, model, actors, .. } = self;
        match step {
            Step::Start(species) => actors.push(Actor::new(species, id, tx, rx, permits)),
            Step::Poll { index, new_waker } => {
                if new_waker {
                    actors[index].flag = Arc::default();
                }
                let answers = actors[index].poll(model);
                if actors[index].is_future() && !actors[index].is_waiting {
                    actors.remove(index);
                }
                return answers;
            }
            Step::StartSend(index) => return actors[index].start_send(id, model),
            Step::Keep(index) => actors[index].is_kept = true,
            Step::Drop(index) => {
                let actor = actors.remove(index);
                model.cancel_recv(actor.id);
                actor.item.into_iter().for_each(|item| model.cancel_send(item));
            }
            Step::StartArm => self.start_arm(id),
            Step::EndArm { index, makes_its_item } => self.end_arm(index, makes_its_item),
            Step::TryReserve => {
                let reserved = tx.try_reserve().map(|new| permits.borrow_mut().push(new));
                return [of_try(reserved), model.try_reserve()];
            }
            Step::EndPermit { sends } => {
                let permit = permits.borrow_mut().pop().unwrap();
                model.permits -= 1;
                if sends {
                    return [Answer::of_send(permit.send(id)), model.try_send(id)];
                }
            }
            Step::AwaitClose { as_a_sender } => {
                let mut closing = Task::new(if as_a_sender { tx.closed() } else { rx.closed() });
                assert_eq!(closing.poll_once().is_ready(), model.is_closed);
                self.closings.extend((!model.is_closed).then_some(closing));
            }
            Step::TrySend => {
                return [of_try(weak.upgrade().unwrap().try_send(id)), model.try_send(id)];
            }
            Step::ForceSend => {
                let displaced =
                    tx.force_send(id).map(|item| item.map_or(Answer::Done, Answer::Item));
                return [displaced.unwrap_or(Answer::Closed), model.force_send(id)];
            }
            Step::TryRecv => return self.try_recv(),
            Step::RecvMany(limit) => {
                let mut batch = Vec::new();
                let _ = rx.recv_many(&mut batch, limit);
                let expected = (0..limit).map(|_| model.try_recv());
                let expected = expected.filter(|answer| matches!(answer, Answer::Item(_)));
                assert!(batch.into_iter().map(Answer::Item).eq(expected), "{}", self.history);
            }
            Step::Close => assert_eq!(tx.close(), !mem::replace(&mut model.is_closed, true)),
        }
        [Answer::Done; 2]
    }

    /// A thread that meets an arm waits for its item, so that arm is told to make it.
    fn try_recv(&mut self) -> [Answer; 2] {
        let next = self.model.arm_that_is_next();
        let arm = self.arms.extract_if(.., |arm| Some(arm.id) == next).next();
        arm.iter().for_each(|arm| arm.order(true));
        let answer = match self.rx.try_recv() {
            Ok(item) => Answer::Item(item),
            Err(TryRecvError::Empty) => Answer::NotReady,
            Err(TryRecvError::Disconnected) => Answer::Closed,
        };
        if let Some(arm) = arm {
            self.expect(&arm, Event::Won);
            self.expect(&arm, Event::Ended(Answer::Done));
        }
        [answer, self.model.try_recv()]
    }

    fn start_arm(&mut self, id: u32) {
        self.has_had_an_arm = true;
        let may_wait = self.model.capacity == 0 && !self.model.is_closed;
        let arm = Arm::start::<K>(id, &self.tx, may_wait);
        self.model.start_arm(id);
        if may_wait {
            // No task is polled meanwhile, so each looks like one that is kept.
            let all_are_woken = eventually(|| self.sleepers_at(false).next().is_none());
            self.check(all_are_woken, "a blocked thread has left a receiver asleep");
        } else if !self.model.has_won(id) {
            return self.expect(&arm, Event::Ended(Answer::NotReady));
        }
        self.arms.push(arm);
    }

    fn end_arm(&mut self, index: usize, makes_its_item: bool) {
        let arm = self.arms.remove(index);
        if arm.has_won {
            arm.order(makes_its_item)
        } else {
            arm.quit()
        }
        self.model.cancel_send(arm.id);
        let expected = self.model.end_arm(arm.id, arm.has_won && makes_its_item);
        self.expect(&arm, Event::Ended(expected));
    }

    /// The actors at one end that have not been woken, apart from those that wait for an arm's item.
    pub fn sleepers_at(&self, sends: bool) -> impl Iterator<Item = &Actor<K>> {
        let at_this_end = self.actors.iter().filter(move |actor| actor.sends() == sends);
        at_this_end.filter(|actor| actor.is_asleep() && !self.model.has_asked(actor.id))
    }

    #[track_caller]
    fn expect(&self, arm: &Arm, expected: Event) {
        let (event, id) = (arm.next_event(), arm.id);
        self.check(event == expected, &format!("arm {id} gave {event:?}, and not {expected:?}"));
    }

    #[track_caller]
    pub fn check(&self, holds: bool, fault: &str) {
        assert!(holds, "{}\nAfter that step: {fault}", self.history);
    }
}

fn of_try<T>(result: Result<(), TrySendError<T>>) -> Answer {
    match result {
        Ok(()) => Answer::Done,
        Err(TrySendError::Full(_)) => Answer::NotReady,
        Err(TrySendError::Disconnected(_)) => Answer::Closed,
    }
}
