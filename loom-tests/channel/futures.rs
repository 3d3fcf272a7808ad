//! The futures, and the table of wakers under them.
//!
//! Most of these poll a task by hand, and check after the race that it was woken if it can go on.

use std::array;
use std::mem;
use std::task::Poll;

use lockfree_games::sync::shim::futex::kernel;

use super::{channel, sorted, with_clone, with_task};
use crate::explore::Preemptions::{LoomUpTo, UpTo};
use crate::explore::{asleep, explore, reach, reach_if};
use crate::paths::{accesses_in, count_accesses};
use crate::tasks::{Async, Task};

on_both!(
    a_send_wakes_the_first_task_that_waits,
    a_send_wakes_a_task_on_a_list,
    a_receive_wakes_a_sending_task,
    two_tasks_pass_items_in_order,
    a_cancelled_task_passes_its_wake_up_on,
    a_cancelled_send_sends_nothing_and_passes_its_wake_up_on,
    a_cancelled_task_leaves_the_item_to_a_thread,
    a_task_that_succeeds_at_its_recheck_swallows_no_wake_up,
    two_items_wake_two_tasks,
    the_latest_waker_is_woken,
    a_close_wakes_every_task,
    two_tasks_race_to_allocate_the_table,
    two_tasks_race_to_allocate_a_segment,
    a_notifier_finds_a_task_in_a_new_segment,
    a_slot_that_is_still_listed_is_armed_again,
    the_front_slot_passes_to_the_next_task,
    a_free_slot_passes_to_the_next_task,
    a_task_and_a_sleeping_thread_get_one_item_each,
);

fn a_send_wakes_the_first_task_that_waits<F: Async>() {
    explore(LoomUpTo(3), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let mut task = Task::receiving(&rx);
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        let polled = task.poll();
        sender().unwrap();
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!(task.finish_after(polled), Some(7));
    });
}

fn a_send_wakes_a_task_on_a_list<F: Async>() {
    explore(LoomUpTo(2), &["listed"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let (mut front, mut task) = (Task::receiving(&rx).waiting(), Task::receiving(&rx));
        count_accesses();
        let sender = with_clone(&tx, |tx| (1..=2).try_for_each(|n| tx.try_send(n)));
        let polled = task.poll();
        sender().unwrap();
        reach_if(accesses_in("wait/wakers/stack.rs pop") > 0, "listed");
        assert_eq!([task.finish_after(polled), front.finish()], [Some(1), Some(2)]);
    });
}

fn a_receive_wakes_a_sending_task<F: Async>() {
    explore(LoomUpTo(3), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let mut task = Task::sending(&tx, 2);
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        let polled = task.poll();
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!((receiver(), task.finish_after(polled), rx.try_recv()), (Ok(1), Some(2), Ok(2)));
    });
}

fn two_tasks_pass_items_in_order<F: Async>() {
    explore(UpTo(1, 4), &["parked"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let mut receives = [(); 2].map(|()| Task::receiving(&rx));
        let sender = with_task(Task::sending(&tx, 2), Task::run);
        assert_eq!(receives.each_mut().map(Task::run), [Some(1), Some(2)]);
        assert_eq!(sender().0, Some(2));
    });
}

fn a_cancelled_task_passes_its_wake_up_on<F: Async>() {
    explore(LoomUpTo(3), &["it was chosen", "it left first"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let [mut first, mut second] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        first.cancel();
        sender().unwrap();
        reach(if first.alarm.was_woken() { "it was chosen" } else { "it left first" });
        assert_eq!(second.finish(), Some(7));
    });
}

