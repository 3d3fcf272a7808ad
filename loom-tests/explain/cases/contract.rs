//! The orderings that the contract for waiting rests on, in the situations that it names.

use super::Kind::Weakening;
use super::{Case, model};

pub const CASES: &[Case] = &[
    Case {
        name: "contract/blocked-send",
        summary: "A receive misses a blocked sender, which sleeps although there is room.",
        kind: Weakening(
            "event_count.rs needs_a_wake_call load SeqCst>Acquire",
            model("orderings::a_receive_wakes_a_blocked_send", "sender,receiver"),
        ),
        promise: "a send that finds the channel full is woken by the next receive.",
        reason: "the sender registers, issues a fence and reads the head. The receiver moves the head \
            and then reads the number of sleepers, both by SeqCst. If the fence comes first, this load \
            sees the sender. If not, the sender's last check sees the room.",
    },
    Case {
        name: "contract/idle-stream",
        summary: "A send wakes an idle stream, but misses the future behind it.",
        kind: Weakening(
            "wait/wakers/stack.rs top load SeqCst>Acquire",
            model(
                "channel::contract::bounded::a_send_wakes_the_future_behind_an_idle_stream",
                "task,sender",
            ),
        ),
        promise: "a stream that is not being polled never causes a lost wake-up.",
        reason: "waking the stream doesn't count, so the sender goes on to the stacks. As SeqCst, this \
            load comes after the fence of any task that missed the send, and so sees that task.",
    },
    Case {
        name: "contract/overtaken",
        summary: "A send misses the task whose turn it is, and wakes a newcomer.",
        kind: Weakening(
            "wait/wakers/stack.rs top load SeqCst>Acquire",
            model(
                "channel::contract::bounded::a_send_finds_a_task_that_was_overtaken",
                "task,sender",
            ),
        ),
        promise: "a task that was woken and found no item is woken before those that came later.",
        reason: "such a task joins a stack that senders look at first. As SeqCst, this load sees the \
            push of any task that missed the send.",
    },
];
