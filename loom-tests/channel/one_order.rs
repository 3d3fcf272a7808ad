//! All threads agree on one order of the operations, even over two channels. In most of these
//! models two threads each change one channel and then look at the other. One must see a change.

use lockfree_games::sync::channel::Flavor;

use super::{Ends, channel, sorted, with_clone};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{explore, reach};

on_both!(
    two_channels_are_not_both_found_empty,
    two_channels_are_not_both_found_full,
    two_channels_are_not_both_found_open,
    a_length_was_true_at_one_instant,
    tokens_that_go_round_never_find_the_channel_full_or_empty,
);

/// `race` changes its first channel, and says whether it saw a change in the second.
fn one_sees_the_other<F: Flavor>(content: Option<u8>, race: fn(&Ends<F>, &Ends<F>) -> bool) {
    explore(LoomUpTo(3), &["one saw", "both saw"], move || {
        let channels = [(); 2].map(|()| channel::<_, F>(1, content));
        let other = with_clone(&channels, move |[a, b]| race(b, a));
        let saw = [race(&channels[0], &channels[1]), other()];
        assert!(saw.contains(&true), "each thread missed the other's finished operation");
        reach(if saw.contains(&false) { "one saw" } else { "both saw" });
    });
}

fn two_channels_are_not_both_found_empty<F: Flavor>() {
    one_sees_the_other::<F>(None, |(tx, _), (_, rx)| {
        tx.try_send(1).is_ok() && rx.try_recv().is_ok()
    });
}

fn two_channels_are_not_both_found_full<F: Flavor>() {
    one_sees_the_other::<F>(Some(1), |(_, rx), (tx, _)| {
        rx.try_recv().is_ok() && tx.try_send(2).is_ok()
    });
}

fn two_channels_are_not_both_found_open<F: Flavor>() {
    one_sees_the_other::<F>(None, |(tx, _), (_, rx)| tx.close() && rx.is_closed());
}

fn a_length_was_true_at_one_instant<F: Flavor>() {
    explore(LoomUpTo(2), &["empty", "one item"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let other = with_clone(&(tx, rx.clone()), |(tx, rx)| {
            (0..2).for_each(|n| assert_eq!((tx.try_send(n), rx.try_recv()), (Ok(()), Ok(n))));
        });
        loom::thread::yield_now();
        reach(["empty", "one item"][rx.len()]);
        other();
    });
}

fn tokens_that_go_round_never_find_the_channel_full_or_empty<F: Flavor>() {
    explore(UpTo(2, 2), &["swapped", "kept"], || {
        let ends = channel::<_, F>(2, []);
        let go_round = |(tx, rx): &Ends<F>, token| {
            (0..2).fold(token, |token, _| {
                tx.try_send(token).unwrap();
                rx.try_recv().unwrap()
            })
        };
        let other = with_clone(&ends, move |ends| go_round(ends, 2));
        let tokens = [go_round(&ends, 1), other()];
        reach(if tokens[0] == 1 { "kept" } else { "swapped" });
        assert_eq!(sorted(tokens), [1, 2]);
    });
}