fn a_cancelled_send_sends_nothing_and_passes_its_wake_up_on<F: Async>() {
    explore(LoomUpTo(3), &["it was chosen", "it left first"], || {
        let (tx, rx) = channel::<_, F>(1, [1]);
        let [mut first, mut second] = [2, 3].map(|item| Task::sending(&tx, item).waiting());
        let receiver = with_clone(&rx, |rx| rx.try_recv());
        first.cancel();
        assert_eq!((receiver(), second.finish()), (Ok(1), Some(3)));
        reach(if first.alarm.was_woken() { "it was chosen" } else { "it left first" });
        assert!(rx.try_iter().eq([3]));
    });
}

fn a_cancelled_task_leaves_the_item_to_a_thread<F: Async>() {
    explore(LoomUpTo(1), &["it was chosen", "it left first", "parked"], || {
        kernel(|kernel| kernel.timeouts_never_come = true);
        let (tx, rx) = channel::<_, F>(1, []);
        let canceller = with_task(Task::receiving(&rx).waiting(), Task::cancel);
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        assert_eq!((rx.recv(), sender()), (Ok(7), Ok(())));
        reach(if canceller().1.alarm.was_woken() { "it was chosen" } else { "it left first" });
    });
}

/// The late task can be woken for the second item while it is taking the first.
fn a_task_that_succeeds_at_its_recheck_swallows_no_wake_up<F: Async>() {
    explore(LoomUpTo(3), &["ready at the recheck", "woken as well"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        // The front slot is free again, and a notifier comes to the late task's slot first.
        let [mut front, mut early] = [(); 2].map(|()| Task::receiving(&rx).waiting());
        front.cancel();
        let mut late = Task::receiving(&rx);
        count_accesses();
        let sender = with_clone(&tx, |tx| (1..=2).try_for_each(|n| tx.try_send(n)));
        let polled = late.poll();
        sender().unwrap();
        if polled.is_ready() && accesses_in("wait/wakers/slot.rs arm") > 0 {
            reach(if late.alarm.was_woken() { "woken as well" } else { "ready at the recheck" });
        }
        assert_eq!([late.finish_after(polled), early.finish()], [Some(1), Some(2)]);
    });
}

fn two_items_wake_two_tasks<F: Async>() {
    explore(LoomUpTo(2), &["both came to the front slot"], || {
        let (tx, rx) = channel::<_, F>(2, []);
        let mut tasks = [(); 2].map(|()| Task::receiving(&rx).waiting());
        count_accesses();
        let other = with_clone(&tx, |tx| tx.try_send(2));
        assert_eq!((tx.try_send(1), other()), (Ok(()), Ok(())));
        // Each visit to a slot is a load and a CAS.
        reach_if(accesses_in("wait/wakers/slot.rs change") > 4, "both came to the front slot");
        assert_eq!(sorted(tasks.iter_mut().filter_map(Task::finish)), [1, 2]);
    });
}

fn the_latest_waker_is_woken<F: Async>() {
    explore(LoomUpTo(3), &["the old waker", "the new waker"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let mut task = Task::receiving(&rx).waiting();
        let old = mem::take(&mut task.alarm);
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        let polled = task.poll();
        sender().unwrap();
        reach_if(old.was_woken(), "the old waker");
        reach_if(polled.is_pending(), "the new waker");
        assert_eq!(task.finish_after(polled), Some(7));
    });
}

fn a_close_wakes_every_task<F: Async>() {
    explore(LoomUpTo(2), &["ready", "pending"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let (mut early, mut late) = (Task::receiving(&rx).waiting(), Task::receiving(&rx));
        let closer = with_clone(&tx, |tx| tx.close());
        let polled = late.poll();
        reach(if polled.is_ready() { "ready" } else { "pending" });
        assert_eq!((closer(), early.finish(), late.finish_after(polled)), (true, None, None));
    });
}

