//! Checks each row of the table in `docs/progress.md` by suspending a thread.

mod channel_scenes;
mod scenes;
mod suspend;
mod table;

use suspend::{Scene, at_every_access, show};

use crate::paths::is_in;

/// Makes a test for each row, from the row's first two cells and its scenes.
macro_rules! rows {
    ($($test:ident: $structure:literal, $operation:literal, [$($scene:ident),+];)*) => {
        const CHECKED: &[(&str, &str)] = &[$(($structure, $operation)),*];
        $(
            #[test]
            fn $test() {
                check($structure, $operation, &[$(scenes::$scene),+]);
            }
        )*
    };
}

rows! {
    event_count_notify: "`EventCount`", "`notify_one`, `notify_all`",
        [notify_beside_a_waiter];
    event_count_wait: "`EventCount`", "`wait_until`", [wait_beside_a_notify];
    fast_tries: "`channel::bounded`", "`try_send`, `try_recv`",
        [fast_try_recv_beside_a_send, fast_try_send_beside_a_receive];
    fast_send_and_recv: "`channel::bounded`", "`send`, `recv`",
        [fast_recv_beside_a_send, fast_send_beside_a_receive];
    fast_close: "`channel::bounded`", "`close`", [fast_close_beside_a_send];
    fast_force_send: "`channel::bounded`", "`force_send`",
        [fast_force_send_beside_another, fast_force_send_beside_a_receive];
    lock_free_tries: "`channel::lock_free`", "`try_send`, `try_recv`", [
        lock_free_tries_beside_a_send, lock_free_laps_beside_a_receive,
        lock_free_tries_beside_a_close, lock_free_try_send_beside_a_sleeper,
        lock_free_tries_beside_a_force_send, lock_free_tries_beside_a_send_arm,
        lock_free_tries_after_room_was_given_back, lock_free_tries_beside_a_send_that_passes_held_room
    ];
    lock_free_send_and_recv: "`channel::lock_free`", "`send`, `recv`",
        [lock_free_recv_beside_a_send, lock_free_send_beside_a_receive];
    lock_free_close: "`channel::lock_free`", "`close`", [lock_free_close_beside_a_send];
    lock_free_force_send: "`channel::lock_free`", "`force_send`",
        [
        lock_free_force_send_beside_another, lock_free_force_send_beside_a_receive,
        lock_free_force_send_beside_a_send_arm, lock_free_force_send_after_room_was_given_back
    ];
    lock_free_waking: "`channel::lock_free`", "a `try_send` that wakes a task",
        [lock_free_try_send_beside_a_task, lock_free_try_send_beside_another_notifier];
    unbounded_send: "`channel::unbounded`", "`send`, `try_send`", [unbounded_send_beside_a_send];
    unbounded_recv: "`channel::unbounded`", "`try_recv`, `recv`", [
        unbounded_try_recv_beside_a_send, unbounded_try_recv_beside_a_receive,
        unbounded_recv_beside_a_send
    ];
    unbounded_close: "`channel::unbounded`", "`close`", [unbounded_close_beside_a_send];
    rendezvous_calls: "`channel::bounded(0)`", "sends, receives, `close`", [
        rendezvous_try_send_beside_a_receive, rendezvous_recv_beside_a_send,
        rendezvous_close_beside_a_send
    ];
    rendezvous_futures: "`channel::bounded(0)`", "polling a future, dropping a pending send",
        [rendezvous_poll_beside_a_send, rendezvous_drop_beside_a_send];
    future_poll: "The other channels' futures", "one `poll`", [
        fast_poll_beside_a_send, lock_free_poll_beside_a_send, unbounded_poll_beside_a_send,
        poll_beside_another, batch_beside_a_send, closed_beside_a_close
    ];
    future_drop: "The other channels' futures", "dropping one",
        [fast_drop_beside_a_send, lock_free_drop_beside_a_send, unbounded_drop_beside_a_send];
    future_await: "The other channels' futures", "awaiting one", [await_beside_a_send];
    permits: "`Permit`", "reserving, sending and dropping", [
        fast_permit_beside_others, lock_free_permit_beside_another, rendezvous_permit_beside_another
    ];
    unbounded_permits: "`Permit`", "the same on `unbounded`", [unbounded_permit_beside_another];
    upgrade: "`WeakSender`", "`downgrade`, `upgrade`, and the counts", [upgrade_beside_another];
    lock_free_upgrade: "`WeakSender`", "`upgrade` on `lock_free`", [lock_free_upgrade_beside_another];
    select: "`select!`, `Selector`", "with or without a `default`",
        [select_beside_a_send, select_with_a_default_beside_a_send];
    send_arm: "`select!`, `Selector`", "a send arm on `bounded(n)` or `lock_free`",
        [fast_send_arm_beside_another, lock_free_send_arm_beside_another];
    queue_try_push_and_try_pop: "`Queue`", "`try_push`, `try_pop`",
        [try_pop_beside_a_push, try_push_beside_a_pop];
    queue_push_and_pop: "`Queue`", "`push`, `pop`", [pop_beside_a_push, push_beside_a_pop];
    queue_close: "`Queue`", "`close`", [queue_close_beside_a_push, queue_close_beside_a_pop];
    pouches_read: "`Pouches`", "`read`", [pouches_read_beside_payments];
    pouches_change: "`Pouches`", "`pay`, `tick`, `concede`", [pouches_changes];
    cell_read: "`CowCell`", "`read`", [cell_read_beside_an_update];
    cell_update: "`CowCell`", "`update`", [cell_updates, cell_update_beside_a_read, cell_scans];
    roster_read_and_join: "`Roster`", "`read`, `join`", [roster_joins];
    graph_lock_lock: "`GraphLock`", "`lock`", [lock_beside_a_neighbour];
    graph_lock_try_lock: "`GraphLock`", "`try_lock` and unlock, with 2 neighbours",
        [try_lock_beside_a_neighbour];
    territory_snapshot: "`Territory`", "a snapshot of 3 fields", [snapshot_beside_moves];
    territory_illegal_move: "`Territory`", "an illegal move onto a field with 2 neighbours",
        [illegal_move_beside_a_move];
    territory_move: "`Territory`", "a legal move, a theft",
        [move_beside_a_theft, theft_beside_a_move];
}

