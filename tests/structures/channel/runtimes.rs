//! The futures on tokio's runtimes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

#[cfg(feature = "futures")]
use futures::StreamExt;
use futures::future::join_all;
use tokio::runtime::{Builder, Runtime};
use tokio::task::coop::cooperative;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::kinds::{Kind, Tx};

on!(all:
    many_tasks_pass_each_item_once,
    a_receive_under_a_timeout_loses_nothing,
    a_task_and_a_thread_take_turns,
    a_cooperative_task_that_never_has_to_wait_lets_its_siblings_run,
);
#[cfg(feature = "futures")]
on!(all: a_worker_gets_the_item_that_an_idle_stream_leaves, a_run_on_paused_time_repeats);
on!(buffered:
    a_biased_select_takes_every_queued_item_before_its_stop_signal,
    an_expired_timeout_gives_a_queued_item,
);
on!(limited: a_pinned_send_beside_a_heartbeat_gets_its_turn, greedy_senders_all_get_turns);

fn runtimes() -> [Runtime; 2] {
    [Builder::new_current_thread(), Builder::new_multi_thread()]
        .map(|mut builder| builder.worker_threads(3).enable_time().build().unwrap())
}

fn many_tasks_pass_each_item_once<K: Kind>() {
    let count = crate::seeds().count();
    for runtime in runtimes() {
        let (tx, rx) = K::channel(2);
        let receivers = [(); 20].map(|()| {
            let (mut rx, mut items) = (rx.clone(), Vec::new());
            runtime.spawn(async move {
                while let Ok(item) = K::recv_async(&mut rx).await {
                    items.push(item);
                }
                items
            })
        });
        for (id, mut tx) in vec![tx; 20].into_iter().enumerate() {
            runtime.spawn(async move {
                for n in 0..count {
                    K::send_async(&mut tx, (id, n)).await.unwrap();
                }
            });
        }
        let mut all = Vec::new();
        for items in runtime.block_on(join_all(receivers)).into_iter().map(Result::unwrap) {
            assert!((0..20).all(|id| items.iter().filter(|item| item.0 == id).is_sorted()));
            all.extend(items);
        }
        all.sort();
        assert!(all.into_iter().eq((0..20).flat_map(|id| (0..count).map(move |n| (id, n)))));
    }
}

fn a_receive_under_a_timeout_loses_nothing<K: Kind>() {
    for runtime in runtimes() {
        let ((tx, mut rx), mut items) = (K::channel(1), Vec::new());
        thread::spawn(move || {
            for n in 0..50 {
                // This only makes sends and timeouts meet; no result depends on it.
                thread::sleep(Duration::from_micros(50 * n));
                tx.send(n).unwrap();
            }
        });
        runtime.block_on(async {
            loop {
                tokio::select! {
                    biased;
                    () = sleep(Duration::from_millis(1)) => {}
                    item = K::recv_async(&mut rx) => match item {
                        Ok(item) => items.push(item),
                        Err(_) => break,
                    },
                }
            }
        });
        assert!(items.into_iter().eq(0..50));
    }
}

fn a_task_and_a_thread_take_turns<K: Kind>() {
    for runtime in runtimes() {
        let ((mut requests, requested), (replies, mut replied)) = (K::channel(1), K::channel(1));
        thread::spawn(move || requested.iter().try_for_each(|n: u64| replies.send(n + 1)));
        let client = runtime.spawn(async move {
            for n in crate::seeds() {
                K::send_async(&mut requests, n).await.unwrap();
                assert_eq!(K::recv_async(&mut replied).await, Ok(n + 1));
            }
        });
        runtime.block_on(client).unwrap();
    }
}

fn a_cooperative_task_that_never_has_to_wait_lets_its_siblings_run<K: Kind>() {
    let runtime = Builder::new_current_thread().build().unwrap();
    // A rendezvous is always ready only when it is closed.
    for is_closed in [K::capacity(1) == 0, true] {
        let ((mut tx, mut rx), has_run) = (K::channel(1), Arc::new(AtomicBool::new(false)));
        if is_closed {
            tx.close();
        }
        let greedy = runtime.spawn(async move {
            let theirs = Arc::clone(&has_run);
            tokio::spawn(async move { theirs.store(true, SeqCst) });
            for _ in 0..10_000_000 {
                assert_eq!(cooperative(K::send_async(&mut tx, ())).await.is_err(), is_closed);
                assert_eq!(cooperative(K::recv_async(&mut rx)).await.is_err(), is_closed);
                if has_run.load(SeqCst) {
                    return true;
                }
            }
            false
        });
        assert!(runtime.block_on(greedy).unwrap());
    }
}

