//! `after`, `at` and `tick`. A wait may be late by any amount, so only "never early" is asserted.

use std::sync::Arc;
use std::task::Poll::{Pending, Ready};
use std::thread;
use std::time::{Duration, Instant};

use futures::executor::block_on;
use lockfree_games::sync::channel::{
    self, Receiver, RecvError, RecvTimeoutError, TryRecvError, after, at, never, select, tick,
};

use super::waiters::{Task, eventually, sleeper};

pub const MOMENT: Duration = Duration::from_millis(3);
const HOUR: Duration = Duration::from_secs(3600);

type Receive = fn(&Receiver<Instant>) -> Option<Instant>;

const RECEIVES: [Receive; 7] = [
    |rx| rx.recv().ok(),
    |rx| rx.recv_timeout(HOUR).ok(),
    |rx| std::iter::repeat_with(|| rx.try_recv()).find_map(Result::ok),
    |rx| select! { recv(rx) -> due => due.ok(), recv(after(HOUR)) -> _ => None },
    |rx| {
        let (_tx, rendezvous) = channel::bounded::<u8>(0);
        select! { recv(rx) -> due => due.ok(), recv(rendezvous) -> _ => None }
    },
    |rx| block_on(rx.recv_async()).ok(),
    |rx| {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(rx.recv_async()).ok()
    },
];

pub fn awaiting(timer: &Receiver<Instant>) -> Task<Result<Instant, RecvError>> {
    let timer = timer.clone();
    Task::new(async move { timer.recv_async().await })
}

#[test]
fn a_timer_gives_its_time_once_and_never_early() {
    for receive in RECEIVES {
        let when = Instant::now() + MOMENT;
        let timer = at(when);
        assert_eq!(receive(&timer), Some(when));
        assert!(Instant::now() >= when);
        assert_eq!(timer.recv_timeout(MOMENT), Err(RecvTimeoutError::Timeout));
        assert_eq!((timer.len(), timer.capacity(), timer.is_closed()), (0, 1, false));
    }
}

#[test]
fn ticks_are_at_least_a_period_apart() {
    for receive in RECEIVES {
        let (mut last, ticks) = (Instant::now(), tick(MOMENT));
        for _ in 0..3 {
            let due = receive(&ticks).unwrap();
            assert!(due >= last + MOMENT && Instant::now() >= due);
            last = due;
        }
    }
}

#[test]
fn a_receiver_that_waits_for_each_tick_does_not_drift() {
    // The third only tries, and so never waits.
    for receive in [&RECEIVES[..2], &RECEIVES[3..]].concat() {
        let ticks = tick(MOMENT);
        // A receiver that is held up for a whole period starts a new one.
        let two_in_a_row = std::iter::repeat_with(|| [(); 2].map(|()| receive(&ticks).unwrap()));
        assert!(two_in_a_row.take(200).any(|[first, second]| second - first == MOMENT));
    }
}

#[test]
fn missed_ticks_do_not_pile_up() {
    let ticks = tick(MOMENT);
    thread::sleep(10 * MOMENT);
    let (length, late) = (ticks.len(), Instant::now());
    assert!(length == 1 && ticks.recv().unwrap() < late && ticks.recv().unwrap() >= late + MOMENT);
}

#[test]
fn a_receiver_that_has_left_or_takes_a_period_to_wake_is_late() {
    for is_kept in [false, true] {
        let ticks = tick(5 * MOMENT);
        let mut task = awaiting(&ticks);
        let _ = task.poll_once();
        let _kept = is_kept.then_some(task);
        select! { recv(ticks) -> _ => {}, default(MOMENT) => {} }
        assert!(eventually(|| ticks.len() == 1));
        thread::sleep(if is_kept { 5 * MOMENT } else { MOMENT });
        let late = Instant::now();
        assert!(ticks.recv().unwrap() < late && ticks.recv().unwrap() >= late + 5 * MOMENT);
    }
}

#[test]
fn a_tick_wakes_one_task_and_one_more_at_a_time_while_nobody_takes_it() {
    let ticks = tick(MOMENT);
    let mut tasks = Vec::from_iter((0..3000).map(|_| awaiting(&ticks)));
    let start = Instant::now();
    tasks.retain_mut(|task| task.poll_once().is_pending());
    let woken = || tasks.iter().filter(|task| task.is_woken()).count();
    assert!(eventually(|| woken() >= 5));
    // It rings each millisecond and at each tick, and is never early. So this holds however slow the machine is.
    assert!(woken() as u128 <= 2 + 2 * start.elapsed().as_millis());
}

#[test]
fn a_busy_arm_does_not_put_a_timer_off() {
    let ((tx, busy), timer) = (channel::unbounded(), after(MOMENT));
    let rounds = (0..).take_while(|&n| {
        tx.send(n).unwrap();
        select! { recv(busy) -> item => item == Ok(n), recv(timer) -> _ => false }
    });
    rounds.count();
    assert_eq!((busy.len(), timer.try_recv()), (1, Err(TryRecvError::Empty)));
}

#[test]
fn each_tick_goes_to_one_of_several_receivers() {
    let ticks = tick(MOMENT);
    let threads = RECEIVES.map(|receive| {
        let ticks = ticks.clone();
        thread::spawn(move || [(); 2].map(|()| receive(&ticks).unwrap()))
    });
    let mut all = threads.map(|thread| thread.join().unwrap()).concat();
    all.sort();
    assert!(all.windows(2).all(|pair| pair[1] - pair[0] >= MOMENT));
}

#[test]
fn a_time_that_is_too_far_off_never_comes() {
    for timer in [after(Duration::MAX), tick(Duration::MAX)] {
        assert!(timer.same_channel(&never()) && awaiting(&timer).run().is_pending());
    }
    assert!(!after(HOUR).same_channel(&after(HOUR)));
}

#[test]
fn a_close_wakes_those_who_wait_for_a_timer() {
    let timer = after(HOUR);
    let (mut task, theirs) = (awaiting(&timer).waiting(), timer.clone());
    let thread = sleeper(move || theirs.recv());
    assert!(timer.close() && timer.is_closed());
    assert_eq!([task.finish(), thread.join().unwrap()], [Err(RecvError); 2]);
}

#[test]
fn a_task_keeps_one_alarm_with_its_latest_waker_and_takes_it_back() {
    let mut task = awaiting(&after(HOUR)).waiting();
    let old = std::mem::take(&mut task.flag);
    (0..100).for_each(|_| assert_eq!(task.poll_once(), Pending));
    let new = Arc::clone(&task.flag);
    assert_eq!([&old, &new].map(Arc::strong_count), [1, 3]);
    drop(task);
    assert_eq!(Arc::strong_count(&new), 1);
}

#[test]
fn an_earlier_alarm_is_not_held_up_by_a_later_one() {
    let _later = awaiting(&after(HOUR)).waiting();
    let when = Instant::now() + MOMENT;
    assert_eq!(block_on(at(when).recv_async()), Ok(when));
}

#[test]
fn a_timer_that_is_due_is_ready_without_its_alarm() {
    let when = Instant::now() + MOMENT;
    let mut task = awaiting(&at(when));
    let first = task.poll_once();
    while Instant::now() < when {}
    assert_eq!(if first.is_ready() { first } else { task.poll_once() }, Ready(Ok(when)));
}
