//! The contract at the top of the channel's docs, checked after each step of random histories.
//!
//! One thread polls futures, streams and sinks by hand, keeps any number of them without polling them,
//! and drops them. Send arms have threads of their own, but go on only when a step says so. So no other
//! thread is in mid-operation between two steps, and a plain model knows each result.

mod actor;
mod arm;
mod checks;
mod model;
mod world;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::kinds::Kind;
use actor::Species;
use world::{Step, World};

const STEPS: u32 = 300;
const MOST_ARMS: usize = 3;

on!(all:
    random_histories_keep_the_contract,
    random_histories_with_permits_keep_the_contract,
    random_histories_with_send_arms_keep_the_contract,
    a_needless_poll_changes_nobodys_turn,
);

/// What a history has beside the usual steps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    Nothing,
    Permits,
    /// With permits too.
    SendArms,
    /// Each step is followed by a poll of one actor that is asleep and can't go on.
    Heartbeat,
}

fn run_every_seed<K: Kind>(extra: Extra) {
    let woken: usize = crate::seeds().map(|seed| run::<K>(seed, extra).len()).sum();
    assert!(woken > crate::seeds().count(), "the histories hardly wait");
}

fn random_histories_keep_the_contract<K: Kind>() {
    run_every_seed::<K>(Extra::Nothing);
}

fn random_histories_with_permits_keep_the_contract<K: Kind>() {
    run_every_seed::<K>(Extra::Permits);
}

/// Another test's late wake call could make a waiting select renew its offer, and so lose its place.
fn random_histories_with_send_arms_keep_the_contract<K: Kind>() {
    crate::in_a_process_of_its_own(|| run_every_seed::<K>(Extra::SendArms));
}

fn a_needless_poll_changes_nobodys_turn<K: Kind>() {
    for seed in crate::seeds() {
        let [plain, beating] =
            [Extra::Nothing, Extra::Heartbeat].map(|extra| run::<K>(seed, extra));
        assert!(plain == beating, "seed {seed} wakes in another order");
    }
}

/// Returns each wake-up, as its step and its actor.
fn run<K: Kind>(seed: u64, extra: Extra) -> Vec<(u32, u32)> {
    let [mut random, mut beats] = [seed, !seed].map(StdRng::seed_from_u64);
    let mut world = World::<K>::new(random.random_range(1..=3), format!("seed {seed}"));
    let plan = Plan {
        share_of_sends: random.random_range(0.2..0.8),
        most_actors: random.random_range(4..=30),
        has_permits: matches!(extra, Extra::Permits | Extra::SendArms),
        has_arms: extra == Extra::SendArms,
    };
    let mut wake_ups = Vec::new();
    for id in 0..STEPS {
        let woken = match plan.choose_a_step(&world, &mut random) {
            Some(step) => world.take(step, id),
            None => world.run_the_executor(id),
        };
        wake_ups.extend(woken.into_iter().map(|actor| (id, actor)));
        if extra == Extra::Heartbeat
            && let Some(&index) = world.actors_with_nothing_to_do().choose(&mut beats)
        {
            let step = Step::Poll { index, new_waker: beats.random() };
            assert!(world.take(step, id).is_empty(), "{}", world.history);
        }
    }
    wake_ups
}

struct Plan {
    /// Some histories keep the channel full, and some keep it empty.
    share_of_sends: f64,
    most_actors: usize,
    has_permits: bool,
    has_arms: bool,
}

impl Plan {
    /// `None` stands for a run of the executor.
    fn choose_a_step<K: Kind>(&self, world: &World<K>, random: &mut StdRng) -> Option<Step> {
        let World { actors, arms, model, .. } = world;
        let sends = random.random_bool(self.share_of_sends);
        let either = |sending, receiving| if sends { sending } else { receiving };
        let index = random.random_range(0..actors.len().max(1));
        let (actor, may_start) = (actors.get(index), actors.len() < self.most_actors);
        let live = actor.filter(|actor| !actor.is_kept);
        let has_permits = self.has_permits && model.capacity > 0;
        Some(match random.random_range(0..1000) {
            0..2 => Step::Close,
            2..6 => Step::AwaitClose { as_a_sender: sends },
            6..40 if may_start && has_permits => {
                either(Step::Start(Species::Reserve), Step::Start(Species::ReceiveMany))
            }
            6..40 if may_start => Step::Start(Species::ReceiveMany),
            2..140 if may_start => {
                either(Step::Start(Species::Send), Step::Start(Species::Receive))
            }
            140..190 if may_start => {
                either(Step::Start(Species::Sink), Step::Start(Species::Stream))
            }
            190..270 if actor.is_some() => Step::Drop(index),
            270..400 if live.is_some_and(|actor| actor.is_ready) => Step::StartSend(index),
            400..450 if live.is_some_and(|actor| actor.is_waiting) => Step::Keep(index),
            450..480 => return None,
            800..840 if self.has_arms && arms.len() < MOST_ARMS => Step::StartArm,
            840..880 if !arms.is_empty() => Step::EndArm {
                index: random.random_range(0..arms.len()),
                makes_its_item: random.random_bool(0.7),
            },
            900..940 if sends && arms.is_empty() && model.permits == 0 => Step::ForceSend,
            900..940 if model.items() > 0 && arms.iter().all(|arm| arm.has_won) => {
                Step::RecvMany(random.random_range(1..=3))
            }
            940..955 if has_permits => Step::TryReserve,
            955.. if model.permits > 0 => Step::EndPermit { sends: random.random_bool(0.7) },
            ..800 if live.is_some() => Step::Poll { index, new_waker: random.random_bool(0.2) },
            _ => either(Step::TrySend, Step::TryRecv),
        })
    }
}
