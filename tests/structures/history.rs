//! Records what threads did, for porcupine to check against a sequential model.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI64, AtomicUsize};
use std::thread;

use porcupine_rs::{Model, Operation};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub type Rng = Xoshiro256PlusPlus;
/// Does one operation, and describes it with its result.
pub type Actor<'a, M> = Box<dyn FnMut(&mut Rng) -> <M as Model>::Op + Send + 'a>;

pub fn operation<M: Model>(call_time: i64, op: M::Op, return_time: i64) -> Operation<M> {
    Operation { client_id: None, call_time, return_time, op, metadata: None }
}

/// Records a history, and checks it.
pub fn assert_linearizable<M: Model>(seed: u64, steps: usize, actors: Vec<Actor<'_, M>>) {
    assert_right(seed, &record::<M>(seed, steps, actors));
}

/// Runs each actor `steps` times on a thread of its own.
pub fn record<'a, M: Model>(
    seed: u64,
    steps: usize,
    actors: Vec<Actor<'a, M>>,
) -> Vec<Operation<M>> {
    let (clock, absent) = (&AtomicI64::new(0), &AtomicUsize::new(actors.len()));
    let mut seeder = Rng::seed_from_u64(seed);
    thread::scope(|scope| {
        let start = |mut actor: Actor<'a, M>| {
            let mut rng = Rng::from_rng(&mut seeder);
            move || {
                // A barrier would wake the threads too far apart for them to overlap.
                absent.fetch_sub(1, SeqCst);
                while absent.load(SeqCst) > 0 {
                    thread::yield_now();
                }
                let step = |_| {
                    if rng.random_ratio(1, 4) {
                        thread::yield_now();
                    }
                    operation(
                        clock.fetch_add(1, SeqCst),
                        actor(&mut rng),
                        clock.fetch_add(1, SeqCst),
                    )
                };
                (0..steps).map(step).collect::<Vec<_>>()
            }
        };
        let threads: Vec<_> = actors.into_iter().map(start).map(|work| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

pub fn assert_right<M: Model>(seed: u64, history: &[Operation<M>]) {
    let shown = || history.iter().map(|o| (o.call_time, o.return_time, &o.op)).collect::<Vec<_>>();
    assert!(porcupine_rs::check_operations(history), "seed {seed}: {:?}", shown());
}

/// Whether the operations are right when each ends before the next begins.
pub fn right_in_sequence<M: Model>(ops: impl IntoIterator<Item = M::Op>) -> bool {
    let history: Vec<_> =
        (0..).zip(ops).map(|(n, op)| operation::<M>(2 * n, op, 2 * n + 1)).collect();
    porcupine_rs::check_operations(&history)
}
