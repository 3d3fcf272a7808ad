//! Timed waits. The library's unit tests include this file too, and run it on the portable path.
//!
//! A wait may be late by any amount on a busy machine, so only "never early" is asserted.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use lockfree_games::sync::channel::{
    self, Flavor, Receiver, RecvTimeoutError, Selector, SendTimeoutError, Sender,
};
use lockfree_games::sync::queue::{TryPopError, TryPushError, Waiting};
use lockfree_games::sync::{EventCount, Queue};

const MOMENT: Duration = Duration::from_millis(5);
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug)]
enum Limit {
    For(Duration),
    Until(Instant),
}

#[derive(Debug, PartialEq)]
enum Failure {
    TimedOut,
    Closed,
}

/// Both ends of a queue or a channel.
trait Fifo: Send {
    fn send(&self, item: u32, limit: Limit) -> Result<(), (Failure, u32)>;
    fn receive(&self, limit: Limit) -> Result<u32, Failure>;
    fn close(&self);
    fn another(&self) -> Box<dyn Fifo>;
}

impl<F: Flavor> Fifo for (Sender<u32, F>, Receiver<u32, F>) {
    fn send(&self, item: u32, limit: Limit) -> Result<(), (Failure, u32)> {
        let result = match limit {
            Limit::For(timeout) => self.0.send_timeout(item, timeout),
            Limit::Until(deadline) => self.0.send_deadline(item, deadline),
        };
        result.map_err(|error| match error {
            SendTimeoutError::Timeout(item) => (Failure::TimedOut, item),
            SendTimeoutError::Disconnected(item) => (Failure::Closed, item),
        })
    }

    fn receive(&self, limit: Limit) -> Result<u32, Failure> {
        let result = match limit {
            Limit::For(timeout) => self.1.recv_timeout(timeout),
            Limit::Until(deadline) => self.1.recv_deadline(deadline),
        };
        result.map_err(|error| match error {
            RecvTimeoutError::Timeout => Failure::TimedOut,
            RecvTimeoutError::Disconnected => Failure::Closed,
        })
    }

    fn close(&self) {
        self.0.close();
    }

    fn another(&self) -> Box<dyn Fifo> {
        Box::new(self.clone())
    }
}

/// Both ends of a channel, used through a select.
#[derive(Clone)]
struct Selecting((Sender<u32>, Receiver<u32>));

impl Limit {
    fn select<'a, R: 'a>(self, selector: Selector<'a, R>) -> Option<R> {
        match self {
            Self::For(timeout) => selector.wait_timeout(timeout),
            Self::Until(deadline) => selector.wait_deadline(deadline),
        }
    }
}

impl Fifo for Selecting {
    fn send(&self, item: u32, limit: Limit) -> Result<(), (Failure, u32)> {
        let sent = limit.select(Selector::new().send(&self.0.0, item, |sent| sent));
        sent.ok_or((Failure::TimedOut, item))?.map_err(|error| (Failure::Closed, error.0))
    }

    fn receive(&self, limit: Limit) -> Result<u32, Failure> {
        let item = limit.select(Selector::new().recv(&self.0.1, |item| item));
        item.ok_or(Failure::TimedOut)?.map_err(|_| Failure::Closed)
    }

    fn close(&self) {
        Fifo::close(&self.0);
    }

    fn another(&self) -> Box<dyn Fifo> {
        Box::new(self.clone())
    }
}

impl Fifo for Arc<Queue<u32>> {
    fn send(&self, item: u32, limit: Limit) -> Result<(), (Failure, u32)> {
        let result = match limit {
            Limit::For(timeout) => self.push_timeout(item, timeout),
            Limit::Until(deadline) => self.push_deadline(item, deadline),
        };
        result.map_err(|error| match error {
            TryPushError::Full(item) => (Failure::TimedOut, item),
            TryPushError::Closed(item) => (Failure::Closed, item),
        })
    }

    fn receive(&self, limit: Limit) -> Result<u32, Failure> {
        let result = match limit {
            Limit::For(timeout) => self.pop_timeout(timeout),
            Limit::Until(deadline) => self.pop_deadline(deadline),
        };
        result.map_err(|error| match error {
            TryPopError::Empty => Failure::TimedOut,
            TryPopError::Closed => Failure::Closed,
        })
    }

