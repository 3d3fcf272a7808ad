//! For each operation on a channel, a thread that could be in its way.

use lockfree_games::sync::channel::{
    Bounded, Flavor, LockFree, Receiver, Sender, bounded, lock_free, select, unbounded,
    without_polling,
};

use super::suspend::Scene;
use crate::tasks::{Async, Task};

type Channel<F> = (Sender<u8, F>, Receiver<u8, F>);

/// Each thread gets handles of its own.
fn channel_scene<F: Flavor>(
    channel: Channel<F>,
    items: &[u8],
    suspended: fn(&Channel<F>),
    other: fn(&Channel<F>),
) -> Scene {
    items.iter().for_each(|&item| channel.0.try_send(item).unwrap());
    let theirs = channel.clone();
    Scene::suspending(move || suspended(&theirs)).running(move || other(&channel))
}

fn try_send<F: Flavor>((sender, _): &Channel<F>) {
    let _ = sender.try_send(1);
}

fn try_recv<F: Flavor>((_, receiver): &Channel<F>) {
    let _ = receiver.try_recv();
}

fn send<F: Flavor>((sender, _): &Channel<F>) {
    let _ = sender.send(1);
}

fn recv<F: Flavor>((_, receiver): &Channel<F>) {
    let _ = receiver.recv();
}

fn close<F: Flavor>((sender, _): &Channel<F>) {
    sender.close();
}

fn try_send_and_recv<F: Flavor>((sender, receiver): &Channel<F>) {
    sender.try_send(2).unwrap();
    receiver.try_recv().unwrap();
}

pub fn fast_try_recv_beside_a_send() -> Scene {
    channel_scene(bounded(2), &[], try_send, try_send_and_recv)
}

pub fn fast_try_send_beside_a_receive() -> Scene {
    channel_scene(bounded(1), &[1], try_recv, try_send)
}

pub fn fast_recv_beside_a_send() -> Scene {
    channel_scene(bounded(1), &[], send, recv)
}

pub fn fast_send_beside_a_receive() -> Scene {
    channel_scene(bounded(1), &[1], recv, send)
}

pub fn fast_close_beside_a_send() -> Scene {
    channel_scene(bounded(1), &[], try_send, close)
}

pub fn lock_free_tries_beside_a_send() -> Scene {
    channel_scene(lock_free(2), &[], try_send, try_send_and_recv)
}

/// The other thread goes round the ring twice, past the suspended thread's slot.
pub fn lock_free_laps_beside_a_receive() -> Scene {
    channel_scene(lock_free(1), &[1], try_recv, |channel| {
        for _ in 0..2 {
            try_recv(channel);
            channel.0.try_send(2).unwrap();
        }
    })
}

pub fn lock_free_tries_beside_a_close() -> Scene {
    channel_scene(lock_free(2), &[1], close, |channel| {
        try_send(channel);
        channel.1.try_recv().unwrap();
    })
}

pub fn lock_free_try_send_beside_a_sleeper() -> Scene {
    channel_scene(lock_free(1), &[], recv, try_send)
}

pub fn lock_free_close_beside_a_send() -> Scene {
    channel_scene(lock_free(1), &[], try_send, close)
}

pub fn lock_free_recv_beside_a_send() -> Scene {
    channel_scene(lock_free(1), &[], send, recv)
}

pub fn lock_free_send_beside_a_receive() -> Scene {
    channel_scene(lock_free(1), &[1], recv, send)
}

fn force_send<F: Flavor>((sender, _): &Channel<F>) {
    sender.force_send(2).unwrap();
}

pub fn fast_force_send_beside_another() -> Scene {
    channel_scene(bounded(1), &[1], force_send, force_send)
}

pub fn fast_force_send_beside_a_receive() -> Scene {
    channel_scene(bounded(1), &[1], try_recv, force_send)
}

pub fn lock_free_force_send_beside_another() -> Scene {
    channel_scene(lock_free(1), &[1], force_send, force_send)
}

pub fn lock_free_force_send_beside_a_receive() -> Scene {
    channel_scene(lock_free(1), &[1], try_recv, force_send)
}

pub fn lock_free_tries_beside_a_force_send() -> Scene {
    channel_scene(lock_free(1), &[1], force_send, |channel| {
        channel.1.try_recv().unwrap();
        try_send(channel);
    })
}

fn send_arm<F: Flavor>((sender, _): &Channel<F>) {
    select! { send(sender, 1) -> _ => {}, default => {} }
}

