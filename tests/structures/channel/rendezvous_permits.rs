//! Permits at capacity zero, where the room is a receiver that has come.

use std::collections::VecDeque;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use futures::FutureExt;
use lockfree_games::sync::channel::{
    Permit, RecvError, RecvTimeoutError, SendError, TryRecvError, bounded, select, select_biased,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::kinds::Rendezvous;
use super::waiters::{Task, eventually, sleeper};

#[test]
fn each_waiting_receiver_is_room_for_one_permit() {
    let (tx, rx) = bounded(0);
    assert!(rx.try_recv().is_err() && tx.try_reserve().is_err());
    let mut task = Task::receiving::<Rendezvous>(&rx).waiting();
    let thread = sleeper(move || rx.recv());
    let [first, second] = [(); 2].map(|()| tx.reserve().unwrap());
    assert!(tx.try_reserve().is_err());
    assert_eq!([first.send(1), second.send(2)], [Ok(()); 2]);
    assert_eq!([thread.join().unwrap(), task.finish()], [Ok(1), Ok(2)]);
}

/// Each of these calls would hang if it had to wait for the permit's item.
#[test]
fn a_permit_binds_no_receiver() {
    let (tx, rx) = bounded(0);
    let mut reserving = Task::reserving(&tx).waiting();
    assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
    let permit = reserving.finish().unwrap();
    assert_eq!(rx.recv_timeout(Duration::from_millis(1)), Err(RecvTimeoutError::Timeout));
    let mut sending = Task::sending::<Rendezvous>(&tx, 1).waiting();
    assert_eq!((rx.recv(), sending.finish()), (Ok(1), Ok(())));

    assert_eq!(permit.send(2), Ok(()));
    drop((tx, reserving, sending));
    assert_eq!((rx.len(), rx.recv(), rx.recv()), (1, Ok(2), Err(RecvError)));
}

#[test]
fn a_receiver_that_only_tries_gets_every_item() {
    let (tx, rx) = bounded(0);
    for tx in [tx.clone(), tx] {
        thread::spawn(move || (0..100).for_each(|n| tx.reserve().unwrap().send(n).unwrap()));
    }
    let mut sum = 0;
    let mut add = |item| sum += item;
    assert!(eventually(|| rx.try_recv().map(&mut add) == Err(TryRecvError::Disconnected)));
    assert_eq!(sum, 2 * 4950);
}

#[test]
fn a_select_that_another_arm_wins_wakes_a_reserve() {
    let ((tx, rx), (busy_tx, busy_rx)) = (bounded(0), bounded(1));
    let mut reserving = Task::reserving(&tx).waiting();
    busy_tx.send(1).unwrap();
    assert_eq!(select_biased! { recv(rx) -> item => item, recv(busy_rx) -> item => item }, Ok(1));
    assert!(reserving.is_woken() && reserving.finish().is_ok());
}

#[test]
fn a_batch_that_finds_no_more_items_wakes_a_reserve() {
    let (tx, rx) = bounded(0);
    let receiving = Task::receiving::<Rendezvous>(&rx).waiting();
    let permit = tx.try_reserve().unwrap();
    drop(receiving);
    permit.send(1).unwrap();
    let mut reserving = Task::reserving(&tx).waiting();
    assert_eq!(rx.recv_many_async(&mut Vec::new(), 8).now_or_never(), Some(Ok(1)));
    assert!(reserving.is_woken() && reserving.finish().is_ok());
}

#[test]
fn plain_senders_do_not_overtake_a_reserve_for_ever() {
    let (tx, rx) = bounded(0);
    let mut reserving = Task::reserving(&tx).waiting();
    let _sending = [1, 2].map(|item| Task::sending::<Rendezvous>(&tx, item).waiting());
    assert_eq!(rx.recv(), Ok(1));
    assert!(reserving.finish().is_ok());
}

#[test]
fn a_reserve_that_was_cancelled_leaves_no_room_behind() {
    let (tx, rx) = bounded(0);
    let reserving = Task::reserving(&tx).waiting();
    assert!(rx.try_recv().is_err());
    drop(reserving);
    assert!(rx.try_recv().is_err() && tx.try_reserve().is_err());
}

/// `waiting` fails if a task never stops waking itself.
#[test]
fn a_task_sleeps_beside_the_place_of_one_that_has_left() {
    let (tx, rx) = bounded(0);
    drop(Task::reserving(&tx).waiting());
    drop(Task::receiving::<Rendezvous>(&rx).waiting());
    assert!(!Task::reserving(&tx).waiting().is_woken());
}

#[test]
fn a_task_that_waits_for_an_arms_item_sleeps_beside_a_reserve() {
    let (tx, rx) = bounded(0);
    let (make, wait_to_make) = std::sync::mpsc::channel();
    let theirs = tx.clone();
    let arm =
        sleeper(move || select! { send(theirs, wait_to_make.recv().unwrap()) -> sent => sent });
    let receiving = Task::receiving::<Rendezvous>(&rx).waiting();
    let _reserving = Task::reserving(&tx).started();
    // This fails if the task never stops waking itself.
    let mut receiving = receiving.waiting();
    make.send(1).unwrap();
    assert_eq!((arm.join().unwrap(), receiving.run()), (Ok(()), Poll::Ready(Ok(1))));
}

/// The tasks and the permits of a random history, and what the channel must hold.
#[derive(Default)]
struct History {
    receiving: Vec<Task<Result<u32, RecvError>>>,
    reserving: Vec<Task<Result<Permit<u32>, SendError<()>>>>,
    permits: Vec<Permit<u32>>,
    kept: VecDeque<u32>,
    /// Whether a receiver has made an attempt since the last permit was given.
    has_a_receiver_come: bool,
    given: usize,
}

impl History {
    fn taken(&self) -> usize {
        self.permits.len() + self.kept.len()
    }

    /// Polls each task that is woken, until none is.
    fn run_the_executor(&mut self) {
        for _ in 0..1000 {
            let receiver = self.receiving.iter().position(Task::is_woken);
            let reserve = self.reserving.iter().position(Task::is_woken);
            if let Some(mut task) = receiver.map(|index| self.receiving.remove(index)) {
                task.flag.clear();
                self.has_a_receiver_come = true;
                match task.poll_once() {
                    Poll::Ready(item) => assert_eq!(item.ok(), self.kept.pop_front()),
                    Poll::Pending => self.receiving.push(task),
                }
            }
            if let Some(mut task) = reserve.map(|index| self.reserving.remove(index)) {
                task.flag.clear();
                match task.poll_once() {
                    Poll::Ready(permit) => self.add(permit.unwrap()),
                    Poll::Pending => self.reserving.push(task),
                }
            } else if receiver.is_none() {
                return;
            }
        }
        panic!("the tasks never stop waking each other");
    }

    fn add(&mut self, permit: Permit<u32>) {
        let is_first = self.taken() == 0 && self.has_a_receiver_come;
        assert!(self.receiving.len() > self.taken() || is_first, "a permit has no receiver");
        self.permits.push(permit);
        (self.has_a_receiver_come, self.given) = (false, self.given + 1);
    }
}

#[test]
fn in_random_histories_each_permit_has_a_receiver_and_nobody_is_left_waiting() {
    fn scheduled<R>(task: Task<R>) -> Task<R> {
        std::task::Wake::wake_by_ref(&task.flag);
        task
    }
    let mut given = 0;
    for seed in crate::seeds() {
        let (mut random, (tx, rx)) = (StdRng::seed_from_u64(seed), bounded(0));
        let (mut now, mut never_polled) = (History::default(), Vec::new());
        for item in 0..200 {
            match random.random_range(0..9) {
                0 | 1 => now.receiving.push(scheduled(Task::receiving::<Rendezvous>(&rx))),
                2 | 3 => now.reserving.push(scheduled(Task::reserving(&tx))),
                4 => drop(now.receiving.pop()),
                5 if item % 2 == 0 => drop(now.reserving.pop()),
                5 => never_polled.extend(now.reserving.pop()),
                6 => drop(now.permits.pop()),
                _ => now
                    .kept
                    .extend(now.permits.pop().map(|one| one.send(item).map(|()| item).unwrap())),
            }
            if random.random_bool(0.5) {
                now.run_the_executor();
                let has_room = now.receiving.len() > now.taken();
                assert!(
                    !has_room || now.reserving.is_empty(),
                    "seed {seed}: a reserve sleeps beside room"
                );
                assert!(
                    now.kept.is_empty() || now.receiving.is_empty(),
                    "seed {seed}: an item is left"
                );
            }
            assert_eq!(rx.len(), now.kept.len());
        }
        given += now.given;
    }
    assert!(given > crate::seeds().count(), "the histories hardly reserve");
}
