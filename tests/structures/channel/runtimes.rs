//! The futures on tokio's runtimes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use futures::future::join_all;
use tokio::runtime::{Builder, Runtime};

use super::kinds::Kind;

on!(all:
    many_tasks_pass_each_item_once,
    a_receive_under_a_timeout_loses_nothing,
    a_task_and_a_thread_take_turns,
    a_task_that_never_has_to_wait_lets_its_siblings_run,
);
on!(buffered: a_task_that_selects_over_two_ready_channels_lets_its_siblings_run);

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
                    () = tokio::time::sleep(Duration::from_millis(1)) => {}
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

fn a_task_that_never_has_to_wait_lets_its_siblings_run<K: Kind>() {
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
                assert_eq!(K::send_async(&mut tx, ()).await.is_err(), is_closed);
                assert_eq!(K::recv_async(&mut rx).await.is_err(), is_closed);
                if has_run.load(SeqCst) {
                    return true;
                }
            }
            false
        });
        assert!(runtime.block_on(greedy).unwrap());
    }
}

fn a_task_that_selects_over_two_ready_channels_lets_its_siblings_run<K: Kind>() {
    let runtime = Builder::new_current_thread().build().unwrap();
    let greedy = runtime.spawn(async {
        let [(tx0, mut rx0), (tx1, mut rx1)] = [(); 2].map(|()| K::channel(1));
        let sibling = tokio::spawn(async {});
        for _ in 0..1_000_000 {
            let _ = (tx0.try_send(()), tx1.try_send(()));
            tokio::select! {
                biased;
                item = K::recv_async(&mut rx0) => item.unwrap(),
                _ = K::recv_async(&mut rx1) => panic!("the first channel had an item"),
            }
            if sibling.is_finished() {
                return true;
            }
        }
        false
    });
    assert!(runtime.block_on(greedy).unwrap());
}
