//! Every queue in the comparison, behind one interface.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::{Arc, Condvar, Mutex};

use lockfree_games::sync::queue::{Queue, Waiting};

/// Each thread has an end of its own, as the channels' docs advise. Both calls block.
pub trait Fifo {
    const NAME: &str;

    fn open(capacity: usize) -> (impl Fn(u64) + Clone + Send, impl Fn() -> u64 + Clone + Send);
}

/// Calls a generic function once for each queue.
macro_rules! for_each_fifo {
    ($function:ident($($argument:expr),*)) => {{
        use $crate::common::fifos::*;
        crossfire::detect_backoff_cfg();
        [
            $function::<Ours>($($argument),*),
            $function::<OursPark>($($argument),*),
            $function::<Crossfire>($($argument),*),
            $function::<Kanal>($($argument),*),
            $function::<Crossbeam>($($argument),*),
            $function::<Flume>($($argument),*),
            $function::<Locked>($($argument),*),
        ]
    }};
}
pub(crate) use for_each_fifo;

macro_rules! fifo {
    ($type:ident, $name:literal, $open:expr, $push:ident, $pop:ident) => {
        pub struct $type;

        impl Fifo for $type {
            const NAME: &str = $name;

            fn open(
                capacity: usize,
            ) -> (impl Fn(u64) + Clone + Send, impl Fn() -> u64 + Clone + Send) {
                let (sender, receiver) = $open(capacity);
                (move |item| sender.$push(item).unwrap(), move || receiver.$pop().unwrap())
            }
        }
    };
}

fifo!(Ours, "ours", |capacity| ours(capacity, Waiting::SpinThenPark), push, pop);
fifo!(OursPark, "ours-park", |capacity| ours(capacity, Waiting::Park), push, pop);
fifo!(Crossfire, "crossfire", crossfire::mpmc::bounded_blocking::<u64>, send, recv);
fifo!(Kanal, "kanal", kanal::bounded::<u64>, send, recv);
fifo!(Crossbeam, "crossbeam-channel", crossbeam_channel::bounded::<u64>, send, recv);
fifo!(Flume, "flume", flume::bounded::<u64>, send, recv);

fn ours(capacity: usize, waiting: Waiting) -> (Arc<Queue<u64>>, Arc<Queue<u64>>) {
    let queue = Arc::new(Queue::with_waiting(NonZeroUsize::new(capacity).unwrap(), waiting));
    (Arc::clone(&queue), queue)
}

/// A mutex and two condvars. It notifies only when a thread waits, and only after unlocking.
pub struct Locked {
    state: Mutex<State>,
    capacity: usize,
    not_empty: Condvar,
    not_full: Condvar,
}

struct State {
    items: VecDeque<u64>,
    waiting_consumers: usize,
    waiting_producers: usize,
}

impl Fifo for Locked {
    const NAME: &str = "mutex";

    fn open(capacity: usize) -> (impl Fn(u64) + Clone + Send, impl Fn() -> u64 + Clone + Send) {
        let items = VecDeque::with_capacity(capacity);
        let state = Mutex::new(State { items, waiting_consumers: 0, waiting_producers: 0 });
        let (not_empty, not_full) = Default::default();
        let sender = Arc::new(Self { state, capacity, not_empty, not_full });
        let receiver = Arc::clone(&sender);
        (move |item| sender.push(item), move || receiver.pop())
    }
}

impl Locked {
    fn push(&self, item: u64) {
        let mut state = self.state.lock().unwrap();
        while state.items.len() == self.capacity {
            state.waiting_producers += 1;
            state = self.not_full.wait(state).unwrap();
            state.waiting_producers -= 1;
        }
        state.items.push_back(item);
        if state.waiting_consumers > 0 {
            drop(state);
            self.not_empty.notify_one();
        }
    }

    fn pop(&self) -> u64 {
        let mut state = self.state.lock().unwrap();
        while state.items.is_empty() {
            state.waiting_consumers += 1;
            state = self.not_empty.wait(state).unwrap();
            state.waiting_consumers -= 1;
        }
        let item = state.items.pop_front().unwrap();
        if state.waiting_producers > 0 {
            drop(state);
            self.not_full.notify_one();
        }
        item
    }
}
