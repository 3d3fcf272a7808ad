//! The contract at the top of the channel's docs, checked after each step of random histories.
//!
//! One thread polls futures, streams and sinks by hand, leaves them idle, and drops them. So no
//! other thread is ever in mid-operation, and a plain model knows each result.

mod actor;
mod model;

use std::sync::Arc;

use lockfree_games::sync::channel::{TryRecvError, TrySendError};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::kinds::{Kind, Rx, Tx};
use actor::{Actor, Species};
use model::{Answer, Model};

const STEPS: u32 = 300;
const MOST_ACTORS: usize = 10;

on!(all: random_histories_keep_the_contract, a_needless_poll_changes_nobodys_turn);

fn random_histories_keep_the_contract<K: Kind>() {
    let woken: usize = crate::seeds().map(|seed| run::<K>(seed, false).len()).sum();
    assert!(woken > crate::seeds().count(), "the histories hardly wait");
}

fn a_needless_poll_changes_nobodys_turn<K: Kind>() {
    for seed in crate::seeds() {
        assert!(
            run::<K>(seed, false) == run::<K>(seed, true),
            "seed {seed} wakes in another order"
        );
    }
}

/// Returns each wake-up, as its step and its actor. With `heartbeat`, each step is followed by a poll
/// of one actor that is asleep and can't go on.
fn run<K: Kind>(seed: u64, heartbeat: bool) -> Vec<(u32, u32)> {
    let [mut random, mut beats] = [seed, !seed].map(StdRng::seed_from_u64);
    let (tx, rx) = K::channel(random.random_range(1..=3));
    let model = Model::new(tx.capacity());
    let mut world =
        World::<K> { tx, rx, model, actors: Vec::new(), history: format!("seed {seed}") };
    // Some histories keep the channel full, and some keep it empty.
    let share_of_sends = random.random_range(0.2..0.8);
    let mut wake_ups = Vec::new();
    for id in 0..STEPS {
        let step = world.choose_a_step(&mut random, share_of_sends);
        wake_ups.extend(world.take(step, id).into_iter().map(|actor| (id, actor)));
        let is_stuck = |actor: &Actor<K>| actor.is_asleep() && !actor.can_go_on(&world.model);
        let stuck = Vec::from_iter((0..world.actors.len()).filter(|&i| is_stuck(&world.actors[i])));
        if let Some(&index) = stuck.choose(&mut beats).filter(|_| heartbeat) {
            let step = Step::Poll { index, new_waker: beats.random() };
            assert!(world.take(step, id).is_empty(), "{}", world.history);
        }
    }
    wake_ups
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Start(Species),
    Poll { index: usize, new_waker: bool },
    StartSend(usize),
    Drop(usize),
    TrySend,
    ForceSend,
    TryRecv,
    RecvMany(usize),
    Close,
}

struct World<K: Kind> {
    tx: Tx<u32, K>,
    rx: Rx<u32, K>,
    model: Model,
    actors: Vec<Actor<K>>,
    history: String,
}

impl<K: Kind> World<K> {
    fn choose_a_step(&self, random: &mut StdRng, share_of_sends: f64) -> Step {
        let sends = random.random_bool(share_of_sends);
        let either = |sending, receiving| if sends { sending } else { receiving };
        let (count, index) = (self.actors.len(), random.random_range(0..self.actors.len().max(1)));
        match random.random_range(0..1000) {
            0..2 => Step::Close,
            2..140 if count < MOST_ACTORS => {
                either(Step::Start(Species::Send), Step::Start(Species::Receive))
            }
            140..190 if count < MOST_ACTORS => {
                either(Step::Start(Species::Sink), Step::Start(Species::Stream))
            }
            190..270 if count > 0 => Step::Drop(index),
            270..400 if count > 0 && self.actors[index].is_ready => Step::StartSend(index),
            900..940 if sends => Step::ForceSend,
            900..940 if self.model.items() > 0 => Step::RecvMany(random.random_range(1..=3)),
            ..800 if count > 0 => Step::Poll { index, new_waker: random.random_bool(0.2) },
            _ => either(Step::TrySend, Step::TryRecv),
        }
    }

