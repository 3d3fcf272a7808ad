//! The differences that compile. Each test gives our result, and then the peer's.

use std::cell::RefCell;
use std::sync::Arc;
use std::task::{Context, Waker};

use futures::FutureExt;
use lockfree_games::sync::channel as ours;

/// Runs the body on our crate and on each peer, as `peer`.
macro_rules! on_each {
    ([$($name:ident),*] $body:block) => {
        [$({
            use $name as peer;
            $body
        }),*]
    };
}

fn is_pending(future: &mut (impl Future + Unpin)) -> bool {
    future.poll_unpin(&mut Context::from_waker(Waker::noop())).is_pending()
}

#[test]
fn a_queued_request_fails_when_its_worker_has_gone() {
    let is_told = on_each!([ours, crossbeam_channel, flume] {
        let ((requests, worker), (answer, reply)) = (peer::bounded(1), peer::bounded::<()>(1));
        assert!(requests.send(answer).is_ok());
        drop(worker);
        (reply.try_recv() == Err(peer::TryRecvError::Disconnected), requests.len())
    });
    assert_eq!(is_told, [(true, 0), (false, 1), (false, 1)]);
}

#[test]
fn without_a_limit_only_flume_keeps_a_request_whose_worker_has_gone() {
    let is_told = on_each!([ours, crossbeam_channel, flume] {
        let ((requests, worker), (answer, reply)) = (peer::unbounded(), peer::bounded::<()>(1));
        assert!(requests.send(answer).is_ok());
        drop(worker);
        reply.try_recv() == Err(peer::TryRecvError::Disconnected)
    });
    assert_eq!(is_told, [true, true, false]);
}

#[test]
fn a_send_that_is_cancelled_is_not_delivered() {
    let received = on_each!([ours, flume] {
        let (tx, rx) = peer::bounded(1);
        tx.send(1).unwrap();
        let mut sending = tx.send_async(2);
        assert!(is_pending(&mut sending) && rx.recv() == Ok(1));
        drop(sending);
        rx.try_recv().ok()
    });
    assert_eq!(received, [None, Some(2)]);
}

#[test]
fn a_send_that_cannot_wait_does_not_meet_a_task() {
    let is_sent = on_each!([ours, flume] {
        let (tx, rx) = peer::bounded(0);
        let mut receiving = rx.recv_async();
        is_pending(&mut receiving) && tx.try_send(1).is_ok()
    });
    assert_eq!(is_sent, [false, true]);
}

#[test]
fn sinks_do_not_add_to_the_capacity() {
    use futures::SinkExt;
    let accepted = on_each!([ours, flume] {
        let (tx, _rx) = peer::bounded(1);
        let mut sinks = [(); 5].map(|()| tx.clone().into_sink());
        sinks.iter_mut().filter_map(|sink| sink.feed(0).now_or_never()).count()
    });
    assert_eq!(accepted, [1, 5]);
}

#[test]
fn closing_the_last_sink_disconnects() {
    use futures::SinkExt;
    let is_disconnected = on_each!([ours, flume] {
        let (tx, rx) = peer::unbounded::<u8>();
        let mut sink = tx.into_sink();
        sink.close().now_or_never().is_some() && rx.is_disconnected()
    });
    assert_eq!(is_disconnected, [true, false]);
}

#[test]
fn a_future_is_terminated_after_its_one_item() {
    use futures::future::FusedFuture;
    let is_terminated = on_each!([ours, flume] {
        let (tx, rx) = peer::unbounded();
        let mut receiving = rx.recv_async();
        tx.send(1).is_ok() && !is_pending(&mut receiving) && receiving.is_terminated()
    });
    assert_eq!(is_terminated, [true, false]);
}

#[test]
fn a_capacity_that_no_memory_can_hold_fails_at_once() {
    let results = on_each!([ours, flume] {
        [usize::MAX, usize::MAX / 2].map(|size| std::panic::catch_unwind(|| peer::bounded::<u8>(size)).is_ok())
    });
    assert_eq!(results, [[true, false], [true, true]]);
}

#[test]
fn an_item_whose_receivers_go_while_it_is_made_is_handed_back() {
    let is_handed_back = on_each!([ours, crossbeam_channel] {
        // On an unbounded channel, crossbeam-channel would hang here.
        let (tx, rx) = peer::bounded(1);
        let mut receiver = Some(rx);
        peer::select! {
            send(tx, drop(receiver.take())) -> sent => sent.is_err(),
            recv(peer::never::<u8>()) -> _ => unreachable!(),
        }
    });
    assert_eq!(is_handed_back, [true, false]);
}

#[test]
fn an_item_joins_the_queue_when_it_has_been_made() {
    let orders = on_each!([ours, crossbeam_channel] {
        let (tx, rx) = peer::bounded(2);
        peer::select! {
            send(tx, tx.send("meanwhile").map(|()| "arm").unwrap()) -> sent => sent.unwrap(),
            recv(peer::never::<u8>()) -> _ => unreachable!(),
        }
        Vec::from_iter(rx.try_iter())
    });
    assert_eq!(orders, [["meanwhile", "arm"], ["arm", "meanwhile"]]);
}

#[test]
fn the_temporaries_of_an_arms_channel_have_gone_before_its_body() {
    let is_free = on_each!([ours, crossbeam_channel] {
        let receiver = RefCell::new(peer::unbounded::<u8>().1);
        peer::select! { recv(receiver.borrow()) -> _ => receiver.try_borrow_mut().is_ok() }
    });
    assert_eq!(is_free, [true, false]);
}

#[test]
fn a_destructor_that_panics_leaks_no_later_item() {
    struct Item(bool, #[expect(dead_code, reason = "it is counted")] Arc<()>);
    impl Drop for Item {
        fn drop(&mut self) {
            assert!(!self.0, "on purpose");
        }
    }
    let leaked = on_each!([ours, crossbeam_channel] {
        let ((tx, rx), token) = (peer::bounded(2), Arc::new(()));
        [true, false].into_iter().for_each(|panics| _ = tx.send(Item(panics, token.clone())));
        assert!(std::panic::catch_unwind(move || drop((tx, rx))).is_err());
        Arc::strong_count(&token) - 1
    });
    assert_eq!(leaked, [0, 1]);
}

#[test]
fn errors_have_the_words_of_the_standard_library() {
    let words = on_each!([ours, crossbeam_channel] { peer::SendError(()).to_string() });
    assert_eq!(words, ["sending on a closed channel", "sending on a disconnected channel"]);
}