    fn close(&self) {
        Queue::close(self);
    }

    fn another(&self) -> Box<dyn Fifo> {
        Box::new(self.clone())
    }
}

/// Each has room for one item.
fn fifos() -> [Box<dyn Fifo>; 5] {
    let queue = |waiting| Box::new(Arc::new(Queue::with_waiting(NonZeroUsize::MIN, waiting)));
    [
        Box::new(channel::bounded(1)),
        Box::new(channel::lock_free(1)),
        Box::new(Selecting(channel::bounded(1))),
        queue(Waiting::Park),
        queue(Waiting::SpinThenPark),
    ]
}

fn unbounded() -> [Box<dyn Fifo>; 2] {
    [Box::new(channel::unbounded()), Box::new(Selecting(channel::unbounded()))]
}

fn rendezvous() -> [Box<dyn Fifo>; 2] {
    [Box::new(channel::bounded(0)), Box::new(Selecting(channel::bounded(0)))]
}

fn of_any_capacity() -> impl Iterator<Item = Box<dyn Fifo>> {
    fifos().into_iter().chain(unbounded()).chain(rendezvous())
}

fn both_limits(time: Duration) -> [impl Fn() -> Limit; 2] {
    [false, true].map(|deadline| {
        move || if deadline { Limit::Until(Instant::now() + time) } else { Limit::For(time) }
    })
}

fn takes_a_moment<R>(wait: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = wait();
    assert!(start.elapsed() >= MOMENT);
    result
}

#[test]
fn a_wait_times_out_but_never_early() {
    for fifo in fifos() {
        for limit in both_limits(MOMENT) {
            assert_eq!(takes_a_moment(|| fifo.receive(limit())), Err(Failure::TimedOut));
            assert_eq!(fifo.send(1, limit()), Ok(()));
            assert_eq!(takes_a_moment(|| fifo.send(2, limit())), Err((Failure::TimedOut, 2)));
            assert_eq!(fifo.receive(limit()), Ok(1));
        }
    }
    let event = EventCount::new();
    assert_eq!(takes_a_moment(|| event.wait_timeout(MOMENT, || None::<()>)), None);
    assert_eq!(
        takes_a_moment(|| event.wait_deadline(Instant::now() + MOMENT, || None::<()>)),
        None
    );
    assert_eq!(event.wait_deadline(Instant::now() - MOMENT, || Some(1)), Some(1));
}

#[test]
fn with_no_limit_only_a_receive_times_out() {
    let past = Limit::Until(Instant::now() - MOMENT);
    for fifo in unbounded() {
        for limit in both_limits(MOMENT) {
            assert_eq!(takes_a_moment(|| fifo.receive(limit())), Err(Failure::TimedOut));
        }
        assert_eq!([1, 2].map(|n| fifo.send(n, past)), [Ok(()), Ok(())]);
        fifo.close();
        assert_eq!(fifo.send(3, past), Err((Failure::Closed, 3)));
        assert_eq!([(); 3].map(|()| fifo.receive(past)), [Ok(1), Ok(2), Err(Failure::Closed)]);
    }
}

#[test]
fn on_a_rendezvous_a_timeout_leaves_nothing_behind() {
    let past = Limit::Until(Instant::now() - MOMENT);
    for fifo in rendezvous() {
        for limit in both_limits(MOMENT) {
            assert_eq!(takes_a_moment(|| fifo.send(1, limit())), Err((Failure::TimedOut, 1)));
            assert_eq!(takes_a_moment(|| fifo.receive(limit())), Err(Failure::TimedOut));
        }
        assert_eq!(fifo.send(2, past), Err((Failure::TimedOut, 2)));
        fifo.close();
        assert_eq!(fifo.send(3, past), Err((Failure::Closed, 3)));
        assert_eq!(fifo.receive(past), Err(Failure::Closed));
    }
}

#[test]
fn when_both_sides_keep_timing_out_exactly_the_accepted_items_arrive() {
    let limit = |n: u32| Limit::For(Duration::from_micros(u64::from(n % 100)));
    for fifo in of_any_capacity() {
        let theirs = fifo.another();
        let receiver = thread::spawn(move || {
            let results = (0..).map(|n| theirs.receive(limit(n)));
            Vec::from_iter(results.take_while(|result| *result != Err(Failure::Closed)).flatten())
        });
        let accepted = Vec::from_iter((0..).filter(|&n| fifo.send(n, limit(n)).is_ok()).take(300));
        fifo.close();
        assert_eq!(receiver.join().unwrap(), accepted);
    }
}