fn check(structure: &str, operation: &str, scenes: &[fn() -> Scene]) {
    let rows = table::rows();
    let row = rows.iter().find(|row| (row.structure, row.operation) == (structure, operation));
    let guarantee = row.expect("the table has no such row").guarantee;
    for (index, &scene) in scenes.iter().enumerate() {
        let findings = at_every_access(scene);
        assert!(
            table::agrees(guarantee, findings),
            "the table says {guarantee:?}, but scene {index} gives {findings:?}"
        );
    }
}

#[test]
fn every_row_of_the_table_is_checked() {
    let rows: Vec<_> = table::rows().iter().map(|row| (row.structure, row.operation)).collect();
    assert_eq!(rows, CHECKED);
}

#[test]
fn a_wrong_guarantee_is_noticed() {
    let blocking = at_every_access(scenes::try_pop_beside_a_push);
    assert!(!table::agrees("lock-free", blocking));
    assert!(!table::agrees("wait-free, 1000 steps", blocking));
    let retrying = at_every_access(scenes::cell_updates);
    assert!(!table::agrees("blocking", retrying));
    assert!(!table::agrees("wait-free, 2 steps", retrying));
}

#[test]
#[ignore = "it fails on purpose: cargo explain progress/half-written-slot"]
fn a_bounded_send_that_is_suspended_after_its_cas() {
    show(scenes::fast_try_recv_beside_a_send, |_, is_stuck| is_stuck);
}

#[test]
#[ignore = "it fails on purpose: cargo explain progress/half-written-slot"]
fn a_lock_free_send_that_is_suspended_after_its_cas() {
    show(scenes::lock_free_tries_beside_a_send, |place, _| {
        is_in(place, "fifo/ring/lock_free.rs advance")
    });
}
