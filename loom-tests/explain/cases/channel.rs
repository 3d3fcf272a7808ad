//! The orderings of the channels, their rings and the queue.

use super::Kind::Weakening;
use super::{Case, Model, model};

const HAND_OVER: Model =
    model("orderings::a_receiver_reads_an_item_after_its_sender_wrote_it", "sender,receiver");
const BOTH_EMPTY: Model =
    model("channel::one_order::bounded::two_channels_are_not_both_found_empty", THREADS);
const BOTH_EMPTY_LOCK_FREE: Model =
    model("channel::one_order::lock_free::two_channels_are_not_both_found_empty", THREADS);
const HINT: Model = model(
    "orderings::a_sender_that_follows_a_hint_comes_after_the_send_that_it_skips",
    "first sender,second sender",
);
const DISCONNECT: Model = model(
    "orderings::a_disconnected_receiver_sees_what_every_sender_did",
    "first sender,last sender,receiver",
);
const REFUSAL: Model =
    model("queue::a_refused_producer_sees_what_the_closer_did", "producer,closer");
const HOME: Model = model(
    "channel::home_cells::a_sender_takes_the_home_cell_only_after_its_receiver_has_read_it",
    "receiver,sender",
);
const GIVEN_UP: Model =
    model("channel::send_arms::lock_free::room_that_is_given_up_wakes_a_task", "task,select");
const FULL_WAS_TRUE: Model =
    model("channel::send_arms::lock_free::two_channels_are_not_both_found_full", THREADS);
const ROOM_COMES_BACK: &str = "room that a select gives up wakes a sender that is waiting.";
pub const THREADS: &str = "first thread,second thread";

pub const WHOLE_ITEMS: &str = "a receiver gets the whole item that was sent.";
pub const EMPTY_WAS_TRUE: &str = "\
    \"empty\" was true at some instant of the call. Each thread sends on one channel and then tries \
    the other. One of the two sends is first, so at least one thread must find an item.";
const SLOTS_IN_ORDER: &str = "\
    slots are filled in order. If the second send could come first in the SeqCst order, a receiver \
    could be told \"empty\" after it had returned. The model checks the \
    happens-before edge that rules it out, with a note that is written before the first send.";
const DISCONNECTED_SEES_ALL: &str = "a receiver that is told \"disconnected\" sees all that the senders did before they were dropped.";
const CLOSED_SEES_ALL: &str =
    "a thread that is told \"closed\" sees all that the closer did before.";

