//! Payments and ticks.

use std::sync::Mutex;

use criterion::Criterion;
use lockfree_games::mages::rules;
use lockfree_games::sync::pouches::{Ledger, Pouches, Side};

use crate::common::threads::{Job, race};
use crate::{Work, measure, threads_shape};

const START: u16 = 30_000;
/// A round is a tick that brings each side this much, and as many payments of 1 from each. So no
/// payment is ever refused.
const INCOME: u16 = 4;
const ROUND: u64 = 1 + 2 * INCOME as u64;

trait Purse: Sync {
    const NAME: &str;

    fn new() -> Self;
    fn pay(&self, side: Side) -> bool;
    fn tick(&self) -> bool;
    fn balances(&self) -> [u16; 2];
}

fn earn(balances: [u16; 2]) -> Ledger {
    rules::tick(balances, [INCOME as i16; 2])
}

impl Purse for Pouches {
    const NAME: &str = "ours";

    fn new() -> Self {
        Self::new([START; 2])
    }

    fn pay(&self, side: Side) -> bool {
        self.pay(side, 1).is_ok()
    }

    fn tick(&self) -> bool {
        self.tick(earn).is_ok()
    }

    fn balances(&self) -> [u16; 2] {
        self.read().balances
    }
}

impl Purse for Mutex<Ledger> {
    const NAME: &str = "mutex";

    fn new() -> Self {
        Self::new(Ledger { balances: [START; 2], winner: None })
    }

    fn pay(&self, side: Side) -> bool {
        let mut ledger = self.lock().unwrap();
        let left = ledger.balances[side].checked_sub(1).filter(|_| ledger.winner.is_none());
        left.map(|left| ledger.balances[side] = left).is_some()
    }

    fn tick(&self) -> bool {
        let mut ledger = self.lock().unwrap();
        ledger.winner.is_none().then(|| *ledger = earn(ledger.balances)).is_some()
    }

    fn balances(&self) -> [u16; 2] {
        self.lock().unwrap().balances
    }
}

pub fn run(criterion: &mut Criterion) {
    for (group, threads) in [("pouch", 2), ("pouch", 4), ("pouch-alone", 1)] {
        contend::<Pouches>(criterion, group, threads);
        contend::<Mutex<Ledger>>(criterion, group, threads);
    }
}

fn contend<P: Purse>(criterion: &mut Criterion, group: &str, threads: usize) {
    measure(criterion, [group, P::NAME, &threads_shape(threads)], |count| {
        let rounds = count.div_ceil(ROUND);
        let (purse, work) = (&P::new(), &Work::new(rounds));
        let (time, _) = race((0..threads).map(|_| -> Job<'_, ()> {
            Box::new(|| {
                for _ in work.batches().flatten() {
                    assert!(purse.tick());
                    (0..INCOME)
                        .for_each(|_| assert!(Side::BOTH.iter().all(|&side| purse.pay(side))));
                }
            })
        }));
        assert_eq!(purse.balances(), [START; 2]);
        time.mul_f64(count as f64 / (rounds * ROUND) as f64)
    });
}
