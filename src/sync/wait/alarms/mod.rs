//! Wakes the tasks that await a timer, whatever their executor.
//!
//! One thread serves the whole process. It starts with the first alarm, and ends when it has had none
//! for a while. None of a waker's code runs under the lock.

#[cfg(all(unix, not(loom)))]
mod fork;

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Waker;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::sync::panics;

/// The thread ends when it has been without an alarm for this long.
const LONGEST_IDLE_TIME: Duration = Duration::from_secs(1);

/// Something that the thread calls at a set time.
pub trait Alarm: Send + Sync {
    /// Adds the wakers that are to be woken to `to_wake`, which is empty. Returns when to ring next.
    /// It runs under the lock, so it must not run or drop a waker.
    fn ring(&self, to_wake: &mut Vec<Waker>) -> Option<Instant>;

    /// Adds the wakers of all its waiters to `to_wake`, whether or not it is due. It too runs under the lock.
    fn take_all_wakers(&self, to_wake: &mut Vec<Waker>);
}

static ALARMS: Mutex<Alarms> = Mutex::new(Alarms {
    by_time: BTreeMap::new(),
    times: BTreeMap::new(),
    requests: 0,
    requests_served: 0,
    was_used: false,
    server: None,
});
static REQUEST_WAS_SERVED: Condvar = Condvar::new();

/// An alarm is known by its address.
type Address = usize;

struct Alarms {
    by_time: BTreeMap<(Instant, Address), Weak<dyn Alarm>>,
    times: BTreeMap<Address, Instant>,
    /// How often a fork has asked the thread to wake every task, and how many of those it has served.
    requests: u64,
    requests_served: u64,
    /// Whether an alarm has been set since the thread last looked.
    was_used: bool,
    server: Option<Server>,
}

struct Server {
    thread: Thread,
    /// When it will look at the alarms without being unparked.
    next_look: Instant,
}

/// Makes `alarm` ring at `time`. If it is set to an earlier time, that stays.
pub fn set(alarm: Weak<dyn Alarm>, time: Instant) {
    if cfg!(loom) {
        panic!("a loom model can't await a timer: let a thread wait for it");
    }
    #[cfg(all(unix, not(loom)))]
    fork::install_handlers();
    let mut alarms = lock();
    alarms.server.get_or_insert_with(|| {
        let builder = thread::Builder::new().name("channel timers".into());
        let thread = builder.spawn(serve).expect("awaiting a timer needs a thread");
        Server { thread: thread.thread().clone(), next_look: Instant::now() }
    });
    alarms.insert(alarm, time);
    alarms.was_used = true;
    alarms.look_by(time);
}

pub fn cancel(alarm: &Weak<dyn Alarm>) {
    let mut alarms = lock();
    alarms.remove(alarm.as_ptr().addr());
    let next_look = alarms.server.as_ref().map(|server| server.next_look);
    if alarms.times.is_empty() && next_look > Some(Instant::now() + LONGEST_IDLE_TIME) {
        // The thread would otherwise stay until this alarm was due.
        alarms.look_by(Instant::now());
    }
}

fn lock() -> MutexGuard<'static, Alarms> {
    ALARMS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Alarms {
    fn insert(&mut self, alarm: Weak<dyn Alarm>, time: Instant) {
        let address = alarm.as_ptr().addr();
        if self.times.get(&address).is_none_or(|&old| time < old) {
            self.remove(address);
            self.times.insert(address, time);
            self.by_time.insert((time, address), alarm);
        }
    }

    fn remove(&mut self, address: Address) -> Option<Weak<dyn Alarm>> {
        let time = self.times.remove(&address)?;
        self.by_time.remove(&(time, address))
    }

    fn look_by(&mut self, time: Instant) {
        if let Some(server) = self.server.as_mut().filter(|server| time < server.next_look) {
            server.next_look = time;
            server.thread.unpark();
        }
    }
}

fn serve() {
    let mut idle_until = Instant::now();
    loop {
        let (mut alarms, now) = (lock(), Instant::now());
        if std::mem::take(&mut alarms.was_used) || !alarms.times.is_empty() {
            idle_until = now + LONGEST_IDLE_TIME;
        }
        match alarms.by_time.keys().next().copied() {
            _ if alarms.requests_served < alarms.requests => wake_every_task(alarms),
            Some((time, address)) if time <= now => {
                let weak = alarms.remove(address).expect("it is in both maps");
                let (alarm, mut to_wake) = (weak.upgrade(), Vec::new());
                if let Some(next) = alarm.as_ref().and_then(|alarm| alarm.ring(&mut to_wake)) {
                    alarms.insert(weak, next);
                }
                drop(alarms);
                wake(to_wake, alarm);
            }
            None if idle_until <= now => return alarms.server = None,
            first => {
                let next_look = first.map_or(idle_until, |(time, _)| time);
                alarms.server = Some(Server { thread: thread::current(), next_look });
                drop(alarms);
                thread::park_timeout(next_look - now);
            }
        }
    }
}

fn wake_every_task(alarms: MutexGuard<'static, Alarms>) {
    let (requests, mut to_wake) = (alarms.requests, Vec::new());
    let all = Vec::from_iter(alarms.by_time.values().filter_map(Weak::upgrade));
    all.iter().for_each(|alarm| alarm.take_all_wakers(&mut to_wake));
    drop(alarms);
    wake(to_wake, all);
    lock().requests_served = requests;
    REQUEST_WAS_SERVED.notify_all();
}

/// The lock must not be held. Each of `alarms` may be the last reference to a channel, whose table may
/// still hold wakers.
fn wake(wakers: Vec<Waker>, alarms: impl IntoIterator<Item = Arc<dyn Alarm>>) {
    wakers.into_iter().for_each(|waker| panics::contain(|| waker.wake()));
    alarms.into_iter().for_each(|alarm| panics::contain(|| drop(alarm)));
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    struct Silent;

    impl Alarm for Silent {
        fn ring(&self, _: &mut Vec<Waker>) -> Option<Instant> {
            None
        }

        fn take_all_wakers(&self, _: &mut Vec<Waker>) {}
    }

    #[test]
    fn an_alarm_that_is_set_again_keeps_the_earlier_time() {
        let (alarm, start) = (Arc::new(Silent) as Arc<dyn Alarm>, Instant::now());
        let hours = |count: u64| start + Duration::from_secs(3600 * count);
        let time_after = |count| {
            set(Arc::downgrade(&alarm), hours(count));
            lock().times[&Arc::as_ptr(&alarm).addr()]
        };
        assert_eq!([2, 3, 1].map(time_after), [2, 2, 1].map(hours));
        cancel(&Arc::downgrade(&alarm));
    }
}
