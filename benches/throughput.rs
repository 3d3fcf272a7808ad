//! Criterion's view of each structure, for comparing one version of the code with another. An
//! iteration is one real operation. To compare contenders, use `race`, which interleaves them.

#![cfg_attr(any(loom, not(unix)), no_main)]
#![cfg(all(unix, not(loom)))]

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use criterion::Criterion;
use futures::executor::block_on;
use lockfree_games::sync::channel::{self, Flavor, Receiver, Sender, select};
use lockfree_games::sync::pouches::{Ledger, Side};
use lockfree_games::sync::territory::{Field, Graph, PlayerId};
use lockfree_games::sync::{CowCell, EventCount, GraphLock, Pouches, Queue, Roster, Territory};

const CAPACITY: usize = 1024;
const FIELDS: u32 = 10_000;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args()
        // Drawing them would take longer than measuring.
        .without_plots();
    channels(&mut criterion);
    waiting(&mut criterion);
    graphs(&mut criterion);
    small_structures(&mut criterion);
    criterion.final_summary();
}

/// Times two threads, which each call their step once per iteration, with its number.
fn on_two_threads(
    criterion: &mut Criterion,
    name: &str,
    mut first: impl FnMut(u64),
    mut second: impl FnMut(u64) + Send,
) {
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|iterations| {
            let gate = Barrier::new(2);
            let start = thread::scope(|scope| {
                scope.spawn(|| {
                    gate.wait();
                    (0..iterations).for_each(&mut second);
                });
                gate.wait();
                let start = Instant::now();
                (0..iterations).for_each(&mut first);
                start
            });
            start.elapsed()
        });
    });
}

fn channels(criterion: &mut Criterion) {
    fn stream<F: Flavor>(
        c: &mut Criterion,
        name: &str,
        (tx, rx): (Sender<u64, F>, Receiver<u64, F>),
    ) {
        on_two_threads(c, name, |n| assert_eq!(rx.recv(), Ok(n)), move |n| tx.send(n).unwrap());
    }
    stream(criterion, "channel/bounded", channel::bounded(CAPACITY));
    stream(criterion, "channel/lock_free", channel::lock_free(CAPACITY));
    stream(criterion, "channel/unbounded", channel::unbounded());
    stream(criterion, "channel/rendezvous", channel::bounded(0));

    let ((tx, rx), (_quiet, stop)) = (channel::bounded(CAPACITY), channel::bounded::<()>(1));
    let select = |n| {
        select! {
            recv(rx) -> item => assert_eq!(item, Ok(n)),
            recv(stop) -> _ => unreachable!(),
        }
    };
    on_two_threads(criterion, "channel/select", select, |n| tx.send(n).unwrap());
    let receive = |n| assert_eq!(block_on(rx.recv_async()), Ok(n));
    on_two_threads(criterion, "channel/futures", receive, |n| block_on(tx.send_async(n)).unwrap());

    let queue = Queue::new(NonZeroUsize::new(CAPACITY).unwrap());
    let pop = |n| assert_eq!(queue.pop(), Some(n));
    on_two_threads(criterion, "queue/push-and-pop", pop, |n| queue.push(n).unwrap());
}

/// Two threads take turns, and each sleeps until the other has had its turn.
fn waiting(criterion: &mut Criterion) {
    let (turn, event) = (&AtomicU64::new(0), &EventCount::new());
    let take_turn = |parity| {
        move |_| {
            event.wait_until(|| (turn.load(Relaxed) % 2 == parity).then_some(()));
            turn.fetch_add(1, Relaxed);
            event.notify_all();
        }
    };
    on_two_threads(criterion, "event-count/take-turns", take_turn(0), take_turn(1));
}

fn graphs(criterion: &mut Criterion) {
    let ring = || Graph::from_edges(FIELDS, (0..FIELDS).map(|n| (n, (n + 1) % FIELDS))).unwrap();
    let lock = &GraphLock::new(ring(), vec![1_u64; FIELDS as usize]);
    let update = |stride: u64| {
        move |n| {
            let mut guard = lock.lock(Field((n * stride % u64::from(FIELDS)) as u32));
            *guard = guard.neighbours().fold(1, |sum, (_, value)| value.wrapping_add(sum));
        }
    };
    on_two_threads(criterion, "graph-lock/update", update(7919), update(4409));

    let start = [(Field(0), PlayerId::new(0))];
    let Territory { mut players, mut thief, mut scanner, .. } = Territory::new(ring(), 1, start);
    criterion.bench_function("territory/capture-and-theft", |bencher| {
        bencher.iter(|| (players[0].capture(Field(1)).unwrap(), thief.steal(Field(1))));
    });
    criterion.bench_function("territory/snapshot", |bencher| {
        bencher.iter(|| assert_eq!(scanner.snapshot().flatten().count(), 1));
    });
}

fn small_structures(criterion: &mut Criterion) {
    let cell = CowCell::new([0_u64; 8]);
    let read = |_| cell.read(|words| assert_eq!(words[0], words[7]));
    let update = |n| assert!(cell.update(|_| Some([n; 8])));
    on_two_threads(criterion, "cow-cell/read", read, read);
    on_two_threads(criterion, "cow-cell/update-beside-a-reader", update, read);

    let roster = Roster::new(2);
    (0..2).for_each(|key| assert_eq!(roster.join(key, ()), Ok(key)));
    let look_up = |_| assert_eq!(roster.read(|members| members[black_box(1)].0), 1);
    on_two_threads(criterion, "roster/read", look_up, look_up);

    let pouches = &Pouches::new([1, 1]);
    let pay_and_earn = |side: Side| {
        move |_| {
            assert_eq!(pouches.pay(side, 1), Ok(0));
            let earn = |mut balances: [u16; 2]| {
                balances[side] += 1;
                Ledger { balances, winner: None }
            };
            pouches.tick(earn).unwrap();
        }
    };
    let (first, second) = (pay_and_earn(Side::First), pay_and_earn(Side::Second));
    on_two_threads(criterion, "pouches/pay-and-tick", first, second);
}
