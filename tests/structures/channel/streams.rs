//! A receiver as a `Stream`, and a sender as a `Sink`.

use std::sync::Arc;
use std::task::Poll::{Pending, Ready};
use std::thread;

use futures::executor::block_on;
use futures::future::FusedFuture;
use futures::stream::{self, FusedStream};
use futures::{FutureExt, SinkExt, StreamExt};
use lockfree_games::sync::channel::{self, RecvError, SendError};

use super::kinds::Kind;
use super::waiters::{Flag, Task};

on!(all:
    a_sink_feeds_a_stream_which_ends_when_the_sink_is_closed,
    a_stream_that_is_polled_again_and_again_keeps_one_waker,
    a_woken_stream_that_is_dropped_wakes_the_next_task,
    closing_a_sink_lets_go_of_only_its_own_sender,
    a_sink_hands_its_item_back_when_the_receivers_have_gone,
    a_future_says_when_it_has_ended,
);
on!(rings:
    the_capacity_binds_however_many_sinks_there_are,
    sinks_that_were_ready_together_are_flushed_one_at_a_time,
    a_sink_that_loses_its_room_holds_the_item_until_it_is_flushed,
    a_ready_sink_that_is_dropped_wakes_the_next_task,
);

fn a_sink_feeds_a_stream_which_ends_when_the_sink_is_closed<K: Kind>() {
    let (tx, rx) = K::channel(3);
    let feeder = thread::spawn(|| block_on(stream::iter(0..1000).map(Ok).forward(tx.into_sink())));
    let mut stream = rx.into_stream();
    assert!(!stream.is_terminated());
    assert!(block_on(stream.by_ref().collect::<Vec<_>>()).into_iter().eq(0..1000));
    assert!(stream.is_terminated());
    assert_eq!((block_on(stream.next()), feeder.join().unwrap()), (None, Ok(())));
}

fn a_stream_that_is_polled_again_and_again_keeps_one_waker<K: Kind>() {
    let ((tx, rx), flag) = (K::channel(1), Arc::<Flag>::default());
    let mut stream = rx.into_stream();
    for _ in 0..1000 {
        assert_eq!(flag.run(|context| stream.poll_next_unpin(context)), Pending);
        assert_eq!(Arc::strong_count(&flag), 2);
    }
    let _sending = Task::sending::<K>(&tx, 1).started();
    assert!(flag.is_woken());
    assert_eq!(flag.run(|context| stream.poll_next_unpin(context)), Ready(Some(1)));
}

fn a_woken_stream_that_is_dropped_wakes_the_next_task<K: Kind>() {
    let ((tx, rx), flag) = (K::channel(1), Arc::<Flag>::default());
    let mut stream = rx.clone().into_stream();
    assert_eq!(flag.run(|context| stream.poll_next_unpin(context)), Pending);
    let mut next = Task::receiving::<K>(&rx).waiting();
    let _sending = Task::sending::<K>(&tx, 1).started();
    assert!(flag.is_woken());
    drop(stream);
    assert_eq!(next.finish(), Ok(1));
}

fn closing_a_sink_lets_go_of_only_its_own_sender<K: Kind>() {
    let (tx, rx) = K::channel(1);
    for (mut sink, is_last) in [(tx.clone().into_sink(), false), (tx.into_sink(), true)] {
        assert_eq!(block_on(sink.close()), Ok(()));
        assert_eq!((rx.is_closed(), block_on(sink.send(1))), (is_last, Err(SendError(1))));
    }
}

fn a_sink_hands_its_item_back_when_the_receivers_have_gone<K: Kind>() {
    let (tx, _) = K::channel(1);
    assert_eq!(block_on(tx.into_sink().send(1)), Err(SendError(1)));
}

fn a_future_says_when_it_has_ended<K: Kind>() {
    let (tx, mut rx) = K::channel::<u8>(1);
    let mut receiving = K::recv_async(&mut rx);
    assert!((&mut receiving).now_or_never().is_none() && !receiving.is_terminated());
    drop(tx);
    assert_eq!((&mut receiving).now_or_never(), Some(Err(RecvError)));
    assert!(receiving.is_terminated());
}

