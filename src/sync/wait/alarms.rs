//! Wakes the tasks that await a timer, whatever their executor.
//!
//! One thread serves the whole process. It starts with the first alarm, and ends when it has had none
//! for a while. None of a waker's code runs under the lock.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::sync::panics;

/// The thread ends when it has been without an alarm for this long.
const LONGEST_IDLE_TIME: Duration = Duration::from_secs(1);

static ALARMS: Mutex<Alarms> =
    Mutex::new(Alarms { wakers: BTreeMap::new(), count: 0, next_look: None });
static EARLIER_LOOK: Condvar = Condvar::new();

struct Alarms {
    wakers: BTreeMap<Alarm, Waker>,
    /// Of all that have been set.
    count: u64,
    /// When the thread will look at `wakers` by itself. `None` if there is no thread.
    next_look: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alarm {
    due: Instant,
    number: u64,
}

impl Alarm {
    pub fn set(due: Instant, waker: Waker) -> Self {
        if cfg!(loom) {
            panic!("a loom model can't await a timer: let a thread wait for it");
        }
        let mut alarms = lock();
        if alarms.next_look.is_none() {
            let thread = thread::Builder::new().name("channel timers".into());
            thread.spawn(serve).expect("awaiting a timer needs a thread");
        }
        if alarms.next_look.is_none_or(|next_look| due < next_look) {
            alarms.next_look = Some(due);
            EARLIER_LOOK.notify_one();
        }
        alarms.count += 1;
        let alarm = Self { due, number: alarms.count };
        alarms.wakers.insert(alarm, waker);
        alarm
    }

    /// Returns false if it has gone off, or was cancelled.
    pub fn replace_waker(self, mut waker: Waker) -> bool {
        let is_set = lock().wakers.get_mut(&self).map(|old| mem::swap(old, &mut waker)).is_some();
        panics::contain(|| drop(waker));
        is_set
    }

    pub fn cancel(self) -> Option<Waker> {
        let mut alarms = lock();
        let waker = alarms.wakers.remove(&self);
        if alarms.wakers.is_empty() && alarms.next_look > Some(Instant::now() + LONGEST_IDLE_TIME) {
            // The thread would otherwise stay until this alarm was due.
            alarms.next_look = Some(Instant::now());
            EARLIER_LOOK.notify_one();
        }
        waker
    }
}

fn lock() -> MutexGuard<'static, Alarms> {
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn serve() {
    let mut alarms = lock();
    loop {
        let (now, count) = (Instant::now(), alarms.count);
        let first = alarms.wakers.first_key_value().map(|(alarm, _)| alarm.due);
        if first.is_some_and(|due| due <= now) {
            let (_, waker) = alarms.wakers.pop_first().expect("there is a first");
            drop(alarms);
            panics::contain(|| waker.wake());
            alarms = lock();
            continue;
        }
        let next_look = first.unwrap_or(now + LONGEST_IDLE_TIME);
        alarms.next_look = Some(next_look);
        let woken = EARLIER_LOOK.wait_timeout(alarms, next_look - now);
        alarms = woken.unwrap_or_else(PoisonError::into_inner).0;
        if first.is_none() && alarms.count == count {
            alarms.next_look = None;
            return;
        }
    }
}
