//! How each channel is opened and called.

use std::hint::{black_box, spin_loop};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, Once, mpsc};
use std::time::Duration;

use lockfree_games::sync::channel;
use lockfree_games::sync::queue::{Queue, Waiting};

use super::ends::{END, Ends, Layout};
use super::mutex_queue::MutexQueue;

/// The most items that `bounded-batch` takes in one call.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
pub struct Contender {
    pub name: &'static str,
    open: fn(Layout) -> Ends,
}

impl Contender {
    pub fn open(self, layout: Layout) -> Ends {
        count_cores();
        (self.open)(layout)
    }
}

/// crossfire and kanal each count the cores once per process. They must do so before a slice, and
/// not later on a thread that is kept on one core.
pub fn count_cores() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        crossfire::detect_backoff_cfg();
        let (_sender, receiver) = kanal::bounded::<()>(1);
        receiver.recv_timeout(Duration::from_millis(20)).unwrap_err();
    });
}

/// An item is its value, repeated in each of its words.
#[inline(always)]
fn value<const WORDS: usize>(item: [u64; WORDS]) -> u64 {
    if WORDS > 1 {
        assert_eq!(black_box(&item)[WORDS - 1], item[0]);
    }
    item[0]
}

/// A contender whose ends are cloned, once for each thread.
macro_rules! cloned {
    ($name:literal, $open:expr, $send:ident, $recv:ident $(, $unwrap:ident)?) => {
        Contender {
            name: $name,
            open: |layout| {
                let (sender, receiver) = $open(layout.capacity);
                let send = move |value| sender.$send([value; WORDS])$(.$unwrap())?;
                let recv = move || value(receiver.$recv()$(.$unwrap())?);
                Ends::new(vec![send; layout.senders], vec![recv; layout.receivers])
            },
        }
    };
}

/// A contender with one receiver. With `vec`, its sender is cloned.
macro_rules! one_receiver {
    ($name:literal, $open:expr $(, $vec:ident)?) => {
        Contender {
            name: $name,
            open: |layout| {
                let (sender, receiver) = $open(layout.capacity);
                let senders = vec![move |value| sender.send([value; WORDS]).unwrap()];
                $(let senders = $vec![senders[0].clone(); layout.senders];)?
                Ends::new(senders, vec![move || value(receiver.recv().unwrap())])
            },
        }
    };
}

fn both_ends<Q>(queue: Q) -> (Arc<Q>, Arc<Q>) {
    let queue = Arc::new(queue);
    (Arc::clone(&queue), queue)
}

fn queue<T>(capacity: usize, waiting: Waiting) -> (Arc<Queue<T>>, Arc<Queue<T>>) {
    both_ends(Queue::with_waiting(NonZeroUsize::new(capacity).unwrap(), waiting))
}

macro_rules! mutex_queue {
    ($name:literal, $mutex:ty, $spin:literal) => {
        cloned!($name, |size| both_ends(MutexQueue::<_, $mutex, $spin>::new(size)), push, pop)
    };
}