/// The other thread goes round the ring, past the room that is held.
pub fn lock_free_tries_beside_a_send_arm() -> Scene {
    channel_scene(lock_free(2), &[], send_arm, |channel| {
        (0..2).for_each(|_| try_send_and_recv(channel));
    })
}

pub fn lock_free_force_send_beside_a_send_arm() -> Scene {
    channel_scene(lock_free(2), &[1], send_arm, force_send)
}

/// Wins, and returns without an item.
fn give_room_back<F: Flavor>((sender, _): &Channel<F>) {
    select! { send(sender, return) -> _ => {}, default => {} }
}

/// A lock-free channel of capacity 1, on which a send arm has held the room and given it back.
fn after_room_was_given_back(other: fn(&Channel<LockFree>)) -> Scene {
    let channel = lock_free(1);
    give_room_back(&channel);
    channel_scene(channel, &[], try_send, other)
}

/// The other thread tries until one call succeeds. It is stuck if it is told both "full" and "empty".
pub fn lock_free_tries_after_room_was_given_back() -> Scene {
    after_room_was_given_back(
        |(sender, receiver)| {
            while sender.try_send(2).is_err() && receiver.try_recv().is_err() {}
        },
    )
}

/// The other thread is stuck if its own item keeps coming back.
pub fn lock_free_force_send_after_room_was_given_back() -> Scene {
    after_room_was_given_back(|(sender, _)| while sender.force_send(2) == Ok(Some(2)) {})
}

/// The suspended thread takes the room of at most two items, which leaves enough for one more.
pub fn lock_free_tries_beside_a_send_that_passes_held_room() -> Scene {
    let passes_held_room: fn(&Channel<LockFree>) = |channel| {
        select! { send(channel.0, return try_send(channel)) -> _ => {}, default => {} }
    };
    channel_scene(lock_free(3), &[], passes_held_room, try_send_and_recv)
}

/// Each clones the handle.
pub fn lock_free_send_arm_beside_another() -> Scene {
    channel_scene(lock_free(2), &[], send_arm, send_arm)
}

/// The second to hold room locks the tail.
pub fn fast_send_arm_beside_another() -> Scene {
    beside_a_permit(bounded(3), send_arm)
}

fn beside_a_permit<F: Flavor>(channel: Channel<F>, work: fn(&Channel<F>)) -> Scene {
    let (permit, theirs) = (channel.0.try_reserve().unwrap(), channel.clone());
    Scene::suspending(move || work(&theirs)).running(move || {
        let _held = &permit;
        work(&channel);
    })
}

fn send_by_a_permit<F: Flavor>((sender, _): &Channel<F>) {
    let _ = sender.try_reserve().map(|permit| permit.send(1));
}

pub fn fast_permit_beside_others() -> Scene {
    beside_a_permit(bounded(3), send_by_a_permit)
}

pub fn lock_free_permit_beside_another() -> Scene {
    channel_scene(lock_free(2), &[], send_by_a_permit, send_by_a_permit)
}

pub fn rendezvous_permit_beside_another() -> Scene {
    channel_scene(bounded(0), &[], send_by_a_permit, send_by_a_permit)
}

pub fn unbounded_permit_beside_another() -> Scene {
    channel_scene(unbounded(), &[], send_by_a_permit, send_by_a_permit)
}

fn upgrade<F: Flavor>((sender, _): &Channel<F>) {
    assert!(sender.downgrade().upgrade().is_some() && sender.sender_count() > 0);
}

pub fn upgrade_beside_another() -> Scene {
    channel_scene(bounded(1), &[], upgrade, upgrade)
}

pub fn lock_free_upgrade_beside_another() -> Scene {
    channel_scene(lock_free(1), &[], upgrade, upgrade)
}

/// The task comes, waits and leaves.
pub fn lock_free_try_send_beside_a_task() -> Scene {
    let channel = lock_free(1);
    let mut task = Task::receiving(&channel.1);
    Scene::suspending(move || {
        let _ = task.poll();
        task.cancel();
    })
    .running(move || try_send(&channel))
}

pub fn lock_free_try_send_beside_another_notifier() -> Scene {
    let channel = lock_free(2);
    let (tasks, theirs) =
        ([(); 2].map(|()| Task::receiving(&channel.1).waiting()), channel.clone());
    Scene::suspending(move || try_send(&theirs)).running(move || {
        try_send(&channel);
        assert!(tasks.iter().any(|task| task.alarm.was_woken()));
    })
}

