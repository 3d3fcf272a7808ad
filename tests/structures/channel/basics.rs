//! What one thread can see.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, catch_unwind};
use std::time::Duration;

use lockfree_games::sync::channel::{
    self, RecvError, SendError, SendTimeoutError, TryRecvError, TrySendError,
};
use rand::{RngExt, SeedableRng};

use super::kinds::Kind;
use crate::history::Rng;

on!(rings:
    it_behaves_as_a_deque_of_exactly_its_capacity,
    a_bad_capacity_panics_with_its_cause,
    items_may_have_no_size,
    closures_can_be_sent_and_unwrapped,
);
on!(buffered:
    a_batch_takes_no_more_than_its_vector_can_hold,
    a_closed_channel_refuses_sends_and_drains,
    the_iterators_end_as_their_calls_do,
    thousands_of_handles_each_keep_their_items,
);
on!(all: handles_know_their_own_channel, an_empty_channel_is_disconnected_by_either_end);

fn it_behaves_as_a_deque_of_exactly_its_capacity<K: Kind>() {
    let mut rng = Rng::seed_from_u64(0);
    for capacity in (1..=9).chain([16, 100]) {
        let ((tx, rx), mut model) = (K::channel(capacity), VecDeque::new());
        for n in 0..2000 {
            // Stretches that fill it alternate with stretches that empty it.
            if rng.random_bool(if n / 250 % 2 == 0 { 0.9 } else { 0.3 }) {
                let fits = model.len() < capacity;
                assert_eq!(tx.try_send(n), if fits { Ok(()) } else { Err(TrySendError::Full(n)) });
                model.extend(fits.then_some(n));
            } else if n % 2 == 0 || model.is_empty() {
                assert_eq!(rx.try_recv(), model.pop_front().ok_or(TryRecvError::Empty));
            } else {
                let (limit, mut batch) = (rng.random_range(0..4), vec![-1]);
                let count = model.len().min(limit);
                assert_eq!(rx.recv_many(&mut batch, limit), Ok(count));
                assert!(batch.into_iter().eq([-1].into_iter().chain(model.drain(..count))));
            }
            let expected = (model.len(), model.is_empty(), model.len() == capacity, capacity);
            assert_eq!((tx.len(), tx.is_empty(), tx.is_full(), tx.capacity()), expected);
            assert_eq!((rx.len(), rx.is_empty(), rx.is_full(), rx.capacity()), expected);
        }
    }
}

fn message(make: &(dyn Fn() + RefUnwindSafe)) -> String {
    let panic = catch_unwind(make).unwrap_err();
    panic
        .downcast_ref::<&str>()
        .map_or_else(|| panic.downcast_ref::<String>().unwrap().clone(), |s| s.to_string())
}

#[test]
fn a_lock_free_channel_of_no_capacity_points_to_the_rendezvous() {
    assert_eq!(
        message(&|| drop(channel::lock_free::<u8>(0))),
        "a lock-free channel's capacity must not be zero: use `bounded(0)`"
    );
}

fn a_bad_capacity_panics_with_its_cause<K: Kind>() {
    for capacity in [usize::MAX - 1, usize::MAX / 2, usize::MAX / 4 + 1] {
        assert!(message(&|| drop(K::channel::<()>(capacity))).contains("capacity is too large"));
    }
}

fn items_may_have_no_size<K: Kind>() {
    let (tx, rx) = K::channel(3);
    assert_eq!([(); 4].map(|()| tx.clone().try_send(()).is_ok()), [true, true, true, false]);
    assert_eq!(rx.recv_many(&mut Vec::new(), usize::MAX), Ok(3));
}

fn a_batch_takes_no_more_than_its_vector_can_hold<K: Kind>() {
    let (tx, rx) = K::channel(3);
    (0..3).for_each(|_| tx.send(()).unwrap());
    let mut batch = Vec::from([(); usize::MAX - 1]);
    assert_eq!(rx.recv_many(&mut batch, 3), Ok(1));
    assert!(catch_unwind(AssertUnwindSafe(|| rx.recv_many(&mut batch, 3))).is_err());
    assert_eq!(rx.len(), 2);
}

fn closures_can_be_sent_and_unwrapped<K: Kind>() {
    let (tx, rx) = K::channel::<Box<dyn FnOnce() -> u8 + Send>>(3);
    tx.send(Box::new(|| 1)).unwrap();
    tx.try_send(Box::new(|| 2)).unwrap();
    tx.send_timeout(Box::new(|| 3), Duration::MAX).unwrap();
    let refused = tx.send_timeout(Box::new(|| 4), Duration::ZERO).unwrap_err();
    assert_eq!(
        format!("{refused:?}: {refused}"),
        "Timeout(..): timed out waiting to send on a channel"
    );
    assert_eq!(format!("{tx:?}"), "Sender { len: 3, capacity: 3, closed: false }");
    assert_eq!(format!("{:?}", rx.iter()), "Iter(Receiver { len: 3, capacity: 3, closed: false })");
    assert!(rx.try_iter().chain([refused.into_inner()]).map(|job| job()).eq(1..=4));
}

