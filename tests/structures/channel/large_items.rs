//! No call copies its item through so many frames that it overflows a thread's stack.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures::executor::block_on;
use lockfree_games::sync::channel::{Selector, select};

use super::kinds::{Call, Kind, Rx, Tx};

type Large = [u8; 128 << 10];

static ITEM: Large = [7; 128 << 10];
const MOMENT: Duration = Duration::from_millis(1);

on!(rings: a_full_or_empty_channel_refuses_them);
on!(all: every_send_moves_them, every_receive_moves_them);

/// The stack is what a thread gets by default. It must be enough even without optimisation.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    thread::Builder::new().name(name.to_owned()).stack_size(2 << 20).spawn(work).unwrap()
}

fn a_full_or_empty_channel_refuses_them<K: Kind>() {
    let run = || {
        let (mut tx, mut rx) = K::channel::<Large>(4);
        let sends: [Call<Tx<Large, K>>; 4] = [
            |tx| tx.send(ITEM).is_ok(),
            |tx| tx.clone().try_send(ITEM).is_ok(),
            |tx| tx.send_timeout(ITEM, Duration::ZERO).is_ok(),
            |tx| tx.send_deadline(ITEM, Instant::now()).is_ok(),
        ];
        let receives: [Call<Rx<Large, K>>; 4] = [
            |rx| matches!(&rx.recv(), Ok(item) if item == &ITEM),
            |rx| rx.recv_timeout(Duration::ZERO).is_ok(),
            |rx| rx.try_iter().next().is_some(),
            |rx| rx.recv_many(&mut Vec::new(), 2) == Ok(1),
        ];
        let displace: Call<Tx<Large, K>> = |tx| matches!(&tx.force_send(ITEM), Ok(Some(_)));
        assert!(sends.iter().all(|send| send(&mut tx)) && !sends[2](&mut tx) && displace(&mut tx));
        assert!(receives.iter().all(|receive| receive(&mut rx)) && !receives[1](&mut rx));
        // The last receiver drops this one.
        assert!(sends[0](&mut tx));
    };
    spawn("refusals", run).join().unwrap();
}

/// Makes each call succeed several times, so that it both waits and finds its partner waiting.
fn exchange<K: Kind>(name: &str, send: Call<Tx<Large, K>>, receive: Call<Rx<Large, K>>) {
    fn repeat<H>(call: Call<H>, mut handle: H) {
        for _ in 0..8 {
            while !call(&mut handle) {
                thread::yield_now();
            }
        }
    }
    let (tx, rx) = K::channel::<Large>(1);
    let threads = [spawn(name, move || repeat(send, tx)), spawn(name, move || repeat(receive, rx))];
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

fn every_send_moves_them<K: Kind>() {
    let check = |name, send| exchange::<K>(name, send, |rx| rx.recv().as_ref() == Ok(&ITEM));
    check("send", |tx| tx.send(ITEM).is_ok());
    check("try_send", |tx| tx.try_send(ITEM).is_ok());
    check("send_timeout", |tx| tx.send_timeout(ITEM, MOMENT).is_ok());
    check("force_send", |tx| matches!(&tx.force_send(ITEM), Ok(None)));
    check("send_async", |tx| block_on(K::send_async(tx, ITEM)).is_ok());
    check("select! send", |tx| select! { send(tx, ITEM) -> sent => sent.is_ok() });
    check("Selector::send", |tx| Selector::new().send(tx, ITEM, |sent| sent.is_ok()).wait());
}

fn every_receive_moves_them<K: Kind>() {
    let check = |name, receive| exchange::<K>(name, |tx| tx.send(ITEM).is_ok(), receive);
    check("try_recv", |rx| rx.try_recv().is_ok());
    check("recv_timeout", |rx| rx.recv_timeout(MOMENT).is_ok());
    check("recv_many", |rx| rx.recv_many(&mut Vec::new(), 1) == Ok(1));
    check("recv_async", |rx| block_on(K::recv_async(rx)).as_ref() == Ok(&ITEM));
    check("select! recv", |rx| select! { recv(rx) -> item => item.as_ref() == Ok(&ITEM) });
    check("Selector::recv", |rx| Selector::new().recv(rx, |item| item.is_ok()).wait());
}