    /// Takes a step, and checks the contract. Returns the actors that it has woken.
    fn take(&mut self, step: Step, id: u32) -> Vec<u32> {
        self.history += &format!("\n{id}: {step:?}");
        let mut asleep = Vec::from_iter(self.actors.iter().filter(|a| a.is_asleep()).map(|a| a.id));
        // The end of an operation that may newly have to wait: whether it sends.
        let mut starts_to_wait = None;
        match step {
            Step::Poll { index, .. } if !self.actors[index].is_asleep() => {
                asleep.push(self.actors[index].id);
                starts_to_wait = Some(self.actors[index].sends());
            }
            Step::TrySend | Step::TryRecv => starts_to_wait = Some(matches!(step, Step::TrySend)),
            _ => {}
        }

        let [answer, expected] = self.apply(step, id);
        self.check(answer == expected, &format!("it gave {answer:?}, and not {expected:?}"));

        let is_newly_woken =
            |actor: &&Actor<K>| asleep.contains(&actor.id) && actor.flag.is_woken();
        let woken = Vec::from_iter(self.actors.iter().filter(is_newly_woken));
        let have_work = woken.iter().all(|actor| actor.can_go_on(&self.model));
        self.check(have_work, "it woke a waiter that can't go on");
        let most = match step {
            Step::Close => MOST_ACTORS,
            Step::RecvMany(limit) => limit,
            _ => 2,
        };
        let futures = woken.iter().filter(|actor| actor.is_future()).count();
        self.check(futures <= most, "it woke too many futures");

        for (sends, work) in [(true, self.model.room()), (false, self.model.items())] {
            let at_this_end = || self.actors.iter().filter(|actor| actor.sends() == sends);
            let holds_a_wake_up = |a: &&Actor<K>| a.is_future() && a.is_waiting && !a.is_asleep();
            let any_is_asleep = at_this_end().any(Actor::is_asleep);
            let is_covered = at_this_end().filter(holds_a_wake_up).count() >= work;
            self.check(is_covered || !any_is_asleep, "a waiter sleeps beside work");
            if answer == Answer::NotReady && starts_to_wait == Some(!sends) && work > 0 {
                let woke_one =
                    woken.iter().any(|actor| actor.sends() == sends && actor.is_future());
                self.check(
                    woke_one || !any_is_asleep,
                    "it relies on a future that was woken before",
                );
            }
        }
        let was_met = |actor: &Actor<K>| actor.item.is_some_and(|item| self.model.was_taken(item));
        let sleeps_on = self.actors.iter().any(|actor| actor.is_asleep() && was_met(actor));
        self.check(!sleeps_on, "a sender sleeps though its item was taken");
        woken.iter().map(|actor| actor.id).collect()
    }

    /// Returns the channel's answer, and the model's. `id` is the new item, or the new actor's name.
    fn apply(&mut self, step: Step, id: u32) -> [Answer; 2] {
        let Self { tx, rx, model, actors, .. } = self;
        match step {
            Step::Start(species) => actors.push(Actor::new(species, id, tx, rx)),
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
            Step::Drop(index) => {
                actors.remove(index).item.into_iter().for_each(|i| model.cancel_send(i))
            }
            Step::TrySend => {
                let answer = match tx.try_send(id) {
                    Ok(()) => Answer::Done,
                    Err(TrySendError::Full(_)) => Answer::NotReady,
                    Err(TrySendError::Disconnected(_)) => Answer::Closed,
                };
                return [answer, model.try_send(id)];
            }
            Step::ForceSend => {
                let displaced =
                    tx.force_send(id).map(|item| item.map_or(Answer::Done, Answer::Item));
                return [displaced.unwrap_or(Answer::Closed), model.force_send(id)];
            }
            Step::TryRecv => {
                let answer = match rx.try_recv() {
                    Ok(item) => Answer::Item(item),
                    Err(TryRecvError::Empty) => Answer::NotReady,
                    Err(TryRecvError::Disconnected) => Answer::Closed,
                };
                return [answer, model.try_recv()];
            }
            Step::RecvMany(limit) => {
                let mut batch = Vec::new();
                let _ = rx.recv_many(&mut batch, limit);
                let expected = (0..limit).map(|_| model.try_recv());
                let expected = expected.filter(|answer| matches!(answer, Answer::Item(_)));
                assert!(batch.into_iter().map(Answer::Item).eq(expected), "{}", self.history);
            }
            Step::Close => assert_eq!(tx.close(), !std::mem::replace(&mut model.is_closed, true)),
        }
        [Answer::Done; 2]
    }

    #[track_caller]
    fn check(&self, holds: bool, fault: &str) {
        assert!(holds, "{}\nAfter that step: {fault}", self.history);
    }
}
