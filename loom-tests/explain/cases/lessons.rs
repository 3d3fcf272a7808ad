//! The cases in which nothing is weakened: classic mistakes, and suspended threads.

use super::Kind::{Mistake, Progress};
use super::{Case, model};

pub const CASES: &[Case] = &[
    Case {
        name: "mistake/check-then-pay",
        summary: "Two threads each check a balance and then pay, and it wraps.",
        kind: Mistake(model(
            "mistakes::checking_a_balance_and_paying_in_two_steps",
            "first familiar,second familiar",
        )),
        promise: "each step is atomic, but the check and the payment are two steps. The second \
            payment relies on a check that is no longer true.",
        reason: "make them one step. `Pouches::pay` checks the word that it loaded, and its CAS \
            succeeds only if the word is still the same.",
    },
    Case {
        name: "mistake/count-then-join",
        summary: "Two logins each count the players, and both expect the same seat.",
        kind: Mistake(model(
            "mistakes::counting_the_members_and_joining_in_two_steps",
            "first login,second login",
        )),
        promise: "both threads counted the same list. Whatever a read shows may be out of date as \
            soon as the read returns.",
        reason: "take the answer from the operation that made the change. `Roster::join` returns \
            the length of the very list that its CAS replaced.",
    },
    Case {
        name: "mistake/no-last-look",
        summary: "A waiter misses a notify between its only look and its sleep.",
        kind: Mistake(model("mistakes::sleeping_without_a_last_look", "waiter,notifier")),
        promise: "the flag was raised after the waiter's only look and before its registration. The \
            notifier rightly found nobody to wake. No load read an old value, so no ordering can \
            cure this.",
        reason: "look once more after registering. `EventCount::wait_until` does, as long as the \
            closure really reads the condition each time that it is called.",
    },
    Case {
        name: "mistake/swallowed-wake-up",
        summary: "A cancelled task keeps its wake-up, and the next sleeps for ever.",
        kind: Mistake(model(
            "mistakes::cancelling_a_task_without_passing_its_wake_up_on",
            "second task,sender",
        )),
        promise: "one item gives one wake-up. It went to the first task, which was then forgotten, \
            so its future's destructor never ran. The second task sleeps beside the item.",
        reason: "drop a future that is no longer wanted. Its destructor finds that it was woken, \
            and wakes the next waiter in its place.",
    },
    Case {
        name: "mistake/lock-order",
        summary: "Two threads lock two fields in opposite orders, and deadlock.",
        kind: Mistake(model("mistakes::locking_out_of_order", "first mover,second mover")),
        promise: "each thread holds one field and waits for the other. The lab's game does this if \
            it locks a field's neighbours in the order of the board file, which need not be sorted.",
        reason: "take all locks in one order. The fallback of a claim locks its fields in ascending \
            order, so a thread that waits for a field holds only lower ones, and there can be no \
            cycle. That holds only while a thread has one claim at a time.",
    },
    Case {
        name: "progress/half-written-slot",
        summary: "A suspended sender stops `ArrayQueue`, but not the lock-free ring.",
        kind: Progress(&[
            model("progress::queue_try_push_and_try_pop", ",first sender,second thread"),
            model("progress::lock_free_tries", ",first sender,second thread"),
        ]),
        promise: "`ArrayQueue` has no lock, but it is blocking. `channel::lock_free` goes on.",
        reason: "a push into `ArrayQueue` has two steps: a CAS reserves the slot, and a stamp \
            publishes the item. Between them nobody else can finish the push or skip the slot. The \
            lock-free ring writes the item first, into a cell that only it can use. One CAS then \
            reserves the slot and publishes the item, so there is no half-written state.",
    },
];