pub const CASES: &[Case] = &[
    Case {
        name: "fast-ring/stamp-acquire",
        summary: "A receiver sees a full slot, but not the item in it.",
        kind: Weakening("fifo/ring/fast.rs stamp load Acquire>Relaxed", HAND_OVER),
        promise: WHOLE_ITEMS,
        reason: "the Acquire load reads the sender's Release store of the stamp, so the writing of \
            the item happens before its reading. The CASes don't help: the sender's is on the tail \
            and the receiver's is on the head.",
    },
    Case {
        name: "fast-ring/fill-release",
        summary: "A slot is marked full before its item is written.",
        kind: Weakening("fifo/ring/fast.rs fill_slot store Release>Relaxed", HAND_OVER),
        promise: WHOLE_ITEMS,
        reason: "the receiver's Acquire load reads this Release store, so the writing of the item \
            happens before its reading. The sender's CAS doesn't help, because it comes before the \
            item is written.",
    },
    Case {
        name: "fast-ring/empty-release",
        summary: "A sender overwrites an item that a receiver is still reading.",
        kind: Weakening(
            "fifo/ring/fast.rs empty_slot store Release>Relaxed",
            model(
                "orderings::a_sender_reuses_a_slot_after_its_receiver_emptied_it",
                "receiver,sender",
            ),
        ),
        promise: WHOLE_ITEMS,
        reason: "Release orders earlier reads as well as earlier writes. The next sender's Acquire \
            load reads this store, so the reading of the old item happens before the writing of the \
            new one.",
    },
    Case {
        name: "fast-ring/reserve",
        summary: "Two threads each send, and each finds the other's channel empty.",
        kind: Weakening("fifo/ring/ends.rs reserve compare_exchange SeqCst>AcqRel", BOTH_EMPTY),
        promise: EMPTY_WAS_TRUE,
        reason: "both CASes and both loads of a tail are SeqCst, so they have one order. Whichever \
            CAS is first in it is seen by the other thread's load. The same order lets a sender \
            check for sleepers without a fence.",
    },
    Case {
        name: "fast-ring/tail-load",
        summary: "A receiver reads an old tail, and says \"empty\" after a send.",
        kind: Weakening("fifo/ring/ends.rs tail load SeqCst>Acquire", BOTH_EMPTY),
        promise: EMPTY_WAS_TRUE,
        reason: "an old stamp alone never gives \"empty\": the receiver also reads the tail. That \
            load and both CASes are SeqCst, so one of the threads sees that the tail has moved, and \
            waits for the item.",
    },
    Case {
        name: "fast-ring/head-load",
        summary: "A sender reads an old head, and says \"full\" after a receive.",
        kind: Weakening(
            "fifo/ring/ends.rs head load SeqCst>Acquire",
            model("channel::one_order::bounded::two_channels_are_not_both_found_full", THREADS),
        ),
        promise: "\"full\" was true at some instant of the call. Each thread receives from one full \
            channel and then sends on the other. One of the two receives is first, so at least one \
            thread must find room.",
        reason: "an old stamp alone never gives \"full\": the sender also reads the head. That load \
            and both CASes are SeqCst, so one of the threads sees that the head has moved, and \
            waits for the slot.",
    },
    Case {
        name: "fast-ring/close",
        summary: "Two threads disagree on whether a close came before a send.",
        kind: Weakening(
            "fifo/ring/ends.rs close fetch_or SeqCst>AcqRel",
            model(
                "orderings::all_threads_agree_on_whether_a_close_came_before_a_send",
                "closer,observer,sender",
            ),
        ),
        promise: "a close takes effect at one instant, for all threads. The observer finds one \
            channel closed and then the other empty, so the close came before the send. The sender \
            finds the first channel still open after its send.",
        reason: "the close has a place in the order of all SeqCst operations, before the observer's \
            load that saw it. Every SeqCst load that comes later in that order sees it too.",
    },
    Case {
        name: "lock-free-ring/slot-cas",
        summary: "Two threads each send, and each finds the other's channel empty.",
        kind: Weakening(
            "fifo/ring/lock_free.rs replace compare_exchange SeqCst>AcqRel",
            BOTH_EMPTY_LOCK_FREE,
        ),
        promise: EMPTY_WAS_TRUE,
        reason: "both CASes and both loads of a slot are SeqCst, so they have one order. Whichever \
            CAS is first in it is seen by the other thread's load. AcqRel would be enough to hand \
            the cells over.",
    },
    Case {
        name: "lock-free-ring/slot-load",
        summary: "A receiver reads an old slot, and says \"empty\" after a send.",
        kind: Weakening("fifo/ring/lock_free.rs word load SeqCst>Acquire", BOTH_EMPTY_LOCK_FREE),
        promise: EMPTY_WAS_TRUE,
        reason: "this one load decides \"empty\", with no CAS to check it afterwards. As SeqCst, it \
            sees every CAS that is before it in the order of all SeqCst operations.",
    },
    Case {
        name: "lock-free-ring/hint-acquire",
        summary: "A sender's CAS is reordered before its load of the hint.",
        kind: Weakening("fifo/ring/lock_free.rs find load Acquire>Relaxed", HINT),
        promise: SLOTS_IN_ORDER,
        reason: "the second sender never reads the first slot, so the hint is all that links the two \
            sends. Its Acquire load reads the first sender's Release store.",
    },
    Case {
        name: "lock-free-ring/hint-release",
        summary: "A hint is visible before the send that it reports.",
        kind: Weakening("fifo/ring/lock_free.rs advance store Release>Relaxed", HINT),
        promise: SLOTS_IN_ORDER,
        reason: "a SeqCst CAS doesn't hold back a later Relaxed store. With Release, a thread that \
            acquires the hint also comes after the CAS.",
    },
    Case {
        name: "lock-free-ring/home-release",
        summary: "A home cell is given up before its item has been read.",
        kind: Weakening("fifo/ring/lock_free.rs leave_home store Release>Relaxed", HOME),
        promise: WHOLE_ITEMS,
        reason: "the next sender's Acquire swap reads this Release store. The receiver's CAS on the \
            slot doesn't help, because it comes before the item is read.",
    },
    Case {
        name: "lock-free-ring/home-acquire",
        summary: "A sender overwrites a home cell that a receiver is still reading.",
        kind: Weakening("fifo/ring/lock_free.rs take_home swap Acquire>Relaxed", HOME),
        promise: WHOLE_ITEMS,
        reason: "the flag works as a lock that nobody waits for. This Acquire swap reads the \
            receiver's Release store, so the old item is read before the new one is written.",
    },
    Case {
        name: "lock-free-ring/abandon-add",
        summary: "A select gives its room up, and a sender still sleeps.",
        kind: Weakening("fifo/ring/lock_free.rs replace compare_exchange SeqCst>AcqRel", GIVEN_UP),
        promise: ROOM_COMES_BACK,
        reason: "the select removes its mark and then looks for waiters. The sender registers, issues \
            a fence and reads the slots. As SeqCst, the removal comes before that fence, or else the \
            select's look comes after it.",
    },
    Case {
        name: "lock-free-ring/abandon-load",
        summary: "A sender still sees the mark on room that was given up.",
        kind: Weakening("fifo/ring/lock_free.rs word load SeqCst>Acquire", FULL_WAS_TRUE),
        promise: "\"full\" was true at some instant of the call. Each thread gives up room on one \
            channel and then tries the other, so at least one must find room.",
        reason: "no CAS checks the answer \"full\" afterwards. As SeqCst, this load sees every \
            removal of a mark that is before it in the order of all SeqCst operations.",
    },
    Case {
        name: "channel/drop-release",
        summary: "A disconnected receiver misses what the first sender wrote.",
        kind: Weakening("channel/shared.rs drop fetch_sub AcqRel>Acquire", DISCONNECT),
        promise: DISCONNECTED_SEES_ALL,
        reason: "only the last sender closes the channel, so the others can reach the receiver only \
            through it. Each releases its work when it lowers the count, as in `Arc`.",
    },
    Case {
        name: "channel/drop-acquire",
        summary: "The last sender's close doesn't pass on what the others wrote.",
        kind: Weakening("channel/shared.rs drop fetch_sub AcqRel>Release", DISCONNECT),
        promise: DISCONNECTED_SEES_ALL,
        reason: "the last sender acquires the work of the others when it lowers the count. Its close \
            then releases all of that to the receiver.",
    },
    Case {
        name: "queue/close-release",
        summary: "A close is visible before what the closer wrote earlier.",
        kind: Weakening("queue.rs close fetch_or Release>Relaxed", REFUSAL),
        promise: CLOSED_SEES_ALL,
        reason: "an Acquire load that reads this Release write comes after all that the closer did \
            before it. The fences of the notifies don't help, because they come after it.",
    },
    Case {
        name: "queue/closed-acquire",
        summary: "A refused producer misses what the closer wrote before closing.",
        kind: Weakening("queue.rs state load Acquire>Relaxed", REFUSAL),
        promise: CLOSED_SEES_ALL,
        reason: "this Acquire load reads the closer's Release write. A refused push touches nothing \
            else, so no other access could give that order.",
    },
    Case {
        name: "queue/end-of-push",
        summary: "A push misses a consumer, which sleeps although there is an item.",
        kind: Weakening(
            "queue.rs try_push fetch_sub SeqCst>AcqRel",
            model(
                "queue::a_push_wakes_a_consumer_even_if_the_cas_of_array_queue_is_only_acq_rel",
                "consumer,producer",
            ),
        ),
        promise: "a push wakes a consumer that found the queue empty.",
        reason: "the producer leaves the count and then looks for sleepers, both by SeqCst. If the \
            consumer's fence comes first, the producer sees it. If not, the consumer reads this write, \
            and so sees the item. The CAS inside this version of `ArrayQueue` is SeqCst too, and would do \
            the same. Its docs don't promise that, so this model runs that CAS as AcqRel.",
    },
];
