//! The orderings of the copy-on-write cell.

use super::Kind::Weakening;
use super::{Case, Model, model};

const FIREBALL: Model = model("cow_cell::a_reader_never_sees_half_a_fireball", "writer,reader");
const ANNOUNCE: Model =
    model("cow_cell::a_scan_sees_an_announcement_or_the_reader_sees_the_update", "reader,writer");
const NEW_READER: Model =
    model("cow_cell::a_replaced_value_is_dropped_but_never_under_a_reader", "writer,reader");
const UNLINK: Model =
    model("cow_cell::an_ended_slot_is_unlinked_beside_a_scan", "unlinker,reader,writer");
const TWO_SCANS: Model = model(
    "cow_cell::a_slow_readers_value_is_dropped_though_it_leaves_during_a_scan",
    "reader,writer",
);

const NOT_UNDER_A_READER: &str = "a replaced value is dropped only after its last reader is done.";
const WHOLE_SLOTS: &str = "a scan never sees a slot that is only partly built.";
const ONE_OWNER: &str = "one scan at a time uses a list of kept values.";

pub const CASES: &[Case] = &[
    Case {
        name: "cow-cell/publish-release",
        summary: "A pointer is published before the value behind it is built.",
        kind: Weakening("cow_cell.rs update compare_exchange Release>Relaxed", FIREBALL),
        promise: "a reader never sees a value that is only partly built.",
        reason: "the reader's SeqCst load, which includes Acquire, reads this Release CAS. So the \
            building of the value happens before any read through the pointer.",
    },
    Case {
        name: "cow-cell/announce-seq-cst",
        summary: "A reader's second load is reordered before its announcement.",
        kind: Weakening("cow_cell/hazard.rs protect store SeqCst>Release", ANNOUNCE),
        promise: NOT_UNDER_A_READER,
        reason: "this store, the reader's second load and the scan's fence are in one total order. \
            If the load misses the update, the store comes before the fence, and the scan sees it.",
    },
    Case {
        name: "cow-cell/recheck-seq-cst",
        summary: "A reader's second load misses an update whose scan is over.",
        kind: Weakening("cow_cell/hazard.rs protect load SeqCst>Acquire", ANNOUNCE),
        promise: NOT_UNDER_A_READER,
        reason: "if the scan misses the announcement, its fence comes before this load in the \
            total order. The load then sees the update, and the reader starts again.",
    },
    Case {
        name: "cow-cell/scan-fence",
        summary: "A scan is reordered before the update that retired the value.",
        kind: Weakening("cow_cell/hazard.rs announced fence SeqCst>AcqRel", ANNOUNCE),
        promise: NOT_UNDER_A_READER,
        reason: "each thread writes one word and then reads the other. With this fence between the \
            writer's two steps, at least one of the threads sees the other's write.",
    },
    Case {
        name: "cow-cell/clear-release",
        summary: "An announcement is seen to end before the last read of the value.",
        kind: Weakening("cow_cell/hazard.rs clear store Release>Relaxed", ANNOUNCE),
        promise: NOT_UNDER_A_READER,
        reason: "the scan's Acquire load reads this Release store, so every read of the value \
            happens before its destructor.",
    },
    Case {
        name: "cow-cell/scan-acquire",
        summary: "A writer drops an old value that a reader may still be reading.",
        kind: Weakening("cow_cell/hazard.rs announced load Acquire>Relaxed", ANNOUNCE),
        promise: NOT_UNDER_A_READER,
        reason: "this Acquire load reads the store that ended the announcement, so every read of \
            the value happens before its destructor.",
    },
    Case {
        name: "cow-cell/keep-release",
        summary: "A scan gives up its list of kept values before it has written it.",
        kind: Weakening("cow_cell/retired.rs put compare_exchange Release>Relaxed", TWO_SCANS),
        promise: ONE_OWNER,
        reason: "the next scan's Acquire swap reads this Release CAS, so it sees the whole list.",
    },
    Case {
        name: "cow-cell/take-acquire",
        summary: "A scan takes a list of kept values that it can't see yet.",
        kind: Weakening("cow_cell/retired.rs take swap Acquire>Relaxed", TWO_SCANS),
        promise: ONE_OWNER,
        reason: "this Acquire swap reads the last scan's Release CAS, so it sees the whole list.",
    },
    Case {
        name: "cow-cell/add-slot-fence",
        summary: "A scan misses the slot of a new reader.",
        kind: Weakening("cow_cell/slots.rs add_slot fence SeqCst>AcqRel", NEW_READER),
        promise: NOT_UNDER_A_READER,
        reason: "this fence comes before the reader's announcement in the total order. So a scan \
            whose fence follows the announcement also finds the slot.",
    },
    Case {
        name: "cow-cell/add-slot-release",
        summary: "A slot is in the list before it is built.",
        kind: Weakening("cow_cell/slots.rs add_slot compare_exchange Release>Relaxed", NEW_READER),
        promise: WHOLE_SLOTS,
        reason: "a walk's Acquire load of the head reads this Release CAS, or a later one. So the \
            building of the slot happens before any read of it.",
    },
    Case {
        name: "cow-cell/head-acquire",
        summary: "A walk follows the head to a slot that it can't see yet.",
        kind: Weakening("cow_cell/slots.rs walk load Acquire>Relaxed", NEW_READER),
        promise: WHOLE_SLOTS,
        reason: "this Acquire load reads the CAS that added the slot, or a later one. That the \
            reads depend on the pointer is enough for most processors, but not for the language.",
    },
    Case {
        name: "cow-cell/mark-release",
        summary: "A slot is seen as ended before its owner's last read.",
        kind: Weakening("cow_cell/slots.rs drop fetch_or Release>Relaxed", NEW_READER),
        promise: NOT_UNDER_A_READER,
        reason: "a scan doesn't load the hazard pointer of an ended slot. So the mark has to carry \
            the order, and this Release puts the owner's reads before it.",
    },
    Case {
        name: "cow-cell/mark-acquire",
        summary: "A scan skips an ended slot whose owner may still be reading.",
        kind: Weakening("cow_cell/slots.rs walk load Acquire>Relaxed #2", NEW_READER),
        promise: NOT_UNDER_A_READER,
        reason: "this Acquire load reads the owner's Release mark, so the owner's reads happen \
            before whatever the scan drops.",
    },
    Case {
        name: "cow-cell/unlink-release",
        summary: "A slot leaves the list before its owner's last read is over.",
        kind: Weakening("cow_cell/slots.rs walk compare_exchange Release>Relaxed", UNLINK),
        promise: NOT_UNDER_A_READER,
        reason: "a later scan never meets the unlinked slot or its mark. This Release passes the \
            order on from the thread that did.",
    },
];