/// The contenders of every workload that allow this layout, for items of `WORDS` 8-byte words.
pub fn general<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    let mut all = vec![
        cloned!("bounded", channel::bounded, send, recv, unwrap),
        cloned!("lock_free", channel::lock_free, send, recv, unwrap),
        cloned!("queue", |size| queue(size, Waiting::SpinThenPark), push, pop, unwrap),
        cloned!("queue-park", |size| queue(size, Waiting::Park), push, pop, unwrap),
        cloned!("crossfire", crossfire::mpmc::bounded_blocking, send, recv, unwrap),
        cloned!("kanal", kanal::bounded, send, recv, unwrap),
        cloned!("crossbeam", crossbeam_channel::bounded, send, recv, unwrap),
        cloned!("parkring", parkring::channel::bounded, send, recv, unwrap),
        cloned!("parkring-scq", |size| both_ends(parkring::ScqQueue::new(size)), push, pop, unwrap),
        cloned!("fibre", fibre::mpmc::bounded, send, recv, unwrap),
        cloned!("flume", flume::bounded, send, recv, unwrap),
        mutex_queue!("mutex-std", Mutex<_>, false),
        mutex_queue!("mutex-parking_lot", parking_lot::Mutex<_>, false),
    ];
    if layout.receivers == 1 {
        all.push(one_receiver!("crossfire-mpsc", crossfire::mpsc::bounded_blocking, vec));
        all.push(one_receiver!("fibre-mpsc", fibre::mpsc::bounded, vec));
        all.push(one_receiver!("std", mpsc::sync_channel, vec));
    }
    if (layout.senders, layout.receivers) == (1, 1) {
        all.push(one_receiver!("crossfire-spsc", crossfire::spsc::bounded_blocking));
    }
    all
}

/// As [`general`], plus the contenders that matter only under saturation.
pub fn saturated<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    let mut all = general::<WORDS>(layout);
    all.push(mutex_queue!("mutex-std-spin", Mutex<_>, true));
    all.push(mutex_queue!("mutex-parking_lot-spin", parking_lot::Mutex<_>, true));
    all
}

/// What can be had by giving something up. These are nobody's rivals.
pub fn limits<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    let mut all = vec![Contender { name: "bounded-batch", open: batches::<WORDS> }];
    if (layout.senders, layout.receivers) == (1, 1) {
        all.push(Contender { name: "rtrb", open: spinning_rtrb::<WORDS> });
    }
    all
}

/// Channels with no limit. They ignore the layout's capacity.
pub fn unbounded<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    let mut all = vec![
        cloned!("unbounded", |_| channel::unbounded(), send, recv, unwrap),
        cloned!("crossfire", |_| crossfire::mpmc::unbounded_blocking(), send, recv, unwrap),
        cloned!("kanal", |_| kanal::unbounded(), send, recv, unwrap),
        cloned!("crossbeam", |_| crossbeam_channel::unbounded(), send, recv, unwrap),
        cloned!("flume", |_| flume::unbounded(), send, recv, unwrap),
    ];
    if layout.receivers == 1 {
        all.push(one_receiver!("crossfire-mpsc", |_| crossfire::mpsc::unbounded_blocking(), vec));
        all.push(one_receiver!("std", |_| mpsc::channel(), vec));
    }
    all
}

/// The channels that allow a capacity of zero.
pub fn rendezvous<const WORDS: usize>(layout: Layout) -> Vec<Contender> {
    let mut all = general::<WORDS>(layout);
    all.retain(|one| ["bounded", "kanal", "crossbeam", "flume", "std"].contains(&one.name));
    all
}

fn spinning_rtrb<const WORDS: usize>(layout: Layout) -> Ends {
    let (mut producer, mut consumer) = rtrb::RingBuffer::new(layout.capacity);
    let send = move |value| {
        while producer.push([value; WORDS]).is_err() {
            spin_loop();
        }
    };
    let recv = move || loop {
        match consumer.pop() {
            Ok(item) => return value(item),
            Err(_) => spin_loop(),
        }
    };
    Ends::new(vec![send], vec![recv])
}

fn batches<const WORDS: usize>(layout: Layout) -> Ends {
    let (sender, receiver) = channel::bounded(layout.capacity);
    let send = move |value| sender.send([value; WORDS]).unwrap();
    let (mut batch, mut next) = (Vec::new(), 0);
    let recv = move || {
        if next == batch.len() {
            batch.clear();
            next = 0;
            // One batch may hold several receivers' `END`. The others then see the disconnect.
            if receiver.recv_many(&mut batch, BATCH).is_err() {
                return END;
            }
        }
        next += 1;
        value(batch[next - 1])
    };
    Ends::new(vec![send; layout.senders], vec![recv; layout.receivers])
}