pub fn unbounded_send_beside_a_send() -> Scene {
    channel_scene(unbounded(), &[], send, |channel| (0..3).for_each(|_| send(channel)))
}

pub fn unbounded_try_recv_beside_a_send() -> Scene {
    channel_scene(unbounded(), &[1], send, |channel| (0..2).for_each(|_| try_recv(channel)))
}

pub fn unbounded_try_recv_beside_a_receive() -> Scene {
    channel_scene(unbounded(), &[1, 2], try_recv, try_recv)
}

pub fn unbounded_recv_beside_a_send() -> Scene {
    channel_scene(unbounded(), &[], send, recv)
}

pub fn unbounded_close_beside_a_send() -> Scene {
    channel_scene(unbounded(), &[], send, close)
}

pub fn rendezvous_try_send_beside_a_receive() -> Scene {
    channel_scene(bounded(0), &[], try_recv, try_send)
}

pub fn rendezvous_recv_beside_a_send() -> Scene {
    channel_scene(bounded(0), &[], send, recv)
}

pub fn rendezvous_close_beside_a_send() -> Scene {
    channel_scene(bounded(0), &[], try_send, close)
}

/// The suspended thread sends, and the other does `work` with a receiving task.
fn task_scene<F: Async>(channel: Channel<F>, is_waiting: bool, work: fn(&mut Task)) -> Scene {
    let task = Task::receiving(&channel.1);
    let mut task = if is_waiting { task.waiting() } else { task };
    Scene::suspending(move || try_send(&channel)).running(move || work(&mut task))
}

fn poll(task: &mut Task) {
    let _ = task.poll();
}

pub fn rendezvous_poll_beside_a_send() -> Scene {
    task_scene(bounded(0), false, poll)
}

pub fn rendezvous_drop_beside_a_send() -> Scene {
    let channel = bounded(0);
    let mut task = Task::sending(&channel.0, 2).waiting();
    Scene::suspending(move || try_send(&channel)).running(move || task.cancel())
}

pub fn fast_poll_beside_a_send() -> Scene {
    task_scene(bounded(1), true, poll)
}

pub fn lock_free_poll_beside_a_send() -> Scene {
    task_scene(lock_free(1), true, poll)
}

pub fn unbounded_poll_beside_a_send() -> Scene {
    task_scene(unbounded(), true, poll)
}

/// Both need the table of wakers, which isn't there yet.
pub fn poll_beside_another() -> Scene {
    let channel = lock_free(1);
    let [mut theirs, mut ours] = [(); 2].map(|()| Task::receiving(&channel.1));
    Scene::suspending(move || poll(&mut theirs)).running(move || {
        poll(&mut ours);
        assert!(!channel.0.is_closed());
    })
}

pub fn batch_beside_a_send() -> Scene {
    let channel = bounded(2);
    channel.0.try_send(1).unwrap();
    let mut task = Task::receiving_many(&channel.1);
    Scene::suspending(move || try_send(&channel)).running(move || assert!(task.poll().is_ready()))
}

pub fn closed_beside_a_close() -> Scene {
    let channel = bounded(1);
    let mut task = Task::awaiting_the_close(&channel.0).waiting();
    Scene::suspending(move || close(&channel)).running(move || {
        poll(&mut task);
        task.cancel();
    })
}

pub fn fast_drop_beside_a_send() -> Scene {
    task_scene(bounded(1), true, Task::cancel)
}

pub fn lock_free_drop_beside_a_send() -> Scene {
    task_scene(lock_free(1), true, Task::cancel)
}

pub fn unbounded_drop_beside_a_send() -> Scene {
    task_scene(unbounded(), true, Task::cancel)
}

pub fn await_beside_a_send() -> Scene {
    task_scene(bounded(1), false, |task| _ = task.run())
}

pub fn select_beside_a_send() -> Scene {
    channel_scene::<Bounded>(without_polling(1), &[], try_send, |(_, receiver)| {
        select! { recv(receiver) -> item => assert_eq!(item, Ok(1)) }
    })
}

pub fn select_with_a_default_beside_a_send() -> Scene {
    channel_scene(bounded(1), &[], try_send, |(_, receiver)| {
        select! {
            recv(receiver) -> item => assert_eq!(item, Ok(1)),
            default => {}
        }
    })
}