fn the_capacity_binds_however_many_sinks_there_are<K: Kind>() {
    let (tx, rx) = K::channel(3);
    let mut sinks = [(); 10].map(|()| tx.clone().into_sink());
    let accepted = sinks.iter_mut().zip(0..).filter_map(|(sink, n)| sink.feed(n).now_or_never());
    assert_eq!(accepted.count(), 3);
    assert!(rx.try_iter().eq(0..3));
}

/// None of them holds room, so each must accept its item. The channel takes no more than it has room for.
fn sinks_that_were_ready_together_are_flushed_one_at_a_time<K: Kind>() {
    let ((tx, rx), flag) = (K::channel(1), Arc::<Flag>::default());
    let mut sinks = [(); 100].map(|()| tx.clone().into_sink());
    for sink in &mut sinks {
        assert_eq!(flag.run(|context| sink.poll_ready_unpin(context)), Ready(Ok(())));
    }
    assert!(tx.try_reserve().is_ok(), "an idle sink has kept the room");
    sinks.iter_mut().zip(0..).for_each(|(sink, n)| sink.start_send_unpin(n).unwrap());
    for received in 0..100 {
        let flushed = sinks.iter_mut().filter_map(|sink| sink.flush().now_or_never()).count();
        assert_eq!((flushed, rx.len(), rx.try_recv()), (received + 1, 1, Ok(received)));
    }
}

fn a_sink_that_loses_its_room_holds_the_item_until_it_is_flushed<K: Kind>() {
    let ((tx, rx), flag) = (K::channel(1), Arc::<Flag>::default());
    let mut sink = tx.clone().into_sink();
    assert_eq!(flag.run(|context| sink.poll_ready_unpin(context)), Ready(Ok(())));
    tx.send(1).unwrap();
    assert_eq!(sink.start_send_unpin(2), Ok(()));
    assert_eq!(flag.run(|context| sink.poll_ready_unpin(context)), Pending);
    assert_eq!(flag.run(|context| sink.poll_close_unpin(context)), Pending);
    assert_eq!((rx.recv(), flag.is_woken()), (Ok(1), true));
    assert_eq!(flag.run(|context| sink.poll_close_unpin(context)), Ready(Ok(())));
    assert!(rx.try_iter().eq([2]));
}

fn a_ready_sink_that_is_dropped_wakes_the_next_task<K: Kind>() {
    let ((tx, rx), flag) = (K::full(1), Arc::<Flag>::default());
    let mut sink = tx.clone().into_sink();
    assert_eq!(flag.run(|context| sink.poll_ready_unpin(context)), Pending);
    let mut next = Task::sending::<K>(&tx, 1).waiting();
    assert_eq!((rx.recv(), flag.is_woken()), (Ok(0), true));
    assert_eq!(flag.run(|context| sink.poll_ready_unpin(context)), Ready(Ok(())));
    drop(sink);
    assert_eq!(next.finish(), Ok(()));
}

#[test]
fn a_sink_on_a_rendezvous_is_flushed_only_when_a_receiver_has_its_item() {
    let ((tx, rx), flag) = (channel::bounded(0), Arc::<Flag>::default());
    let mut sink = tx.into_sink();
    assert_eq!(sink.feed(1).now_or_never(), Some(Ok(())));
    assert_eq!(sink.feed(2).now_or_never(), None);
    assert_eq!(flag.run(|context| sink.poll_flush_unpin(context)), Pending);
    assert_eq!((rx.try_recv(), flag.is_woken()), (Ok(1), true));
    assert_eq!(flag.run(|context| sink.poll_flush_unpin(context)), Ready(Ok(())));
    assert_eq!(sink.feed(3).now_or_never(), Some(Ok(())));
    drop(rx);
    assert_eq!(block_on(sink.flush()), Err(SendError(3)));
}