fn a_closed_channel_refuses_sends_and_drains<K: Kind>() {
    for (queued, by_the_sender) in [(0, true), (1, false), (2, true), (2, false)] {
        let (tx, rx) = K::channel(2);
        (0..queued).for_each(|n| tx.send(n).unwrap());
        assert!(!tx.is_closed() && !rx.is_closed());
        assert!(if by_the_sender { tx.close() } else { rx.close() });
        for n in 0..=queued {
            assert!(tx.is_closed() && rx.is_closed() && !tx.close() && !rx.close());
            assert_eq!(
                (tx.send(9), tx.try_send(9)),
                (Err(SendError(9)), Err(TrySendError::Disconnected(9)))
            );
            assert_eq!(
                tx.send_timeout(9, Duration::MAX),
                Err(SendTimeoutError::from(SendError(9)))
            );
            assert_eq!(rx.len(), queued - n);
            assert_eq!(rx.recv(), if n < queued { Ok(n) } else { Err(RecvError) });
        }
        assert_eq!(rx.try_recv(), Err(TryRecvError::Disconnected));
        assert_eq!(rx.recv_many(&mut Vec::new(), 1), Err(RecvError));
    }
}

fn the_iterators_end_as_their_calls_do<K: Kind>() {
    let (tx, rx) = K::channel(4);
    let mut ready = rx.try_iter();
    assert_eq!(ready.next(), None);
    (1..=4).for_each(|n| tx.send(n).unwrap());
    assert_eq!(
        (ready.next(), rx.iter().next(), (&rx).into_iter().next()),
        (Some(1), Some(2), Some(3))
    );
    drop(tx);
    assert!(rx.into_iter().eq([4]));
}

fn thousands_of_handles_each_keep_their_items<K: Kind>() {
    let ends = K::channel(3);
    for round in 0..3 {
        let handles = vec![ends.clone(); 1000 * (round + 1)];
        for (n, (tx, rx)) in handles.iter().enumerate() {
            tx.try_send(n.to_string()).unwrap();
            if n >= 2 {
                assert_eq!(rx.try_recv(), Ok((n - 2).to_string()));
            }
        }
        assert_eq!(ends.1.try_iter().count(), 2);
    }
}

fn handles_know_their_own_channel<K: Kind>() {
    let [(tx, rx), (other_tx, other_rx)] = [(); 2].map(|()| K::channel::<u8>(1));
    assert!(tx.same_channel(&tx.clone()) && rx.same_channel(&rx.clone()));
    assert!(!tx.same_channel(&other_tx) && !rx.same_channel(&other_rx));
}

fn an_empty_channel_is_disconnected_by_either_end<K: Kind>() {
    let (_, rx) = K::channel::<u8>(1);
    assert_eq!((rx.try_recv(), rx.recv()), (Err(TryRecvError::Disconnected), Err(RecvError)));
    assert_eq!(rx.recv_many(&mut Vec::new(), 1), Err(RecvError));
    let (tx, _) = K::channel(1);
    assert_eq!(tx.send(1), Err(SendError(1)));
    assert_eq!(tx.try_send(2), Err(TrySendError::Disconnected(2)));
    assert!(tx.is_closed() && rx.is_closed() && !tx.close() && !rx.close());
}

#[test]
fn an_unbounded_channel_behaves_as_a_deque() {
    let mut rng = Rng::seed_from_u64(0);
    let ((tx, rx), mut model) = (channel::unbounded(), VecDeque::new());
    for n in 0..40_000 {
        // Each stretch fills or empties several blocks.
        if rng.random_bool(if n / 4000 % 2 == 0 { 0.99 } else { 0.3 }) {
            assert_eq!(tx.try_send(n), Ok(()));
            model.push_back(n);
        } else if n % 16 != 0 || model.is_empty() {
            assert_eq!(rx.try_recv(), model.pop_front().ok_or(TryRecvError::Empty));
        } else {
            let (limit, mut batch) = (rng.random_range(0..300), Vec::new());
            let count = model.len().min(limit);
            assert_eq!(rx.recv_many(&mut batch, limit), Ok(count));
            assert!(batch.into_iter().eq(model.drain(..count)));
        }
        let expected = (model.len(), model.is_empty(), false, usize::MAX);
        assert_eq!((tx.len(), rx.is_empty(), tx.is_full(), rx.capacity()), expected);
    }
}

#[test]
fn a_batch_from_an_unbounded_channel_ends_although_the_sender_goes_on() {
    let ((tx, rx), mut items) = (channel::unbounded(), Vec::new());
    (0..100_000).for_each(|n| tx.send(n).unwrap());
    let sender = std::thread::spawn(move || (100_000..).try_for_each(|n| tx.send(n)));
    assert!(rx.recv_many(&mut items, usize::MAX).unwrap() >= 100_000 && items.is_sorted());
    drop(rx);
    assert!(sender.join().unwrap().is_err());
}

#[test]
fn an_unbounded_channel_counts_items_of_no_size() {
    let (tx, rx) = channel::unbounded();
    (0..10_000).for_each(|_| tx.send(()).unwrap());
    assert_eq!(rx.recv_many(&mut Vec::new(), usize::MAX), Ok(10_000));
}

#[test]
fn a_timed_sends_error_says_which_it_is() {
    let errors = [SendTimeoutError::Timeout(1), SendTimeoutError::Disconnected(2)];
    let answers = errors.map(|e| (e.is_timeout(), e.is_disconnected(), e.into_inner()));
    assert_eq!(answers, [(true, false, 1), (false, true, 2)]);
    assert_eq!(format!("{:?}", SendTimeoutError::Disconnected(|| ())), "Disconnected(..)");
}
