//! The contract for waiting, where it takes a race to break it. `tests/structures/channel/contract`
//! checks the histories that need none.

use std::task::Poll::{Pending, Ready};

use lockfree_games::sync::channel::{Bounded, Receiver, RecvError, never, select};
use lockfree_games::sync::shim::nanoseconds;
use loom::thread::yield_now;

use super::{channel, sorted, with_clone, with_task};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};
use crate::paths::{accesses_in, count_accesses};
use crate::tasks::{Async, Task};

on_both!(
    a_poll_that_loses_races_still_takes_an_item,
    a_send_wakes_the_future_behind_an_idle_stream,
    a_cancelled_future_passes_its_wake_up_past_an_idle_stream,
    a_sink_that_is_ready_keeps_no_room_from_a_sender,
    a_send_ends_although_its_stream_comes_back,
    a_poll_that_races_a_send_loses_no_wake_up_for_the_next_task,
    a_send_finds_a_task_that_was_overtaken,
    futures_that_are_never_polled_stop_no_thread,
    futures_that_are_never_polled_stop_no_select,
    futures_that_are_never_polled_stop_no_task,
    a_future_that_is_never_polled_stops_no_thread_that_was_asleep_already,
);

/// There are enough items for both, and no send is half finished.
fn a_poll_that_loses_races_still_takes_an_item<F: Async>() {
    explore(LoomUpTo(4), &["lost twice"], || {
        let (_tx, rx) = channel::<_, F>(4, [1, 2, 3]);
        let mut task = Task::receiving(&rx);
        let other = with_clone(&rx, |rx| [rx.try_recv(), rx.try_recv()].map(Result::unwrap));
        let (Ready(Some(mine)), theirs) = (task.poll(), other()) else {
            panic!("a poll gave `Pending` beside an item");
        };
        // Each lost race is followed by a pause, which takes time.
        reach_if(mine == 3 && nanoseconds() >= 16_000, "lost twice");
        assert_eq!(sorted([mine, theirs[0], theirs[1]]), [1, 2, 3]);
    });
}

fn a_send_wakes_the_future_behind_an_idle_stream<F: Async>() {
    explore(LoomUpTo(2), &["ready", "both were woken"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let (idle, mut task) = (Task::streaming(&rx).waiting(), Task::receiving(&rx));
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        let polled = task.poll();
        sender().unwrap();
        reach_if(polled.is_ready(), "ready");
        reach_if(idle.alarm.was_woken() && task.alarm.was_woken(), "both were woken");
        assert_eq!(task.finish_after(polled), Some(7));
    });
}

fn a_cancelled_future_passes_its_wake_up_past_an_idle_stream<F: Async>() {
    explore(LoomUpTo(2), &["it was chosen", "it left first"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let [mut first, mut last] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        // A stack is served from its top, so the stream is before `last`.
        let idle = Task::streaming(&rx).waiting();
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        first.cancel();
        sender().unwrap();
        reach(if first.alarm.was_woken() { "it was chosen" } else { "it left first" });
        assert_eq!((idle.alarm.was_woken(), last.finish()), (true, Some(7)));
    });
}

fn a_sink_that_is_ready_keeps_no_room_from_a_sender<F: Async>() {
    explore(LoomUpTo(2), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let (mut sink, mut task) = (Task::readying(&tx).waiting(), Task::sending(&tx, 2).waiting());
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        reach(if sink.poll().is_ready() { "ready" } else { "pending" });
        assert_eq!((receiver(), task.finish()), (Ok(1), Some(2)));
    });
}

/// A stream doesn't count as a wake-up, so only the lack of work stops the sender from waking it again.
fn a_send_ends_although_its_stream_comes_back<F: Async>() {
    explore(LoomUpTo(2), &["it came back"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let (mut first, mut second) = (Task::streaming(&rx).waiting(), Task::streaming(&rx));
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        first.sleep_until_woken();
        assert_eq!((first.poll(), second.poll()), (Ready(Some(7)), Pending));
        sender().unwrap();
        reach_if(!second.alarm.was_woken(), "it came back");
        assert!(second.with_a_new_waker().poll().is_pending() && !second.alarm.was_woken());
    });
}