/// One thread, whose clock jumps ahead whenever every task waits.
fn on_paused_time<R>(work: impl Future<Output = R>) -> R {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}

fn a_biased_select_takes_every_queued_item_before_its_stop_signal<K: Kind>() {
    let ((tx, mut rx), mut taken) = (K::channel(10_000), 0);
    (0..10_000).for_each(|n| tx.send(n).unwrap());
    on_paused_time(async {
        loop {
            tokio::select! {
                biased;
                _ = K::recv_async(&mut rx) => taken += 1,
                () = async {} => break,
            }
        }
    });
    assert_eq!(taken, 10_000);
}

fn an_expired_timeout_gives_a_queued_item<K: Kind>() {
    let (tx, mut rx) = K::channel(1);
    on_paused_time(async {
        let deadline = Instant::now();
        sleep(Duration::from_secs(1)).await;
        for n in 0..10_000 {
            tx.send(n).unwrap();
            assert_eq!(timeout_at(deadline, K::recv_async(&mut rx)).await, Ok(Ok(n)));
        }
    });
}

#[cfg(feature = "futures")]
fn a_worker_gets_the_item_that_an_idle_stream_leaves<K: Kind>() {
    let (mut tx, mut rx) = K::channel(1);
    on_paused_time(async {
        let mut streams = [(); 3].map(|()| rx.clone().into_stream());
        for stream in &mut streams {
            assert!(timeout(Duration::from_secs(1), stream.next()).await.is_err());
        }
        let worker = tokio::spawn(async move { K::recv_async(&mut rx).await });
        yield_now().await;
        let both = futures::future::join(K::send_async(&mut tx, 7), worker);
        let (sent, received) = timeout(Duration::from_secs(1), both).await.unwrap();
        assert_eq!((sent, received.unwrap()), (Ok(()), Ok(7)));
    });
}

#[cfg(feature = "futures")]
fn a_run_on_paused_time_repeats<K: Kind>() {
    let run = || {
        let (tx, rx) = K::channel(4);
        on_paused_time(async {
            for (id, mut tx) in vec![tx; 3].into_iter().enumerate() {
                tokio::spawn(async move {
                    for n in 0..3000 {
                        K::send_async(&mut tx, (id, n)).await.unwrap();
                    }
                });
            }
            let receivers = vec![rx; 2].into_iter().map(|rx| rx.into_stream().collect::<Vec<_>>());
            let received = join_all(receivers.map(tokio::spawn)).await;
            Vec::from_iter(received.into_iter().map(Result::unwrap))
        })
    };
    let first = run();
    assert!(first.concat().len() == 9000 && (0..3).all(|_| run() == first));
}

/// Each of these sends its number for as long as the channel is open.
fn spawn_greedy_senders<K: Kind>(tx: &Tx<usize, K>, count: usize) {
    for (id, mut tx) in vec![tx.clone(); count].into_iter().enumerate() {
        tokio::spawn(async move { while K::send_async(&mut tx, id).await.is_ok() {} });
    }
}

fn a_pinned_send_beside_a_heartbeat_gets_its_turn<K: Kind>() {
    let (mut tx, mut rx) = K::channel(1);
    on_paused_time(async {
        spawn_greedy_senders::<K>(&tx, 3);
        tokio::spawn(async move {
            loop {
                let mut sending = K::send_async(&mut tx, 3);
                while timeout(Duration::from_millis(1), &mut sending).await.is_err() {}
            }
        });
        let mut turns = 0;
        for _ in 0..1000 {
            sleep(Duration::from_millis(5)).await;
            // The heartbeat is due at the same instant. This lets it run first.
            yield_now().await;
            turns += usize::from(K::recv_async(&mut rx).await == Ok(3));
        }
        assert!((240..=260).contains(&turns), "{turns}");
    });
}

/// The sender that runs first takes all the room, so the others are woken in vain.
fn greedy_senders_all_get_turns<K: Kind>() {
    for (capacity, senders) in [(1, 2), (1, 5), (2, 3), (4, 9), (16, 4), (16, 9)] {
        let ((tx, mut rx), mut turns) = (K::channel(capacity), vec![0; senders]);
        on_paused_time(async {
            spawn_greedy_senders::<K>(&tx, senders);
            for _ in 0..1000 * senders {
                turns[K::recv_async(&mut rx).await.unwrap()] += 1;
            }
        });
        assert!(turns.iter().all(|&turns| turns >= 500), "{turns:?} at capacity {capacity}");
    }
}
