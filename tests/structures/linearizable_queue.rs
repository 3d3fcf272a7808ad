//! Histories of the queue. Closing is tested in `queue.rs`.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use lockfree_games::sync::Queue;
use porcupine_rs::Model;
use rand::RngExt;

use crate::history::{Actor, assert_linearizable, right_in_sequence};

const CAPACITY: usize = 2;

#[derive(Clone, Debug)]
enum Op {
    Pushed(u32),
    Full,
    Popped(Option<u32>),
}

#[derive(Clone)]
struct Fifo;

impl Model for Fifo {
    type State = VecDeque<u32>;
    type Op = Op;
    type Metadata = ();

    fn init() -> Self::State {
        VecDeque::new()
    }

    fn step(before: &Self::State, op: &Op) -> (bool, Self::State) {
        let mut after = before.clone();
        let right = match *op {
            Op::Pushed(item) => {
                after.push_back(item);
                before.len() < CAPACITY
            }
            Op::Full => before.len() == CAPACITY,
            Op::Popped(item) => after.pop_front() == item,
        };
        (right, after)
    }
}

#[test]
fn trying_and_blocking_operations_are_linearizable() {
    for seed in crate::seeds() {
        let queue = &Queue::new(NonZeroUsize::new(CAPACITY).unwrap());
        let trying = |_| -> Actor<'_, Fifo> {
            Box::new(|rng| match rng.random::<u32>() {
                item if item % 2 == 0 => {
                    queue.try_push(item).map_or(Op::Full, |()| Op::Pushed(item))
                }
                _ => Op::Popped(queue.try_pop().ok()),
            })
        };
        assert_linearizable::<Fifo>(seed, 40, (0..4).map(trying).collect());

        while queue.try_pop().is_ok() {}
        let blocking = |thread| -> Actor<'_, Fifo> {
            Box::new(move |rng| match rng.random() {
                item if thread % 2 == 0 => queue.push(item).map(|()| Op::Pushed(item)).unwrap(),
                _ => Op::Popped(queue.pop()),
            })
        };
        assert_linearizable::<Fifo>(seed, 40, (0..4).map(blocking).collect());
    }
}

#[test]
fn a_broken_history_is_rejected() {
    let then = |last| right_in_sequence::<Fifo>([Op::Pushed(1), Op::Pushed(2), last]);
    let endings = [Op::Popped(Some(1)), Op::Popped(Some(2)), Op::Popped(None), Op::Pushed(3)];
    assert_eq!(endings.map(then), [true, false, false, false]);
}