/// The first task's slot is disarmed for a moment while its waker is replaced.
fn a_poll_that_races_a_send_loses_no_wake_up_for_the_next_task<F: Async>() {
    explore(LoomUpTo(2), &["kept its place", "was passed over"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let [mut first, mut second] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        let sender = with_clone(&tx, |tx| tx.try_send(1));
        let polled = first.with_a_new_waker().poll();
        sender().unwrap();
        reach_if(polled.is_pending() && !second.alarm.was_woken(), "kept its place");
        reach_if(second.alarm.was_woken(), "was passed over");
        assert_eq!(first.finish_after(polled), Some(1));
        tx.try_send(2).unwrap();
        assert_eq!(second.finish(), Some(2));
    });
}

fn a_send_finds_a_task_that_was_overtaken<F: Async>() {
    explore(LoomUpTo(2), &["it came before the front slot"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let mut task = Task::receiving(&rx).waiting();
        assert_eq!((tx.try_send(1), rx.try_recv()), (Ok(()), Ok(1)));
        let newcomer = Task::receiving(&rx).waiting();
        count_accesses();
        let sender = with_clone(&tx, |tx| tx.try_send(2));
        let polled = task.with_a_new_waker().poll();
        sender().unwrap();
        let has_joined = accesses_in("wait/wakers/mod.rs stack_to_join") > 0;
        reach_if(has_joined && !newcomer.alarm.was_woken(), "it came before the front slot");
        assert_eq!(task.finish_after(polled), Some(2));
    });
}

fn run_when_woken(task: &mut Task) -> Option<u8> {
    task.sleep_until_woken();
    task.run()
}

/// The first receive wakes a sender that is never polled. The live one must be woken by the receiver
/// that then finds the channel empty, and must wake that receiver in turn.
fn kept_sends_stop_no<F: Async>(receive: fn(&Receiver<u8, F>) -> Result<u8, RecvError>) {
    explore(LoomUpTo(1), &["parked"], move || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        // The front slot is served first, and then the stack from its top. So `live` is the last.
        let [_front, live, _second, _top] = [2, 3, 2, 2].map(|n| Task::sending(&tx, n).waiting());
        let sender = with_task(live, run_when_woken);
        assert_eq!(([receive(&rx), receive(&rx)], sender().0), ([Ok(1), Ok(3)], Some(3)));
    });
}

fn futures_that_are_never_polled_stop_no_thread<F: Async>() {
    kept_sends_stop_no::<F>(Receiver::recv);
}

fn futures_that_are_never_polled_stop_no_select<F: Async>() {
    kept_sends_stop_no::<F>(
        |rx| select! { recv(rx) -> item => item, recv(never::<u8>()) -> _ => panic!() },
    );
}

fn futures_that_are_never_polled_stop_no_task<F: Async>() {
    explore(LoomUpTo(1), &["parked"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let [_front, live, _second, _top] = [(); 4].map(|()| Task::receiving(&rx).waiting());
        let mut sends = [1, 2].map(|item| Task::sending(&tx, item));
        let receiver = with_task(live, run_when_woken);
        assert_eq!((sends.each_mut().map(Task::run), receiver().0), ([Some(1), Some(2)], Some(1)));
    });
}

/// The first sender's item wakes the receiver that is never polled. Only the second sender can then
/// wake the other, and it was refused before either receiver had come.
fn a_future_that_is_never_polled_stops_no_thread_that_was_asleep_already<F: Async>() {
    explore(UpTo(0, 1), &["both receivers waited"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let senders = [2, 3].map(|item| with_clone(&tx, move |tx| tx.send(item)));
        while asleep() < 2 {
            yield_now();
        }
        assert_eq!(rx.try_recv(), Ok(1));
        let [mut never_polled, mut task] = [(); 2].map(|()| Task::receiving(&rx));
        if never_polled.poll().is_pending() && task.poll().is_pending() {
            reach("both receivers waited");
            task.sleep_until_woken();
            assert!(task.run().is_some());
        }
        assert_eq!(senders.map(|sender| sender()), [Ok(()); 2]);
    });
}

#[test]
fn an_offer_that_gets_a_new_waker_is_met_and_that_waker_is_woken() {
    explore(LoomUpTo(3), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, Bounded>(0, []);
        let [mut first, second] = [1, 2].map(|item| Task::sending(&tx, item).waiting());
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        let polled = first.with_a_new_waker().poll();
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!((receiver(), first.finish_after(polled)), (Ok(1), Some(1)));
        assert!(!second.alarm.was_woken());
    });
}
