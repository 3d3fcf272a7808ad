//! The orderings of the table of wakers.

use super::Kind::Weakening;
use super::{Case, Model, model};

const FIRST_TASK: Model =
    model("channel::futures::bounded::a_send_wakes_the_first_task_that_waits", "task,sender");
const FRONT_SLOT: Model =
    model("channel::futures::bounded::the_front_slot_passes_to_the_next_task", TWO_TASKS);
const TWO_TASKS: &str = "old task,new task";

const NO_LOST_WAKE_UP: &str =
    "a task that returns `Pending` is woken by a send that it didn't see.";
const ONE_USER: &str = "a slot's waker has one user at a time.";

pub const CASES: &[Case] = &[
    Case {
        name: "wakers/arm-fence",
        summary: "A sender misses a task that is waiting, and never wakes it.",
        kind: Weakening("wait/wakers/mod.rs arm fence SeqCst>AcqRel", FIRST_TASK),
        promise: NO_LOST_WAKE_UP,
        reason: "the task writes its slot and then reads the channel. The sender writes the channel \
            and then reads the table, both by SeqCst. If the fence comes before the sender's CAS, \
            the sender sees the slot. If not, the task's last check sees the send.",
    },
    Case {
        name: "wakers/table-load",
        summary: "A sender finds no table, though a task is waiting in it.",
        kind: Weakening("once_box.rs get load SeqCst>Acquire", FIRST_TASK),
        promise: NO_LOST_WAKE_UP,
        reason: "the first task allocates the table before its fence. If the task missed the send, \
            that fence comes before the sender's CAS, and so before this load. A SeqCst load sees \
            what was written before such a fence. An Acquire load need not.",
    },
    Case {
        name: "wakers/front-load",
        summary: "A sender reads an old front slot, and wakes nobody.",
        kind: Weakening("wait/wakers/slot.rs state load SeqCst>Acquire", FIRST_TASK),
        promise: NO_LOST_WAKE_UP,
        reason: "the front slot is on no list, so this load alone tells a sender of its task. As \
            SeqCst it comes after the fence of any task that missed the send.",
    },
    Case {
        name: "wakers/top-load",
        summary: "A sender finds a list empty, though a task has joined it.",
        kind: Weakening(
            "wait/wakers/stack.rs top load SeqCst>Acquire",
            model("channel::futures::bounded::a_send_wakes_a_task_on_a_list", "task,sender"),
        ),
        promise: NO_LOST_WAKE_UP,
        reason: "no CAS checks the answer \"empty\" afterwards. As SeqCst, this load comes after \
            the fence of any task that missed the send, and so sees that task's push.",
    },
    Case {
        name: "wakers/table-release",
        summary: "A sender finds the table before its slots have been built.",
        kind: Weakening("once_box.rs fill compare_exchange Release>Relaxed", FIRST_TASK),
        promise: "a thread that finds the table finds the whole of it.",
        reason: "the sender's load acquires this Release CAS, so the building of the table happens \
            before its use. The task's fence doesn't help, because it comes after the CAS.",
    },
    Case {
        name: "wakers/arm-release",
        summary: "A slot is marked as armed before its waker is written.",
        kind: Weakening("wait/wakers/slot.rs change fetch_update Release>Relaxed", FIRST_TASK),
        promise: ONE_USER,
        reason: "the sender acquires the state that this CAS releases, so the writing of the waker \
            happens before the sender takes it out.",
    },
    Case {
        name: "wakers/unlist-acquire",
        summary: "A sender sees that a slot is armed, but not the waker in it.",
        kind: Weakening(
            "wait/wakers/slot.rs change fetch_update Acquire>Relaxed",
            model(
                "channel::futures::bounded::a_slot_that_is_still_listed_is_armed_again",
                "task,sender",
            ),
        ),
        promise: ONE_USER,
        reason: "this Acquire reads the task's Release of the state. The list doesn't help: the slot \
            was still on it from a cancelled wait, so the task didn't push it.",
    },
    Case {
        name: "wakers/front-release",
        summary: "The front slot is given up before its waker has been taken out.",
        kind: Weakening("wait/wakers/mod.rs free_slot store Release>Relaxed", FRONT_SLOT),
        promise: ONE_USER,
        reason: "the flag works as a lock that nobody waits for, and this store unlocks it. The \
            slot's state doesn't help, because it changes before the waker is taken out.",
    },
    Case {
        name: "wakers/front-acquire",
        summary: "A task writes its waker while the last one is being taken out.",
        kind: Weakening("wait/wakers/mod.rs take_slot swap Acquire>Relaxed", FRONT_SLOT),
        promise: ONE_USER,
        reason: "this Acquire reads the Release store of the slot's last user, so the old waker is \
            out before the new one goes in.",
    },
    Case {
        name: "wakers/push-release",
        summary: "A slot is on the free list before its waker has been taken out.",
        kind: Weakening(
            "wait/wakers/stack.rs push fetch_update Release>Relaxed",
            model("channel::futures::bounded::a_free_slot_passes_to_the_next_task", TWO_TASKS),
        ),
        promise: ONE_USER,
        reason: "a pop acquires the top that this CAS releases. So it sees the slot's link, and \
            comes after all that the slot's last user did.",
    },
];