#[test]
fn a_past_deadline_still_tries_once() {
    for limit in [Limit::For(Duration::ZERO), Limit::Until(Instant::now() - MOMENT)] {
        for fifo in fifos() {
            assert_eq!(fifo.receive(limit), Err(Failure::TimedOut));
            assert_eq!([1, 2].map(|n| fifo.send(n, limit)), [Ok(()), Err((Failure::TimedOut, 2))]);
            fifo.close();
            assert_eq!(fifo.send(3, limit), Err((Failure::Closed, 3)));
            assert_eq!([fifo.receive(limit), fifo.receive(limit)], [Ok(1), Err(Failure::Closed)]);
        }
    }
}

#[test]
fn long_waits_are_woken_and_do_not_overflow() {
    let nearly_for_ever = Duration::from_secs(i64::MAX as u64 / 2);
    for limit in [HOUR, nearly_for_ever, Duration::MAX].map(Limit::For) {
        for fifo in of_any_capacity() {
            let theirs = fifo.another();
            let receiver = thread::spawn(move || {
                Vec::from_iter(std::iter::from_fn(|| theirs.receive(limit).ok()))
            });
            (0..300).for_each(|n| fifo.send(n, limit).unwrap());
            fifo.close();
            assert!(receiver.join().unwrap().into_iter().eq(0..300));
        }
    }
}

/// Each item is sent only when the last has arrived, so one swallowed wake-up hangs the test.
#[test]
fn receivers_that_keep_timing_out_swallow_no_wake_up() {
    for fifo in of_any_capacity() {
        let (arrivals, arrived) = std::sync::mpsc::channel();
        let receive = |limit| {
            let (fifo, arrivals) = (fifo.another(), arrivals.clone());
            move || fifo.receive(Limit::For(limit)).map(|n| arrivals.send(n).unwrap())
        };
        let patient = receive(HOUR);
        let patient = thread::spawn(move || std::iter::repeat_with(patient).find_map(Result::err));
        for n in 0..200 {
            let brief = thread::spawn(receive(Duration::from_micros(u64::from(n))));
            thread::sleep(Duration::from_micros(100));
            fifo.send(n, Limit::For(HOUR)).unwrap();
            assert_eq!(arrived.recv(), Ok(n));
            assert_ne!(brief.join().unwrap(), Err(Failure::Closed));
        }
        fifo.close();
        assert_eq!(patient.join().unwrap(), Some(Failure::Closed));
    }
}

#[test]
fn one_notify_wakes_a_hundred_timed_waiters() {
    let (event, polls, start) = (EventCount::new(), AtomicUsize::new(0), Barrier::new(100));
    let go = std::sync::atomic::AtomicBool::new(false);
    thread::scope(|scope| {
        let wait = || {
            start.wait();
            event.wait_timeout(HOUR, || {
                let ready = go.load(SeqCst);
                polls.fetch_add(1, SeqCst);
                ready.then_some(())
            })
        };
        let waiters = [(); 100].map(|()| scope.spawn(wait));
        while polls.load(SeqCst) < 200 {
            thread::yield_now();
        }
        go.store(true, SeqCst);
        event.notify_all();
        assert!(waiters.into_iter().all(|waiter| waiter.join().unwrap().is_some()));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_timed_wait_sleeps_instead_of_polling() {
    for timeout in [MOMENT, 20 * MOMENT] {
        let mut polls = 0;
        let result = EventCount::new().wait_timeout(timeout, || {
            polls += 1;
            None::<()>
        });
        // Two polls before the sleep and two after it, and room for a spurious wake-up or two.
        assert!(result.is_none() && polls <= 8, "{polls}");
    }
    let sleeps = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
        line.unwrap().trim().parse::<u32>().unwrap()
    };
    for fifo in of_any_capacity() {
        // The fewest of three, since a page fault is counted too.
        let count = |_| {
            let before = sleeps();
            assert_eq!(fifo.receive(Limit::For(10 * MOMENT)), Err(Failure::TimedOut));
            sleeps() - before
        };
        assert!((0..3).map(count).min() <= Some(2));
    }
}
