//! The pouches.

use std::sync::Arc;

use lockfree_games::sync::pouches::Side::{First, Second};
use lockfree_games::sync::pouches::{Ledger, PayError, Pouches, Settled};

use crate::explore::Preemptions::Any;
use crate::explore::{explore, reach, spawn};

/// Takes one from each side. The second wins when the first has nothing left.
fn upkeep(balances: [u16; 2]) -> Ledger {
    let balances = balances.map(|balance| balance.saturating_sub(1));
    Ledger { balances, winner: (balances[0] == 0).then_some(Second) }
}

#[test]
fn racing_payments_never_overspend() {
    explore(Any, &["main was short", "main paid"], || {
        let pouches = Arc::new(Pouches::new([10, 10]));
        let others = [(); 2].map(|()| spawn(&pouches, |pouches| pouches.pay(First, 4)));
        let mine = pouches.pay(First, 4);
        reach(if mine.is_ok() { "main paid" } else { "main was short" });
        let mut left: Vec<_> = others.map(|other| other.join().unwrap()).into();
        left.push(mine);
        left.sort_by_key(|result| result.ok());
        assert_eq!(left, [Err(PayError::Short), Ok(2), Ok(6)]);
        assert_eq!(pouches.read().balances, [2, 10]);
    });
}

#[test]
fn a_tick_racing_a_payment_is_wholly_before_or_after_it() {
    explore(Any, &["paid first", "ticked first"], || {
        let pouches = Arc::new(Pouches::new([4, 4]));
        let judge = spawn(&pouches, |pouches| pouches.tick(upkeep).unwrap());
        match (pouches.pay(First, 4), judge.join().unwrap()) {
            (Ok(0), Ledger { balances: [0, 3], winner: Some(Second) }) => reach("paid first"),
            (Err(PayError::Short), Ledger { balances: [3, 3], winner: None }) => {
                reach("ticked first")
            }
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn a_surrender_racing_the_judge_leaves_one_winner() {
    explore(Any, &["surrendered", "judged"], || {
        let pouches = Arc::new(Pouches::new([1, 5]));
        let judge = spawn(&pouches, |pouches| pouches.tick(upkeep));
        match (pouches.concede(Second), judge.join().unwrap(), pouches.read().winner) {
            (Ok(()), Err(Settled { winner: First }), Some(First)) => reach("surrendered"),
            (Err(Settled { winner: Second }), Ok(_), Some(Second)) => reach("judged"),
            other => panic!("{other:?}"),
        }
    });
}