/// Two tasks start to wait at once, behind `EARLY` others. A close must then find them all.
fn race_to_allocate<F: Async, const EARLY: usize>() {
    explore(LoomUpTo(2), &["one allocated", "both allocated"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let early: [_; EARLY] = array::from_fn(|_| Task::receiving(&rx).waiting());
        let mine = Task::receiving(&rx);
        count_accesses();
        let other = with_task(Task::receiving(&rx), Task::poll);
        let (mine, (polled, theirs)) = (mine.waiting(), other());
        assert_eq!(polled, Poll::Pending);
        reach(["one allocated", "both allocated"][accesses_in("once_box.rs fill") - 1]);
        tx.close();
        assert!(early.iter().chain([&mine, &theirs]).all(|task| task.alarm.was_woken()));
    });
}

fn two_tasks_race_to_allocate_the_table<F: Async>() {
    race_to_allocate::<F, 0>();
}

fn two_tasks_race_to_allocate_a_segment<F: Async>() {
    race_to_allocate::<F, 4>();
}

fn a_notifier_finds_a_task_in_a_new_segment<F: Async>() {
    explore(LoomUpTo(1), &["woken in a new segment"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let _early = [(); 4].map(|()| Task::receiving(&rx).waiting());
        let mut late = Task::receiving(&rx);
        count_accesses();
        let closer = with_clone(&tx, |tx| tx.close());
        let polled = late.poll();
        assert_eq!((closer(), late.finish_after(polled)), (true, None));
        let has_grown = accesses_in("once_box.rs fill") > 0;
        reach_if(has_grown && polled.is_pending(), "woken in a new segment");
    });
}

fn a_slot_that_is_still_listed_is_armed_again<F: Async>() {
    explore(LoomUpTo(2), &["armed where it was", "dropped from the list first"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        drop([(); 2].map(|()| Task::receiving(&rx).waiting()));
        let mut task = Task::receiving(&rx);
        count_accesses();
        let sender = with_clone(&tx, |tx| tx.try_send(7));
        let polled = task.poll();
        sender().unwrap();
        // A push is a load, a store and a CAS. Freeing the slot makes one, and listing it another.
        match accesses_in("wait/wakers/stack.rs push") {
            3 => reach("armed where it was"),
            6.. => reach("dropped from the list first"),
            _ => {}
        }
        assert_eq!(task.finish_after(polled), Some(7));
    });
}

/// One task leaves while another comes, behind `EARLY` others.
fn a_slot_passes_on<F: Async, const EARLY: usize>() {
    explore(LoomUpTo(2), &["the same slot", "a new slot"], || {
        let (tx, rx) = channel::<_, F>(1, []);
        let _early: [_; EARLY] = array::from_fn(|_| Task::receiving(&rx).waiting());
        let mut leaving = Task::receiving(&rx).waiting();
        count_accesses();
        let coming = with_task(Task::receiving(&rx), Task::poll);
        leaving.cancel();
        let (polled, mut task) = coming();
        let is_new = accesses_in("wait/wakers/mod.rs take_another_slot") > 0;
        reach(if is_new { "a new slot" } else { "the same slot" });
        assert_eq!((polled, tx.close(), task.finish()), (Poll::Pending, true, None));
        assert!(!leaving.alarm.was_woken());
    });
}

fn the_front_slot_passes_to_the_next_task<F: Async>() {
    a_slot_passes_on::<F, 0>();
}

fn a_free_slot_passes_to_the_next_task<F: Async>() {
    a_slot_passes_on::<F, 1>();
}

fn a_task_and_a_sleeping_thread_get_one_item_each<F: Async>() {
    explore(UpTo(1, 2), &["both asleep"], || {
        kernel(|kernel| kernel.timeouts_never_come = true);
        let (tx, rx) = channel::<_, F>(2, []);
        let task = with_task(Task::receiving(&rx), Task::run);
        let sender = with_clone(&tx, |tx| {
            reach_if(asleep() == 2, "both asleep");
            (1..=2).try_for_each(|n| tx.try_send(n))
        });
        assert_eq!(sorted([rx.recv().unwrap(), task().0.unwrap()]), [1, 2]);
        sender().unwrap();
    });
}
