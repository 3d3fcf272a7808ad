//! The orderings of the list under `channel::unbounded`.

use super::Kind::Weakening;
use super::channel::{EMPTY_WAS_TRUE, THREADS, WHOLE_ITEMS};
use super::{Case, Model, model};

const INSIDE_A_BLOCK: Model =
    model("channel::unbounded::an_item_is_handed_over_inside_a_block", "sender,receiver");
const NEW_BLOCK: Model =
    model("channel::unbounded::an_item_is_handed_over_in_a_new_block", "sender,receiver");
const REUSE: Model = model(
    "channel::unbounded::a_sender_reuses_a_block_after_its_receiver_has_left",
    "receiver,sender",
);
const LEFT_BEHIND: Model = model(
    "channel::unbounded::a_block_waits_for_a_visitor_that_the_head_has_left_behind",
    "visitor,other thread",
);
const BOTH_EMPTY: Model =
    model("channel::unbounded::two_channels_are_not_both_found_empty", THREADS);

const WHOLE_BLOCKS: &str =
    "a receiver that finds the next block finds it built, with its first item.";
const NO_EARLY_REUSE: &str =
    "a block is freed or used again only after every receiver has read it.";

pub const CASES: &[Case] = &[
    Case {
        name: "list/fill-release",
        summary: "A slot is marked full before its item is written.",
        kind: Weakening("fifo/list/block.rs fill store Release>Relaxed", INSIDE_A_BLOCK),
        promise: WHOLE_ITEMS,
        reason: "the receiver's Acquire load reads this Release store. The sender's CAS doesn't help, \
            because it comes before the item is written.",
    },
    Case {
        name: "list/full-acquire",
        summary: "A receiver sees a full slot, but not the item in it.",
        kind: Weakening("fifo/list/block.rs copy_if_full load Acquire>Relaxed", INSIDE_A_BLOCK),
        promise: WHOLE_ITEMS,
        reason: "this Acquire load reads the sender's Release store, so the writing of the item \
            happens before its reading. A receiver that finds an item never reads the tail.",
    },
    Case {
        name: "list/link-release",
        summary: "A block is linked before it has been built.",
        kind: Weakening("fifo/list/block.rs link store Release>Relaxed", NEW_BLOCK),
        promise: WHOLE_BLOCKS,
        reason: "the receiver's Acquire load reads this Release store. The slot's own flag can't \
            give that order, since the flag is part of the new block.",
    },
    Case {
        name: "list/next-acquire",
        summary: "A receiver finds the next block, but not what is in it.",
        kind: Weakening("fifo/list/block.rs next load Acquire>Relaxed", NEW_BLOCK),
        promise: WHOLE_BLOCKS,
        reason: "this Acquire load reads the sender's Release store of the link, so the building of \
            the block happens before the receiver looks into it.",
    },
    Case {
        name: "list/debt-release",
        summary: "A block is used again while a late visitor is still reading it.",
        kind: Weakening("fifo/list/block.rs settle fetch_add AcqRel>Acquire", LEFT_BEHIND),
        promise: NO_EARLY_REUSE,
        reason: "a visitor that the head has left behind writes nothing to the head on leaving. So \
            only the debt can release its reads to the thread that brings it to zero, as in `Arc`.",
    },
    Case {
        name: "list/debt-acquire",
        summary: "The thread that frees a block doesn't wait for a visitor's reads.",
        kind: Weakening("fifo/list/block.rs settle fetch_add AcqRel>Release", LEFT_BEHIND),
        promise: NO_EARLY_REUSE,
        reason: "whoever brings the debt to zero acquires what every visitor released there, and \
            only then gives the block back.",
    },
    Case {
        name: "list/spare-release",
        summary: "A block becomes a spare before its last item has been read.",
        kind: Weakening("fifo/list/block.rs give_back compare_exchange Release>Relaxed", REUSE),
        promise: NO_EARLY_REUSE,
        reason: "the sender's Acquire swap reads this Release CAS. A sender never reads the head, \
            so nothing else orders the old reads before its writes.",
    },
    Case {
        name: "list/spare-acquire",
        summary: "A sender fills a spare block that a receiver is still reading.",
        kind: Weakening("fifo/list/block.rs take swap Acquire>Relaxed", REUSE),
        promise: NO_EARLY_REUSE,
        reason: "this Acquire swap reads the Release CAS that made the block a spare, so all the \
            reads of its old items happen before the writes of its new ones.",
    },
    Case {
        name: "list/end-cas",
        summary: "Two threads each send, and each finds the other's channel empty.",
        kind: Weakening("fifo/list/end.rs replace compare_exchange SeqCst>AcqRel", BOTH_EMPTY),
        promise: EMPTY_WAS_TRUE,
        reason: "both CASes and both loads of a tail are SeqCst, so they have one order. Whichever \
            CAS is first in it is seen by the other thread's load. AcqRel would be enough to count \
            the visitors.",
    },
    Case {
        name: "list/end-load",
        summary: "A receiver reads an old tail, and says \"empty\" after a send.",
        kind: Weakening("fifo/list/end.rs word load SeqCst>Acquire", BOTH_EMPTY),
        promise: EMPTY_WAS_TRUE,
        reason: "an empty slot alone never gives \"empty\": the receiver also reads the tail. As \
            SeqCst, that load sees every CAS that is before it in the order of all SeqCst operations.",
    },
];
